package ptx

import "math/bits"

// collective is an instruction whose lanes read each other's registers.
type collective func(w *warp, in *instr, mask uint32)

func vote(mode string) collective {
	tally, ok := map[string]func(yes, all uint32) uint64{
		"all":    func(yes, all uint32) uint64 { return truth(yes == all) },
		"any":    func(yes, _ uint32) uint64 { return truth(yes != 0) },
		"uni":    func(yes, all uint32) uint64 { return truth(yes == 0 || yes == all) },
		"ballot": func(yes, _ uint32) uint64 { return uint64(yes) },
	}[mode]
	if !ok {
		return nil
	}
	return func(w *warp, in *instr, mask uint32) { w.setAll(in.d, tally(w.holds(in.a)&mask, mask), mask) }
}

// shuffle gives each lane another's value of a. b picks the lane, and c holds
// the last lane and the mask of a segment.
func shuffle(mode string, inRange reg) collective {
	if mode == "" {
		return nil
	}
	return func(w *warp, in *instr, mask uint32) {
		values, b, c := *w.read(in.a), *w.read(in.b), *w.read(in.c)
		d, p := w.write(in.d, mask), w.write(inRange, mask)
		for rest := mask; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros32(rest)
			from, ok := shuffleSource(mode, lane, int(b[lane]&31), int(c[lane]&31), int(c[lane]>>8&31))
			if !ok {
				from = lane
			}
			d[lane], p[lane] = values[from], truth(ok)
		}
	}
}

func shuffleSource(mode string, lane, b, clamp, segment int) (from int, ok bool) {
	bound := lane&segment | clamp&^segment
	switch mode {
	case "up":
		return lane - b, lane-b >= bound
	case "down":
		from = lane + b
	case "bfly":
		from = lane ^ b
	default:
		from = lane&segment | b&^segment
	}
	return from, from <= bound
}

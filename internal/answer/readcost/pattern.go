package readcost

import "slices"

// L1 serves a warp from 32 banks of a word each, which make a line.
const wordBytes, globalLineBytes = 4, 128

// footprint is the cache lines that the warps of a multiprocessor read between them.
type footprint struct {
	// lines counts them all, and own those of the first warp.
	lines, own int
	// sets counts the sets that they fall in, and fullest the lines in the fullest.
	sets, fullest int
	// abreast is the most lines that one set gets from the warps' first loads. Warps
	// with rows of their own go on to crowd each set in turn like that.
	abreast int
}

func footprintOf(warps []Warp, cache Cache, counts func(Load) bool) footprint {
	var f footprint
	seen, inSet, firstInSet := map[int]bool{}, map[int]int{}, map[int]int{}
	for i, warp := range warps {
		before := len(seen)
		for _, load := range warp.Loads {
			for _, address := range load.Addresses {
				line := address / cache.LineBytes
				if !counts(load) || seen[line] {
					continue
				}
				set := line % cache.Sets()
				if len(seen) == before {
					firstInSet[set]++
				}
				seen[line] = true
				inSet[set]++
				f.fullest, f.abreast = max(f.fullest, inSet[set]), max(f.abreast, firstInSet[set])
			}
		}
		if i == 0 {
			f.own = len(seen)
		}
	}
	f.lines, f.sets = len(seen), len(inSet)
	return f
}

func (f footprint) overflows(cache Cache) bool { return f.fullest > cache.Ways }

// crowding is how many times fuller the fullest set is than an even share would make it.
func (f footprint) crowding(cache Cache) float64 {
	return max(float64(f.fullest)/float64((f.lines+cache.Sets()-1)/cache.Sets()), float64(f.abreast))
}

// stream is a warp's loads of one table by one kind of instruction.
type stream struct {
	instruction Instruction
	// turns counts each distinct address of each load.
	loads, wideLoads, turns, words float64
	// entries counts the turns that go to another line than the last two did.
	entries float64
	// bases counts the addresses that the code computes, and farLoads the loads
	// that lie a whole line or more from the first load at their base.
	bases, farLoads float64
	// maxAddresses is the most that one load has.
	maxAddresses int
}

// streamsOf returns those of a table that have loads.
func streamsOf(warp Warp, table, lineBytes int) (streams []stream) {
	for instruction := range Indexed + 1 {
		s := stream{instruction: instruction}
		lines, bases, firstAt := []int{-1, -1}, []int{-1, -1, -1, -1}, map[int]int{}
		for _, load := range warp.Loads {
			if load.Table != table || load.Instruction != instruction {
				continue
			}
			s.add(load)
			for _, address := range load.Addresses {
				if isNew(lines, address/lineBytes) {
					s.entries += load.Times
				}
			}
			if isNew(bases, load.Base) && load.Base != 0 {
				s.bases += load.Times
			}
			if first, seen := firstAt[load.Base]; !seen {
				firstAt[load.Base] = load.Addresses[0]
			} else if max(first-load.Addresses[0], load.Addresses[0]-first) >= lineBytes {
				s.farLoads += load.Times
			}
		}
		if s.loads > 0 {
			streams = append(streams, s)
		}
	}
	return streams
}

func (s *stream) add(load Load) {
	s.loads += load.Times
	s.turns += load.Times * float64(len(load.Addresses))
	s.words += load.Times * load.words()
	if load.Bytes > wordBytes {
		s.wideLoads += load.Times
	}
	s.maxAddresses = max(s.maxAddresses, len(load.Addresses))
}

// isNew reports whether n is none of the recent numbers, and then puts it first among them.
func isNew(recent []int, n int) bool {
	if slices.Contains(recent, n) {
		return false
	}
	copy(recent[1:], recent)
	recent[0] = n
	return true
}

// Diverges reports whether loads take so many turns, one for each address, that their
// index counts as per-thread. A few do so even after a plain loop, if threads left it at different times.
func Diverges(loads, turns float64) bool { return turns > 1.1*loads }

func (s stream) diverges() bool { return Diverges(s.loads, s.turns) }

// steps reports whether the stream is of uniform loads that compute a new base for
// each line's length. Past their own cache, warps then evict each other's lines.
// Where offsets in the code reach further than a line, they were measured not to.
func (s stream) steps() bool { return s.instruction == Uniform && 8*s.farLoads <= s.loads }

func (l Load) words() float64 { return float64(max(l.Bytes/wordBytes, 1)) }

// spread returns how many lines of L1 the load would touch, and the most words that it would ask of one bank.
func (l Load) spread() (lines, conflicts int) {
	var banks [globalLineBytes / wordBytes]int
	for i, address := range l.Addresses {
		if i == 0 || address/globalLineBytes != l.Addresses[i-1]/globalLineBytes {
			lines++
		}
		if i == 0 || address/wordBytes != l.Addresses[i-1]/wordBytes {
			banks[address%globalLineBytes/wordBytes]++
		}
	}
	return lines, slices.Max(banks[:])
}

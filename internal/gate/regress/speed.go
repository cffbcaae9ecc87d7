package regress

import (
	"cmp"
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// sameSpeed is how far, as a logarithm, a process's pace may lie from a speed and count as at it.
const sameSpeed = 0.1

// matchSpeeds compares a paired difference in the processes that met the host at
// one speed, and makes their paces its control. The symbol call's cost is all
// host code: on an H200 whose host changed speed by the second, it was 690 ns in
// some processes and 370 ns in others. The choice looks at no value of the row.
func (p *pair) matchSpeeds() {
	if !p.difference() || len(p.before.Pairing.Paces) == 0 || len(p.after.Pairing.Paces) == 0 {
		return
	}
	logs := scale{log: true}
	if speed, shared := sharedSpeed(logs.all(p.before.Pairing.Paces), logs.all(p.after.Pairing.Paces)); shared {
		p.before, p.after = nearest(p.before, speed), nearest(p.after, speed)
		kept := newRow(p.before, p.after)
		if left := p.OldCount + p.NewCount - kept.OldCount - kept.NewCount; left > 0 {
			p.note("without " + units.Count(left, "process") + " at another host speed")
		}
		p.Old, p.New, p.Change, p.OldCount, p.NewCount = kept.Old, kept.New, kept.Change, kept.OldCount, kept.NewCount
	}
	drift := math.Log(stat.Bulk(p.after.Pairing.Paces) / stat.Bulk(p.before.Pairing.Paces))
	p.paced = &control{change: new(math.Expm1(drift)), drift: drift}
}

// sharedSpeed returns the speed that most processes of both runs were at, given
// the logarithms of their paces.
func sharedSpeed(before, after []float64) (speed float64, shared bool) {
	slices.Sort(before)
	slices.Sort(after)
	at := func(paces []float64, speed float64) int {
		from, _ := slices.BinarySearch(paces, speed-sameSpeed)
		to, _ := slices.BinarySearch(paces, speed+sameSpeed)
		return to - from
	}
	most := 0
	for _, pace := range slices.Concat(before, after) {
		if pairs := at(before, pace) * at(after, pace); pairs > most {
			speed, most = pace, pairs
		}
	}
	return speed, most > 0
}

// nearest returns the values of s that are at a speed, and as many of the next
// nearest as a t-test needs.
func nearest(s *dataset.Series, speed float64) *dataset.Series {
	order := make([]int, len(s.Values))
	for i := range order {
		order[i] = i
	}
	distance := func(i int) float64 { return math.Abs(math.Log(s.Pairing.Paces[i]) - speed) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	kept, pairing := *s, *s.Pairing
	kept.Pairing, kept.Values, kept.Processes, pairing.Paces = &pairing, nil, nil, nil
	for n, i := range order {
		if n < fewestForT || distance(i) <= sameSpeed {
			kept.Values, pairing.Paces = append(kept.Values, s.Values[i]), append(pairing.Paces, s.Pairing.Paces[i])
		}
	}
	return &kept
}

// of returns what speaks for the machine in the row: its own paces, or else the
// control rows, from the run in which its old values were measured.
func (c control) of(p *pair) control {
	if p.paced != nil {
		return *p.paced
	}
	if c.change != nil {
		c.change, c.drift = new(math.Expm1(math.Log1p(*c.change)-p.before.Machine)), c.drift-p.before.Machine
	}
	return c
}

func (p *pair) note(text string) {
	if p.Note != "" {
		p.Note += "; "
	}
	p.Note += text
}

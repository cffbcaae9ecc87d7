package history

import (
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// span is the interval of one run's value. A history holds millions, so they are small.
type span struct{ low, high float32 }

// medianAndSpan gives the 95% interval, or the range of values that are too few for one.
func medianAndSpan(s *dataset.Series) (float64, span) {
	e := stat.EstimateMedian(s.Values)
	switch {
	case s.Spread != nil && s.Spread.Samples > 1:
		half := 2 * math.Abs(e.Value) * s.Spread.Relative / math.Sqrt(float64(s.Spread.Samples))
		e.Low, e.High = e.Value-half, e.Value+half
	case !e.Bounded():
		e.Low, e.High = slices.Min(s.Values), slices.Max(s.Values)
	}
	return e.Value, span{float32(e.Low), float32(e.High)}
}

// interval returns the ends of the interval of the value at an index.
func (s *Series) interval(at int) (low, high float64) {
	if at >= len(s.spans) || s.spans[at].low == s.spans[at].high {
		return s.Values[at], s.Values[at]
	}
	return float64(s.spans[at].low), float64(s.spans[at].high)
}

// stretch is the indices of a series' values from start up to end.
type stretch struct{ start, end int }

// stretches cuts a series at shifts, and where the timing method changed.
func (h *History) stretches(s *Series, shifts []Shift) []stretch {
	all := []stretch{{}}
	for at := 1; at < len(s.Values); at++ {
		shifted := len(shifts) > 0 && shifts[0].Run == s.Runs[at]
		if shifted {
			shifts = shifts[1:]
		}
		if shifted || h.retimed(s, at) {
			all[len(all)-1].end = at
			all = append(all, stretch{start: at})
		}
	}
	all[len(all)-1].end = len(s.Values)
	return all
}

// lastStep returns the step that the latest one or two values take, or nil. Each
// must count, lie beyond the noise of the level's recent values, and have an interval
// clear of their usual one.
func (h *History) lastStep(s *Series, last stretch, counts func(before, after float64) bool) *Shift {
	for at := max(last.end-lasting+1, last.start+1); at < last.end; at++ {
		recent := stretch{max(last.start, at-window), at}
		level := s.Values[recent.start:recent.end]
		usual, noise := s.usual(recent), 0.0
		if len(level) >= lasting {
			noise = levels{}.noise(level)
		}
		after := stat.Median(s.Values[at:])
		apart := func(i int) bool {
			low, high := s.interval(i)
			return counts(usual.value, s.Values[i]) && math.Abs(s.Values[i]-usual.value) > evidence*noise &&
				(after > usual.value && low > usual.high || after < usual.value && high < usual.low)
		}
		if apart(at) && apart(last.end-1) {
			return new(h.shift(s, at, usual.value, after))
		}
	}
	return nil
}

// typical is the median of some runs' values, and of the ends of their intervals.
type typical struct{ value, low, high float64 }

func (s *Series) usual(runs stretch) typical {
	var lows, highs []float64
	for at := runs.start; at < runs.end; at++ {
		low, high := s.interval(at)
		lows, highs = append(lows, low), append(highs, high)
	}
	return typical{stat.Median(s.Values[runs.start:runs.end]), stat.Median(lows), stat.Median(highs)}
}

// fewestForCreep is the fewest runs at one level that can show a slope.
const fewestForCreep = 12

// abrupt returns the shifts of a series that are no part of a slope. Each one
// that goes lengthens the levels by which its neighbours are judged.
func (h *History) abrupt(s *Series, counts func(before, after float64) bool) []Shift {
	shifts := slices.Clone(s.Shifts)
	for had := 0; had != len(shifts); {
		had = len(shifts)
		all := h.stretches(s, shifts)
		for i, next := range all[1:] {
			left, right := sides(s.Values, all[i].start, next.start, next.end)
			if !h.retimed(s, next.start) && gradual(left, right, counts) {
				shifts = slices.DeleteFunc(shifts, func(shift Shift) bool { return shift.Run == s.Runs[next.start] })
			}
		}
	}
	return shifts
}

// gradual reports whether two neighbouring levels are parts of one slope: the rise within
// them is beyond their noise, and leaves little of the change between them to a jump.
func gradual(left, right []float64, counts func(before, after float64) bool) bool {
	if min(len(left), len(right)) < fewestForCreep/2 {
		return false
	}
	// On a straight line, the rises between the halves of each side add up to the change between the sides.
	rise, stderr := 0.0, 0.0
	for _, side := range [][]float64{left, right} {
		half := len(side) / 2
		rise += stat.Median(side[len(side)-half:]) - stat.Median(side[:half])
		stderr = math.Hypot(stderr, 1.25*levels{}.noise(side)*math.Sqrt(2/float64(half)))
	}
	before, after := stat.Median(left), stat.Median(right)
	return math.Abs(rise) > 2*stderr && math.Abs(after-before-rise) < math.Abs(rise) && !counts(before, after-rise)
}

// ends returns the medians of the first and the last quarter of a stretch, or of
// a window where that is less, and the standard error of their difference.
func (s *Series) ends(runs stretch) (first, last, stderr float64) {
	values := s.Values[runs.start:runs.end]
	n := min(len(values)/4, window)
	return stat.Median(values[:n]), stat.Median(values[len(values)-n:]), 1.25 * levels{}.noise(values) * math.Sqrt(2/float64(n))
}

// sloping returns the stretches that are long enough to show a slope.
func sloping(stretches []stretch) []stretch {
	return slices.DeleteFunc(slices.Clone(stretches), func(runs stretch) bool { return runs.end-runs.start < fewestForCreep })
}

// creep returns the change within the stretches together, or nil unless it counts and has the evidence.
func (h *History) creep(s *Series, stretches []stretch, counts func(before, after float64) bool) *Shift {
	if stretches = sloping(stretches); len(stretches) == 0 {
		return nil
	}
	moved, noise := 0.0, 0.0
	for _, runs := range stretches {
		first, last, stderr := s.ends(runs)
		moved, noise = moved+last-first, math.Hypot(noise, stderr)
	}
	before, _, _ := s.ends(stretches[0])
	if !counts(before, before+moved) || math.Abs(moved) < evidence*noise {
		return nil
	}
	creep := h.shift(s, stretches[0].start+1, before, before+moved)
	first := h.Runs[s.Runs[stretches[0].start]]
	creep.Run, creep.Label, creep.Time, creep.Changes = first.Index, first.Label, first.Time, nil
	return &creep
}

package history

import (
	"math"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/parallel"
	"gpubench/internal/stat"
)

// Shift is a lasting change of level.
type Shift struct {
	// Run is the index of the first run at the new level, and Label and Time are its.
	Run   int       `json:"run"`
	Label string    `json:"label"`
	Time  time.Time `json:"time"`
	// Before and After are the medians of the runs on either side.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	// Change is After/Before − 1, and nil where Before is 0.
	Change *float64 `json:"change"`
	// Verdict is inconclusive for a control, for a unit with no better direction,
	// where the timing method changed, and beside a disturbed run.
	Verdict regress.Verdict `json:"verdict"`
	// Changes are those of the setup since the series' previous run.
	Changes []dataset.Change `json:"environment_changes,omitempty"`
}

// FindShifts fills in the shifts of every series that pass its threshold and
// the harness's floor, and its creep and any unconfirmed step.
func (h *History) FindShifts(thresholds *regress.Thresholds) {
	parallel.Each(len(h.Series), func(i int) {
		s := h.Series[i]
		s.Shifts = []Shift{}
		bounds, threshold, floor := h.bounds(s), thresholds.For(s.Name, s.Unit), s.floor
		if s.baseTime != 0 {
			floor = regress.DifferenceFloor(threshold, s.baseTime, floor)
		}
		counts := func(before, after float64) bool {
			return math.Abs(after-before) > max(threshold*math.Abs(before), floor)
		}
		for b := 1; b < len(bounds)-1; b++ {
			left, right := sides(s.Values, bounds[b-1], bounds[b], bounds[b+1])
			before, after := stat.Median(left), stat.Median(right)
			if counts(before, after) {
				s.Shifts = append(s.Shifts, h.shift(s, bounds[b], before, after))
			}
		}
		stretches := h.stretches(s, s.Shifts)
		s.Unconfirmed = h.lastStep(s, stretches[len(stretches)-1], counts)
		// A cut in a slope would blame a run that changed nothing. It stays only where no creep tells of it.
		abrupt := h.abrupt(s, counts)
		if s.Creep = h.creep(s, h.stretches(s, abrupt), counts); s.Creep != nil {
			s.Shifts = abrupt
		} else {
			s.Creep = h.creep(s, stretches, counts)
		}
	})
}

// bounds returns where each level of s begins, and its length. Each timing method
// is searched apart, so that no shift is found near a change of it but at it.
func (h *History) bounds(s *Series) []int {
	bounds, start := []int{0}, 0
	for end := 1; end <= len(s.Values); end++ {
		if end < len(s.Values) && !h.retimed(s, end) {
			continue
		}
		for _, cut := range findCuts(s.Values[start:end]) {
			bounds = append(bounds, start+cut)
		}
		bounds, start = append(bounds, end), end
	}
	return bounds
}

// retimed reports whether the value of s at an index was timed otherwise than the one before.
func (h *History) retimed(s *Series, at int) bool {
	before, after := h.Runs[s.Runs[at-1]].entry, h.Runs[s.Runs[at]].entry
	return before.Timing() != after.Timing() && dataset.Timed(s.Unit)
}

func (h *History) shift(s *Series, at int, before, after float64) Shift {
	run := h.Runs[s.Runs[at]]
	shift := Shift{Run: run.Index, Label: run.Label, Time: run.Time, Before: before, After: after, Verdict: regress.Improved}
	if before != 0 {
		shift.Change = new(after/before - 1)
	}
	if s.Better == result.Neutral || s.role != "" || h.retimed(s, at) || run.Disturbed != "" || h.Runs[s.Runs[at-1]].Disturbed != "" {
		shift.Verdict = regress.Inconclusive
	} else if (after > before) == (s.Better == result.Lower) {
		shift.Verdict = regress.Regressed
	}
	for _, between := range h.Runs[s.Runs[at-1]+1 : run.Index+1] {
		if between.Target == s.Target {
			shift.Changes = append(shift.Changes, between.Changes...)
		}
	}
	return shift
}

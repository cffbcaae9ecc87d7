package history

import (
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
// the time of an empty call, and its creep and any unconfirmed step.
func (h *History) FindShifts(thresholds *regress.Thresholds) {
	// Every stretch of every series is a candidate for a level.
	tests := 0
	for _, s := range h.Series {
		tests += len(s.Values) * min(len(s.Values), window) / 2
	}
	parallel.Each(len(h.Series), func(i int) {
		s := h.Series[i]
		rule := func(from float64) stat.Rule {
			size, floor := stat.Yardstick(from, s.baseTime, s.floor)
			return stat.Rule{Threshold: max(thresholds.For(s.Name, s.Unit)*size, floor), Tests: tests}
		}
		h.findShifts(s, s.search(rule))
	})
}

func (s *Series) search(rule func(from float64) stat.Rule) *search {
	found := &search{scale: stat.ScaleFor(s.Values, s.baseTime), rule: rule}
	for i, v := range s.Values {
		level := found.scale.Level(v, float64(s.spans[i].spread), int(s.spans[i].processes))
		found.levels, found.places = append(found.levels, level), append(found.places, level.Place)
	}
	return found
}

func (h *History) findShifts(s *Series, found *search) {
	s.Shifts, s.Unconfirmed, s.Creep, s.levels = []Shift{}, nil, nil, nil
	median := func(runs stretch) float64 { return stat.Median(s.Values[runs.start:runs.end]) }
	bounds := found.bounds()
	for b, cut := range bounds[:len(bounds)-1] {
		level := stretch{cut, bounds[b+1]}
		s.levels = append(s.levels, level)
		if from, to, crept := found.creep(level); crept {
			s.Creep, s.crept = new(h.shift(s, stretch{from.start, to.end - 1}, median(from), median(to))), s.Runs[to.end-1]
			first := h.Runs[s.Runs[from.start]]
			s.Creep.Run, s.Creep.Label, s.Creep.Time = first.Index, first.Label, first.Time
		}
		if b == 0 {
			continue
		}
		before, after := sides(bounds[b-1], cut, level.end)
		step := h.shift(s, stretch{cut - 1, cut}, median(before), median(after))
		// With fewer runs on either side, those could be outliers. Such a step among the latest runs matters more than one among the first.
		switch last := len(s.Values); {
		case min(cut, last-cut) >= lasting:
			s.Shifts = append(s.Shifts, step)
		case s.Unconfirmed == nil || last-cut < lasting && last-bounds[b-1] >= lasting:
			s.Unconfirmed = &step
		}
	}
}

// shift describes a change from the value at one index to that at a later one, and names the later run.
func (h *History) shift(s *Series, between stretch, before, after float64) Shift {
	earlier, run := h.Runs[s.Runs[between.start]], h.Runs[s.Runs[between.end]]
	shift := Shift{Run: run.Index, Label: run.Label, Time: run.Time, Before: before, After: after, Verdict: regress.Improved}
	if before != 0 {
		shift.Change = new(after/before - 1)
	}
	retimed := earlier.entry.Timing() != run.entry.Timing() && dataset.Timed(s.Unit)
	if s.Better == result.Neutral || s.role != "" || retimed || run.Disturbed != "" || earlier.Disturbed != "" {
		shift.Verdict = regress.Inconclusive
	} else if (after > before) == (s.Better == result.Lower) {
		shift.Verdict = regress.Regressed
	}
	for _, passed := range h.Runs[earlier.Index+1 : run.Index+1] {
		if passed.Target == s.Target {
			shift.Changes = append(shift.Changes, passed.Changes...)
		}
	}
	return shift
}

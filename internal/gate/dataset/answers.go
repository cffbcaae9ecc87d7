package dataset

import (
	"maps"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/naming"
	"gpubench/internal/answer/summary"
)

// RatioUnit is the unit of an answer that divides one case by another.
const RatioUnit = "ratio"

// Pairing says which two cases a series sets against each other in each process.
// They share that process's noise, so the series shows changes that neither can.
type Pairing struct {
	Subject string `json:"subject"`
	Base    string `json:"base"`
	// BaseTime is the median of Base where the series is a difference, and 0 where it is a ratio.
	BaseTime float64 `json:"base_time,omitempty"`
	// Paces is where files of version 1 keep the paces of a difference.
	Paces []float64 `json:"paces,omitempty"`
}

// BaseTime is that of the series' Pairing, or 0 if it has none.
func (s *Series) BaseTime() float64 {
	if s.Pairing == nil {
		return 0
	}
	return s.Pairing.BaseTime
}

// answerSeries returns a series for each of the run's paired answers, and a
// sharper one where it measured the same difference in several ways.
func answerSeries(run *result.Run) []Series {
	var all []Series
	add := func(name string, pair *answer.Pair, values summary.PerProcess) {
		maps.DeleteFunc(values, func(_ int, v float64) bool { return !InRange(v) })
		metric := pair.Subject.Metrics[0]
		s := Series{Name: name, Unit: RatioUnit, Better: metric.Better, Values: values.Values(),
			Processes: slices.Sorted(maps.Keys(values)), Pairing: &Pairing{Subject: pair.Subject.Name, Base: pair.Base.Name}}
		if !pair.Ratio {
			s.Unit, s.Pairing.BaseTime = metric.Unit, pair.BaseTime()
			s.Paces = paces(&pair.Base.Metrics[0], s.Processes)
		}
		if len(s.Values) > 0 {
			all = append(all, s)
		}
	}
	for _, a := range answer.All(run) {
		if a.Pair == nil {
			continue
		}
		add(naming.Answer(a.ID), a.Pair, a.Pair.PerProcess())
		if n := len(a.Pair.Kin); n >= answer.MinPooled {
			add(naming.Pooled(a.ID, n), a.Pair, a.Pair.Pooled())
		}
	}
	return all
}

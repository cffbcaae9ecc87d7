package dataset

import (
	"maps"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/answer"
	"gpubench/internal/analysis/summary"
)

// AnswerPrefix begins the name of a series that is a paired answer.
const AnswerPrefix = "Answer/"

// RatioUnit is the unit of an answer that divides one case by another.
const RatioUnit = "ratio"

// Pairing says which two cases a series sets against each other in each process.
// They share that process's noise, so the series shows changes that neither can.
type Pairing struct {
	Subject string `json:"subject"`
	Base    string `json:"base"`
	// BaseTime is the median of Base where the series is a difference, and 0 where it is a ratio.
	BaseTime float64 `json:"base_time,omitempty"`
}

// answerSeries returns a series for each of the run's paired answers.
func answerSeries(run *result.Run) []Series {
	var all []Series
	for _, a := range answer.All(run) {
		if a.Pair == nil {
			continue
		}
		figures, metric := a.Pair.PerProcess(), a.Pair.Subject.Metrics[0]
		maps.DeleteFunc(figures, func(_ int, v float64) bool { return !InRange(v) })
		s := Series{Name: AnswerPrefix + a.ID, Unit: RatioUnit, Better: metric.Better, Values: figures.Values(),
			Processes: slices.Sorted(maps.Keys(figures)), Pairing: &Pairing{Subject: a.Pair.Subject.Name, Base: a.Pair.Base.Name}}
		if !a.Pair.Ratio {
			s.Unit, s.Pairing.BaseTime = metric.Unit, summary.Main(a.Pair.Base).Estimate().Value
		}
		if len(s.Values) > 0 {
			all = append(all, s)
		}
	}
	return all
}

// Package summary turns a run's samples into estimates. The process is the
// unit of evidence: each process gives one observation, its median, and every
// interval is taken over those.
package summary

import (
	"maps"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
)

// PerProcess holds one observation for each process, by its number.
type PerProcess map[int]float64

// Medians returns each process's median of m, which may be nil.
func Medians(m *result.Metric) PerProcess {
	medians := PerProcess{}
	if m == nil {
		return medians
	}
	for _, p := range m.Processes {
		if len(p.Steady) > 0 {
			medians[p.Process] = stat.Median(p.Steady)
		}
	}
	return medians
}

// TimeRatio compares the time of subject with that of base within each process, whether
// their main metric is a time or a rate. Its estimate is the ratio less 1.
func TimeRatio(subject, base *result.Case) stat.Shift {
	if subject.Metrics[0].Better == result.Higher {
		subject, base = base, subject
	}
	return stat.Ratios(Main(subject).Over(Main(base)).Values())
}

// Main returns each process's median of the case's main metric.
func Main(c *result.Case) PerProcess {
	if len(c.Metrics) == 0 {
		return PerProcess{}
	}
	return Medians(&c.Metrics[0])
}

// Sampled reports whether Main has any observation, without taking the medians.
func Sampled(c *result.Case) bool {
	return len(c.Metrics) > 0 && slices.ContainsFunc(c.Metrics[0].Processes, func(p result.Samples) bool { return len(p.Steady) > 0 })
}

// Values returns the observations in the order of their processes.
func (p PerProcess) Values() []float64 {
	values := make([]float64, 0, len(p))
	for _, process := range slices.Sorted(maps.Keys(p)) {
		values = append(values, p[process])
	}
	return values
}

// Estimate returns the median of the observations with its interval.
func (p PerProcess) Estimate() stat.Estimate { return stat.EstimateMedian(p.Values()) }

// Difference returns the shift that observations from Minus show.
func (p PerProcess) Difference() stat.Shift { return stat.Differences(p.Values()) }

// Minus subtracts q within each process that both have.
func (p PerProcess) Minus(q PerProcess) PerProcess {
	return p.pair(q, func(a, b float64) float64 { return a - b })
}

// Over divides by q within each process that both have and where q is not 0.
func (p PerProcess) Over(q PerProcess) PerProcess {
	return p.pair(q, func(a, b float64) float64 { return a / b })
}

func (p PerProcess) pair(q PerProcess, combine func(a, b float64) float64) PerProcess {
	paired := PerProcess{}
	for process, a := range p {
		if b, ok := q[process]; ok {
			if v := combine(a, b); !math.IsNaN(v) && !math.IsInf(v, 0) {
				paired[process] = v
			}
		}
	}
	return paired
}

// Floor returns the harness's own cost in ns, or 0 where the run lacks it.
func Floor(run *result.Run) float64 {
	for _, c := range run.Measured(catalog.SeriesControl, catalog.ArmFloor) {
		if medians := Main(c); len(medians) > 0 {
			return medians.Estimate().Value
		}
	}
	return 0
}

// InOrder returns a metric's samples, warm-up included: element i holds sample i of each process.
func InOrder(m *result.Metric) [][]float64 {
	var byCall [][]float64
	for _, p := range m.Processes {
		for i, v := range slices.Concat(p.Warmup, p.Steady) {
			if i == len(byCall) {
				byCall = append(byCall, nil)
			}
			byCall[i] = append(byCall[i], v)
		}
	}
	return byCall
}

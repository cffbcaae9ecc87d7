package summary

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/stat"
)

// Summary describes one metric of one case.
type Summary struct {
	// Estimate is the median over processes, with its interval.
	stat.Estimate
	// P5, P95, P99 and MAD describe the steady samples of all processes together.
	P5, P95, P99, MAD float64
	// BytesPerSecond is the throughput at the median, or 0 where there is none.
	BytesPerSecond float64
	// Samples counts the steady samples, Outliers and Throttled included.
	Samples   int
	Warmup    int
	Outliers  int
	Throttled int
	// Unsettled counts the processes in which warm-up never ended.
	Unsettled int
	// TwoModes says that the samples fall in two groups in at least half of the processes.
	TwoModes bool
}

// Describe summarises the metric m of the case c. With no samples, N is 0 and
// the figures are NaN.
func Describe(c *result.Case, m *result.Metric) Summary {
	s := Summary{Estimate: Medians(m).Estimate()}
	var pooled []float64
	split := 0
	for _, p := range m.Processes {
		pooled = append(pooled, p.Steady...)
		s.Warmup += len(p.Warmup)
		s.Throttled += p.Throttled
		s.Outliers += stat.Outliers(p.Steady)
		if p.Unsettled {
			s.Unsettled++
		}
		if stat.TwoModes(p.Steady) {
			split++
		}
	}
	slices.Sort(pooled)
	s.Samples, s.MAD, s.TwoModes = len(pooled), stat.MAD(pooled), split > 0 && 2*split >= len(m.Processes)
	s.P5, s.P95, s.P99 = stat.Percentile(pooled, 5), stat.Percentile(pooled, 95), stat.Percentile(pooled, 99)
	if m.Unit == result.TimeUnit && s.Value > 0 {
		s.BytesPerSecond = float64(c.Bytes) / s.Value * 1e9
	}
	return s
}

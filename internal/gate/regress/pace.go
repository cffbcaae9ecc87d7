package regress

import (
	"math"

	gonumstat "gonum.org/v1/gonum/stat"

	"gpubench/internal/gate/dataset"
)

// atEqualPace returns the two series as they would be had every process met the
// same host speed, or unchanged if a pace is not known. One slope is fitted
// within the runs, so a difference between them does not bend it, and it is held
// to what a host can do: a time follows the host's not at all, fully, or between.
func atEqualPace(before, after *dataset.Series) (*dataset.Series, *dataset.Series) {
	if len(before.Paces) != len(before.Values) || len(after.Paces) != len(after.Values) {
		return before, after
	}
	logs := scale{log: true}
	var covariance, variance float64
	for _, s := range []*dataset.Series{before, after} {
		paces := logs.all(s.Paces)
		covariance += gonumstat.Covariance(paces, logs.all(s.Values), nil)
		variance += gonumstat.Variance(paces, nil)
	}
	slope := min(covariance/variance, 1)
	if !(slope > 0) {
		return before, after
	}
	level := func(s dataset.Series) *dataset.Series {
		values := make([]float64, len(s.Values))
		for i, v := range s.Values {
			values[i] = v * math.Pow(before.Paces[0]/s.Paces[i], slope)
		}
		s.Values = values
		return &s
	}
	return level(*before), level(*after)
}

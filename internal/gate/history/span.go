package history

import (
	"math"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// span is the interval of one run's value, and the spread of its processes. A
// history holds millions, so they are small.
type span struct {
	low, high, spread float32
	processes         int32
}

// medianAndSpan gives the 95% interval, or the range of values that are too few for one.
func medianAndSpan(s *dataset.Series) (float64, span) {
	e := stat.EstimateMedian(s.Values)
	switch standardError := s.Spread.StandardError(); {
	case standardError != nil:
		half := 2 * math.Abs(e.Value) * *standardError
		e.Low, e.High = e.Value-half, e.Value+half
	case !e.Bounded():
		e.Low, e.High = slices.Min(s.Values), slices.Max(s.Values)
	}
	return e.Value, span{float32(e.Low), float32(e.High), float32(stat.Spread(s.Values)), int32(len(s.Values))}
}

// usual returns the median of some runs' values, and of the ends of their intervals.
func (s *Series) usual(runs stretch) stat.Estimate {
	var lows, highs []float64
	for at := runs.start; at < runs.end; at++ {
		low, high := float64(s.spans[at].low), float64(s.spans[at].high)
		if low == high {
			low, high = s.Values[at], s.Values[at]
		}
		lows, highs = append(lows, low), append(highs, high)
	}
	return stat.Estimate{Value: stat.Median(s.Values[runs.start:runs.end]), Low: stat.Median(lows), High: stat.Median(highs)}
}

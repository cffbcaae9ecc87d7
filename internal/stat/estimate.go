package stat

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is the least coverage of every interval.
const Confidence = 0.95

// MinForInterval is the fewest observations that give an interval.
const MinForInterval = 6

// Estimate is a value with its interval.
type Estimate struct {
	Value float64
	// Low and High are infinite where there were too few observations.
	Low, High float64
	// N counts the observations, which are processes and not samples.
	N int
}

// Bounded reports whether the estimate has an interval.
func (e Estimate) Bounded() bool { return !math.IsInf(e.Low, 0) && !math.IsInf(e.High, 0) }

// Plus moves the estimate by an amount.
func (e Estimate) Plus(amount float64) Estimate {
	return Estimate{e.Value + amount, e.Low + amount, e.High + amount, e.N}
}

// EstimateMedian estimates the median behind independent observations. The
// interval is a pair of order statistics, so it assumes no distribution.
func EstimateMedian(observations []float64) Estimate {
	xs := Sorted(observations)
	e := Estimate{Value: Median(xs), Low: math.Inf(-1), High: math.Inf(1), N: len(xs)}
	if len(xs) < MinForInterval {
		return e
	}
	below := distuv.Binomial{N: float64(len(xs)), P: 0.5}
	cut := 0
	for below.CDF(float64(cut+1)) <= (1-Confidence)/2 {
		cut++
	}
	e.Low, e.High = xs[cut], xs[len(xs)-1-cut]
	return e
}

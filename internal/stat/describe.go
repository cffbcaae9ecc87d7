// Package stat holds the statistics behind every figure. No function reorders
// its arguments, and one given no data returns NaN.
package stat

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
)

// normalMAD turns a MAD into the standard deviation of normal data.
const normalMAD = 1.4826

// Median returns the middle of xs.
func Median(xs []float64) float64 { return Quantile(Sorted(xs), 0.5) }

// MAD returns the median distance of xs from their median.
func MAD(xs []float64) float64 {
	mad, _ := stats.MedianAbsoluteDeviation(xs) // NaN where xs is empty
	return mad
}

// Quantile returns the q-quantile of ascending data, interpolating between
// neighbours (Hyndman and Fan's type 7).
func Quantile(ascending []float64, q float64) float64 {
	if len(ascending) == 0 {
		return math.NaN()
	}
	whole, part := math.Modf(q * float64(len(ascending)-1))
	i := int(whole)
	if part == 0 {
		return ascending[i]
	}
	return ascending[i]*(1-part) + ascending[i+1]*part
}

// Sorted returns an ascending copy of xs.
func Sorted(xs []float64) []float64 {
	xs = slices.Clone(xs)
	slices.Sort(xs)
	return xs
}

// Bulk is the mean of the middle three fifths of values, which is not empty.
func Bulk(values []float64) float64 {
	middle, sum := Sorted(values)[len(values)/5:len(values)-len(values)/5], 0.0
	for _, v := range middle {
		sum += v
	}
	return sum / float64(len(middle))
}

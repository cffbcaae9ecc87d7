// Package stat holds the statistics behind every figure. No function reorders
// its arguments, and one given no data returns NaN.
package stat

import (
	"slices"

	"github.com/montanaflynn/stats"
)

// normalMAD turns a MAD into the standard deviation of normal data.
const normalMAD = 1.4826

// The library's only errors are for no data, where it returns NaN.

// Median returns the middle of xs.
func Median(xs []float64) float64 {
	median, _ := stats.Median(xs)
	return median
}

// Middle is Median for ascending data that are not empty, where a copy would cost too much.
func Middle(ascending []float64) float64 {
	return (ascending[(len(ascending)-1)/2] + ascending[len(ascending)/2]) / 2
}

// LowMedian is the lower of the two middle values, where there are two. xs is not empty.
func LowMedian(xs []float64) float64 { return Sorted(xs)[(len(xs)-1)/2] }

// MAD returns the median distance of xs from their median.
func MAD(xs []float64) float64 {
	mad, _ := stats.MedianAbsoluteDeviation(xs)
	return mad
}

// Percentile interpolates between neighbours (Hyndman and Fan's type 7). percent is above 0 and at most 100.
func Percentile(xs []float64, percent float64) float64 {
	value, _ := stats.Percentile(xs, percent)
	return value
}

// TrimmedMean is the mean of the middle three fifths of xs.
func TrimmedMean(xs []float64) float64 {
	mean, _ := stats.TrimmedMean(xs, 0.2)
	return mean
}

// Sorted returns an ascending copy of xs.
func Sorted(xs []float64) []float64 { return slices.Sorted(slices.Values(xs)) }

package regress

import (
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// fewestForT is the fewest observations a side on which a t-test is believed. A
// case that falls in one of two modes at random, process by process, looks like
// a clean shift once in 4096 comparisons of six with six, and once in 64 of three
// with three.
const fewestForT = 6

// leastSpread stands in for the spread of values that are all the same, as a
// share of their size.
const leastSpread = 0.001

// shift is an estimate of a difference, which follows Student's t.
type shift struct{ value, stderr, freedom float64 }

// p is the one-sided p-value for a shift in the direction of sign.
func (s shift) p(sign float64) float64 {
	if s.stderr == 0 {
		return 1
	}
	return distuv.StudentsT{Sigma: 1, Nu: s.freedom}.CDF(-sign * s.value / s.stderr)
}

// within reports whether one-sided tests at alpha put the shift between low and high.
func (s shift) within(low, high float64) bool {
	above, below := s, s
	above.value, below.value = s.value-low, s.value-high
	return above.p(1) < alpha && below.p(-1) < alpha
}

// trimmed estimates a mean as Yuen's test does, without the most extreme values.
// It trims no more than keeps two modes as harmless as they are at fewestForT.
func trimmed(values []float64, least float64) shift {
	xs := stat.Sorted(values)
	n := len(xs)
	cut := min(max(n-fewestForT, 0)/4, n/5)
	kept := float64(n - 2*cut)
	mean := gonumstat.Mean(xs[cut:n-cut], nil)
	for i := range cut {
		xs[i], xs[n-1-i] = xs[cut], xs[n-1-cut]
	}
	variance := max(gonumstat.Variance(xs, nil), least*least)
	return shift{mean, math.Sqrt(variance * float64(n-1) / (kept * (kept - 1))), kept - 1}
}

// scale is the axis on which two series are tested: logarithmic if it can be,
// since noise grows with the value. That of a difference does not.
type scale struct {
	log   bool
	least float64
}

func scaleOf(before, after []float64, difference bool) scale {
	low, high := min(slices.Min(before), slices.Min(after)), max(slices.Max(before), slices.Max(after))
	if low > 0 && !difference {
		return scale{true, leastSpread}
	}
	return scale{false, leastSpread * max(-low, high)}
}

func (s scale) at(v float64) float64 {
	if s.log {
		return math.Log(max(v, 0))
	}
	return v
}

func (s scale) all(values []float64) []float64 {
	scaled := make([]float64, len(values))
	for i, v := range values {
		scaled[i] = s.at(v)
	}
	return scaled
}

// unpaired estimates after minus before, from at least two values of each.
func (s scale) unpaired(before, after []float64) shift {
	return between(trimmed(s.all(before), s.least), trimmed(s.all(after), s.least))
}

// mostWeight is as many observations as a mean with its noise counts for. Its
// samples share one process, so thousands say little more than a few.
const mostWeight = 10

// centre estimates the level of a series, from its values or its spread.
func (s scale) centre(series *dataset.Series) shift {
	if series.Spread == nil {
		return trimmed(s.all(series.Values), s.least)
	}
	mean, n := series.Values[0], float64(min(series.Spread.Samples, mostWeight))
	deviation := series.Spread.Relative
	if !s.log {
		deviation *= math.Abs(mean)
	}
	return shift{s.at(mean), max(deviation, s.least) / math.Sqrt(n), n - 1}
}

// between estimates b minus a, as Welch's test does.
func between(a, b shift) shift {
	stderr := math.Hypot(a.stderr, b.stderr)
	if stderr == 0 {
		return shift{}
	}
	return shift{b.value - a.value, stderr, 1 / (math.Pow(a.stderr/stderr, 4)/a.freedom + math.Pow(b.stderr/stderr, 4)/b.freedom)}
}

// paired estimates after minus before within each process number, which takes
// out whatever the machine did to both. It needs fewestForT pairs.
func (s scale) paired(before, after *dataset.Series) (shift, bool) {
	var differences []float64
	for i, process := range before.Processes {
		if j, ok := slices.BinarySearch(after.Processes, process); ok {
			differences = append(differences, s.at(after.Values[j])-s.at(before.Values[i]))
		}
	}
	if len(differences) < fewestForT {
		return shift{}, false
	}
	return trimmed(differences, s.least), true
}

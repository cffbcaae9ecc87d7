package history

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gpubench/internal/stat"
)

// How lasting shifts are found.
const (
	// lasting is the fewest runs that make a level.
	lasting = 3
	// window is the most runs on either side that say what a shift is between.
	window = 30
	// longestPiece bounds the work of partition. Longer levels are joined afterwards.
	longestPiece = 100
	// penalty is the cost of a cut, in variances.
	penalty = 8
	// evidence is the least size of a shift in standard errors. It is high because
	// every place in every series is a candidate.
	evidence = 5
)

// levels is a series on the scale where its noise is even.
type levels struct {
	xs []float64
	// least stands in for the noise of values that repeat exactly.
	least float64
}

// findCuts returns the index at which each new level of values begins.
func findCuts(values []float64) []int {
	if len(values) < 2*lasting {
		return nil
	}
	l := levels{xs: slices.Clone(values), least: 0.001}
	if low, high := slices.Min(values), slices.Max(values); low == high {
		return nil
	} else if low <= 0 {
		l.least *= high - low
	} else {
		for i, v := range values {
			l.xs[i] = math.Log(v)
		}
	}
	bounds := l.prune(l.partition())
	for i := 1; i < len(bounds)-1; i++ {
		bounds[i] = l.place(bounds[i-1], bounds[i], bounds[i+1])
	}
	bounds = l.prune(bounds)
	return bounds[1 : len(bounds)-1]
}

// noise estimates the standard deviation of xs about their levels. It looks at
// a high quantile of the steps, so that flipping between two modes counts as
// noise, but past the three steps that one shift and one outlier make.
func (l levels) noise(xs []float64) float64 {
	steps := float64(len(xs) - 1)
	quantile := min(max((steps-3.5)/(steps-1), 0.5), usualSteps)
	return max(stepSize(xs, quantile)/(math.Sqrt2*distuv.UnitNormal.Quantile((1+quantile)/2)), l.least)
}

// smoothed replaces each value with the median of the five around it, which
// removes one or two outliers in a row and keeps a step where it is.
func (l levels) smoothed() []float64 {
	out := make([]float64, len(l.xs))
	for i := range out {
		start := min(max(i-2, 0), len(out)-5)
		near := [5]float64(l.xs[start : start+5])
		slices.Sort(near[:])
		out[i] = near[2]
	}
	return out
}

// partition proposes bounds, from 0 to the length, that minimise the squared
// error about each piece's mean plus a penalty for each piece.
func (l levels) partition() []int {
	n, noise := len(l.xs), l.noise(l.xs)
	sums := make([]float64, n+1)
	for i, x := range l.smoothed() {
		sums[i+1] = sums[i] + (x-l.xs[0])/noise
	}
	// The sum of squares is the same however the series is cut, so it is left out.
	best, from := make([]float64, n+1), make([]int, n+1)
	for end := 1; end <= n; end++ {
		best[end] = math.Inf(1)
		for start := max(0, end-longestPiece); start <= end-lasting; start++ {
			sum := sums[end] - sums[start]
			if cost := best[start] + penalty - sum*sum/float64(end-start); cost < best[end] {
				best[end], from[end] = cost, start
			}
		}
	}
	bounds := []int{n}
	for end := n; end > 0; end = from[end] {
		bounds = append(bounds, from[end])
	}
	slices.Reverse(bounds)
	return bounds
}

// sides returns the values next to cut, as far as the neighbouring bounds.
func sides(xs []float64, start, cut, end int) (before, after []float64) {
	return xs[max(start, cut-window):cut], xs[cut:min(end, cut+window)]
}

// strength is the size of the step at cut in standard errors of a median.
func (l levels) strength(start, cut, end int) float64 {
	before, after := sides(l.xs, start, cut, end)
	left, right := sides(l.xs, 0, cut, len(l.xs))
	noise := l.noise(l.xs[cut-len(left) : cut+len(right)])
	noiseOf := func(side []float64) float64 {
		if len(side) < window {
			return noise
		}
		return max(l.noise(side), noise/2)
	}
	stderr := 1.25 * math.Hypot(noiseOf(before)/math.Sqrt(float64(len(before))), noiseOf(after)/math.Sqrt(float64(len(after))))
	// The median of two modes is one or the other, so the mean must agree with it.
	return min(math.Abs(stat.Median(after)-stat.Median(before)), math.Abs(mean(after, noise)-mean(before, noise))) / stderr
}

// mean counts an outlier as if it were four deviations from the median.
func mean(xs []float64, noise float64) float64 {
	centre, sum := stat.Median(xs), 0.0
	for _, x := range xs {
		sum += min(max(x, centre-4*noise), centre+4*noise)
	}
	return sum / float64(len(xs))
}

// prune removes the weakest cut until all that are left have the evidence.
func (l levels) prune(bounds []int) []int {
	strengths := slices.Repeat([]float64{math.Inf(1)}, len(bounds))
	rate := func(i int) {
		if i > 0 && i < len(bounds)-1 {
			strengths[i] = l.strength(bounds[i-1], bounds[i], bounds[i+1])
		}
	}
	for i := range bounds {
		rate(i)
	}
	for {
		weakest := slices.Index(strengths, slices.Min(strengths))
		if strengths[weakest] >= evidence {
			return bounds
		}
		bounds, strengths = slices.Delete(bounds, weakest, weakest+1), slices.Delete(strengths, weakest, weakest+1)
		rate(weakest - 1)
		rate(weakest)
	}
}

// place moves a cut to where the raw values best fit the two levels. Each level
// has its own noise, with heavy tails, since a new machine often brings both.
func (l levels) place(start, cut, end int) int {
	before, after := sides(l.xs, start, cut, end)
	misfit := func(side []float64) func(float64) float64 {
		level, noise := stat.Median(side), max(stat.MAD(side), l.least)
		return func(x float64) float64 {
			z := (x - level) / noise
			return math.Log(noise) + 2*math.Log1p(z*z/3)
		}
	}
	old, fresh := misfit(before), misfit(after)
	first, last := cut-len(before)+lasting, cut+len(after)-lasting
	best, least, cost := first, 0.0, 0.0
	for i := first; i < last; i++ {
		if cost += old(l.xs[i]) - fresh(l.xs[i]); cost < least {
			best, least = i+1, cost
		}
	}
	return best
}

// stepSize returns a quantile of the distances between neighbours. A lasting
// shift is only one of them, where it would swell a plain spread.
func stepSize(values []float64, quantile float64) float64 {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = math.Abs(values[i+1] - values[i])
	}
	return lowQuantile(steps, quantile)
}

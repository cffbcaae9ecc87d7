package stat

import (
	"math"
	"sort"
)

const (
	// nearSteady is the share of the steady level within which a sample is
	// always taken for steady, however quiet the series.
	nearSteady = 0.02
	// drifting is the least change between the last two quarters of a series,
	// as a share of its level, that shows it has not settled.
	drifting = 0.05
	// apart is the least share of the pairs from those quarters that must differ
	// in one direction. Significance alone would take correlated noise for drift.
	apart = 0.8
	// rankSigmas is what two groups of four reach when they do not overlap.
	rankSigmas = 2.3
	// medianError is the standard error of a median of normal data, in units of
	// that of their mean.
	medianError = 1.2533
	sigmas      = 3
)

// Warmup returns how many samples at the start of a series came before its
// steady state, which the second half of the series defines. The count is never
// more than half. settled is false if the series reached that level late or is
// still drifting.
func Warmup(samples []float64) (count int, settled bool) {
	half := len(samples) / 2
	if len(samples) < 3 {
		return 0, true
	}
	level := Median(samples[half:])
	noise := normalMAD * MAD(samples[half:])
	window := max(3, len(samples)/8)
	near := func(value, deviation float64) bool {
		return math.Abs(value-level) <= max(sigmas*deviation, nearSteady*math.Abs(level))
	}
	for count = range half + 1 {
		ahead := samples[count:min(count+window, len(samples))]
		if near(samples[count], noise) && near(Median(ahead), medianError*noise/math.Sqrt(float64(len(ahead)))) {
			return count, !drifts(samples[half:])
		}
	}
	return half, near(Median(samples[half:half+(len(samples)-half+1)/2]), 0) && !drifts(samples[half:])
}

// SlowStart returns the length of a plateau of slow samples at the start of a series,
// or 0 if there is none. Slow is 10% above the lower quartile, and the plateau is the
// stretch, of at most half the series, in which slow samples most outnumber the others.
// Unlike Warmup, it is not ended by a few quick samples, nor made by a few slow ones.
func SlowStart(samples []float64) (length int) {
	const slowAbove, minLead = 1.1, 8
	if len(samples) < 2*minLead {
		return 0
	}
	limit := slowAbove * Percentile(samples, 25)
	lead, best := 0, minLead-1
	for i, sample := range samples[:len(samples)/2] {
		if sample > limit {
			lead++
		} else {
			lead--
		}
		if lead > best {
			length, best = i+1, lead
		}
	}
	return length
}

// drifts reports whether the two halves of xs lie at different levels. It goes
// by ranks as well as medians, since the median of a series with two modes jumps
// from one to the other by chance.
func drifts(xs []float64) bool {
	early, late := xs[:len(xs)/2], xs[len(xs)/2:]
	if len(early) == 0 || math.Abs(Median(late)-Median(early)) <= drifting*math.Abs(Median(xs)) {
		return false
	}
	m, n := float64(len(early)), float64(len(late))
	byChance := math.Sqrt((m + n + 1) / (12 * m * n)) // Mann and Whitney's standard error
	return math.Abs(shareRising(early, late)-0.5) >= max(apart-0.5, rankSigmas*byChance)
}

// shareRising returns the share of all pairs in which the late sample is the
// greater, with a tie as half.
func shareRising(early, late []float64) float64 {
	early = Sorted(early)
	halves := 0
	for _, x := range late {
		halves += sort.SearchFloat64s(early, x) + sort.SearchFloat64s(early, math.Nextafter(x, math.Inf(1)))
	}
	return float64(halves) / float64(2*len(early)*len(late))
}

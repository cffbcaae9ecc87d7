package stat

import "math"

// Outliers counts the samples beyond Tukey's outer fences, three interquartile
// ranges from the quartiles. Ties can make that range nothing, so it counts as
// at least 1% of the median.
func Outliers(samples []float64) int {
	if len(samples) == 0 {
		return 0
	}
	xs := Sorted(samples)
	q1, q3 := Percentile(xs, 25), Percentile(xs, 75)
	reach := 3 * max(q3-q1, 0.01*math.Abs(Middle(xs)))
	count := 0
	for _, x := range xs {
		if x < q1-reach || x > q3+reach {
			count++
		}
	}
	return count
}

// What TwoModes takes for two groups.
const (
	minForModes = 20
	// smallerMode is the least share of the samples in each group.
	smallerMode = 0.15
	// modeGap is the least distance between the groups' medians, as a share of
	// the overall median. It keeps the steps of a coarse timer from counting.
	modeGap = 0.2
	// valleyDepth is the most that the middle third between the medians may
	// hold, as a share of the samples as close to either median.
	valleyDepth = 0.2
)

// TwoModes reports whether the samples fall in two groups of some size, well
// apart and with few samples between them.
func TwoModes(samples []float64) bool {
	if len(samples) < minForModes {
		return false
	}
	xs := Sorted(samples)
	minCount := int(math.Ceil(smallerMode * float64(len(xs))))
	for cut := minCount; cut <= len(xs)-minCount; cut += 1 + len(xs)/50 {
		low, high := Middle(xs[:cut]), Middle(xs[cut:])
		if high-low <= modeGap*math.Abs(Middle(xs)) {
			continue
		}
		reach := (high - low) / 6
		peak := min(countNear(xs, low, reach), countNear(xs, high, reach))
		if peak >= minCount && float64(countNear(xs, (low+high)/2, reach)) <= valleyDepth*float64(peak) {
			return true
		}
	}
	return false
}

func countNear(ascending []float64, centre, reach float64) int {
	count := 0
	for _, x := range ascending {
		if math.Abs(x-centre) <= reach {
			count++
		}
	}
	return count
}

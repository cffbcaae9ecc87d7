package standout

import (
	"cmp"
	"math"
	"slices"

	"gpubench/internal/stat"
)

const (
	// MinAlike is the fewest GPUs among which one can be called the odd one.
	MinAlike = 3
	// MinGap is the share by which one GPU's measurement must differ. Sound cards of one model differ by some percent.
	MinGap = 0.10

	// A GPU is named for one measurement that is decisive, for this many others, or for
	// this share of those compared: some cases have heavier tails than the test allows for.
	minGaps  = 3
	minShare = 0.25
	// decisiveFactor is how many times worse one measurement must be. Some cases on a sound H100 have two speeds, 1.7 times apart.
	decisiveFactor = 1.75
)

// Gap is a measurement that lies too far from another for noise.
type Gap struct {
	Measure
	// Other is the typical GPU's measurement, or the earlier one.
	Value, Other float64
}

// Worse reports whether Value is on the bad side.
func (g Gap) Worse() bool { return g.Value > g.Other != g.HigherIsBetter }

// Width is the size of the gap, from 0 to 1.
func (g Gap) Width() float64 {
	return math.Abs(g.Value-g.Other) / (math.Abs(g.Value) + math.Abs(g.Other))
}

// decisive reports whether the gap is enough by itself: it is a paired answer's, or a very large loss.
func (g Gap) decisive() bool {
	return g.Paired || g.Worse() && max(g.Value, g.Other) > decisiveFactor*min(g.Value, g.Other)
}

// weight puts paired answers first and their pooled forms next, then the widest gaps, and the control last.
func (g Gap) weight() float64 {
	switch {
	case g.Paired && g.Question != "":
		return 2 + g.Width()
	case g.Paired:
		return 1 + g.Width()
	case g.Control:
		return -1
	}
	return g.Width()
}

// significantGaps returns the gaps if they are enough to act on, the weightiest first.
func significantGaps(gaps []Gap, compared int) []Gap {
	decisive, n := false, 0
	for _, g := range gaps {
		if !g.Control {
			decisive = decisive || g.decisive()
			n++
		}
	}
	if n == 0 || !decisive && n < minGaps && float64(n) < minShare*float64(compared) {
		return nil
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(b.weight(), a.weight()) })
	return gaps
}

// scaleOf returns the scale for the measurements of one measure.
func scaleOf(measurements []measurement) stat.Scale {
	values := make([]float64, len(measurements))
	for i, f := range measurements {
		values[i] = min(f.value, float64(f.centre))
	}
	return stat.ScaleFor(values, float64(measurements[0].baseTime))
}

// levelsOf returns the level of each measurement, and its place.
func levelsOf(measurements []measurement, scale stat.Scale) (levels []stat.Level, places []float64) {
	for _, f := range measurements {
		level := f.level(scale)
		levels, places = append(levels, level), append(places, level.Place)
	}
	return levels, places
}

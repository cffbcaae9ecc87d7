package standout

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gpubench/internal/stat"
)

const (
	// MinAlike is the fewest GPUs among which one can be called the odd one.
	MinAlike = 3
	// LeastGap is the share by which one GPU's figure must differ. Runs of one
	// H100 at different times have differed by 8%, which no interval shows.
	LeastGap = 0.10

	// falseAlarms is the chance, shared out over every figure of every GPU, that noise passes the test.
	falseAlarms = 0.05
	// A GPU is named for one paired answer, for this many other figures, or for
	// this share of those compared: some cases have heavier tails than the test allows for.
	fewestGaps = 3
	leastShare = 0.25
)

// Gap is a figure that lies too far from another for noise.
type Gap struct {
	Measure
	// Other is the typical GPU's figure, or the earlier one.
	Value, Other float64
}

// Worse reports whether Value is on the bad side.
func (g Gap) Worse() bool { return g.Value > g.Other != g.HigherIsBetter }

// wide reports whether the gap is more than a share of the smaller figure, and more than floor.
func (g Gap) wide(share, floor float64) bool {
	return math.Abs(g.Value-g.Other) > max(share*min(math.Abs(g.Value), math.Abs(g.Other)), floor)
}

// Width is the size of the gap, from 0 to 1.
func (g Gap) Width() float64 {
	return math.Abs(g.Value-g.Other) / (math.Abs(g.Value) + math.Abs(g.Other))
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

// telling returns the gaps if they are enough to act on, the weightiest first.
func telling(gaps []Gap, compared int) []Gap {
	paired, n := false, 0
	for _, g := range gaps {
		if paired = paired || g.Paired; !g.Control {
			n++
		}
	}
	if n == 0 || !paired && n < fewestGaps && float64(n) < leastShare*float64(compared) {
		return nil
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(b.weight(), a.weight()) })
	return gaps
}

// critical returns how many standard deviations noise stays within, in all of so
// many tests (Bonferroni). The deviation is itself estimated: from the GPUs' own
// intervals, and from a MAD, which is worth 0.37 of its observations.
func critical(gpus, tests int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: 10 + 0.37*float64(gpus)}.Quantile(1 - falseAlarms/2/float64(max(tests, 1)))
}

// deviation estimates a standard deviation in a way that odd values do not move.
func deviation(xs []float64) float64 { return 1.4826 * stat.MAD(xs) }

// standardError is a figure's, as its interval implies.
func (f figure) standardError() float64 { return (f.high - f.low) / 4 }

// reachToward returns how far the figure's interval extends on the side of v. The
// far side does not matter: one slow process can stretch it without limit.
func (f figure) reachToward(v float64) float64 {
	if v < f.value {
		return f.value - f.low
	}
	return f.high - f.value
}

package tune

import (
	"slices"

	"gpubench/internal/stat"
)

// The edits of one symbol are rivals, and are compared by the time of the kernels that use it.

// A larger patch is preferred only if it takes at most this share of a smaller one's time.
const largerPatchPays = 0.97

// minRoundsToLose is the number of rounds after which a build may be timed no further.
const minRoundsToLose = 2

// ownRatios has, for each round, the time of the kernels that use its symbol over their time in the original.
func (b *build) ownRatios() (ratios []float64) {
	c := b.trials[0]
	for _, p := range b.pairs {
		after := 0.0
		for _, k := range p.after.Kernels {
			if c.mayBeUsedBy(k.Name) {
				after += b.timeOf(p, k.Name)
			}
		}
		ratios = append(ratios, (after+1)/(c.usersTime(p.before)+1))
	}
	return ratios
}

func (b *build) suggests() bool { return len(b.trials) == 1 && b.trials[0].to == CompileTime }

// hasLost reports whether each of its runs was beaten by each of the original's, or of a rival's that may
// be advised. A plain move never loses, since its effect is what tune is asked for first.
func (b *build) hasLost() bool {
	if len(b.trials) != 1 || b.trials[0].to.moves() || len(b.pairs) < minRoundsToLose {
		return false
	}
	fastest := slices.Min(b.ownRatios())
	if fastest > 1-minChange {
		return true
	}
	rivals := b.trials[0].builds
	leader := fastestOf(rivals, func(rival *build) bool {
		running := rival.status == "" && rival.doubt == "" && len(rival.pairs) >= minRoundsToLose
		return rival == b || (running || rival.gains()) && !rival.suggests()
	})
	margin := 1.0
	if slices.Index(rivals, leader) < slices.Index(rivals, b) {
		margin = largerPatchPays
	}
	return leader != b && fastest > margin*slices.Max(leader.ownRatios())
}

// fastestOf returns the fastest of the rivals that count, or nil.
func fastestOf(rivals []*build, counts func(*build) bool) (best *build) {
	for _, b := range rivals {
		if counts(b) && (best == nil || stat.Median(b.ownRatios()) < largerPatchPays*stat.Median(best.ownRatios())) {
			best = b
		}
	}
	return best
}

// best returns the edit to advise, or nil. With suggestions, it may be one that only suits this input.
func (c *candidate) best(suggestions bool) *build {
	return fastestOf(c.builds, func(b *build) bool { return b.gains() && (suggestions || !b.suggests()) })
}

// recommend returns the edits to make, or nil: each symbol's best, unless one of them did clearly better without the rest.
func (t *tuner) recommend() *build {
	var best *build
	if t.together != nil && t.together.gains() {
		best = t.together
	}
	for _, c := range t.candidates {
		switch b := c.best(false); {
		case b == nil:
		case best == nil,
			best != t.together && b.total.Ratio < best.total.Ratio,
			*b.total.High < *best.total.Low && b.total.Ratio < (1-minChange)*best.total.Ratio:
			best = b
		}
	}
	return best
}

// suggest returns the fastest compile-time table that beats its symbol's other edits and had one value in every run, or nil.
func (t *tuner) suggest() (best *build) {
	for _, c := range t.candidates {
		b := c.best(true)
		if b != nil && b.suggests() && t.baseline.uploads[c.label()] != "" && (best == nil || b.total.Ratio < best.total.Ratio) {
			best = b
		}
	}
	return best
}

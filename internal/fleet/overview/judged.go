package overview

import (
	"slices"

	"gpubench/internal/answer/standout"
)

// judged reports whether a GPU was set against its like in something other than
// the control, which every run has and which cannot make a GPU stand out.
func judged(g *standout.Group, p *standout.Profile) bool {
	return g.Compared[p] > 0 && slices.ContainsFunc(g.Spreads, func(s standout.Spread) bool {
		return s.GPUs >= standout.MinAlike && hasEvidence(p, s.Measure)
	})
}

// judgedChange is judged for a GPU that was set against its own past.
func judgedChange(c standout.Change) bool {
	if c.Compared == 0 {
		return false
	}
	own := standout.Judge([]*standout.Profile{c.After})[0].Spreads
	return slices.ContainsFunc(own, func(s standout.Spread) bool { return hasEvidence(c.Before, s.Measure) })
}

func hasEvidence(p *standout.Profile, m standout.Measure) bool {
	_, has := p.Value(m)
	return has && !m.Control
}

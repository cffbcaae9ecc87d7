package answer

import (
	"gpubench/bench/result"
	"gpubench/internal/analysis/summary"
)

// Pair names the two cases of an answer whose figure sets one against the other
// within each process.
type Pair struct {
	Subject, Base *result.Case
	// Ratio says that the figure is Subject over Base, and not Subject minus Base.
	Ratio bool
}

// PerProcess returns the figure as each process measured it.
func (p *Pair) PerProcess() summary.PerProcess {
	if p.Ratio {
		return summary.Main(p.Subject).Over(summary.Main(p.Base))
	}
	return summary.Main(p.Subject).Minus(summary.Main(p.Base))
}

// setDifference makes the contrast the answer's figure and verdict.
func (a *Answer) setDifference(c contrast) {
	a.Verdict, a.Pair = c.verdict, &Pair{Subject: c.subject, Base: c.base}
	a.setFigure(c.difference)
}

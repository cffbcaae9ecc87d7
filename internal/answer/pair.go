package answer

import (
	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
)

// Pair names the two cases of an answer whose figure sets one against the other
// within each process.
type Pair struct {
	Subject, Base *result.Case
	// Ratio says that the figure is Subject over Base, and not Subject minus Base.
	Ratio bool
	// Kin lists every pair that has the same difference, this one among them, where
	// the run measured it in several ways.
	Kin []Pair
}

// PerProcess returns the figure as each process measured it.
func (p *Pair) PerProcess() summary.PerProcess {
	if p.Ratio {
		return summary.Main(p.Subject).Over(summary.Main(p.Base))
	}
	return summary.Main(p.Subject).Minus(summary.Main(p.Base))
}

// BaseTime is the median of Base where the figure is a difference, and 0 where it is a ratio.
func (p *Pair) BaseTime() float64 {
	if p.Ratio {
		return 0
	}
	return summary.Main(p.Base).Estimate().Value
}

// MinPooled is the fewest Kin that are worth a figure of their own.
const MinPooled = 3

// Pooled returns each process's figure over all of Kin: the mean of the middle
// three fifths. Each pair has noise of its own, which this averages out.
func (p *Pair) Pooled() summary.PerProcess {
	figures := map[int][]float64{}
	for i := range p.Kin {
		for process, figure := range p.Kin[i].PerProcess() {
			figures[process] = append(figures[process], figure)
		}
	}
	pooled := summary.PerProcess{}
	for process, all := range figures {
		pooled[process] = stat.TrimmedMean(all)
	}
	return pooled
}

// kinOf returns the arms of c wherever these series have them, up to its size.
// A larger copy's noise would drown a cost that is paid once a call.
func kinOf(run *result.Run, c contrast, series ...string) (kin []Pair) {
	for _, id := range series {
		for _, other := range contrasts(run, timed(run, id), c.subject.Arm, c.base.Arm) {
			if other.base.X.Value <= c.base.X.Value {
				kin = append(kin, Pair{Subject: other.subject, Base: other.base})
			}
		}
	}
	return kin
}

// setDifference makes the contrast the answer's figure and verdict.
func (a *Answer) setDifference(c contrast) {
	a.Verdict, a.Pair = c.verdict, &Pair{Subject: c.subject, Base: c.base}
	a.setFigure(c.difference)
}

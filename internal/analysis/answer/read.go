package answer

import (
	"cmp"
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/analysis/levels"
	"gpubench/internal/analysis/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

const (
	warpAddresses = 32
	// finestStep is the largest ratio between neighbours on constant memory's grid.
	finestStep = 1.125
)

func readAnswers(run *result.Run) []Answer {
	return slices.Concat(constVsGlobal(run), constCache(run), divergence(run))
}

// readCurve returns the cases of one arm that have samples, by ascending X.
func readCurve(run *result.Run, series, arm string) []*result.Case {
	cases := slices.DeleteFunc(timed(run, series), func(c *result.Case) bool { return c.Arm != arm })
	slices.SortStableFunc(cases, func(a, b *result.Case) int { return cmp.Compare(a.X.Value, b.X.Value) })
	return cases
}

// caseAt returns the case of a curve at x, or nil.
func caseAt(curve []*result.Case, x int) *result.Case {
	if i := slices.IndexFunc(curve, func(c *result.Case) bool { return c.X.Value == x }); i >= 0 {
		return curve[i]
	}
	return nil
}

// costRatio is one case's cost over another's, paired by process.
type costRatio struct {
	stat.Estimate
	subject, base *result.Case
}

// costRatioOf reports false where either case is nil or no process measured both.
func costRatioOf(subject, base *result.Case) (costRatio, bool) {
	if subject == nil || base == nil {
		return costRatio{}, false
	}
	r := costRatio{summary.Main(subject).Over(summary.Main(base)).Estimate(), subject, base}
	return r, r.N > 0
}

func (r costRatio) verdict() stat.Verdict {
	return stat.Judge(stat.Estimate{Value: r.Value - 1, Low: r.Low - 1, High: r.High - 1, N: r.N}, 1, 0)
}

// settle gives a its figure and verdict, and a remedy if it needs one.
func (r costRatio) settle(a *Answer) {
	a.setFigure(r.Estimate)
	a.Pair = &Pair{Subject: r.subject, Base: r.base, Ratio: true}
	if a.Verdict = r.verdict(); a.Verdict == stat.Inconclusive {
		a.Text += " " + remedy(r.Estimate)
	}
}

// loadCost words a case's latency: "28 cycles (19.9 ns)".
func loadCost(c *result.Case) string {
	text := latencyWords(c, timeOf(c).Value)
	if ns := summary.Medians(c.Metric(catalog.UnitLoadTime)); len(ns) > 0 && c.Metrics[0].Unit == catalog.UnitCycles {
		text += " (" + units.Time(ns.Estimate().Value) + ")"
	}
	return text
}

// latencyWords words a value of the case's main metric.
func latencyWords(c *result.Case, latency float64) string {
	if c.Metrics[0].Unit == catalog.UnitCycles {
		return units.Number(latency) + " cycles"
	}
	return units.Time(latency)
}

func constVsGlobal(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerConstVsGlobal, Unit: "ratio", Series: catalog.SeriesLatency,
		Question: "Does a kernel read constant memory faster than global memory?",
	}
	for _, arms := range comparisons(timed(run, catalog.SeriesLatency)) {
		r, ok := costRatioOf(armOf(arms, catalog.ArmConstant), armOf(arms, catalog.ArmGlobal))
		if !ok {
			continue
		}
		a.Text = fmt.Sprintf("With one address and a working set of %s, a read from %s takes %s as long as one from global memory: %s against %s.",
			units.Size(r.base.X.Value), r.subject.Label, figure(r.Estimate, times), loadCost(r.subject), loadCost(r.base))
		a.Text += " " + readRule(run, r)
		r.settle(&a)
		a.Details = slices.Concat(otherMemories(arms), coldLaps(r), levelWords(readCurve(run, a.Series, catalog.ArmGlobal)),
			throughputDetails(run), clockWords(run))
		return []Answer{a}
	}
	return unanswered(run, a, catalog.ArmConstant, catalog.ArmGlobal)
}

func constCache(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerConstCache, Unit: "bytes", Series: catalog.SeriesLatency,
		Question: "How much constant memory fits in the first cache?",
	}
	curve := readCurve(run, a.Series, catalog.ArmConstant)
	found := levels.Of(curve)
	if len(found) == 0 {
		return unanswered(run, a, catalog.ArmConstant)
	}
	first, label := found[0], curve[0].Label
	a.Verdict, a.Details = stat.Inconclusive, levelWords(curve)
	switch {
	case !first.Edge:
		a.Text = fmt.Sprintf("Reads from %s show no cache edge from %s to %s, at %s each: the first cache's size lies outside that range.",
			label, units.Size(first.From), units.Size(first.Bytes), latencyWords(curve[0], first.Latency))
	case float64(first.Next) > finestStep*float64(first.Bytes):
		a.Text = fmt.Sprintf("The first cache for %s holds at least %s and less than %s. Measure the sizes between to tell.",
			label, units.Size(first.Bytes), units.Size(first.Next))
	default:
		size := edgeEstimate(curve, first)
		a.Verdict = Measured
		a.setFigure(size)
		a.Text = fmt.Sprintf("The first cache for %s holds %s. A read takes %s inside it, and %s at %s.",
			label, figure(size, func(bytes float64) string { return units.Size(int(bytes)) }), latencyWords(curve[0], first.Latency),
			latencyWords(curve[0], timeOf(caseAt(curve, first.Next)).Value), units.Size(first.Next))
	}
	return []Answer{a}
}

// edgeEstimate returns the edge of the curve of all processes, with an interval
// over the edges that each process finds by itself.
func edgeEstimate(curve []*result.Case, first levels.Level) stat.Estimate {
	own := map[int][]levels.Point{}
	for _, c := range curve {
		for process, latency := range summary.Main(c) {
			own[process] = append(own[process], levels.Point{Bytes: c.X.Value, Latency: latency})
		}
	}
	edges := summary.PerProcess{}
	for process, points := range own {
		if found := levels.Find(points); len(found) > 0 {
			edges[process] = float64(found[0].Bytes)
		}
	}
	e := edges.Estimate()
	e.Value = float64(first.Bytes)
	e.Low, e.High = min(e.Low, e.Value), max(e.High, e.Value)
	return e
}

func divergence(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerDivergence, Unit: "ratio", Series: catalog.SeriesDivergence,
		Question: "What does it cost when neighbouring threads read different constant addresses?",
	}
	spread := func(arm string) (costRatio, bool) {
		curve := readCurve(run, a.Series, arm)
		return costRatioOf(caseAt(curve, warpAddresses), caseAt(curve, 1))
	}
	r, ok := spread(catalog.ArmConstant)
	if !ok {
		return unanswered(run, a, catalog.ArmConstant)
	}
	a.Text = fmt.Sprintf("A read from %s at %d distinct addresses in a warp costs %s as much as at one: %s against %s.",
		r.subject.Label, warpAddresses, figure(r.Estimate, times), loadCost(r.subject), loadCost(r.base))
	if r.settle(&a); a.Verdict == stat.Slower {
		each := (timeOf(r.subject).Value - timeOf(r.base).Value) / (warpAddresses - 1)
		a.Text += " Each further address adds " + latencyWords(r.base, each) + "."
	}
	var others []string
	for _, arm := range []string{catalog.ArmGlobal, catalog.ArmLDG, catalog.ArmShared, catalog.ArmParam} {
		if other, ok := spread(arm); ok {
			others = append(others, times(other.Value)+" for "+other.subject.Label)
		}
	}
	if len(others) > 0 {
		a.Details = []string{"The same ratio is " + listWords(others) + "."}
	}
	return []Answer{a}
}

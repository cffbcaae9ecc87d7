package answer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

const warpAddresses = 32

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

// costRatio is one case's time over another's, paired by process. Every ratio in
// an answer runs this way: above 1, the subject is slower.
type costRatio struct {
	stat.Estimate
	shift         stat.Shift
	subject, base *result.Case
}

// costRatioOf reports false where either case is nil or no process measured both.
func costRatioOf(subject, base *result.Case) (costRatio, bool) {
	if subject == nil || base == nil {
		return costRatio{}, false
	}
	shift := summary.TimeRatio(subject, base)
	r := costRatio{shift.Estimate().Plus(1), shift, subject, base}
	return r, r.N > 0
}

func (r costRatio) verdict() stat.Verdict {
	_, verdict := r.shift.Judge(stat.Rule{Tolerance: stat.SameWithin})
	return verdict
}

// settle gives a its figure and verdict, and returns a remedy if it needs one.
func (r costRatio) settle(a *Answer) string {
	a.setFigure(r.Estimate)
	a.Pair = &Pair{Subject: r.subject, Base: r.base, Ratio: true}
	a.Verdict = r.verdict()
	if a.Verdict == stat.Inconclusive {
		return remedy(r.Estimate)
	}
	return ""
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

func readLatency(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerReadLatency, Unit: "ratio", Series: catalog.SeriesLatency,
		Question: "Does a single read from constant memory have a lower latency than one from global memory?",
	}
	for _, arms := range comparisons(timed(run, catalog.SeriesLatency)) {
		if r, ok := costRatioOf(armOf(arms, catalog.ArmConstant), armOf(arms, catalog.ArmGlobal)); ok {
			finding := fmt.Sprintf("With %s of data, one thread's read takes %s from %s and %s from global memory. Constant ÷ global is %s.",
				units.Size(r.base.X.Value), loadCost(r.subject), r.subject.Label, loadCost(r.base), figure(r.Estimate, units.Times))
			a.say("", finding, r.settle(&a))
			a.Reply = r.lowerLatency()
			a.Details = slices.Concat(otherMemories(arms), coldLaps(r), globalLevels(run), clockWords(run))
			return []Answer{a}
		}
	}
	return unanswered(run, a, catalog.ArmConstant, catalog.ArmGlobal)
}

// lowerLatency answers whether the subject's latency is the lower.
func (r costRatio) lowerLatency() string {
	size := " with " + units.Size(r.size()) + " of data."
	switch r.verdict() {
	case stat.Faster:
		return "Yes, it is " + units.Percent(1-r.Value) + " lower" + size + " That need not hold for more data."
	case stat.Slower:
		return "No, it is " + units.Percent(r.Value-1) + " higher" + size
	case stat.Same:
		return "No, the two are within " + units.Percent(stat.SameWithin) + " of each other" + size
	default:
		return "This run cannot tell."
	}
}

// sameCurve says so if constant memory's latency is global memory's at every size
// of a sweep that spans any constant cache.
func sameCurve(run *result.Run) string {
	const anyCache = 16 * units.KiB
	global := readCurve(run, catalog.SeriesLatency, catalog.ArmGlobal)
	var shared []*result.Case
	for _, c := range readCurve(run, catalog.SeriesLatency, catalog.ArmConstant) {
		r, ok := costRatioOf(c, caseAt(global, c.X.Value))
		if ok && math.Abs(r.Value-1) > stat.SameWithin {
			return ""
		} else if ok {
			shared = append(shared, c)
		}
	}
	if len(shared) == 0 || shared[0].X.Value > units.KiB || shared[len(shared)-1].X.Value < anyCache {
		return ""
	}
	return fmt.Sprintf("Here %s is read as global memory is, with the same latency from %s to %s, so this run gives no rule for choosing between them.",
		shared[0].Label, units.Size(shared[0].X.Value), units.Size(shared[len(shared)-1].X.Value))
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
	finding := fmt.Sprintf("A warp's read from %s takes %s at %d different addresses and %s at one, which is %s as long.",
		r.subject.Label, loadCost(r.subject), warpAddresses, loadCost(r.base), figure(r.Estimate, units.Times))
	doubt := r.settle(&a)
	if a.Verdict == stat.Slower {
		each := (timeOf(r.subject).Value - timeOf(r.base).Value) / (warpAddresses - 1)
		finding += " Each further address adds " + latencyWords(r.base, each) + "."
	}
	global := caseAt(readCurve(run, a.Series, catalog.ArmGlobal), warpAddresses)
	if against, ok := costRatioOf(r.subject, global); ok && a.Verdict == stat.Slower && against.verdict() == stat.Slower {
		a.say("Keep a table out of constant memory if neighbouring threads read different parts of it.", finding,
			"Only the addresses within one warp count.")
	} else {
		a.say("", finding, doubt)
	}
	var others []string
	for _, arm := range []string{catalog.ArmGlobal, catalog.ArmLDG, catalog.ArmShared, catalog.ArmParam} {
		if other, ok := spread(arm); ok {
			others = append(others, units.Times(other.Value)+" for "+other.subject.Label)
		}
	}
	if len(others) > 0 {
		a.Details = []string{fmt.Sprintf("The time at %d addresses ÷ the time at one is %s.", warpAddresses, prose.List(others))}
	}
	return []Answer{a}
}

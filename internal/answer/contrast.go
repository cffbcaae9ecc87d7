package answer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// typicalSize is the size at which an answer is given, or the nearest measured.
const typicalSize = 4 * units.KiB

// timed returns the cases of a series that ended well and have samples, in the
// run's order.
func timed(run *result.Run, series string) []*result.Case {
	var cases []*result.Case
	for i := range run.Cases {
		if c := &run.Cases[i]; c.Series == series && c.Status == result.OK && summary.Sampled(c) {
			cases = append(cases, c)
		}
	}
	return cases
}

// groupCases splits cases by key, keeping the order in which the keys first appear.
func groupCases[K comparable](cases []*result.Case, key func(*result.Case) K) [][]*result.Case {
	var groups [][]*result.Case
	index := map[K]int{}
	for _, c := range cases {
		i, seen := index[key(c)]
		if !seen {
			i, index[key(c)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// comparisons groups cases that were sampled side by side, by ascending X.
func comparisons(cases []*result.Case) [][]*result.Case {
	type point struct {
		panel string
		x     int
	}
	groups := groupCases(cases, func(c *result.Case) point { return point{c.Panel, c.X.Value} })
	slices.SortStableFunc(groups, func(a, b []*result.Case) int { return cmp.Compare(a[0].X.Value, b[0].X.Value) })
	return groups
}

// armOf returns the first of cases with this arm, or nil.
func armOf(cases []*result.Case, arm string) *result.Case {
	if i := slices.IndexFunc(cases, func(c *result.Case) bool { return c.Arm == arm }); i >= 0 {
		return cases[i]
	}
	return nil
}

// Typical returns the first of items, of which there is at least one, whose size
// is nearest typicalSize. Plots choose by it too, so that they show their answer.
func Typical[T any](items []T, size func(T) int) T {
	distance := func(item T) int { return max(size(item)-typicalSize, typicalSize-size(item)) }
	return slices.MinFunc(items, func(a, b T) int { return cmp.Compare(distance(a), distance(b)) })
}

// timeOf returns the median of a case's main metric over its processes.
func timeOf(c *result.Case) stat.Estimate { return summary.Main(c).Estimate() }

// unanswered returns an inconclusive answer that names the first failed or else
// skipped case among these arms of a.Series. Where there is none, the question
// was not asked, and it returns nothing.
func unanswered(run *result.Run, a Answer, arms ...string) []Answer {
	a.Verdict = stat.Inconclusive
	for _, c := range run.Cases {
		if c.Series != a.Series || len(arms) > 0 && !slices.Contains(arms, c.Arm) {
			continue
		}
		if c.Status == result.Failed {
			a.Finding = "There is no answer, because the case " + c.Name + " failed. Fix the cause, and run again."
			return []Answer{a}
		}
		if c.Status == result.Skipped && a.Finding == "" {
			a.Finding = fmt.Sprintf("There is no answer, because the case %s was skipped (%s).", c.Name, c.Reason)
		}
	}
	if a.Finding == "" {
		return nil
	}
	return []Answer{a}
}

// failedRivals warns, after a sentence that names a cheapest way, that some did not finish.
func failedRivals(run *result.Run, series string) string {
	if slices.ContainsFunc(run.Cases, func(c result.Case) bool { return c.Series == series && c.Status == result.Failed }) {
		return " Cases that failed are left out, and might have been faster."
	}
	return ""
}

// contrast is how much longer one case takes than another, paired by process.
type contrast struct {
	subject, base *result.Case
	difference    stat.Estimate
	verdict       stat.Verdict
}

// contrastOf compares subject with base. It reports false where either is nil
// or no process measured both.
func contrastOf(run *result.Run, subject, base *result.Case) (contrast, bool) {
	if subject == nil || base == nil {
		return contrast{}, false
	}
	difference, verdict := judgeDifference(run, summary.Main(subject), summary.Main(base))
	return contrast{subject, base, difference, verdict}, difference.N > 0
}

// judgeDifference estimates subject minus base. It is slower or faster once clear of the floor,
// however small, and otherwise the same if it is within SameWithin of base, or within the floor.
func judgeDifference(run *result.Run, subject, base summary.PerProcess) (stat.Estimate, stat.Verdict) {
	floor := summary.Floor(run)
	tolerance := max(stat.SameWithin*math.Abs(base.Estimate().Value), floor)
	switch e, verdict := subject.Minus(base).Difference().Judge(stat.Rule{Tolerance: tolerance}); {
	case e.Low > floor:
		return e, stat.Slower
	case e.High < -floor:
		return e, stat.Faster
	case verdict == stat.Same:
		return e, stat.Same
	default:
		return e, stat.Inconclusive
	}
}

// matters reports whether the subject is slower by more than SameWithin of the base.
func (c contrast) matters() bool {
	return c.verdict == stat.Slower && c.difference.Value > stat.SameWithin*timeOf(c.base).Value
}

// reply answers whether the subject is slower, with no full stop.
func (c contrast) reply() string {
	size := c.difference
	if c.verdict == stat.Faster {
		size = negated(size)
	}
	by := units.Time(size.Value) + " per call" + intervalWords(size, units.Time)
	if share := shareWords(size.Value, timeOf(c.base).Value); share != "" {
		by += ", or " + share
	}
	switch c.verdict {
	case stat.Slower:
		return "Yes, by " + by
	case stat.Faster:
		return "No, it is faster by " + by
	case stat.Same:
		return "No, not measurably"
	default:
		return "This run cannot tell"
	}
}

func negated(e stat.Estimate) stat.Estimate {
	return stat.Estimate{Value: -e.Value, Low: -e.High, High: -e.Low, N: e.N}
}

// typicalContrast compares two arms among cases, at the size nearest
// typicalSize at which both were measured.
func typicalContrast(run *result.Run, cases []*result.Case, subject, base string) (contrast, bool) {
	all := contrasts(run, cases, subject, base)
	if len(all) == 0 {
		return contrast{}, false
	}
	return Typical(all, func(c contrast) int { return c.base.X.Value }), true
}

// contrasts compares two arms wherever both were measured, by ascending X.
func contrasts(run *result.Run, cases []*result.Case, subject, base string) (all []contrast) {
	for _, arms := range comparisons(cases) {
		if c, ok := contrastOf(run, armOf(arms, subject), armOf(arms, base)); ok {
			all = append(all, c)
		}
	}
	return all
}

// String words the contrast as a clause: "A is slower than B by …".
func (c contrast) String() string {
	return c.subject.Label + " " + differenceWords(c.verdict, c.difference, c.base.Label, timeOf(c.base).Value)
}

// differenceWords words a difference in time from base, which takes baseline, as a predicate.
func differenceWords(verdict stat.Verdict, d stat.Estimate, base string, baseline float64) string {
	switch {
	case !d.Bounded():
		return fmt.Sprintf("differs from %s by %s", base, gap(d, baseline))
	case verdict == stat.Slower:
		return fmt.Sprintf("is slower than %s by %s", base, gap(d, baseline))
	case verdict == stat.Faster:
		return fmt.Sprintf("is faster than %s by %s", base, gap(negated(d), baseline))
	case d.Low > 0 || d.High < 0:
		return fmt.Sprintf("differs from %s by %s, which does not count, since it may be less than an empty call takes", base, gap(d, baseline))
	case verdict == stat.Same:
		return fmt.Sprintf("is as fast as %s: the difference is %s", base, gap(d, baseline))
	}
	return fmt.Sprintf("was not shown to differ from %s: the difference is %s", base, gap(d, baseline))
}

// ranking is the outcome of one comparison of several arms.
type ranking struct {
	best *result.Case
	// ties holds the arms that were not shown to be slower than best by enough to matter, and
	// behind the others, both cheapest first.
	ties, behind []contrast
}

// rank orders arms, of which there is at least one, by their time.
func rank(run *result.Run, arms []*result.Case) ranking {
	arms = slices.Clone(arms)
	slices.SortStableFunc(arms, func(a, b *result.Case) int { return cmp.Compare(timeOf(a).Value, timeOf(b).Value) })
	r := ranking{best: arms[0]}
	for _, arm := range arms[1:] {
		// With no interval nothing is shown, neither a gap nor a tie.
		switch c, ok := contrastOf(run, arm, r.best); {
		case !ok:
		case c.matters() || !c.difference.Bounded():
			r.behind = append(r.behind, c)
		default:
			r.ties = append(r.ties, c)
		}
	}
	return r
}

// leaders returns the best arm and then those that tie with it.
func (r ranking) leaders() []*result.Case {
	leaders := []*result.Case{r.best}
	for _, c := range r.ties {
		leaders = append(leaders, c.subject)
	}
	return leaders
}

// String ends a sentence with the winner, and goes on to what ties with it and what comes next.
func (r ranking) String() string {
	text := sentences(r.best.Label+", at "+figure(timeOf(r.best), units.Time)+".", r.tieWords())
	if len(r.behind) > 0 {
		next := r.behind[0]
		text += fmt.Sprintf(" The closest way that is clearly slower is %s, by %s.", next.subject.Label, gap(next.difference, timeOf(r.best).Value))
	}
	return text
}

// tieWords names the arms that tie with the best, in sentences.
func (r ranking) tieWords() string {
	var same, near, unclear, said []string
	for _, c := range r.ties {
		switch c.verdict {
		case stat.Same:
			same = append(same, c.subject.Label)
		case stat.Slower:
			near = append(near, c.subject.Label)
		default:
			unclear = append(unclear, c.subject.Label)
		}
	}
	if len(same) > 0 {
		said = append(said, "It ties with "+prose.List(same)+".")
	}
	if len(near) > 0 {
		said = append(said, "It is less than "+units.Percent(stat.SameWithin)+" ahead of "+prose.List(near)+".")
	}
	if len(unclear) > 0 {
		said = append(said, "This run is too noisy to show that it beats "+prose.List(unclear)+".")
	}
	return sentences(said...)
}

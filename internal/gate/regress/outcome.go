package regress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// maxLoss is the most that a row may be estimated worse and still pass, unless its
// threshold is higher. Unchanged runs on an H100 and an H200 stayed within 19%.
const maxLoss = 0.25

// Undisturbed returns an error if other programs used the device during a run.
func Undisturbed(set *dataset.Set) error {
	if why := set.Disturbance(); why != "" {
		return fmt.Errorf("%s was disturbed, so it is neither judged nor recorded: %s. Measure again on an idle device, "+
			"or choose another with --devices (--force takes the run anyway)", set.Name, why)
	}
	return nil
}

// Undecide withdraws a pass, for a reason that ends with its remedy.
func (c *Comparison) Undecide(why string) {
	c.Passed, c.Undecided = false, why
	c.Notes = slices.Insert(c.Notes, 0, prose.Sentence(why))
}

// conclude sets Passed and Undecided. A failure needs no further reason, and a
// pass must have been able to fail.
func (c *Comparison) conclude(before, after *dataset.Set, pairs []*pair, options *Options) {
	if c.Count(Regressed)+c.Count(Failed) > 0 {
		return
	}
	gated := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return !p.gated() })
	tooFew := count(gated, func(p *pair) bool { return p.Reason == TooFew && p.loss() > p.Margin })
	for _, p := range gated {
		if p.Reason != Truncated && p.worstLoss > p.margin(max(maxLoss, p.Threshold)) {
			c.Doubtful = append(c.Doubtful, p.Row)
		}
	}
	switch {
	case len(gated) == 0:
		c.Outcome = "Nothing was compared"
		c.Undecided = "nothing was compared: " + whyNothing(before, after, pairs)
	case tooFew > 0:
		c.Undecided = fmt.Sprintf("too few values to judge %s that got worse by more than the threshold: %s",
			units.Count(tooFew, "measurement"), moreRuns(before, after, pairs, options))
	case len(c.Doubtful) > 0:
		c.Undecided = whyDoubtful(c.Doubtful)
	case options.Strict && !slices.ContainsFunc(gated, func(p *pair) bool { return p.decidable }):
		c.Undecided = "too few values for any measurement to show a regression: " + moreRuns(before, after, pairs, options)
	default:
		c.Passed = !options.Strict || options.AllowMissing || c.Count(Missing) == 0
	}
}

func whyDoubtful(rows []Row) string {
	remedy := "measure again with more processes or on a quieter machine, or give that benchmark a higher --threshold"
	switch rows[0].Reason {
	case Retimed:
		remedy = "measure both sides with the same timing method"
	case MachineMoved:
		remedy = "the host's speed or the GPU's clock changed about as much, so measure again when it is as it was in the old run"
	}
	return fmt.Sprintf("a regression of over %s could be neither proved nor ruled out in %s, such as %s: %s",
		units.Percent(maxLoss), units.Count(len(rows), "measurement"), rows[0].phrase(), remedy)
}

// whyNothing says why no row that can fail is in both inputs, and what to change.
func whyNothing(before, after *dataset.Set, pairs []*pair) string {
	example := func(set *dataset.Set) string {
		if i := slices.IndexFunc(set.Series, func(s dataset.Series) bool { return s.Role == "" }); i >= 0 {
			return fmt.Sprintf("%s has %s in %s", set.Name, strings.TrimSpace(set.Series[i].Pkg+" "+set.Series[i].Name), set.Series[i].Unit)
		}
		if len(set.Skips) > 0 {
			return fmt.Sprintf("%s skipped all but the controls (%s: %s)", set.Name, set.Skips[0].Name, set.Skips[0].Reason)
		}
		return set.Name + " has only controls"
	}
	if slices.ContainsFunc(pairs, func(p *pair) bool { return !p.control && p.NewSeries.Role == "" }) {
		return "it is not known whether higher or lower is better in any unit that both inputs have. Declare that with a line such as \"Unit hits better=higher\""
	}
	if !slices.ContainsFunc(after.Series, func(s dataset.Series) bool { return s.Role == "" }) {
		return example(after) + ". Run cases that the device supports"
	}
	return fmt.Sprintf("the inputs have no measurement in common, apart from controls (%s, and %s). Run the same benchmarks, under the same names, on both sides",
		example(before), example(after))
}

func moreRuns(before, after *dataset.Set, pairs []*pair, options *Options) string {
	remedy := cmp.Or(after.Remedy, before.Remedy, fmt.Sprintf("measure %d times on each side (--processes, or go test -count)", stat.MinForInterval))
	if options.Strict && slices.ContainsFunc(pairs, func(p *pair) bool { return p.OldCount < min(p.NewCount, stat.MinForInterval) }) {
		remedy += ", and accept a baseline that has as many"
	}
	return remedy
}

package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

func (c *candidate) choices() (choices []Choice) {
	labels := c.compiled
	if c.isParameter() {
		labels = []string{c.Name}
	}
	for _, b := range c.builds {
		if b.status != Measured || b.outrun {
			continue
		}
		for _, name := range labels {
			for _, k := range b.kernels {
				choices = append(choices, Choice{name, b.trials[0].to, k.Kernel, k.Effect})
			}
		}
	}
	return choices
}

// advise takes the edits to make, and whether the best of all symbols were judged together.
func (c *candidate) advise(advised *build, confirmed bool) Symbol {
	s := Symbol{Name: c.label(), Bytes: c.bytes, Space: c.Space}
	for _, d := range c.declined {
		s.Declined = append(s.Declined, "It was not tried "+strings.Join(d.how, " or ")+", since "+d.why+".")
	}
	if len(c.builds) == 0 {
		s.Advice, s.Why = cmp.Or(c.untried, Undecided), "Not tried: "+cmp.Or(c.why, "the measurement stopped first")+"."
		return s
	}
	moved := c.buildOf(ToGlobal, ToConstant)
	b := cmp.Or(c.best(false), c.best(true), moved, c.builds[0])
	s.To, s.Variant = b.trials[0].to, b.name
	s.Advice, s.Why = b.advise(advised, confirmed)
	if b == moved {
		s.Reason = c.reason(moved)
	}
	return s
}

// advise says what to do with the one edit that a build tries.
func (b *build) advise(advised *build, confirmed bool) (advice Advice, why string) {
	own := b.trials[0]
	open := slices.ContainsFunc(own.builds, func(rival *build) bool { return !rival.outrun && !rival.decided() })
	switch {
	case advised != nil && slices.ContainsFunc(advised.trials, func(t trial) bool { return t.candidate == own.candidate }):
		if own.to.moves() {
			return Move, b.evidence()
		}
		return Change, b.evidence()
	case b.suggests() && b.gains():
		return Suggest, b.evidence() + " That is right only if no input changes its values."
	case b.status == Refused:
		return Keep, fmt.Sprintf("%s, the program %s.", own.how(), b.problem)
	case b.status == Failed:
		return Undecided, fmt.Sprintf("%s, the program %s.", own.how(), b.problem)
	case b.status == Unfinished:
		return Undecided, "The measurement stopped before it was tried."
	case b.status == Unverified && gains(b.total, b.kernels):
		return Undecided, b.evidence() + " That is unverified, since the program " + b.problem + "."
	case b.gains() && !confirmed:
		return Undecided, b.evidence() + " The measurement stopped before that gain was confirmed with the other edits."
	case b.gains():
		return Keep, b.evidence() + " That gain was not confirmed together with the other edits."
	case open || b.total.Verdict == stat.Inconclusive && !b.outrun:
		return Undecided, b.evidence()
	case b.outrun:
		return Keep, fmt.Sprintf("%s, the kernels were %s in %d runs, and were timed no further.", own.how(), units.Speed(b.total.Ratio), len(b.pairs))
	case gains(b.total, b.kernels):
		return Keep, b.evidence() + " That saves only " + units.Time(b.saving()) + " per run, which is too little to advise."
	}
	return Keep, b.evidence()
}

// how opens a sentence with the edit, as "In global memory" does.
func (t trial) how() string { return prose.Capital(recipeOf(t.to).how) }

// evidence words a build's effect on the kernel that changed most, and on all.
func (b *build) evidence() string {
	text := b.trials[0].how()
	if len(b.kernels) == 1 {
		return fmt.Sprintf("%s, %s is %s.", text, b.kernels[0].Kernel, b.total)
	}
	most, changed := mostChanged(b.kernels)
	if !changed {
		return fmt.Sprintf("%s, the kernels are %s.", text, b.total)
	}
	return fmt.Sprintf("%s, %s is %s, and all kernels together are %s.", text, most.Kernel, most.Effect, b.total)
}

// mostChanged returns the kernel that gained or lost most time, if any is shown to have changed.
func mostChanged(kernels []KernelEffect) (KernelEffect, bool) {
	changed := slices.DeleteFunc(slices.Clone(kernels), func(k KernelEffect) bool { return k.Verdict != stat.Faster && k.Verdict != stat.Slower })
	if len(changed) == 0 {
		return KernelEffect{}, false
	}
	return slices.MaxFunc(changed, func(a, b KernelEffect) int {
		return cmp.Compare(math.Abs(a.AfterNS-a.BeforeNS), math.Abs(b.AfterNS-b.BeforeNS))
	}), true
}

package tune

import (
	"cmp"
	"slices"

	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/results"
	"gpubench/internal/stat"
)

// minChange is the least that is called faster or slower. Looking again
// every few rounds would otherwise let chance pass for a change.
const minChange = 0.02

func kernelOf(run *trace.Report, name string) trace.Kernel {
	if i := slices.IndexFunc(run.Kernels, func(k trace.Kernel) bool { return k.Name == name }); i >= 0 {
		return run.Kernels[i]
	}
	return trace.Kernel{}
}

func deviceTime(run *trace.Report) (ns float64) {
	for _, k := range run.Kernels {
		ns += float64(k.DeviceNS)
	}
	return ns
}

func effectOf(ratios []float64) Effect {
	change, verdict := stat.Ratios(ratios).Judge(stat.Rule{Threshold: minChange, Tolerance: stat.SameWithin})
	e := change.Plus(1)
	effect := Effect{Ratio: e.Value, Verdict: verdict}
	if e.Bounded() {
		effect.Low, effect.High = &e.Low, &e.High
	}
	return effect
}

// judgeRest gives the builds that have lost, or that were cut short, what verdict they can have.
func (t *tuner) judgeRest() {
	for _, b := range t.variants {
		b.outrun = b.status == "" && b.hasLost()
	}
	for _, b := range t.variants {
		if b.status == "" {
			t.judge(b)
		}
	}
}

func (t *tuner) judge(b *build) {
	if len(b.pairs) == 0 {
		b.status = Unfinished
		return
	}
	switch verdict := t.compare(b); {
	case verdict.Status == results.Differ:
		b.status, b.problem, b.log = Refused, verdict.Why, verdict.Example
		return
	case b.doubt != "":
		b.status, b.problem, b.log = Unverified, b.doubt, ""
	case verdict.Status == results.NotChecked:
		b.status, b.problem, b.log = Unverified, verdict.Why, verdict.Example
	default:
		b.status, b.problem, b.log = Measured, "", ""
	}
	var totals []float64
	for _, p := range b.pairs {
		total := 0.0
		for _, k := range p.after.Kernels {
			total += b.timeOf(p, k.Name)
		}
		totals = append(totals, total/deviceTime(p.before))
	}
	b.total, b.kernels = effectOf(totals), nil
	for _, k := range t.baseline.first.Kernels {
		var ratios, before, after []float64
		for _, p := range b.pairs {
			if was, is := float64(kernelOf(p.before, k.Name).DeviceNS), b.timeOf(p, k.Name); was > 0 && is > 0 {
				ratios, before, after = append(ratios, is/was), append(before, was), append(after, is)
			}
		}
		if len(ratios) > 0 {
			b.kernels = append(b.kernels, KernelEffect{k.Name, effectOf(ratios), stat.Median(before), stat.Median(after)})
		}
	}
	slices.SortStableFunc(b.kernels, func(a, b KernelEffect) int { return cmp.Compare(b.BeforeNS, a.BeforeNS) })
	b.program, b.worthwhile = b.programEffect(), b.saving() >= minSaving(deviceTime(t.baseline.first))
}

func (b *build) programEffect() *Effect {
	var ratios []float64
	for _, p := range b.pairs {
		if p.before.Results.ProgramNS <= 0 || p.after.Results.ProgramNS <= 0 {
			return nil
		}
		ratios = append(ratios, float64(p.after.Results.ProgramNS)/float64(p.before.Results.ProgramNS))
	}
	return new(effectOf(ratios))
}

// saving is the kernel time that an edit saves in a run. Kernels that stay the same would only add their noise.
func (b *build) saving() (ns float64) {
	for _, k := range b.kernels {
		if k.Verdict != stat.Same || b.total.Verdict == stat.Faster {
			ns += k.BeforeNS * (1 - k.Ratio)
		}
	}
	return ns
}

// timeOf is a kernel's time in the variant. An edit does not change the work, so
// it is scaled to the original's launches: a program may loop for a set time.
// A user's variant may well do the same work in fewer launches.
func (b *build) timeOf(p pair, kernel string) float64 {
	was, is := kernelOf(p.before, kernel), kernelOf(p.after, kernel)
	if len(b.trials) == 0 || was.Launches == 0 || is.Launches == 0 {
		return float64(is.DeviceNS)
	}
	return float64(is.DeviceNS) * float64(was.Launches) / float64(is.Launches)
}

// clear reports whether more rounds could not change the advice.
func (b *build) clear() bool {
	if b.total.Verdict != stat.Same {
		return b.total.Verdict != stat.Inconclusive
	}
	return !slices.ContainsFunc(b.kernels, func(k KernelEffect) bool { return k.Ratio < 1-stat.SameWithin && !k.surelyFaster() })
}

func (e Effect) surelyFaster() bool { return e.High != nil && *e.High < 1-stat.SameWithin }

// timed reports whether it has a time that can be shown.
func (b *build) timed() bool { return b.status == Measured || b.status == Unverified }

func (b *build) gains() bool {
	return b.status == Measured && b.worthwhile && gains(b.total, b.kernels)
}

// decided reports whether it failed, or ran often enough for a verdict.
func (b *build) decided() bool {
	return b.status == Refused || b.status == Failed || b.total.Low != nil
}

// gains reports whether a variant is worth taking: all kernel time falls, or
// one kernel's does and nothing pays for it.
func gains(total Effect, kernels []KernelEffect) bool {
	return total.Verdict == stat.Faster || total.Verdict != stat.Slower &&
		slices.ContainsFunc(kernels, KernelEffect.surelyFaster) &&
		!slices.ContainsFunc(kernels, func(k KernelEffect) bool { return k.Verdict == stat.Slower })
}

package tune

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/results"
	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// smallShare is the part of a run below which its kernels hardly matter.
const smallShare = 0.05

func (t *tuner) report() *Report {
	r := &Report{Format: format, Version: version, Started: t.started, Devices: t.baseline.first.Devices,
		Original: t.baseline.summary(), Symbols: []Symbol{}, Choices: []Choice{}, Variants: []Variant{}}
	build, program := t.builder.describe()
	r.Build, r.Command = build, []string{program}
	r.Compared, r.Verified = t.compared()
	for _, b := range append(t.variants, t.original) {
		r.Blocked = append(r.Blocked, b.blocked...)
	}
	r.Blocked = slices.Compact(slices.Sorted(slices.Values(r.Blocked)))
	base := t.patchBase()
	r.PatchDir = t.relative(base)
	for _, b := range t.variants {
		r.Variants = append(r.Variants, b.variant(base))
	}
	slices.SortStableFunc(r.Variants, func(a, b Variant) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.ratio(), b.ratio()))
	})

	best := t.recommend()
	if best != nil {
		r.Recommended = best.name
	}
	for _, c := range t.candidates {
		s := Symbol{Name: c.label(), Bytes: c.bytes, To: c.to()}
		if c.Path != "" {
			s.Place = fmt.Sprintf("%s:%d", t.relative(c.Path), c.Line)
		}
		s.Advice, s.Why = c.advise(best, t.together != nil && t.together.decided())
		if c.tried != nil {
			s.Variant, s.Reason = c.tried.name, c.reason()
		}
		r.Symbols, r.Choices = append(r.Symbols, s), append(r.Choices, c.choices()...)
	}
	r.Notes = t.notes(r)
	return r
}

// compared words what the variants' results were held to, and says whether that was enough for each.
func (t *tuner) compared() (text string, verified bool) {
	unverified := slices.DeleteFunc(slices.Clone(t.variants), func(b *build) bool { return b.status != Unverified })
	switch {
	case slices.ContainsFunc(unverified, func(b *build) bool { return b.doubt == "" }):
		return "A variant whose results could not be compared is unverified, and is never advised. To verify it, name the files that " +
			"hold the results with --output, or give --check a command that exits with 0 only if a run's results are right. " +
			"It reads the run's output, and finds the original's stdout and files in $GPUBENCH_ORIGINAL.", false
	case len(unverified) > 0:
		return "A variant is unverified, and is never advised, if a kernel may write the table that it makes constant.", false
	case t.Check != "":
		return "Results were judged by the exit status, CUDA's errors and the checking command.", true
	}
	first := t.original.outcomes[0]
	return fmt.Sprintf("Compared with the original's: the exit status, CUDA's errors, the data that came back from the device (%s) and %s.",
		results.Amount(first.Device), units.Count(len(first.Files), "written file")), true
}

func (b baseline) summary() Original {
	runs := b.runs
	if len(runs) == 0 {
		runs = []*trace.Report{b.first}
	}
	o := Original{Processes: len(runs), ExitStatus: b.first.ExitStatus}
	var walls, totals []float64
	for _, run := range runs {
		walls, totals = append(walls, float64(run.WallNS)), append(totals, deviceTime(run))
		for _, k := range run.Kernels {
			i := slices.IndexFunc(o.Kernels, func(o Kernel) bool { return o.Name == k.Name })
			if i < 0 {
				i, o.Kernels = len(o.Kernels), append(o.Kernels, Kernel{Name: k.Name})
			}
			o.Kernels[i].Launches = append(o.Kernels[i].Launches, k.Launches)
			o.Kernels[i].DeviceNS = append(o.Kernels[i].DeviceNS, k.DeviceNS)
		}
	}
	o.WallNS, o.DeviceNS = stat.Median(walls), stat.Median(totals)
	return o
}

// patchBase is the nearest folder, from the current one up, that holds every
// edited file: patch refuses a path with "..", and a link.
func (t *tuner) patchBase() string {
	base := t.Dir
	for _, b := range t.variants {
		for _, c := range b.changes {
			for !scratch.Within(base, behindLinks(c.Path)) && base != filepath.Dir(base) {
				base = filepath.Dir(base)
			}
		}
	}
	return base
}

func (b *build) variant(base string) Variant {
	v := Variant{Name: b.name, Moves: b.labels(), Status: b.status, Problem: b.problem, Log: b.log, Processes: len(b.pairs)}
	if b.timed() {
		v.Total, v.Kernels = &b.total, b.kernels
	}
	if b.status != Measured {
		return v
	}
	for _, c := range b.changes {
		name, _ := filepath.Rel(base, behindLinks(c.Path)) // base holds it
		if patch := c.Patch(filepath.ToSlash(name)); !strings.Contains(v.Patch, patch) {
			v.Patch += patch
		}
	}
	return v
}

func (b *build) labels() (labels []string) {
	for _, c := range b.moves {
		labels = append(labels, c.label())
	}
	return labels
}

// rank is the ratio of a variant that may be advised.
func (v Variant) rank() float64 {
	if v.Status != Measured {
		return math.Inf(1)
	}
	return v.ratio()
}

func (v Variant) ratio() float64 {
	if v.Total == nil {
		return math.Inf(1)
	}
	return v.Total.Ratio
}

func (c *candidate) choices() (choices []Choice) {
	if c.tried == nil || c.tried.status != Measured {
		return nil
	}
	var group []string
	if len(c.tried.moves) > 1 {
		group = c.tried.labels()
	}
	for _, name := range c.compiled {
		for _, k := range c.tried.kernels {
			choices = append(choices, Choice{name, c.to(), k.Kernel, k.Effect, group})
		}
	}
	return choices
}

// advise takes the moves to make, and whether all that gained were judged together.
func (c *candidate) advise(best *build, confirmed bool) (advice Advice, why string) {
	b := c.tried
	switch {
	case b == nil:
		return Skipped, "Not tried: " + c.skipped + "."
	case best != nil && slices.Contains(best.moves, c):
		if !b.gains() {
			b = best
		}
		return Move, b.evidence(c)
	case b.status == Refused:
		return Keep, fmt.Sprintf("In %s memory, the program %s.", c.to(), b.problem)
	case b.status == Failed:
		return Undecided, fmt.Sprintf("In %s memory, the program %s.", c.to(), b.problem)
	case b.status == Unfinished:
		return Undecided, "The measurement stopped before it was tried."
	case b.status == Unverified && gains(b.total, b.kernels):
		return Undecided, b.evidence(c) + " That is unverified, since the program " + b.problem + "."
	case b.gains() && !confirmed:
		return Undecided, b.evidence(c) + " The measurement stopped before that gain was confirmed with the other moves."
	case b.gains():
		return Keep, b.evidence(c) + " That gain was not confirmed together with the other moves."
	case b.total.Verdict == stat.Inconclusive:
		return Undecided, b.evidence(c)
	}
	return Keep, b.evidence(c)
}

// evidence words a build's effect on the kernel that changed most, and on all.
func (b *build) evidence(c *candidate) string {
	text := fmt.Sprintf("In %s memory", c.to())
	if len(b.moves) > 1 {
		text += ", as a group"
	}
	if len(b.kernels) == 1 {
		return fmt.Sprintf("%s, %s takes %s.", text, b.kernels[0].Kernel, b.total.ofTheTime())
	}
	most, changed := mostChanged(b.kernels)
	if !changed {
		return fmt.Sprintf("%s, the kernels take %s.", text, b.total.ofTheTime())
	}
	return fmt.Sprintf("%s, %s takes %s, and all kernels %s.", text, most.Kernel, most.ofTheTime(), b.total)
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

func (t *tuner) notes(r *Report) (notes []string) {
	if share := r.Original.DeviceNS / r.Original.WallNS; share < smallShare {
		notes = append(notes, fmt.Sprintf("Kernels are only %s%% of this run (%s of %s, with CUDA's start-up), too little for a change to them to matter much. "+
			"Try a larger input.", units.Number(100*share), units.Time(r.Original.DeviceNS), units.Time(r.Original.WallNS)))
	}
	if status := t.baseline.first.ExitStatus; status != 0 {
		notes = append(notes, fmt.Sprintf("The original exits with status %d, so it may not have done all its work.", status))
	}
	if t.input.missedTerminal {
		notes = append(notes, "The program reads its standard input, which is a terminal, and got an empty line. Give its input through a pipe or with <.")
	}
	if len(r.Blocked) > 0 {
		notes = append(notes, "A build or a run was kept from changing files outside its copy, and went on. If it needs to write them, "+blockedRemedy+".")
	}
	for _, note := range t.baseline.first.Unchecked {
		notes = append(notes, "Tracing: "+strings.TrimSuffix(note, ".")+".")
	}
	return notes
}

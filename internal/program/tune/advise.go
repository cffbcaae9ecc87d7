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
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

func (t *tuner) report() *Report {
	r := &Report{Format: format, Version: version, Started: t.started, Devices: t.baseline.first.Devices,
		Original: t.baseline.summary(), Symbols: []Symbol{}, Choices: []Choice{}, Variants: []Variant{}, Host: t.baseline.host}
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
	if b := t.suggest(); b != nil {
		r.Suggested, r.Suggestion = b.name, b.patch(base)
	}
	for _, c := range t.candidates {
		s := c.advise(best, t.together != nil && t.together.decided())
		if c.Path != "" {
			s.Place = fmt.Sprintf("%s:%d", t.relative(c.Path), c.Line)
		}
		r.Symbols, r.Choices = append(r.Symbols, s), append(r.Choices, c.choices()...)
	}
	r.Notes = t.notes(r.Blocked)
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
	compared := []string{"the exit status", "CUDA's errors", "the data copied back from the GPU (" + results.Amount(first.Device) + ")"}
	if len(first.Files) > 0 {
		compared = append(compared, units.Count(len(first.Files), "written file"))
	}
	return "Each variant's results were checked against the original's: " + prose.List(compared) + ".", true
}

func (b baseline) summary() Original {
	runs := b.runs
	if len(runs) == 0 {
		runs = []*trace.Report{b.first}
	}
	o := Original{Processes: len(runs), ExitStatus: b.first.ExitStatus}
	var walls, totals, programs []float64
	for _, run := range runs {
		walls, totals = append(walls, float64(run.WallNS)), append(totals, deviceTime(run))
		programs = append(programs, float64(run.Results.ProgramNS))
		for _, k := range run.Kernels {
			i := slices.IndexFunc(o.Kernels, func(o Kernel) bool { return o.Name == k.Name })
			if i < 0 {
				i, o.Kernels = len(o.Kernels), append(o.Kernels, Kernel{Name: k.Name})
			}
			o.Kernels[i].Launches = append(o.Kernels[i].Launches, k.Launches)
			o.Kernels[i].DeviceNS = append(o.Kernels[i].DeviceNS, k.DeviceNS)
		}
	}
	o.WallNS, o.DeviceNS, o.ProgramNS = stat.Median(walls), stat.Median(totals), stat.Median(programs)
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
	v := Variant{Name: b.name, Status: b.status, Problem: b.problem, Log: b.log, Processes: len(b.pairs), Outrun: b.outrun}
	for _, trial := range b.trials {
		v.Moves = append(v.Moves, trial.label())
	}
	if b.timed() {
		v.Total, v.Kernels, v.Program = &b.total, b.kernels, b.program
	}
	if b.status == Measured && !b.suggests() {
		v.Patch = b.patch(base)
	}
	return v
}

func (b *build) patch(base string) (all string) {
	for _, c := range b.changes {
		name, _ := filepath.Rel(base, behindLinks(c.Path)) // base holds it
		if patch := c.Patch(filepath.ToSlash(name)); !strings.Contains(all, patch) {
			all += patch
		}
	}
	return all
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

func (t *tuner) notes(blocked []string) (notes []string) {
	if status := t.baseline.first.ExitStatus; status != 0 {
		notes = append(notes, fmt.Sprintf("The original exits with status %d, so it may not have done all its work.", status))
	}
	if t.input.missedTerminal {
		notes = append(notes, "The program reads its standard input, which is a terminal, and got an empty line. Give its input through a pipe or with <.")
	}
	if len(blocked) > 0 {
		notes = append(notes, "A build or a run was kept from changing files outside its copy, and went on. If it needs to write them, "+blockedRemedy+".")
	}
	for _, note := range t.baseline.first.Unchecked {
		notes = append(notes, "Tracing: "+strings.TrimSuffix(note, ".")+".")
	}
	return notes
}

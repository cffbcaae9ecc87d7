package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/program/finding"
	"gpubench/internal/text/units"
)

// Fewer copies than these are not worth a change to the program.
const minUnchanged, minSmall = 2, 100

func (a *analysis) findings() []finding.Finding {
	found := []finding.Finding{}
	for _, f := range slices.SortedFunc(maps.Keys(a.faults), func(f, g fault) int {
		return cmp.Or(slices.Index(finding.Harmful, f.id)-slices.Index(finding.Harmful, g.id), cmp.Compare(a.faults[g], a.faults[f]),
			cmp.Compare(f.symbol, g.symbol), cmp.Compare(f.kernel, g.kernel), cmp.Compare(f.status, g.status))
	}) {
		found = append(found, finding.Finding{ID: f.id, Symbol: f.symbol, Kernel: f.kernel, Text: f.text(int(a.faults[f]))})
	}
	wastes := a.wastes()
	slices.SortStableFunc(wastes, func(a, b waste) int { return cmp.Compare(b.ns, a.ns) })
	for _, w := range wastes {
		found = append(found, w.Finding)
	}
	return found
}

func (f fault) text(times int) string {
	reader := cmp.Or(f.kernel, "a copy to the host")
	switch f.id {
	case finding.StreamRace:
		return fmt.Sprintf("%s was written while %s, which reads it, could be running in another stream (%s). "+
			"All streams share one %[1]s, so the kernel may get either value. "+
			"Pass the value as a kernel argument, give each stream its own slot, or order the streams with cudaStreamWaitEvent.",
			f.symbol, f.kernel, units.Count(times, "time"))
	case finding.UnsetInContext:
		return fmt.Sprintf("%s was set in one context, and never in another in which %s reads it. "+
			"Each GPU and context has its own %[1]s, so that kernel gets the initial value. "+
			"Repeat the copy after each cudaSetDevice, or in each context.", f.symbol, f.kernel)
	case finding.LostInReset:
		return fmt.Sprintf("%s was set before cudaDeviceReset, and %s read it afterwards, when it had its initial value again. "+
			"Set it again after the reset, or remove the reset.", f.symbol, reader)
	}
	code := cudaerr.Code(f.status)
	return fmt.Sprintf("%s of %s failed with %s (%d). %s", copies(int64(times)), f.symbol, code, f.status, remedy(code))
}

func remedy(code cudaerr.Code) string {
	switch {
	case code == cudaerr.NoKernelImageForDevice:
		return "The program has no code for this GPU. Build it with -arch=native, or add this GPU's -gencode."
	case code == cudaerr.InvalidSymbol:
		return "Pass the variable itself, not its name or address, and check with `gpubench inspect` that the program has code for this GPU."
	case code == cudaerr.InvalidValue:
		return "Keep the offset and the size within the symbol, and pass a valid pointer."
	case code == cudaerr.InvalidMemcpyDirection:
		return "Pass a direction that fits the call, or cudaMemcpyDefault."
	case code.Sticky():
		return "An earlier kernel faulted. Find it with compute-sanitizer."
	}
	return "Check the result of this call and of those before it."
}

// waste is a finding with the time at stake.
type waste struct {
	finding.Finding
	ns int64
}

func (a *analysis) wastes() []waste {
	var wastes []waste
	add := func(id finding.ID, symbol string, c cost, format string, args ...any) {
		wastes = append(wastes, waste{finding.Finding{ID: id, Symbol: symbol, Text: fmt.Sprintf(format, args...)}, c.ns - a.waiting(c)})
	}
	var scattered total // the small copies of symbols that have few each
	var names []string
	for _, row := range a.Symbols {
		s := a.symbols[row.Name]
		if s.first.calls > 0 {
			add(finding.FirstCall, s.Name, s.first, "A copy of %s created the CUDA context, and took %s. "+
				"That is paid once, by whichever call comes first. Call cudaFree(0) at start-up, outside anything that is timed.", s.Name, a.took(s.first))
		}
		if s.unchanged.calls >= minUnchanged {
			add(finding.UnchangedCopy, s.Name, s.unchanged, "%d of %s to %s wrote what was already there, and took %s. "+
				"A symbol keeps its value between launches. Copy it once, and again only when it changes.",
				s.unchanged.calls, copies(s.Writes), s.Name, a.took(s.unchanged))
		}
		if s.small.calls >= minSmall {
			add(finding.ManySmallCopies, s.Name, s.small, "%s", a.manySmall(s, s.Name))
		} else if s.small.calls > 0 {
			scattered.small, scattered.bunched, names = scattered.small.plus(s.small), scattered.bunched+s.bunched, append(names, s.Name)
		}
	}
	if scattered.small.calls >= minSmall {
		which := strings.Join(names[:2], ", ")
		if len(names) > 2 {
			which += " and " + units.Count(len(names)-2, "other")
		}
		add(finding.ManySmallCopies, names[0], scattered.small, "%s", a.manySmall(&scattered, which))
	}
	return wastes
}

func (a *analysis) manySmall(s *total, which string) string {
	fix := "Pass the value as a kernel argument, which needs no copy."
	if 3*s.bunched >= s.small.calls {
		fix = "Gather the values in one struct, and copy it once or pass it as a kernel argument."
	}
	return fmt.Sprintf("%s of %s or less to %s took %s. At that size the call costs more than the bytes. %s",
		copies(s.small.calls), units.Size(smallBytes), which, a.took(s.small), fix)
}

// waiting returns the most of a cost that went to waiting for kernels, which no fix to the copies saves.
func (r *Report) waiting(c cost) int64 {
	_, deviceNS := r.kernelTotals()
	return min(c.behindKernels, deviceNS)
}

func (r *Report) took(c cost) string {
	text := fmt.Sprintf("%s (%s of the run", units.Time(float64(c.ns)), percent(r.share(c.ns)))
	if waiting := r.waiting(c); waiting > c.ns/10 {
		text += ", with up to " + units.Time(float64(waiting)) + " of waiting for kernels"
	}
	return text + ")"
}

func percent(share float64) string {
	switch {
	case share < 0.001:
		return "<0.1%"
	case share < 0.1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func copies(n int64) string {
	if n == 1 {
		return "1 copy"
	}
	return fmt.Sprintf("%d copies", n)
}

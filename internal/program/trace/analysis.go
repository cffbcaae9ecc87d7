package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

// analysis adds up the processes of a run. Names in it are the source's.
type analysis struct {
	*Report
	symbols    map[string]*symbolCosts
	kernelSums map[string]*kernel
	wastes     []waste
	// workNS is the time of the kernels, and the copies' own.
	workNS int64
}

// analyse completes a report from the processes. With no files it makes no findings.
func analyse(r *Report, processes []*process, from files) {
	a := &analysis{Report: r, symbols: map[string]*symbolCosts{}, kernelSums: map[string]*kernel{}}
	r.Processes = len(processes)
	r.Devices, r.Symbols, r.Kernels, r.Findings, r.Minor, r.Unchecked = []string{}, []Symbol{}, []Kernel{}, []finding.Finding{}, []finding.Finding{}, []string{}
	for _, p := range processes {
		a.addProcess(p)
	}
	a.listKernels()
	for _, p := range processes {
		var j *judge
		if from != nil {
			j = &judge{p, a, map[*module]*sass.Effects{}, map[string]site{}}
			j.run()
		}
		a.addCopies(p, j)
	}
	a.listSymbols()
	a.findWastes()
	a.rankFindings()
}

func (a *analysis) addProcess(p *process) {
	for _, d := range p.devices {
		a.Devices = append(a.Devices, d.name)
	}
	a.Devices = slices.Compact(slices.Sorted(slices.Values(a.Devices)))
	for kind, t := range p.copies {
		if kind.setup == 0 {
			a.workNS += t.own()
		}
	}
	if p.incomplete {
		a.skip("A process was traced only in part, since it outlived the program or gpubench was held up.")
	}
	for _, e := range p.returned.Errors {
		if e.Code.Sticky() {
			a.Fault = e.Code.String()
		}
	}
	for _, k := range p.kernels {
		a.workNS += k.timed.ns
		// A graph's kernels are timed, and have no launch of their own.
		if launches := max(k.launches, k.timed.calls); launches > 0 {
			sum := entry(a.kernelSums, k.name)
			sum.name, sum.launches, sum.timed, sum.squares = k.name, sum.launches+launches, sum.timed.plus(k.timed), sum.squares+k.squares
		}
	}
}

func (a *analysis) listKernels() {
	var untimed int64
	for _, k := range a.kernelSums {
		a.Kernels = append(a.Kernels, k.row())
		untimed += k.launches - k.timed.calls
	}
	slices.SortFunc(a.Kernels, func(a, b Kernel) int { return cmp.Or(cmp.Compare(b.DeviceNS, a.DeviceNS), cmp.Compare(a.Name, b.Name)) })
	if a.Fault != "" {
		a.skip("A kernel faulted with %s, so the rest of the program's work on that GPU did not run. Find the fault with compute-sanitizer.", a.Fault)
	} else if untimed > 0 {
		a.skip("The GPU time of %s is unknown. That happens to the last launches before a crash, _exit or an exit that does not wait for them.", units.Count(int(untimed), "launch"))
	}
}

func (k *kernel) row() Kernel {
	row := Kernel{Name: k.name, Launches: k.launches, DeviceNS: k.timed.ns, Untimed: k.launches - k.timed.calls}
	if n, sum := float64(k.timed.calls), float64(k.timed.ns); n > 1 {
		row.StdevNS = math.Sqrt(max(0, k.squares-sum*sum/n) / (n - 1))
	}
	return row
}

func (a *analysis) row(name string) *symbolCosts {
	s := entry(a.symbols, name)
	s.Name = name
	return s
}

func (a *analysis) listSymbols() {
	for _, s := range a.symbols {
		s.Share = a.share(s.HostNS)
		a.Symbols = append(a.Symbols, s.Symbol)
	}
	slices.SortFunc(a.Symbols, func(a, b Symbol) int { return cmp.Or(cmp.Compare(b.HostNS, a.HostNS), cmp.Compare(a.Name, b.Name)) })
}

// addFault keeps one finding of a kind for each symbol and call, and prefers one that names a kernel.
// Of the calls that wrong one kernel in the same way, it keeps the first.
func (a *analysis) addFault(f finding.Finding) {
	i := slices.IndexFunc(a.Findings, func(old finding.Finding) bool {
		return old.ID == f.ID && old.Symbol == f.Symbol && (old.Site == f.Site || f.Kernel != "" && old.Kernel == f.Kernel)
	})
	if i < 0 {
		a.Findings = append(a.Findings, f)
	} else if a.Findings[i].Kernel == "" && f.Kernel != "" {
		a.Findings[i] = f
	}
}

func (a *analysis) rankFindings() {
	slices.SortStableFunc(a.Findings, func(a, b finding.Finding) int {
		return slices.Index(finding.Harmful, a.ID) - slices.Index(finding.Harmful, b.ID)
	})
	slices.SortStableFunc(a.wastes, func(a, b waste) int { return cmp.Compare(b.ns, a.ns) })
	for _, w := range a.wastes {
		switch {
		case a.isTrifle(w.ns):
			a.Minor = append(a.Minor, w.Finding)
		case !slices.ContainsFunc(a.Findings, func(f finding.Finding) bool { return f.ID == w.ID && f.Symbol == w.Symbol && f.Kernel == w.Kernel }):
			a.Findings = append(a.Findings, w.Finding)
		}
	}
}

func (r *Report) share(ns int64) float64 { return float64(ns) / float64(max(r.WallNS, 1)) }

// skip notes something that was not checked.
func (r *Report) skip(format string, args ...any) {
	r.Unchecked = addOnce(r.Unchecked, fmt.Sprintf(format, args...))
}

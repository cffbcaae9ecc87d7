package trace

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/text/units"
)

// analysis adds up the processes of a run. Names in it are the source's.
type analysis struct {
	*Report
	files   files
	symbols map[string]*total
	kernels map[string]*kernel
	faults  map[fault]int64
}

// total is the copies of one symbol.
type total struct {
	Symbol
	unchanged, small, first cost
	bunched                 int64
}

// fault is a cause of wrong results.
type fault struct {
	id             finding.ID
	symbol, kernel string
	// status is a failed copy's. The driver and the runtime number these alike.
	status uint32
}

// analyse completes a report from the processes. With no files it makes no findings.
func analyse(r *Report, processes []*process, from files) {
	a := &analysis{Report: r, files: from, symbols: map[string]*total{}, kernels: map[string]*kernel{}, faults: map[fault]int64{}}
	r.Processes = len(processes)
	r.Devices, r.Symbols, r.Kernels, r.Findings = []string{}, []Symbol{}, []Kernel{}, []finding.Finding{}
	for _, p := range processes {
		a.add(p)
	}
	slices.Sort(r.Devices)
	r.Devices = slices.Compact(r.Devices)
	for _, s := range a.symbols {
		s.Copies, s.Unchanged = s.Writes+s.Reads, s.unchanged.calls
		s.Share = a.share(s.HostNS)
		r.Symbols = append(r.Symbols, s.Symbol)
	}
	slices.SortFunc(r.Symbols, func(a, b Symbol) int { return cmp.Or(cmp.Compare(b.HostNS, a.HostNS), cmp.Compare(a.Name, b.Name)) })
	var untimed int64
	for _, k := range a.kernels {
		r.Kernels = append(r.Kernels, k.row())
		untimed += k.launches - k.timed.calls
	}
	slices.SortFunc(r.Kernels, func(a, b Kernel) int { return cmp.Or(cmp.Compare(b.DeviceNS, a.DeviceNS), cmp.Compare(a.Name, b.Name)) })
	if untimed > 0 {
		a.note(fmt.Sprintf("No device time came for %s, as happens to the last ones before a crash, _exit or an exit that does not wait for them.",
			units.Count(int(untimed), "launch")))
	}
	if from != nil {
		r.Findings = a.findings()
	}
}

func (k *kernel) row() Kernel {
	row := Kernel{Name: k.name, Launches: k.launches, DeviceNS: k.timed.ns, Untimed: k.launches - k.timed.calls}
	if n, sum := float64(k.timed.calls), float64(k.timed.ns); n > 1 {
		row.StdevNS = math.Sqrt(max(0, k.squares-sum*sum/n) / (n - 1))
	}
	return row
}

func (r *Report) share(ns int64) float64 { return float64(ns) / float64(max(r.WallNS, 1)) }

func (r *Report) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func (a *analysis) symbol(linkerName string) *total {
	name := sass.SourceName(linkerName)
	return entry(a.symbols, name, total{Symbol: Symbol{Name: name}})
}

func (a *analysis) add(p *process) {
	a.Devices = append(a.Devices, p.devices...)
	if p.inGraphs {
		a.note("A graph copies to a symbol. Such copies are not counted or checked.")
	}
	if p.incomplete {
		a.note("A process was traced only in part, since it outlived the program or gpubench was held up.")
	}
	for _, k := range p.kernels {
		// A graph's kernels are timed, and have no launch of their own.
		if launches := max(k.launches, k.timed.calls); launches > 0 {
			name := sass.SourceName(k.name)
			sum := entry(a.kernels, name, kernel{name: name})
			sum.launches, sum.timed, sum.squares = sum.launches+launches, sum.timed.plus(k.timed), sum.squares+k.squares
		}
	}
	for f, c := range p.failures {
		s := a.symbol(a.nameOf(f))
		s.Failed, s.HostNS = s.Failed+c.calls, s.HostNS+c.ns
		a.faults[fault{id: finding.FailedCopy, symbol: s.Name, status: f.status}] += c.calls
	}
	code := &code{}
	if a.files != nil && len(p.symbols) > 0 {
		code = loadCode(p, a.files, a.note)
	}
	for _, name := range slices.Sorted(maps.Keys(p.symbols)) {
		a.addSymbol(p.symbols[name], code)
	}
	a.addRaces(p, code)
	if !p.incomplete { // or the write may be among what was missed
		for _, c := range p.contexts {
			a.addUnset(p, c, code)
		}
	}
}

func (a *analysis) nameOf(f failure) string {
	if a.files != nil && f.file != "" {
		if name := a.files.shadow(f.file, f.shadow); name != "" {
			return name
		}
	}
	if f.name == "" && f.file != "" {
		return fmt.Sprintf("%s+%#x", filepath.Base(f.file), f.shadow)
	}
	return cmp.Or(f.name, noSymbol)
}

// noSymbol stands for the argument of a symbol call that is in no file's data.
const noSymbol = "(not a symbol)"

func (a *analysis) addSymbol(s *symbol, code *code) {
	if s.writes.calls+s.reads.calls == 0 {
		return
	}
	sum := a.symbol(s.name)
	sum.Writes, sum.Reads = sum.Writes+s.writes.calls, sum.Reads+s.reads.calls
	sum.Bytes, sum.HostNS = sum.Bytes+s.bytes, sum.HostNS+s.writes.ns+s.reads.ns
	sum.small, sum.bunched, sum.first = sum.small.plus(s.small), sum.bunched+s.bunched, sum.first.plus(s.first)
	sum.SetupNS += s.setup.ns
	sum.unchanged = sum.unchanged.plus(s.same)
	if s.sameOverLaunch.calls > 0 && code.onlyHostWrites(s) {
		sum.unchanged = sum.unchanged.plus(s.sameOverLaunch)
	}
}

func (a *analysis) addFault(id finding.ID, s *symbol, kernel string, times int64) {
	a.faults[fault{id: id, symbol: sass.SourceName(s.name), kernel: sass.SourceName(kernel)}] += times
}

// addRaces keeps the overlaps in which the kernel reads the bytes that were written.
func (a *analysis) addRaces(p *process, code *code) {
	for o, times := range p.overlaps {
		reads, size := code.reads(o.kernel, o.symbol)
		if slices.ContainsFunc(reads, func(u sass.Use) bool {
			if u.Access == sass.Fixed {
				return uint64(u.Offset) < o.to && o.from < uint64(u.Offset+u.Bytes)
			}
			// Streams that each have a slot in one table pass its index to the kernel.
			return !o.symbol.slotted || o.to-o.from == uint64(size)
		}) {
			a.addFault(finding.StreamRace, o.symbol, o.kernel.name, times)
		}
	}
}

// addUnset finds the symbols that a context reads and only others have set.
func (a *analysis) addUnset(p *process, c *cudaContext, code *code) {
	for _, s := range p.symbols {
		// A write that came after this context had ended was never meant for it.
		setElsewhere := func(other *cudaContext) bool {
			at, set := other.set[s]
			return set && other != c && (c.ended == 0 || at < c.ended)
		}
		if !slices.ContainsFunc(p.contexts, setElsewhere) {
			continue
		}
		lost := slices.IndexFunc(p.contexts, func(old *cudaContext) bool { return setElsewhere(old) && old.reset && old.ended <= c.began })
		setAt, set := c.set[s]
		for k, at := range c.launched {
			id := finding.UnsetInContext
			if lost >= 0 {
				id = finding.LostInReset
			}
			// A launch before the first write is a warm-up, unless the program only does so after a reset.
			if set && (lost < 0 || at > setAt || p.contexts[lost].warmedUp(k, s)) {
				continue
			}
			if reads, _ := code.reads(k, s); len(reads) > 0 && code.onlyHostWrites(s) {
				a.addFault(id, s, k.name, 1)
			}
		}
		if at, read := c.read[s]; read && lost >= 0 && (!set || at < setAt) && (len(c.launched) == 0 || code.onlyHostWrites(s)) {
			a.addFault(finding.LostInReset, s, "", 1)
		}
	}
}

// warmedUp reports whether a kernel ran before a symbol was first set.
func (c *cudaContext) warmedUp(k *kernel, s *symbol) bool {
	at, launched := c.launched[k]
	return launched && at < c.set[s]
}

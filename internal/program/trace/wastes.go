package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gpubench/internal/program/finding"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// Fewer copies than these are not worth a change to the program.
const minUnchanged, minBlocking, minSmall = 2, 10, 100

// A finding is minor if it can save less than either: a time, and a share of the time of the kernels and copies.
const minGainNS, minGainShare = 100_000, 0.01

// waste is a finding with the time at stake.
type waste struct {
	finding.Finding
	ns int64
}

// copyGroup is the copies of one symbol that have something in common.
type copyGroup struct {
	tally
	bunched int64
	// site is the place that makes the most of them.
	site      finding.Site
	siteCalls int64
}

// symbolCosts is the copies of one symbol, in all modules and processes.
type symbolCosts struct {
	Symbol
	unchanged, small, blocking, first copyGroup
}

// addCopies counts a process's copies. With a judge, it also groups them by what could be saved.
func (a *analysis) addCopies(p *process, j *judge) {
	byCalls := func(x, y copyKind) int {
		return cmp.Or(cmp.Compare(p.copies[y].calls, p.copies[x].calls), cmp.Compare(p.names[x.site.call], p.names[y.site.call]))
	}
	for _, kind := range slices.SortedFunc(maps.Keys(p.copies), byCalls) {
		t, row := *p.copies[kind], a.row(kind.instance.name)
		row.Copies, row.Bytes, row.HostNS, row.WaitNS = row.Copies+t.calls, row.Bytes+t.bytes, row.HostNS+t.ns, row.WaitNS+t.waitNS
		if kind.reads {
			row.Reads += t.calls
		} else {
			row.Writes += t.calls
		}
		if kind.setup != 0 {
			row.SetupNS += t.ns
		}
		if j != nil {
			j.group(row, kind, t)
		}
	}
}

func (j *judge) group(row *symbolCosts, kind copyKind, t tally) {
	add := func(g *copyGroup) {
		g.tally = g.plus(t)
		if t.calls > g.siteCalls {
			g.site, g.siteCalls = j.locate(kind.site.call, nil), t.calls
		}
		if kind.bunched {
			g.bunched += t.calls
		}
	}
	if kind.setup&madeContext != 0 {
		add(&row.first)
	}
	if kind.setup != 0 {
		t.ns = 0 // some call pays that, whatever becomes of this one
	}
	if kind.reads {
		return
	}
	if t.waits > 0 {
		add(&row.blocking)
	}
	switch in := kind.instance; {
	case kind.repeats && j.mayDrop(in):
		add(&row.unchanged)
		row.Unchanged += t.calls
	case kind.small && !in.inGraph && j.onlyHostWrites(in):
		add(&row.small)
	}
}

// mayDrop reports whether the writes that repeated an instance's value are proven needless. The device must have found that
// they changed nothing, and no kernel may be able to change it on another input. A copy that is dropped is not captured either.
func (j *judge) mayDrop(in *instance) bool {
	if in.refuted > 0 || in.inGraph || len(j.unfollowed) > 0 || !j.onlyHostWrites(in) {
		return false
	}
	if in.confirmed == 0 {
		j.skip("Copies to %s seemed to repeat its value, but the device did not get to confirm that.", in.name)
	}
	return in.confirmed > 0
}

func (a *analysis) addWaste(f finding.Finding, ns int64) { a.wastes = append(a.wastes, waste{f, ns}) }

func (a *analysis) isTrifle(ns int64) bool {
	return ns < minGainNS || float64(ns) < minGainShare*float64(a.workNS)
}

// findWastes makes the findings of the copies that cost time.
func (a *analysis) findWastes() {
	add := func(id finding.ID, symbol string, g copyGroup, ns int64, text string) {
		f := finding.New(id, symbol, "", text)
		f.Site = g.site
		a.addWaste(f, ns)
	}
	var scattered copyGroup // the small copies of symbols that have few each
	var names []string
	for _, row := range a.Symbols {
		s := a.symbols[row.Name]
		if s.first.calls > 0 {
			add(finding.FirstCall, s.Name, s.first, 0, fmt.Sprintf("A copy of %s created the CUDA context, and took %s. That is paid once, by whichever call comes first. "+
				"Call cudaFree(0) at start-up, outside anything that is timed.", s.Name, units.Time(float64(s.first.ns))))
		}
		if s.unchanged.calls >= minUnchanged {
			add(finding.UnchangedCopy, s.Name, s.unchanged, s.unchanged.own(), a.unchangedText(s))
		}
		if s.blocking.waits >= minBlocking {
			gain := s.blocking.hiddenNS
			add(finding.BlockingCopy, s.Name, s.blocking, gain, fmt.Sprintf("%s to %s waited %s for earlier kernels, which is %s of the time in those calls. "+
				"The host cannot queue work meanwhile, which costs up to %s. Pass the value as a kernel argument, or use cudaMemcpyToSymbolAsync in the kernels' stream. "+
				"If the host relies on this wait, add cudaStreamSynchronize there.", units.Count(int(s.blocking.waits), "copy"), s.Name, units.Time(float64(s.blocking.waitNS)),
				units.Percent(float64(s.blocking.waitNS)/float64(s.blocking.ns)), a.took(gain)))
		}
		if s.small.calls >= minSmall {
			add(finding.ManySmallCopies, s.Name, s.small, s.small.own(), a.manySmallText(s.small, s.Name))
		} else if s.small.calls > 0 {
			scattered.tally, scattered.bunched, names = scattered.plus(s.small.tally), scattered.bunched+s.small.bunched, append(names, s.Name)
			scattered.site = cmp.Or(scattered.site, s.small.site)
		}
	}
	if scattered.calls >= minSmall {
		add(finding.ManySmallCopies, names[0], scattered, scattered.own(), a.manySmallText(scattered, prose.Some(names, 2)))
	}
}

// own is the time of the calls, less their waits for kernels.
func (t tally) own() int64 { return t.ns - t.waitNS }

func (a *analysis) unchangedText(s *symbolCosts) string {
	text := fmt.Sprintf("%d of %s to %s wrote what was already there, as the device confirmed, and took %s. ", s.unchanged.calls, units.Count(int(s.Writes), "copy"), s.Name, a.took(s.unchanged.own()))
	text += "A symbol keeps its value between launches. Copy it once, before any kernel that reads it, and again only when it changes."
	if s.unchanged.waits > 0 {
		text += " These copies also waited for earlier kernels, so add cudaStreamSynchronize if the host relies on that."
	}
	return text
}

func (a *analysis) manySmallText(g copyGroup, which string) string {
	fix := "Pass the value as a kernel argument, which needs no copy."
	if 3*g.bunched >= g.calls {
		fix = "Gather the values in one struct, and copy it once or pass it as a kernel argument."
	}
	return fmt.Sprintf("%s of %s or less to %s took %s. At that size the call costs more than the bytes. %s",
		units.Count(int(g.calls), "copy"), units.Size(smallBytes), which, a.took(g.own()), fix)
}

// took words a time, with its share of the time of the kernels and copies.
func (a *analysis) took(ns int64) string {
	return fmt.Sprintf("%s (%s of the time of all kernels and symbol copies, without the copies' waits and set-up)", units.Time(float64(ns)), units.Percent(float64(ns)/float64(max(a.workNS, ns, 1))))
}

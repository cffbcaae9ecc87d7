package reports

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/text/prose"
)

// spot is where a case belongs. Runs are matched by it, and not by the cases'
// names, which hold the names of one back end's calls.
type spot struct {
	sheetKey
	panel, arm string
	x          int
	// name is set where the rest does not tell the cases of a run apart.
	name string
}

func spotOf(c *result.Case) spot {
	return spot{sheetKey: sheetKey{c.Experiment, c.Series, c.Metrics[0].Unit, c.X.Key, c.X.InBytes}, panel: c.Panel, arm: c.Arm, x: c.X.Value}
}

// match fills in r.entries.
func (r *report) match() {
	crowded, shared := map[spot]bool{}, r.sharedUnits()
	for _, run := range r.runs {
		taken := map[spot]bool{}
		for c := range run.measured() {
			at := spotOf(c.in(shared).Case)
			if taken[at] || c.Arm == "" {
				crowded[at] = true
			}
			taken[at] = true
		}
	}
	entries := map[spot]*entry{}
	for _, run := range r.runs {
		for c := range run.measured() {
			c = c.in(shared)
			at := spotOf(c.Case)
			if crowded[at] {
				at.name = c.Name
			}
			if entries[at] == nil {
				entries[at] = &entry{Case: c.Case, named: at.name != "", byRun: make([]measurement, len(r.runs))}
				r.entries = append(r.entries, entries[at])
			}
			entries[at].byRun[run.index] = c
		}
	}
}

// seriesKey is an experiment and one of its series.
type seriesKey [2]string

// sharedUnits finds the series whose runs differ in their main unit, though one
// run's is among the metrics of all: latency is in cycles where a back end can
// count them, and in ns on every one.
func (r *report) sharedUnits() map[seriesKey]string {
	var samples groups[seriesKey, []measurement]
	for _, run := range r.runs {
		seen := map[seriesKey]bool{}
		for m := range run.measured() {
			if key := (seriesKey{m.Experiment, m.Series}); !seen[key] {
				seen[key] = true
				firsts := samples.at(key)
				*firsts = append(*firsts, m)
			}
		}
	}
	shared := map[seriesKey]string{}
	for key, firsts := range samples.all() {
		for _, first := range *firsts {
			unit := first.Metrics[0].Unit
			if !slices.ContainsFunc(*firsts, func(m measurement) bool { return m.place(unit) < 0 }) &&
				slices.ContainsFunc(*firsts, func(m measurement) bool { return m.place(unit) > 0 }) {
				shared[key] = unit
				break
			}
		}
	}
	return shared
}

// place returns the index of the metric in a unit, or -1 if it has no figure.
func (m measurement) place(unit string) int {
	if i := slices.IndexFunc(m.Metrics, func(metric result.Metric) bool { return metric.Unit == unit }); i >= 0 && m.summaries[i].N > 0 {
		return i
	}
	return -1
}

// in returns the measurement with its series' shared unit, if there is one, as its only metric.
func (m measurement) in(shared map[seriesKey]string) measurement {
	if unit, ok := shared[seriesKey{m.Experiment, m.Series}]; ok && m.place(unit) > 0 {
		i, c := m.place(unit), *m.Case
		c.Metrics, m.summaries, m.Case = c.Metrics[i:i+1], m.summaries[i:i+1], &c
	}
	return m
}

// arrange sorts the entries into experiments and sheets, in the order that the
// runs declare them. What no run declares follows, and the control comes last.
func (r *report) arrange() {
	type series struct {
		// titles has each run's, since a title may name one back end's calls.
		titles groups[string, struct{}]
		sheets groups[sheetKey, sheet]
	}
	var experiments groups[string, experiment]
	var declared groups[seriesKey, series]
	for _, run := range r.runs {
		for _, about := range run.Experiments {
			e := experiments.at(about.Name)
			e.method = cmp.Or(e.method, about.Method)
			for _, s := range about.Series {
				declared.at(seriesKey{about.Name, s.ID}).titles.at(s.Title)
			}
		}
	}
	for _, e := range r.entries {
		s := declared.at(seriesKey{e.Experiment, e.Series}).sheets.at(spotOf(e.Case).sheetKey)
		s.entries = append(s.entries, e)
	}
	ids := namer{"environment": true}
	for _, d := range declared.all() {
		for key, s := range d.sheets.all() {
			s.sheetKey, s.title = key, cmp.Or(eitherTitle(d.titles.keys), key.series, key.experiment, "Cases")
			s.split()
			s.namePanels(ids)
			s.ratios, s.ratioID = s.ratioRows(), ids.name(s.stem(), "ratios")
			e := experiments.at(key.experiment)
			e.sheets = append(e.sheets, s)
		}
	}
	for name, e := range experiments.all() {
		e.name = cmp.Or(name, "Other cases")
		if len(e.sheets) > 0 {
			r.experiments = append(r.experiments, e)
		}
	}
	slices.SortStableFunc(r.experiments, func(a, b *experiment) int { return trueFirst(!a.ofHarness(), !b.ofHarness()) })
}

func (e *experiment) ofHarness() bool { return answer.DisplayOfSeries(e.sheets[0].series).Harness }

// trueFirst compares two conditions for sorting.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// eitherTitle joins a few titles, and says the words that they begin with once.
// A title that only adds to another stands for both.
func eitherTitle(titles []string) string {
	all := titles[:min(len(titles), 4)]
	titles = slices.DeleteFunc(slices.Clone(all), func(title string) bool {
		return slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(other, title+", ") })
	})
	for i := 1; i < len(titles); i++ {
		first, own := strings.Fields(titles[0]), strings.Fields(titles[i])
		for len(first) > 0 && len(own) > 1 && first[0] == own[0] {
			first, own = first[1:], own[1:]
		}
		titles[i] = strings.Join(own, " ")
	}
	return prose.Join(" / ", titles...)
}

// split sorts a sheet's entries into panels and arms, and puts the arms of each
// comparison next to each other.
func (s *sheet) split() {
	var panels groups[string, []*entry]
	for _, e := range s.entries {
		members := panels.at(e.Panel)
		*members = append(*members, e)
	}
	s.entries = nil
	for name, members := range panels.all() {
		p := newPanel(name, *members)
		p.sheet = s
		for _, a := range p.arms {
			slices.SortStableFunc(a.entries, bySweep)
			p.entries = append(p.entries, a.entries...)
		}
		slices.SortStableFunc(p.entries, bySweep)
		s.panels = append(s.panels, p)
		s.entries = append(s.entries, p.entries...)
	}
}

func bySweep(a, b *entry) int { return cmp.Compare(a.X.Value, b.X.Value) }

// newPanel gives each arm a line. Where cases differ only in their names, as
// when an experiment has an axis that it made neither arm nor panel, the names
// tell the lines apart.
func newPanel(name string, entries []*entry) *panel {
	named := map[string]bool{}
	for _, e := range entries {
		named[e.Arm] = named[e.Arm] || e.named
	}
	p := &panel{name: name}
	var arms groups[string, arm]
	for _, e := range entries {
		id, label := e.Arm, cmp.Or(e.label(), e.Arm)
		if named[id] {
			id = cmp.Or(axes(e.Case), e.Arm, e.Name)
			label = strings.TrimSpace(e.Label + " " + id)
		}
		e.panel, e.arm = p, arms.at(id)
		if e.arm.entries == nil {
			e.arm.id, e.arm.label = id, label
			p.arms = append(p.arms, e.arm)
		}
		e.arm.entries = append(e.arm.entries, e)
	}
	return p
}

// label words the entry's arm in the terms of each back end that measured it.
func (e *entry) label() string {
	var labels groups[string, struct{}]
	for _, m := range e.byRun {
		if m.Case != nil {
			labels.at(m.Label)
		}
	}
	return prose.Join(" / ", labels.keys...)
}

// axes returns a case's name without its experiment and its sweep.
func axes(c *result.Case) string {
	name := c.Name
	if cut := strings.LastIndex(name, "/"+c.X.Key+"="); c.X.Key != "" && cut >= 0 {
		name = name[:cut]
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, c.Experiment), "/")
}

package reports

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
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
	crowded := map[spot]bool{}
	for _, run := range r.runs {
		taken := map[spot]bool{}
		for c := range run.measured() {
			at := spotOf(c.Case)
			crowded[at], taken[at] = crowded[at] || taken[at] || c.Arm == "", true
		}
	}
	entries := map[spot]*entry{}
	for _, run := range r.runs {
		for c := range run.measured() {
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

// arrange sorts the entries into experiments and sheets, in the order that the
// runs declare them. What no run declares follows, and the control comes last.
func (r *report) arrange() {
	type series struct {
		title  string
		sheets groups[sheetKey, sheet]
	}
	var experiments groups[string, experiment]
	var declared groups[[2]string, series]
	for _, run := range r.runs {
		for _, about := range run.Experiments {
			e := experiments.at(about.Name)
			e.method = cmp.Or(e.method, about.Method)
			for _, s := range about.Series {
				d := declared.at([2]string{about.Name, s.ID})
				d.title = cmp.Or(d.title, s.Title)
			}
		}
	}
	for _, e := range r.entries {
		s := declared.at([2]string{e.Experiment, e.Series}).sheets.at(spotOf(e.Case).sheetKey)
		s.entries = append(s.entries, e)
	}
	for _, d := range declared.all() {
		for key, s := range d.sheets.all() {
			s.sheetKey, s.title = key, cmp.Or(d.title, key.series, key.experiment, "Cases")
			s.split()
			e := experiments.at(key.experiment)
			e.sheets = append(e.sheets, s)
		}
	}
	for name, e := range experiments.all() {
		if e.name = cmp.Or(name, "Other cases"); len(e.sheets) > 0 {
			r.experiments = append(r.experiments, e)
		}
	}
	slices.SortStableFunc(r.experiments, func(a, b *experiment) int {
		return oneIf(a.name == catalog.Control) - oneIf(b.name == catalog.Control)
	})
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
		for _, a := range p.arms {
			slices.SortStableFunc(a.entries, bySweep)
			p.entries = append(p.entries, a.entries...)
		}
		slices.SortStableFunc(p.entries, bySweep)
		s.panels, s.entries = append(s.panels, p), append(s.entries, p.entries...)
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
	return join(" / ", labels.keys...)
}

// axes returns a case's name without its experiment and its sweep.
func axes(c *result.Case) string {
	name := c.Name
	if cut := strings.LastIndex(name, "/"+c.X.Key+"="); c.X.Key != "" && cut >= 0 {
		name = name[:cut]
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, c.Experiment), "/")
}

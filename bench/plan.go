package bench

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
)

// scope is everything that decides which cases there are. Each worker plans for
// itself from the same scope, so parent and worker can name a case by its index.
type scope struct {
	API     cuda.API
	Devices []cuda.Device
	Sizes   []int
	Full    bool
	Only    string
}

// planned is a declared case with its experiment and name.
type planned struct {
	Case
	experiment string
	name       string
}

// outline is a plan as the parent knows it, which may be another program's.
type outline struct {
	Tool        string
	Experiments []result.Experiment
	Cases       []outlined
}

type outlined struct {
	Record result.Case
	Calls  []cuda.Call
	Cost   time.Duration
	// Script numbers the case's script from 1, and is 0 for a case without one.
	Script     int
	Startup    cuda.Startup
	AllDevices bool
}

// plan returns the selected cases of the experiments, and the Control cases.
func (s scope) plan(experiments []Experiment) ([]planned, []result.Experiment, error) {
	only, err := regexp.Compile(s.Only)
	if err != nil {
		return nil, nil, err
	}
	var cases []planned
	var abouts []result.Experiment
	names, matched := map[string]bool{}, false
	for _, experiment := range append(slices.Clone(experiments), Experiment{Name: catalog.Control, Plan: planControl}) {
		p := Plan{API: s.API, Devices: s.Devices, Full: s.Full, sizes: s.Sizes, about: result.Experiment{Name: experiment.Name}}
		experiment.Plan(&p)
		before := len(cases)
		for _, c := range p.cases {
			c.Skip = cmp.Or(c.Skip, s.API.Require(c.Calls...))
			c.Series = cmp.Or(c.Series, experiment.Name)
			name := c.name(experiment.Name)
			if err := c.check(name, names[name]); err != nil {
				return nil, nil, fmt.Errorf("case %q: %w", name, err)
			}
			names[name] = true
			selected := only.MatchString(name)
			matched = matched || selected
			if selected || experiment.Name == catalog.Control {
				cases = append(cases, planned{Case: c, experiment: experiment.Name, name: name})
			}
		}
		if len(cases) > before {
			abouts = append(abouts, p.about)
		}
	}
	if !matched {
		return nil, nil, fmt.Errorf("--only %q matches no case: `gpubench list` prints their names", s.Only)
	}
	return cases, abouts, nil
}

// goSuffix is an ending that Go's tools would read as GOMAXPROCS.
var goSuffix = regexp.MustCompile(`-\d+$`)

// check finds the mistakes that a declaration can hold.
func (c *Case) check(name string, taken bool) error {
	switch {
	case taken:
		return errors.New("another case has the same name")
	case name == "" || !unicode.IsUpper([]rune(name)[0]):
		return errors.New("an experiment's name starts with a capital letter")
	case strings.ContainsFunc(name, unicode.IsSpace) || goSuffix.MatchString(name):
		return errors.New("a name holds no space and does not end in -digits")
	case c.Skip == nil && (c.Prepare == nil) == (c.Script == nil):
		return errors.New("it needs either Prepare or Script")
	}
	for _, m := range c.Metrics {
		if m.Unit == "" || strings.ContainsFunc(m.Unit, unicode.IsSpace) {
			return fmt.Errorf("the unit %q is empty or holds a space", m.Unit)
		}
	}
	return nil
}

// metrics returns what the case measures.
func (c *Case) metrics() []Metric {
	if len(c.Metrics) == 0 {
		return []Metric{{Unit: result.TimeUnit, Better: result.Lower}}
	}
	return c.Metrics
}

func outlineCases(cases []planned) []outlined {
	scripts := map[*Script]int{}
	lines := make([]outlined, len(cases))
	for i, c := range cases {
		arm := cmp.Or(c.Arm, c.Label, c.name)
		line := outlined{Calls: c.Calls, Cost: c.Cost, Record: result.Case{
			Name: c.name, Experiment: c.experiment, Series: c.Series, Panel: c.Panel,
			Arm: arm, Label: cmp.Or(c.Label, arm), X: c.X, Bytes: c.Bytes, Status: result.OK,
		}}
		for _, m := range c.metrics() {
			line.Record.Metrics = append(line.Record.Metrics, result.Metric{Unit: m.Unit, Better: cmp.Or(m.Better, result.Lower)})
		}
		if c.Skip != nil {
			line.Record.Status, line.Record.Reason = result.Skipped, c.Skip.Error()
		}
		if c.Script != nil {
			scripts[c.Script] = cmp.Or(scripts[c.Script], len(scripts)+1)
			line.Script, line.Startup, line.AllDevices = scripts[c.Script], c.Script.Startup, c.Script.AllDevices
		}
		lines[i] = line
	}
	return lines
}

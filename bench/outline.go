package bench

import (
	"cmp"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
)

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
	Apart  string
	// Few is Case.FewProcesses.
	Few bool
	// Script numbers the case's script from 1, and is 0 for a case without one.
	Script     int
	Startup    cuda.Startup
	AllDevices bool
	Harmless   bool
}

func outlineCases(cases []Planned) []outlined {
	scripts := map[*Script]int{}
	lines := make([]outlined, len(cases))
	for i, c := range cases {
		arm := cmp.Or(c.Arm, c.Label, c.Name)
		line := outlined{Calls: c.Calls, Cost: c.Cost, Few: c.FewProcesses, Apart: c.Apart, Record: result.Case{
			Name: c.Name, Experiment: c.Experiment, Series: c.Series, Panel: c.Panel,
			Arm: arm, Label: cmp.Or(c.Label, arm), X: c.X, Bytes: c.Bytes, Status: result.OK,
		}}
		for _, m := range c.measures() {
			line.Record.Metrics = append(line.Record.Metrics, result.Metric{Unit: m.Unit, Better: cmp.Or(m.Better, result.Lower)})
		}
		if c.Skip != nil {
			line.Record.Status, line.Record.Reason = result.Skipped, c.Skip.Error()
		}
		if c.Script != nil {
			scripts[c.Script] = cmp.Or(scripts[c.Script], len(scripts)+1)
			line.Script, line.Startup = scripts[c.Script], c.Script.Startup
			line.AllDevices, line.Harmless = c.Script.AllDevices, c.Script.Harmless
		}
		lines[i] = line
	}
	return lines
}

package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

func (r *report) title() string {
	if r.several() {
		return r.kind().After(fmt.Sprintf("gpubench: %d runs side by side", len(r.runs)))
	}
	return r.kind().After("gpubench: " + safe.Clip(r.runs[0].DeviceName(), 80))
}

// originOf names the devices and the back ends.
func originOf(runs []*source) string {
	var devices, backends groups[string, struct{}]
	for _, run := range runs {
		devices.at(safe.Clip(run.DeviceName(), 70))
		backends.at(run.Environment.Backend)
	}
	noun := "back end"
	if len(backends.keys) > 1 {
		noun = "back ends"
	}
	return prose.Some(devices.keys, 2) + " · " + prose.Some(backends.keys, 4) + " " + noun
}

// lede is the line under the title.
func (r *report) lede() string {
	if r.several() {
		return originOf(r.runs)
	}
	run := r.runs[0]
	return safe.Clip(prose.Join(" · ", run.Environment.Backend+" back end", units.Count(len(run.Environment.Devices), "device"),
		units.Count(len(r.entries), "case")+" measured", processesOf(run.Run), labelled("host", run.Environment.Host), started(run.Run)), maxText)
}

func started(run *result.Run) string {
	if run.Started.IsZero() {
		return ""
	}
	return run.Started.UTC().Format("2006-01-02 15:04 UTC")
}

// maxNamed is the most runs that one sentence or cell names.
const maxNamed = 8

// collect gathers sentences about each run. One that holds for several runs is
// said once, after their names.
func (r *report) collect(sentences func(*source) []string) []string {
	var said groups[string, []string]
	for _, run := range r.runs {
		name := run.shortName
		for _, sentence := range sentences(run) {
			runs := said.at(safe.Clip(sentence, maxText))
			if !slices.Contains(*runs, name) {
				*runs = append(*runs, name)
			}
		}
	}
	var all []string
	for sentence, runs := range said.all() {
		if len(*runs) < len(r.runs) {
			sentence = prose.Some(*runs, maxNamed) + ": " + sentence
		}
		all = append(all, sentence)
	}
	return all
}

// alarms is what makes a run's numbers wrong.
func (r *report) alarms() []string {
	return r.collect(func(run *source) []string {
		if why := run.Disturbance(); why != "" {
			return []string{"This run was disturbed: " + why + ". Its measurements and its advice may be far off. " +
				"Measure again on an idle device, or choose another with --devices."}
		}
		return nil
	})
}

// notices is what a reader must know before any number.
func (r *report) notices() []string {
	return r.collect(func(run *source) (notices []string) {
		switch origin.Of(run) {
		case origin.Emulated:
			notices = append(notices, "These results are emulated: no GPU made them, and they say nothing about one.")
		case origin.CPU:
			notices = append(notices, "The device is a CPU: these results say nothing about a GPU.")
		}
		if run.SelfTest != nil {
			notices = append(notices, "The self-test failed: "+failureText(run.SelfTest))
		}
		if run.Partial {
			notices = append(notices, "This run is partial: it was stopped before it finished.")
		}
		if failed := run.countCases(result.Failed); failed > 0 {
			notices = append(notices, fmt.Sprintf("%d of %s failed.", failed, units.Count(len(run.Cases), "case")))
		}
		return notices
	})
}

func (s *source) countCases(status result.Status) (n int) {
	for i := range s.Cases {
		if s.Cases[i].Status == status {
			n++
		}
	}
	return n
}

// overheadNote states what timing itself costs.
func (r *report) overheadNote() string {
	var overheads []string
	for _, run := range r.runs {
		if run.floor > 0 && r.several() {
			overheads = append(overheads, units.Time(run.floor)+" in "+run.shortLabel())
		} else if run.floor > 0 {
			overheads = append(overheads, origin.Of(run).After(units.Time(run.floor)))
		}
	}
	if len(overheads) == 0 {
		return "The overhead of timing a call was not measured."
	}
	return "Timing an empty call gives " + prose.Some(overheads, 12) + ". Every time that is taken on the host includes this overhead."
}

// environment has a row for each fact. Where the runs differ in one, it has a
// row for each value, with the runs that have it.
func (r *report) environment() table.Table {
	var rows groups[string, groups[string, []string]]
	for _, run := range r.runs {
		for _, fact := range environmentRows(run.Run) {
			if fact.Text != "" {
				runs := rows.at(fact.Label).at(fact.Text)
				*runs = append(*runs, run.shortName)
			}
		}
	}
	t := table.Table{Columns: []table.Column{{Name: "item"}, {Name: "runs"}, {Name: "value"}}}
	for name, values := range rows.all() {
		for value, runs := range values.all() {
			which := prose.Some(*runs, 5*maxNamed)
			if !r.several() {
				which = ""
			} else if len(*runs) == len(r.runs) {
				which = "all"
			}
			t.Add(table.Text(name), table.Text(which), table.Text(value))
		}
	}
	return t.Compact()
}

// environmentRows has each device's own readings, the facts of the machine, and how the run went.
func environmentRows(run *result.Run) document.Facts {
	e := &run.Environment
	rows := document.Facts{{Label: "back end", Text: origin.Of(run).After(e.Backend)}}
	add := func(label, text string) { rows = append(rows, document.Fact{Label: label, Text: text}) }
	for _, d := range e.Devices {
		name := fmt.Sprintf("device %d", d.Ordinal)
		add(name, deviceText(d, origin.Backend(e.Backend).Core))
		add(name+" id", prose.Join(", ", d.UUID, labelled("PCI", d.PCI)))
		add(name+" location", placeOf(d))
		add(name+" before the run", stateText(d.Before))
		add(name+" during the run", stateText(d.During))
		add(name+" after the run", stateText(d.After))
	}
	for i, value := range facts.Of(run) {
		if !facts.List[i].OfDevice() {
			add(facts.List[i].Label, value)
		}
	}
	add("started", started(run))
	add("duration", units.Time(run.Seconds*1e9))
	add("measured in", prose.Join(", ", run.ProcessCount(), labelled("but", fewerProcesses(run))))
	add("seed", strconv.FormatUint(run.Seed, 10))
	return rows
}

// processesOf words the number of processes, which some experiments may not reach.
func processesOf(run *result.Run) string {
	if fewerProcesses(run) != "" {
		return "up to " + run.ProcessCount()
	}
	return run.ProcessCount()
}

// fewerProcesses names the experiments that a whole run measured in fewer
// processes than the rest, as in "ColdStart in 6 and Read in 6".
func fewerProcesses(run *result.Run) string {
	if run.Partial {
		return ""
	}
	var processes groups[string, int]
	for _, c := range run.Cases {
		if c.Status == result.OK && len(c.Metrics) > 0 {
			count := processes.at(c.Experiment)
			*count = max(*count, len(c.Metrics[0].Processes))
		}
	}
	var fewer []string
	for name, count := range processes.all() {
		if *count < run.Processes {
			fewer = append(fewer, fmt.Sprintf("%s in %d", name, *count))
		}
	}
	return prose.List(fewer)
}

// ifKnown returns text, or "" for a figure that is zero because it was not known.
func ifKnown(figure int, text string) string {
	if figure == 0 {
		return ""
	}
	return text
}

func deviceText(d result.Device, cores string) string {
	name := cmp.Or(d.Name, "unnamed")
	if d.CPU {
		name += ", a CPU"
	}
	return prose.Join(", ", name,
		ifKnown(d.Capability, fmt.Sprintf("compute capability %d.%d", d.Capability/10, d.Capability%10)),
		ifKnown(d.Multiprocessors, units.Count(d.Multiprocessors, cores)),
		ifKnown(d.ClockKHz, fmt.Sprintf("%d MHz", d.ClockKHz/1000)),
		ifKnown(d.CacheBytes, units.Size(d.CacheBytes)+" of last-level cache"))
}

// placeOf says where a device sits in its host.
func placeOf(d result.Device) string {
	node := ""
	if d.NUMANode != nil {
		node = fmt.Sprint("NUMA node ", *d.NUMANode)
	}
	return prose.Join(", ", node, labelled("connected to the first device by", d.PathToFirst))
}

func stateText(s *result.DeviceState) string {
	if s == nil {
		return ""
	}
	unknown := ""
	if s.OthersUnknown {
		unknown = "could not check for other processes"
	}
	clock := strconv.Itoa(s.SMClockMHz)
	if s.MaxSMClockMHz != 0 {
		clock += " of " + strconv.Itoa(s.MaxSMClockMHz)
	}
	return prose.Join(", ",
		ifKnown(s.SMClockMHz, "SM clock "+clock+" MHz"),
		ifKnown(s.MemoryClockMHz, fmt.Sprintf("memory clock %d MHz", s.MemoryClockMHz)),
		ifKnown(s.PCIeWidth, fmt.Sprintf("PCIe %d x%d", s.PCIeGeneration, s.PCIeWidth)),
		labelled("throttled by", strings.Join(s.Throttles, " and ")),
		ifKnown(s.OtherProcesses, units.Count(s.OtherProcesses, "other process")),
		unknown, ifKnown(s.BusyPercent, fmt.Sprintf("%d%% busy", s.BusyPercent)))
}

// commands returns shell lines that repeat the runs.
func (r *report) commands() []string {
	var lines []string
	for _, run := range r.runs {
		if len(run.Command) == 0 {
			continue
		}
		if r.several() {
			lines = append(lines, "# "+run.name)
		}
		line := safe.Command(run.Command)
		if len(line) > 4*maxText {
			line = "# the command is too long to show"
		}
		lines = append(lines, line)
	}
	return lines
}

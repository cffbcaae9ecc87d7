package overview

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gpubench/internal/answer/standout"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Status is what became of a node or a GPU.
type Status string

// The statuses. A node that both failed and stands out has Failed. A node is OK only
// if every one of its GPUs was judged.
const (
	OK        Status = "ok"
	StandsOut Status = "stands-out"
	Failed    Status = "failed"
	Pending   Status = "pending"
	// Uncompared is for a GPU that has results and too few others to set them against.
	Uncompared Status = "not-compared"
)

// Fleet is the report on one measurement of many nodes.
type Fleet struct {
	report
	data   fleetData
	groups []*standout.Group
}

const fleetFormat = "gpubench-fleet"

// fleetData is fleet.json.
type fleetData struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Emulated says that some node's measurements are.
	Emulated  bool          `json:"emulated"`
	Passed    bool          `json:"passed"`
	Undecided string        `json:"undecided,omitempty"`
	Measured  period        `json:"measured,omitzero"`
	Nodes     []nodeData    `json:"nodes"`
	StandsOut []findingData `json:"stands_out"`
	Groups    []groupData   `json:"groups"`
}

type nodeData struct {
	Name   string    `json:"name"`
	Status Status    `json:"status"`
	Reason string    `json:"reason"`
	GPUs   []gpuData `json:"gpus"`

	obstacle obstacle
}

type gpuData struct {
	Ordinal int    `json:"ordinal"`
	PCI     string `json:"pci,omitempty"`
	UUID    string `json:"uuid,omitempty"`
	hardwareData
	Started time.Time    `json:"started,omitzero"`
	Status  Status       `json:"status"`
	Answers []answerData `json:"answers"`

	profile *standout.Profile
}

type hardwareData struct {
	Device  string      `json:"device"`
	Backend string      `json:"backend"`
	Kind    origin.Kind `json:"kind"`
}

type measureData struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// Devices is the machine's count, where the measurement depends on it.
	Devices int `json:"devices,omitempty"`
}

func measureOf(m standout.Measure) measureData { return measureData{m.Name, m.Unit, m.Devices} }

type answerData struct {
	measureData
	Value float64 `json:"value"`
}

type findingData struct {
	Name         string      `json:"name"`
	Host         string      `json:"host"`
	GPU          int         `json:"gpu"`
	Kind         origin.Kind `json:"kind"`
	Text         string      `json:"text"`
	Cases        []string    `json:"cases"`
	Measurements []gapData   `json:"figures"`
	// Differences is in the set-up.
	Differences []standout.Difference `json:"differences"`
}

type gapData struct {
	measureData
	Value float64 `json:"value"`
	Other float64 `json:"other"`
	Worse bool    `json:"worse"`
}

func gapsOf(gaps []standout.Gap) []gapData {
	all := []gapData{}
	for _, g := range gaps[:min(len(gaps), maxGaps)] {
		all = append(all, gapData{measureOf(g.Measure), g.Value, g.Other, g.Worse()})
	}
	return all
}

type groupData struct {
	hardwareData
	GPUs    int          `json:"gpus"`
	Spreads []spreadData `json:"spreads"`
}

type spreadData struct {
	measureData
	GPUs   int     `json:"gpus"`
	Min    float64 `json:"least"`
	P5     float64 `json:"p5"`
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
	Max    float64 `json:"most"`
}

// NewFleet judges the nodes against each other.
func NewFleet(members []standout.Member) *Fleet {
	var gpus []*standout.Profile
	for _, m := range members {
		gpus = append(gpus, m.GPUs...)
	}
	f := &Fleet{groups: standout.Judge(gpus),
		data: fleetData{Format: fleetFormat, Version: 1, Nodes: []nodeData{}, StandsOut: []findingData{}, Groups: []groupData{}}}
	groupOf, answersOf := map[standout.Hardware]*standout.Group{}, map[standout.Hardware][]standout.Spread{}
	for _, g := range f.groups {
		groupOf[g.Hardware], answersOf[g.Hardware] = g, answers(g)
		f.addGroup(g)
	}
	var left unjudged
	for _, m := range members {
		node := nodeData{Name: m.Name, Status: OK, GPUs: []gpuData{}}
		for _, p := range m.GPUs {
			node.addGPU(p, groupOf[p.Hardware], answersOf[p.Hardware])
		}
		if fault := m.Fault(); fault != "" {
			node.Status, node.Reason = Failed, fault
		} else if len(m.GPUs) == 0 {
			node.Status, node.Reason, node.obstacle = Pending, m.Waiting, stillPending
		}
		if node.Status == Pending || node.Status == Uncompared {
			left.add(node.Name, node.obstacle)
		}
		f.data.Nodes = append(f.data.Nodes, node)
	}
	outcome := left.outcome(f.alarm(), len(members))
	f.data.Passed, f.data.Undecided = outcome.Passed(), outcome.Undecided
	f.data.Measured = periodOf(members)
	f.compose(outcome, members)
	return f
}

// answers returns the spreads of a group's answers.
func answers(g *standout.Group) []standout.Spread {
	return slices.DeleteFunc(slices.Clone(g.Spreads), func(s standout.Spread) bool { return s.Question == "" })
}

func (f *Fleet) addGroup(g *standout.Group) {
	data := groupData{hardwareData(g.Hardware), len(g.GPUs), []spreadData{}}
	for _, s := range g.Spreads {
		data.Spreads = append(data.Spreads, spreadData{measureOf(s.Measure), s.GPUs, s.Min, s.P5, s.Median, s.P95, s.Max})
	}
	f.data.Groups, f.data.Emulated = append(f.data.Groups, data), f.data.Emulated || g.Kind == origin.Emulated
	for _, found := range g.Findings {
		data := findingData{Name: found.GPU.Label, Host: found.GPU.Node, GPU: found.GPU.Ordinal, Kind: g.Kind,
			Text: findingText(g, found), Measurements: gapsOf(found.Gaps), Differences: found.Differences}
		for _, gap := range found.Gaps {
			data.Cases = append(data.Cases, gap.Name)
		}
		f.data.StandsOut = append(f.data.StandsOut, data)
	}
}

func findingText(g *standout.Group, f standout.Finding) string {
	return g.Kind.Before(fmt.Sprintf("%s stands out among %d GPUs: %s", f.GPU.Label, len(g.GPUs), g.Describe(f)))
}

func (n *nodeData) addGPU(p *standout.Profile, g *standout.Group, answers []standout.Spread) {
	gpu := gpuData{p.Ordinal, p.PCI, p.UUID, hardwareData(p.Hardware), p.Started.UTC(), OK, []answerData{}, p}
	for _, a := range answers {
		if v, has := p.Value(a.Measure); has {
			gpu.Answers = append(gpu.Answers, answerData{measureOf(a.Measure), v})
		}
	}
	switch found := g.Finding(p); {
	case p.Fault != "":
		gpu.Status = Failed
	case found != nil && n.Status == StandsOut:
		gpu.Status, n.Reason = StandsOut, n.Reason+fmt.Sprintf(" GPU %d stands out too.", p.Ordinal)
	case found != nil:
		gpu.Status, n.Status, n.Reason = StandsOut, StandsOut, findingText(g, *found)
	case g.Compared[p] == 0:
		gpu.Status = Uncompared
		if n.Status == OK {
			n.Status = Uncompared
			n.Reason, n.obstacle = whyNotJudged(g)
		}
	}
	n.GPUs = append(n.GPUs, gpu)
}

// whyNotJudged explains a GPU of the group that was not judged.
func whyNotJudged(g *standout.Group) (reason string, o obstacle) {
	if len(g.GPUs) < standout.MinAlike {
		return fmt.Sprintf("the fleet has only %s of this model (%s), and a verdict needs %d", units.Count(len(g.GPUs), "GPU"), hardwareName(g.Hardware), standout.MinAlike), tooFewOfModel
	}
	return fmt.Sprintf("a verdict needs %d GPUs of this model (%s) that ran the same cases, with %s",
		standout.MinAlike, hardwareName(g.Hardware), enoughProcesses), nothingShared
}

// Names lists the nodes that have this status.
func (f *Fleet) Names(status Status) []string {
	var names []string
	for _, n := range f.data.Nodes {
		if n.Status == status {
			names = append(names, n.Name)
		}
	}
	return names
}

// alarm names the nodes that stand out or failed, and is empty if none does.
func (f *Fleet) alarm() string {
	var clauses []string
	for _, status := range []Status{StandsOut, Failed} {
		if names := f.Names(status); len(names) > 0 {
			clauses = append(clauses, someNames(names)+" "+status.verb(len(names)))
		}
	}
	return strings.Join(clauses, "; ")
}

// JSON writes what fleet.json holds.
func (f *Fleet) JSON(w io.Writer) error { return safe.WriteJSON(w, f.data) }

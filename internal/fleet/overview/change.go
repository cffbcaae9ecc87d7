package overview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/standout"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Verdict is what became of a node between two measurements.
type Verdict string

// The verdicts. A node has the first of these that any of its GPUs has.
const (
	// Broke is for a node that failed, or lost a GPU, and had not before.
	Broke       Verdict = "failed"
	Regressed   Verdict = "regressed"
	NotCompared Verdict = "not-compared"
	Improved    Verdict = "improved"
	Same        Verdict = "same"
)

var verdicts = []Verdict{Broke, Regressed, NotCompared, Improved, Same}

func (v Verdict) words() string { return strings.ReplaceAll(string(v), "-", " ") }

func (v Verdict) tone() table.Tone {
	return map[Verdict]table.Tone{Broke: table.Bad, Regressed: table.Bad, Improved: table.Good, NotCompared: table.Muted}[v]
}

func verdictOf(gaps []standout.Gap) Verdict {
	switch {
	case standout.Worse(gaps):
		return Regressed
	case len(gaps) > 0:
		return Improved
	}
	return Same
}

// Comparison sets each node of a fleet against its own past.
type Comparison struct {
	report
	data comparisonData
}

type comparisonData struct {
	Format      string        `json:"format"`
	Version     int           `json:"version"`
	Emulated    bool          `json:"emulated"`
	Passed      bool          `json:"passed"`
	Undecided   string        `json:"undecided,omitempty"`
	OldMeasured period        `json:"old_measured,omitzero"`
	NewMeasured period        `json:"new_measured,omitzero"`
	Nodes       []*nodeChange `json:"nodes"`
	Groups      []trendData   `json:"groups"`
}

type nodeChange struct {
	Name    string      `json:"name"`
	Verdict Verdict     `json:"verdict"`
	Reason  string      `json:"reason"`
	GPUs    []gpuChange `json:"gpus"`

	obstacle obstacle
}

// note keeps the gravest verdict, with its reason.
func (n *nodeChange) note(v Verdict, reason string) {
	if slices.Index(verdicts, v) < slices.Index(verdicts, n.Verdict) {
		n.Verdict, n.Reason = v, reason
	}
}

// skip notes that some GPU of the node cannot be compared. The first obstacle stays.
func (n *nodeChange) skip(o obstacle, reason string) {
	n.note(NotCompared, reason)
	n.obstacle = cmp.Or(n.obstacle, o)
}

type gpuChange struct {
	Ordinal      int                   `json:"ordinal"`
	Kind         origin.Kind           `json:"kind"`
	Verdict      Verdict               `json:"verdict"`
	Measurements []gapData             `json:"figures"`
	Differences  []standout.Difference `json:"differences"`
}

type trendData struct {
	hardwareData
	GPUs         int       `json:"gpus"`
	Verdict      Verdict   `json:"verdict"`
	Answers      []gapData `json:"answers"`
	Measurements []gapData `json:"figures"`
}

// Compare matches nodes by name and their GPUs by ordinal. threshold is as for
// standout.Compare.
func Compare(before, after []standout.Member, threshold func(name, unit string) float64) *Comparison {
	c := &Comparison{data: comparisonData{Format: "gpubench-fleet-comparison", Version: 1, Groups: []trendData{}}}
	earlier, nodes := map[string]standout.Member{}, map[string]*nodeChange{}
	add := func(name string) *nodeChange {
		nodes[name] = &nodeChange{Name: name, Verdict: Same, GPUs: []gpuChange{}}
		c.data.Nodes = append(c.data.Nodes, nodes[name])
		return nodes[name]
	}
	for _, m := range before {
		earlier[m.Name] = m
	}
	var pairs []standout.Pair
	for _, m := range after {
		pairs = append(pairs, add(m.Name).match(earlier[m.Name], m)...)
	}
	for _, m := range before {
		if nodes[m.Name] == nil {
			add(m.Name).skip(missingAfter, "it is only in the older fleet")
		}
	}
	var changed []item
	trends := standout.Compare(pairs, threshold)
	for _, t := range trends {
		for _, change := range t.Changes {
			changed = append(changed, nodes[change.After.Node].addChange(change)...)
		}
		c.data.Groups = append(c.data.Groups, trendData{hardwareData(t.Hardware), len(t.Changes), verdictOf(t.Gaps), gapsOf(t.Answers), gapsOf(t.Gaps)})
		c.data.Emulated = c.data.Emulated || t.Kind == origin.Emulated
	}
	var left unjudged
	for _, n := range c.data.Nodes {
		if n.Verdict == NotCompared {
			left.add(n.Name, n.obstacle)
		}
	}
	outcome := left.outcome(c.alarm(), len(c.data.Nodes), leaveOut)
	c.data.Passed, c.data.Undecided = outcome.Passed(), outcome.Undecided
	c.data.OldMeasured, c.data.NewMeasured = periodOf(before), periodOf(after)
	c.compose(outcome, slices.Concat(before, after), trends, changed)
	return c
}

// match pairs the node's GPUs, and notes what keeps any from being compared.
func (n *nodeChange) match(before, after standout.Member) (pairs []standout.Pair) {
	switch fault := after.Fault(); {
	case fault != "" && before.Fault() == "":
		n.note(Broke, fault)
	case fault != "":
		n.skip(failedTwice, "it failed both times: "+fault)
	case len(after.GPUs) == 0:
		n.skip(missingAfter, "it is pending: "+after.Waiting)
	case len(before.GPUs) == 0:
		n.skip(missingBefore, "it has no earlier results: "+cmp.Or(before.Failure, before.Waiting, "it is only in the newer fleet"))
	case len(after.GPUs) < len(before.GPUs):
		n.note(Broke, fmt.Sprintf("it has results for %s, and had them for %d", units.Count(len(after.GPUs), "GPU"), len(before.GPUs)))
	}
	for _, now := range after.GPUs {
		switch i := slices.IndexFunc(before.GPUs, func(p *standout.Profile) bool { return p.Ordinal == now.Ordinal }); {
		case i < 0:
			n.skip(setupChanged, fmt.Sprintf("GPU %d has no earlier results", now.Ordinal))
		case before.GPUs[i].Hardware != now.Hardware:
			n.skip(setupChanged, "it was "+hardwareName(before.GPUs[i].Hardware)+", and is "+hardwareName(now.Hardware))
		default:
			pairs = append(pairs, standout.Pair{Before: before.GPUs[i], After: now})
		}
	}
	return pairs
}

// addChange returns an item if the GPU has changed.
func (n *nodeChange) addChange(c standout.Change) []item {
	gpu, v := c.After, verdictOf(c.Gaps)
	if c.Compared == 0 {
		v = NotCompared
		n.skip(setupChanged, cmp.Or(gpu.Fault, c.Before.Fault, "apart from the control, the two runs share no measurement that has a confidence interval"))
	}
	n.GPUs = append(n.GPUs, gpuChange{gpu.Ordinal, gpu.Kind, v, gapsOf(c.Gaps), c.Differences})
	if len(c.Gaps) == 0 {
		return nil
	}
	setUp := "Its recorded set-up did not change."
	if len(c.Differences) > 0 {
		setUp = "Its set-up changed: " + standout.List(c.Differences, "before") + "."
	}
	text := standout.Tally(c.Gaps, c.Compared) + ". " + standout.Leading(c.Gaps, "and was") + " " + setUp
	subject := gpu.Kind.After(gpu.Label)
	n.note(v, safe.Clip(subject, 200)+" "+v.words()+": "+text)
	return []item{{subject, v.words(), text, v.tone(), c.Gaps, gapTable(c.Gaps, gpu.Kind, "before", "after")}}
}

func (c *Comparison) names(v Verdict) (names []string) {
	for _, n := range c.data.Nodes {
		if n.Verdict == v {
			names = append(names, n.Name)
		}
	}
	return names
}

// alarm says what regressed or failed, and is empty if nothing did.
func (c *Comparison) alarm() string {
	var clauses []string
	for _, g := range c.data.Groups {
		if g.Verdict == Regressed {
			clauses = append(clauses, "the nodes of the model "+safe.Clip(g.Device, 80)+" regressed as a whole")
		}
	}
	for _, v := range []Verdict{Regressed, Broke} {
		if names := c.names(v); len(names) > 0 {
			clauses = append(clauses, someNames(names)+" "+v.words())
		}
	}
	return strings.Join(clauses, "; ")
}

// JSON writes every node's verdict.
func (c *Comparison) JSON(w io.Writer) error { return safe.WriteJSON(w, c.data) }

func (c *Comparison) compose(outcome Outcome, members []standout.Member, trends []*standout.Trend, changed []item) {
	kind, notices := kindOf(members)
	var counts []string
	for _, v := range verdicts {
		if n := len(c.names(v)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", v.words()))
		}
	}
	lede := units.Count(len(c.data.Nodes), "node") + ", each compared with its own earlier results: " + cmp.Or(strings.Join(counts, ", "), "none judged") + "."
	lede += " The older fleet was measured " + c.data.OldMeasured.words() + ", and the newer " + c.data.NewMeasured.words() + "."
	c.report = newReport(outcome, kind.After("gpubench compare: "+outcome.headline("no node regressed")), lede, notices)
	var names []string
	for _, t := range trends {
		c.Add(document.Ranked(document.Major, trendSection(t)))
		names = append(names, gapNames(t.Gaps)...)
	}
	for _, gpu := range changed {
		names = append(names, gapNames(gpu.gaps)...)
	}
	c.Add(section("GPUs that changed", cards(changed...)))
	columns := []table.Column{{Name: "node"}, {Name: "verdict", Role: table.Main}, {Name: "reason"}}
	rest, every := table.Table{Columns: columns}, table.Table{Columns: columns[:2]}
	for _, v := range verdicts {
		for _, n := range c.data.Nodes {
			if n.Verdict != v {
				continue
			}
			row := []table.Cell{table.Text(safe.Clip(n.Name, 80)), {Text: v.words(), Tone: v.tone()}, table.Text(n.Reason)}
			every.Add(row[:2]...)
			if v == Broke || v == NotCompared {
				rest.Add(row...)
			}
		}
	}
	c.Add(document.Ranked(document.Major, section("Failed or not compared", document.Table{Table: rest})))
	c.Add(section("Every node", folded("Verdicts of "+units.Count(len(every.Rows), "node"), every)))
	c.Add(document.CaseKey(catalog.Explain(names...)))
}

func gapNames(gaps []standout.Gap) (names []string) {
	for _, g := range gaps {
		names = append(names, g.Name)
	}
	return names
}

func trendSection(t *standout.Trend) document.Section {
	var whole []item
	if len(t.Gaps) > 0 {
		verdict, text := verdictOf(t.Gaps), standout.Tally(t.Gaps, t.Compared)+". "+standout.Leading(t.Gaps, "and was")
		whole = append(whole, item{t.Kind.After("The group as a whole"), verdict.words(), text, verdict.tone(), t.Gaps,
			gapTable(t.Gaps, t.Kind, "before", "after")})
	}
	answers := table.Table{Caption: t.Kind.After("The group's answers, averaged over its GPUs"), Columns: gapColumns("answer", "before", "after")}
	var asked []standout.Measure
	for _, g := range t.Answers {
		asked = append(asked, g.Measure)
		answers.Add(table.Text(answerName(g.Measure)), valueCell(g.Measure, g.Other), valueCell(g.Measure, g.Value), differenceCell(g, slices.Contains(t.Gaps, g)))
	}
	var order []standout.Difference
	gpus := map[standout.Difference]int{}
	for _, c := range t.Changes {
		for _, d := range c.Differences {
			gpus[d]++
			if gpus[d] == 1 {
				order = append(order, d)
			}
		}
	}
	setUp := table.Table{Caption: "Changes of set-up", Columns: []table.Column{{Name: "what"}, {Name: "before", Role: table.Aside}, {Name: "after", Role: table.Aside}, {Name: "GPUs", Number: true}}}
	for _, d := range order {
		setUp.Add(table.Text(d.What), table.Text(safe.Clip(d.Other, 80)), table.Text(safe.Clip(d.Own, 80)), countCell(gpus[d]))
	}
	return section(hardwareName(t.Hardware)+": "+units.Count(len(t.Changes), "GPU"), cards(whole...),
		document.Table{Table: answers}, key(asked, answerName), document.Table{Table: setUp})
}

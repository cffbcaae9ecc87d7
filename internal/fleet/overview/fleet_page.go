package overview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/facts"
	"gpubench/internal/answer/naming"
	"gpubench/internal/answer/standout"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/chart"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// What bounds a page, whatever the results hold.
const (
	maxPlots = 60
	// maxColumns is how many answers a table has a column for.
	maxColumns = 3
	// maxMarked is how many GPUs a plot names.
	maxMarked = 6
	// minForHistogram is the fewest GPUs that a plot does not show one by one.
	minForHistogram = 9
)

// verb says the status of n nodes.
func (s Status) verb(n int) string {
	switch {
	case s == StandsOut && n == 1:
		return "stands out"
	case s == StandsOut:
		return "stand out"
	case s == Uncompared:
		return "not compared"
	}
	return string(s)
}

func (s Status) cell() table.Cell {
	return table.Cell{Text: s.verb(1), Tone: map[Status]table.Tone{StandsOut: table.Bad, Failed: table.Bad, Pending: table.Muted, Uncompared: table.Muted}[s]}
}

func (f *Fleet) compose(outcome Outcome, members []standout.Member) {
	kind, notices := kindOf(members)
	gpus := 0
	for _, g := range f.groups {
		gpus += len(g.GPUs)
	}
	var counts []string
	for _, status := range []Status{OK, StandsOut, Failed, Pending, Uncompared} {
		if n := len(f.Names(status)); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status.verb(n)))
		}
	}
	measured := units.Count(gpus, "GPU") + " measured"
	if gpus > 0 {
		measured += " " + f.data.Measured.words()
	}
	lede := fmt.Sprintf("%s: %s. %s.", units.Count(len(members), "node"), cmp.Or(strings.Join(counts, ", "), "none judged"), measured)
	f.report = newReport(outcome, kind.After("gpubench fleet: "+outcome.headline("no node stands out")), lede, notices)
	f.Add(f.findings(), document.Ranked(document.Major, f.reasons("Failed", Failed), f.reasons("Pending", Pending), f.reasons("Not compared", Uncompared)))
	plotsLeft := maxPlots
	var names []string
	for n, g := range f.groups {
		for _, s := range g.Spreads {
			names = append(names, s.Name)
		}
		plots := groupPlots(g, n, plotsLeft)
		plotsLeft -= len(plots)
		f.Add(groupSection(g, plots))
	}
	f.Add(section("Every GPU", folded("Status and answers of "+units.Count(gpus, "GPU"), f.everyGPU(kind))))
	f.Add(document.CaseKey(catalog.Explain(names...)))
}

func (f *Fleet) findings() document.Section {
	var items []item
	for _, g := range f.groups {
		for _, found := range g.Findings {
			subject, tone := found.GPU.Label, table.Warn
			if found.GPU.PCI != "" {
				subject += " (" + found.GPU.PCI + ")"
			}
			if standout.Worse(found.Gaps) {
				tone = table.Bad
			}
			items = append(items, item{g.Kind.After(subject), "stands out", g.Describe(found), tone, found.Gaps,
				gapTable(found.Gaps, g.Kind, "typical GPU", "this GPU")})
		}
	}
	return section("GPUs that stand out", cards(items...))
}

// reasons lists the nodes of one status, together where they share their reason.
func (f *Fleet) reasons(heading string, status Status) document.Section {
	var reasons []string
	nodes := map[string][]string{}
	for _, n := range f.data.Nodes {
		if n.Status == status {
			if nodes[n.Reason] == nil {
				reasons = append(reasons, n.Reason)
			}
			nodes[n.Reason] = append(nodes[n.Reason], n.Name)
		}
	}
	t := table.Table{Columns: []table.Column{{Name: "node"}, {Name: "reason"}}}
	for _, reason := range reasons {
		t.Add(table.Text(strings.Join(nodes[reason], " ")), table.Text(reason))
	}
	return section(heading, document.Table{Table: t})
}

func groupSection(g *standout.Group, plots document.Plots) document.Section {
	var skipped, notes []string
	for _, p := range g.GPUs {
		if g.Compared[p] == 0 && p.Fault == "" {
			skipped = append(skipped, p.Label)
		}
	}
	if len(skipped) > 0 {
		notes = append(notes, "Not compared: "+someNames(skipped)+".")
	}
	asked := answers(g)
	usual, setups := setUps(g, asked[:min(len(asked), 1)])
	if len(setups.Rows) == 1 {
		setups.Rows = nil
	}
	notes = append(notes, "The most common set-up: "+usual+".")
	others := slices.DeleteFunc(slices.Clone(g.Spreads), func(s standout.Spread) bool { return s.Question != "" })
	return section(hardwareName(g.Hardware)+": "+units.Count(len(g.GPUs), "GPU"),
		document.Paragraphs(document.Plain, notes...),
		plots,
		document.Table{Table: spreadTable(g.Kind.After("How the answers vary across the GPUs"), asked, answerName)},
		spreadKey(asked, answerName),
		document.Table{Table: setups},
		document.Ranked(document.Minor, folded(units.Count(len(others), "other measurement")+" across the GPUs",
			spreadTable(g.Kind.Badge(), others, measureName), spreadKey(others, measureName))),
	)
}

// groupPlots returns at most limit plots of the n-th group.
func groupPlots(g *standout.Group, n, limit int) (plots document.Plots) {
	drawn := worthDrawing(g)
	for i, a := range drawn[:min(len(drawn), limit)] {
		file := fmt.Sprintf("fleet-%d-%d-%s.png", n+1, i+1, safe.FileName(answerName(a.Measure)))
		plots = append(plots, document.Plot{Chart: spreadChart(g, a), File: file})
	}
	return plots
}

// worthDrawing returns the answers that vary, and the most significant case of
// each of the first GPUs that stand out.
func worthDrawing(g *standout.Group) []standout.Spread {
	leading := map[standout.Measure]bool{}
	for _, found := range g.Findings[:min(len(g.Findings), maxMarked)] {
		leading[found.Gaps[0].Measure] = true
	}
	return slices.DeleteFunc(slices.Clone(g.Spreads), func(s standout.Spread) bool {
		return s.Min == s.Max || s.Question == "" && !leading[s.Measure]
	})
}

func spreadTable(caption string, spreads []standout.Spread, name func(standout.Measure) string) table.Table {
	t := table.Table{Caption: caption, Columns: []table.Column{{Name: "measurement"}, number("GPUs", table.Minor), number("min", table.Aside),
		number("p5", table.Minor), number("median", table.Main), number("p95", table.Minor), number("max", table.Aside)}}
	for _, s := range spreads {
		row := []table.Cell{table.Text(name(s.Measure)), countCell(s.GPUs)}
		for _, v := range []float64{s.Min, s.P5, s.Median, s.P95, s.Max} {
			row = append(row, valueCell(s.Measure, v))
		}
		t.Add(row...)
	}
	return t
}

// spreadKey explains a spreadTable, and is empty if that is.
func spreadKey(spreads []standout.Spread, name func(standout.Measure) string) document.List {
	if len(spreads) == 0 {
		return document.List{}
	}
	measures := make([]standout.Measure, len(spreads))
	for i, s := range spreads {
		measures[i] = s.Measure
	}
	return key(measures, name, document.Item{Lead: "p5, p95:", Text: "The 5th and 95th percentiles of the GPUs' values."})
}

// setUps words the commonest set-up, and tables each one's GPUs and median answers.
// That shows a fleet that is split down the middle, in which no GPU stands out.
func setUps(g *standout.Group, asked []standout.Spread) (usual string, t table.Table) {
	var order []facts.Values
	gpus := map[facts.Values][]*standout.Profile{}
	for _, p := range g.GPUs {
		if gpus[p.Setup] == nil {
			order = append(order, p.Setup)
		}
		gpus[p.Setup] = append(gpus[p.Setup], p)
	}
	slices.SortStableFunc(order, func(a, b facts.Values) int { return len(gpus[b]) - len(gpus[a]) })
	t = table.Table{Caption: g.Kind.After("The GPUs by set-up, with the median answer of each set-up"),
		Columns: []table.Column{{Name: "set-up"}, number("GPUs", table.Main), {Name: "example"}}}
	for _, a := range asked {
		t.Columns = append(t.Columns, table.Column{Name: answerName(a.Measure), Number: true})
	}
	for i, setup := range order {
		var words []string
		for k, fact := range facts.List {
			if i == 0 && setup[k] != "" || setup[k] != order[0][k] {
				words = append(words, fact.Label+" "+safe.Clip(cmp.Or(setup[k], "none"), 80))
			}
		}
		text := strings.Join(words, "; ")
		if i == 0 {
			usual, text = text, "the most common"
		}
		row := []table.Cell{table.Text(text), countCell(len(gpus[setup])), table.Text(safe.Clip(gpus[setup][0].Label, 80))}
		for _, a := range asked {
			cell := table.Text("")
			if values := valuesOf(gpus[setup], a.Measure); len(values) > 0 {
				cell = valueCell(a.Measure, stat.Median(values))
			}
			row = append(row, cell)
		}
		t.Add(row...)
	}
	return usual, t
}

func valuesOf(gpus []*standout.Profile, m standout.Measure) (values []float64) {
	for _, p := range gpus {
		if v, has := p.Value(m); has {
			values = append(values, v)
		}
	}
	return values
}

// spreadChart shows a measurement on every GPU of a few, or else their histogram and
// the GPUs that stand out in it.
func spreadChart(g *standout.Group, s standout.Spread) chart.Chart {
	const ordinary, marked chart.Style = 1, 0
	var rows, odd []chart.Row
	for _, p := range g.GPUs {
		v, has := p.Value(s.Measure)
		row := chart.Row{Label: p.Label, Style: ordinary, Value: v}
		if found := g.Finding(p); found != nil && slices.ContainsFunc(found.Gaps, func(gap standout.Gap) bool { return gap.Measure == s.Measure }) {
			row.Label, row.Style = row.Label+": stands out", marked
			odd = append(odd, row)
		}
		if has {
			rows = append(rows, row)
		}
	}
	c := chart.Chart{Title: cmp.Or(s.Question, strings.ReplaceAll(s.Name, "/", " ")), Source: safe.Clip(g.Device, 80) + ", " + safe.Clip(g.Backend, 20) + " back end", Badge: g.Kind.Badge(),
		Note: "Each value is one GPU's, from all its processes."}
	axis := chart.Axis{Label: s.Unit, Format: s.Format, Scale: chart.FromZero}
	if s.Question != "" {
		axis.Label = answerName(s.Measure)
	}
	if meaning := naming.Meaning(s.Name); meaning != "" {
		c.Note = prose.Sentence(meaning) + " " + c.Note
	}
	if len(rows) >= minForHistogram {
		slices.SortStableFunc(odd, func(a, b chart.Row) int { return cmp.Compare(math.Abs(b.Value-s.Median), math.Abs(a.Value-s.Median)) })
		all := chart.Row{Label: fmt.Sprintf("%d GPUs, and their median", s.GPUs), Style: ordinary, Value: s.Median, Samples: valuesOf(g.GPUs, s.Measure)}
		rows, axis.Scale = append([]chart.Row{all}, odd[:min(len(odd), maxMarked)]...), chart.Linear
		if len(odd) > maxMarked {
			c.Note += fmt.Sprintf(" %d more stand out.", len(odd)-maxMarked)
		}
	}
	c.Body = chart.Rows{Axis: axis, Rows: rows}
	return c
}

func (f *Fleet) everyGPU(kind origin.Kind) table.Table {
	var asked []standout.Measure
	for _, g := range f.groups {
		for _, a := range answers(g) {
			if len(asked) < maxColumns && !slices.Contains(asked, a.Measure) {
				asked = append(asked, a.Measure)
			}
		}
	}
	t := table.Table{Caption: kind.Badge(), Columns: []table.Column{{Name: "GPU"}, {Name: "status", Role: table.Main}, {Name: "device"}, {Name: "driver"}}}
	for _, m := range asked {
		t.Columns = append(t.Columns, table.Column{Name: answerName(m), Number: true})
	}
	for _, n := range f.data.Nodes {
		for _, gpu := range n.GPUs {
			p, device := gpu.profile, ""
			if len(f.groups) > 1 {
				device = p.Kind.After(safe.Clip(p.Device, 80))
			}
			row := []table.Cell{table.Text(safe.Clip(p.Label, 80)), gpu.Status.cell(), table.Text(device), table.Text(safe.Clip(p.Setup.Get(facts.DriverRelease), 40))}
			for _, m := range asked {
				cell := table.Text("")
				if v, has := p.Value(m); has {
					cell = valueCell(m, v)
				}
				row = append(row, cell)
			}
			t.Add(row...)
		}
	}
	return t.Compact()
}

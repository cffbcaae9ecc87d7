package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
)

// story says how an answer is shown.
type story struct {
	// topic heads its advice where the question is not at hand.
	topic string
	// figure says what the answer's figure is.
	figure string
	// also lists the series that it rests on, besides its own.
	also []string
	// draw returns the pictures for a single run. Without any, the plot of the answer's series stands in.
	draw func(*gallery, *question) []drawing
}

// drawing is a chart, with what to add to its answer's id in the name of its file.
type drawing struct {
	suffix string
	chart.Chart
}

var stories = map[string]story{
	catalog.AnswerSymbolVsMemcpy: {topic: "Copies", figure: "extra time for each call", draw: (*gallery).extraTime},
	catalog.AnswerFirstCall: {topic: "First call", figure: "extra time for the first call", draw: (*gallery).firstCalls,
		also: []string{catalog.SeriesSymbolFirst, catalog.SeriesMemcpyFirst, catalog.SeriesPhases}},
	catalog.AnswerConstVsGlobal: {topic: "Reads", figure: "one read's time with constant memory over global", draw: (*gallery).constantOverGlobal,
		also: []string{catalog.SeriesLookup, catalog.SeriesLatency}},
	catalog.AnswerConstCache: {topic: "Cache", figure: "size of the first cache", draw: (*gallery).constantLatency, also: []string{catalog.SeriesLatency, catalog.SeriesCaches}},
	catalog.AnswerDivergence: {topic: "Divergence", figure: "time at 32 addresses over time at one", draw: (*gallery).divergence},
	catalog.AnswerBroadcast:  {topic: "Devices", figure: "time for each further device"},
	catalog.AnswerUpdate: {topic: "Parameters", figure: "time of the cheapest way, kernel included", draw: (*gallery).winners,
		also: []string{catalog.SeriesUpdatePipelined}},
	catalog.AnswerBroadcastContexts: {topic: "Contexts", figure: "time for each further context"},
}

// tell draws the pictures of the answers. Their files are numbered, so that they lead a listing.
func (g *gallery) tell() {
	for _, q := range g.questions {
		var drawings []drawing
		if draw := stories[q.ID].draw; g.several() {
			drawings = g.byRun(q)
		} else if draw != nil {
			drawings = draw(g, q)
		}
		if p := g.panelOf(q.Series); len(drawings) == 0 && p != nil && !g.several() && len(p.entries) > 1 {
			drawings = []drawing{{Chart: g.panel(p)}}
		}
		for _, d := range drawings {
			if p := g.add(g.files.name(strconv.Itoa(len(g.byAnswer)+oneIf(g.byAnswer[q] == nil)), q.ID, d.suffix), d.Chart); p != nil {
				g.byAnswer[q] = append(g.byAnswer[q], p)
			}
		}
	}
}

// sheetOf returns the first sheet of a series, or nil.
func (r *report) sheetOf(series string) *sheet {
	for _, e := range r.experiments {
		for _, s := range e.sheets {
			if s.series == series {
				return s
			}
		}
	}
	return nil
}

// panelOf returns the panel of a series that an answer speaks of, or nil.
func (r *report) panelOf(series string) *panel {
	if s := r.sheetOf(series); s != nil {
		return answer.Typical(s.panels, (*panel).bytes)
	}
	return nil
}

// sources returns the panels that hold an answer's numbers.
func (r *report) sources(q *question) (panels []*panel) {
	for _, series := range append([]string{q.Series}, stories[q.ID].also...) {
		if p := r.panelOf(series); p != nil && !slices.Contains(panels, p) {
			panels = append(panels, p)
		}
	}
	return panels
}

// twoArms returns two arms of a panel, which may be nil, and whether it has both.
func twoArms(p *panel, subjectID, baseID string) (subject, base *arm, ok bool) {
	if p == nil {
		return nil, nil, false
	}
	subject, base = p.arm(subjectID), p.arm(baseID)
	return subject, base, subject != nil && base != nil
}

// pairing sets two cases against each other within each process.
type pairing func(subject, base summary.PerProcess) summary.PerProcess

// timeOverFromRates is the subject's time over the base's, where the figures are rates.
func timeOverFromRates(subject, base summary.PerProcess) summary.PerProcess {
	return base.Over(subject)
}

// against returns the points of one arm set against another's, in one run.
func (a *arm) against(base *arm, run int, pair pairing) (points []chart.Point) {
	for _, e := range a.entries {
		i := slices.IndexFunc(base.entries, func(b *entry) bool { return b.X == e.X && b.byRun[run].Case != nil })
		if subject := e.byRun[run].Case; i >= 0 && subject != nil {
			points = append(points, point(float64(e.X.Value), pair(summary.Main(subject), summary.Main(base.entries[i].byRun[run].Case)).Estimate()))
		}
	}
	return points
}

const pairedNote = "Paired within each process. A coloured band is its line's 95% interval."

// extraTime draws what the symbol call, and a copy to its saved address, take longer than the plain copy.
func (g *gallery) extraTime(q *question) []drawing {
	p := g.panelOf(q.Series)
	symbol, plain, ok := twoArms(p, catalog.ArmToConstant, catalog.ArmToMalloc)
	if !ok || q.Pair == nil {
		return nil
	}
	lines := p.sheet.axes()
	lines.Y.Label, lines.Y.Scale = "time more than "+plain.label, chart.FromZero
	for _, a := range []*arm{symbol, p.arm(catalog.ArmToAddress)} {
		if a != nil {
			lines.Lines = append(lines.Lines, chart.Line{Label: a.label, Style: g.style(p.sheet, a), Points: a.against(plain, 0, summary.PerProcess.Minus)})
		}
	}
	at := q.Pair.Base.X
	const title = "What a copy to constant memory costs extra"
	if len(symbol.entries) == 1 { // a line of one point would hide its interval under the mark
		rows := chart.Rows{Axis: lines.Y}
		for _, line := range lines.Lines {
			if i := slices.IndexFunc(line.Points, func(p chart.Point) bool { return p.X == float64(at.Value) }); i >= 0 {
				p := line.Points[i]
				rows.Rows = append(rows.Rows, chart.Row{Label: line.Label, Style: line.Style, Value: p.Y, Low: p.Low, High: p.High})
			}
		}
		return []drawing{{Chart: chart.Chart{Title: title + ", at " + placeText(at), Note: "Paired within each process. A whisker is a 95% interval.", Body: rows}}}
	}
	lines.Reference = &chart.Reference{Label: "5% of the plain copy: an interval wholly inside counts as the same"}
	if g.runs[0].floor > stat.SameWithin*plain.entries[0].byRun[0].main().Value {
		lines.Reference.Label = "the floor or 5%: an interval wholly inside counts as the same"
	}
	for _, e := range plain.entries {
		if same := max(stat.SameWithin*e.byRun[0].main().Value, g.runs[0].floor); e.X.Value <= symbol.entries[len(symbol.entries)-1].X.Value {
			lines.Reference.Band = append(lines.Reference.Band, chart.Point{X: float64(e.X.Value), Low: -same, High: same})
		}
	}
	lines.Y.Holds = []float64{-stat.SameWithin / 2 * plain.entries[0].byRun[0].main().Value} // zero is clear of the axis
	lines.Marks = []chart.Mark{{X: float64(at.Value), Label: placeText(at) + ": " + signedTime(estimate(q.Answer).Value)}}
	return []drawing{{Chart: chart.Chart{Title: title, Note: pairedNote, Body: lines}}}
}

// firstCalls draws the naive program both ways round.
func (g *gallery) firstCalls(*question) []drawing {
	var rows chart.Rows
	for _, id := range []string{catalog.ArmFirst, catalog.ArmSecond, catalog.ArmSteady} {
		for _, series := range []string{catalog.SeriesSymbolFirst, catalog.SeriesMemcpyFirst} {
			if p := g.panelOf(series); p != nil && p.arm(id) != nil {
				a := p.arm(id)
				rows.Axis = p.sheet.valueAxis(chart.Log)
				rows.Rows = append(rows.Rows, row(a.label, g.style(p.sheet, a), a.entries[0].byRun[0].main().Estimate))
			}
		}
	}
	if len(rows.Rows) == 0 {
		return nil
	}
	return []drawing{{Chart: chart.Chart{Title: "The first, second and later calls of a process", Note: rowsNote, Body: rows}}}
}

// constantOverGlobal draws a kernel's time with constant memory over its time with
// global memory, for each way of indexing. Without those kernels it draws one read's time.
func (g *gallery) constantOverGlobal(q *question) []drawing {
	s, title, over := g.sheetOf(q.Series), "Constant against global memory, by table size", summary.PerProcess.Over
	if s == nil {
		return nil
	}
	if s.series == catalog.SeriesTable {
		over = timeOverFromRates
	} else {
		title = "Constant against global memory, in one read"
	}
	lines := s.ratioAxes()
	for i, p := range s.panels {
		if constant, global, ok := twoArms(p, catalog.ArmConstant, catalog.ArmGlobal); ok {
			lines.Lines = append(lines.Lines, chart.Line{Label: cmp.Or(p.name, "all threads at one address"), Style: chart.Style(i),
				Points: constant.against(global, 0, over)})
		}
	}
	if len(lines.Lines) == 0 {
		return nil
	}
	for _, rule := range q.Rules {
		if rule.ConstantUpTo > 0 && rule.GlobalFrom > 0 {
			way, _, _ := strings.Cut(rule.Label, ",")
			lines.Marks = append(lines.Marks, chart.Mark{X: float64(rule.ConstantUpTo), Label: way + ": constant " + rule.Wins})
		}
	}
	return []drawing{{Chart: chart.Chart{Title: title, Note: pairedNote, Body: lines}}}
}

// ratioAxes returns a plot for constant memory's time over global memory's, with no lines yet.
func (s *sheet) ratioAxes() chart.Lines {
	lines := s.axes()
	lines.Y = chart.Axis{Label: "time with constant over time with global", Format: times, Scale: chart.Log, Holds: []float64{0.8, 1.2}}
	lines.Reference = &chart.Reference{Y: 1, Label: "within 5%, which counts as the same; below it constant wins",
		Band: []chart.Point{{X: float64(s.entries[0].X.Value), Low: 1 - stat.SameWithin, High: 1 + stat.SameWithin}}}
	return lines
}

// twoMemories draws constant memory and global memory alone, as far as constant memory goes.
func (g *gallery) twoMemories(p *panel) (lines chart.Lines, ok bool) {
	if p == nil || p.arm(catalog.ArmConstant) == nil {
		return lines, false
	}
	constant := p.arm(catalog.ArmConstant)
	lines = p.sheet.axes()
	lines.Y.Scale, lines.Lines = chart.FromZero, []chart.Line{constant.line(0, constant.label, symbolStyle)}
	if global := p.arm(catalog.ArmGlobal); global != nil {
		line, end := global.line(0, global.label, bufferStyle), float64(constant.entries[len(constant.entries)-1].X.Value)
		line.Points = slices.DeleteFunc(line.Points, func(at chart.Point) bool { return at.X > end })
		lines.Lines = append(lines.Lines, line)
	}
	return lines, true
}

func (g *gallery) constantLatency(q *question) []drawing {
	lines, ok := g.twoMemories(g.panelOf(catalog.SeriesLatency))
	if !ok {
		return nil
	}
	if p := g.panelOf(catalog.SeriesLatency); p.arm(catalog.ArmUniform) != nil {
		uniform := p.arm(catalog.ArmUniform)
		lines.Lines = append(lines.Lines, uniform.line(0, uniform.label, g.style(p.sheet, uniform)))
	}
	lines.Y.Scale = chart.Log
	for i := range lines.Lines {
		lines.Lines[i].Bare = true // markers would hide the small gap between the two
	}
	if q.Value != nil {
		lines.Marks = []chart.Mark{{X: *q.Value, Label: "first cache: " + chart.Bytes(*q.Value)}}
	}
	return []drawing{{Chart: chart.Chart{Title: "What one read takes as the data grows", Note: linesNote, Body: lines}}}
}

func (g *gallery) divergence(*question) []drawing {
	lines, ok := g.twoMemories(g.panelOf(catalog.SeriesDivergence))
	if !ok {
		return nil
	}
	lines.X.Label, lines.X.Scale = "distinct addresses in a warp", chart.Linear
	return []drawing{{Chart: chart.Chart{Title: "What one read takes as a warp's addresses spread", Note: linesNote, Body: lines}}}
}

// winners draws the ways to deliver parameters that are the cheapest at some size, beside the plain symbol copy.
func (g *gallery) winners(q *question) (drawings []drawing) {
	for _, mode := range []struct {
		series, suffix, title string
		choices               []answer.Choice
	}{
		{catalog.SeriesUpdate, "", "The cheapest ways to deliver parameters, step by step", q.Choices},
		{catalog.SeriesUpdatePipelined, "pipelined", "The cheapest ways to deliver parameters, pipelined", q.Pipelined},
	} {
		p := g.panelOf(mode.series)
		if p == nil || len(mode.choices) == 0 || !p.swept() {
			continue
		}
		lines := p.sheet.axes()
		lines.Y.Label += " of a step, kernel included"
		var drawn []*arm
		for _, choice := range append(slices.Clone(mode.choices), answer.Choice{Arm: catalog.ArmBySymbol}) {
			if a := p.arm(choice.Arm); a != nil && !slices.Contains(drawn, a) {
				drawn, lines.Lines = append(drawn, a), append(lines.Lines, a.line(0, a.label, g.style(p.sheet, a)))
			}
		}
		drawings = append(drawings, drawing{mode.suffix, chart.Chart{Title: mode.title, Note: linesNote, Body: lines}})
	}
	return drawings
}

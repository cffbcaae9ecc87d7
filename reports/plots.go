package reports

import (
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/render/chart"
	"gpubench/internal/render/document"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// maxPlots is several times what a full run has.
const maxPlots = 300

// What the marks of a picture mean.
const (
	linesNote = "Each point is a median across processes. The shaded band is its 95% confidence interval."
	rowsNote  = "Each value is a median across processes. The error bar is its 95% confidence interval."
)

// picture is a chart with the name of its file.
type picture struct {
	chart.Chart
	file string
}

func (p *picture) plot() document.Plot { return document.Plot{Chart: p.Chart, File: p.file} }

func (p *picture) anchor() string { return "plot-" + strings.TrimSuffix(p.file, ".png") }

// gallery is the pictures of a report.
type gallery struct {
	*report
	// all begins with the answers' pictures.
	all      []*picture
	byAnswer map[*question][]*picture
	// byPanel begins with the picture of the panel's medians, where there is one.
	byPanel map[*panel][]*picture
	// leftOut counts the pictures past maxPlots.
	leftOut int

	styles map[string]chart.Style
	files  namer
	// failed counts the first run's failed cases, by experiment, series and panel.
	failed map[[3]string]int
}

func newGallery(r *report) *gallery {
	g := &gallery{report: r, byAnswer: map[*question][]*picture{}, byPanel: map[*panel][]*picture{},
		styles: armStyles(r), files: namer{}, failed: map[[3]string]int{}}
	for _, c := range r.runs[0].Cases {
		if c.Status == result.Failed {
			g.failed[[3]string{c.Experiment, c.Series, c.Panel}]++
		}
	}
	g.drawAnswers()
	for _, e := range r.experiments {
		for _, s := range e.sheets {
			for _, p := range s.panels {
				switch {
				case answer.DisplayOfSeries(s.series).Unplotted:
				case r.several():
					g.panelByRun(p)
				default:
					g.file(p, p.id, g.panel(p), r.runs)
				}
			}
		}
		if !r.several() {
			g.drawSamples(e)
		}
	}
	return g
}

// add takes in a chart of some runs, under a name from g.files. It returns nil past maxPlots.
func (g *gallery) add(name string, c chart.Chart, drawn []*source) *picture {
	if len(g.all) == maxPlots {
		g.leftOut++
		return nil
	}
	c.Source, c.Badge = originOf(drawn), badgeOf(drawn)
	g.all = append(g.all, &picture{Chart: c, file: name + ".png"})
	return g.all[len(g.all)-1]
}

// badgeOf is the warning that a picture of these runs must carry, or "".
func badgeOf(runs []*source) string {
	disturbed := ""
	if slices.ContainsFunc(runs, func(run *source) bool { return run.Disturbance() != "" }) {
		disturbed = "disturbed"
		if len(runs) > 1 {
			disturbed = "some disturbed"
		}
	}
	return prose.Join(", ", kindOf(runs).Badge(), disturbed)
}

// file puts a chart with a panel.
func (g *gallery) file(p *panel, name string, c chart.Chart, drawn []*source) {
	added := g.add(g.files.name(name), c, drawn)
	if added != nil {
		g.byPanel[p] = append(g.byPanel[p], added)
	}
}

// panel draws any panel of a single run: lines along its sweep, or else a row for each arm.
func (g *gallery) panel(p *panel) chart.Chart {
	s, c := p.sheet, chart.Chart{Title: p.title, Note: g.panelNote(p)}
	if p.swept() {
		lines := s.axes()
		for _, a := range p.arms {
			lines.Lines = append(lines.Lines, a.line(0, a.label, g.style(s, a)))
		}
		if lines.Y.Scale == chart.FromZero && p.lopsided() {
			lines.Y.Scale = chart.Log
		}
		lines.Marks = chartMarks(answer.Marks(g.runs[0].Run, s.series))
		c.Body = lines
		return c
	}
	rows := chart.Rows{Axis: s.valueAxis(chart.FromZero)}
	x := p.entries[0].X
	together := x == p.entries[len(p.entries)-1].X
	if together {
		c.Title = prose.Join(", ", c.Title, titleText(x))
	}
	for _, a := range p.arms {
		e, label := a.entries[0], a.label
		if !together {
			label += ", " + placeText(e.X)
		}
		rows.Rows = append(rows.Rows, row(label, g.style(s, a), e.byRun[0].main().Estimate))
	}
	c.Body = rows
	return c
}

// panelNote says what a panel's picture lacks, since it may be seen without the report.
func (g *gallery) panelNote(p *panel) string {
	s, note := p.sheet, rowsNote
	if p.swept() {
		note = linesNote
	}
	if !slices.ContainsFunc(p.entries, func(e *entry) bool { return e.byRun[0].main().Bounded() }) {
		note = "Each value is a median across processes. There were too few processes for confidence intervals."
	}
	if failed := g.failed[[3]string{s.experiment, s.series, p.name}]; failed > 0 {
		note += " Left out: " + units.Count(failed, "case") + " that failed."
	}
	return note
}

// lopsided reports whether one arm of a single run rises so far above most that
// a linear axis would flatten them.
func (p *panel) lopsided() bool {
	peaks := make([]float64, len(p.arms))
	for i, a := range p.arms {
		for _, e := range a.entries {
			peaks[i] = max(peaks[i], e.byRun[0].main().Value)
		}
	}
	return slices.Max(peaks) > 5*stat.Median(peaks)
}

// panelByRun draws each arm that has a sweep with a line for each run.
func (g *gallery) panelByRun(p *panel) {
	for _, a := range p.arms {
		if len(a.entries) > 1 {
			lines, drawn := g.armByRun(p, a)
			g.file(p, p.id+" "+a.id, chart.Chart{Title: p.title + " — " + a.label, Note: linesNote, Body: lines}, drawn)
		}
	}
}

func (g *gallery) armByRun(p *panel, a *arm) (lines chart.Lines, drawn []*source) {
	lines = p.sheet.axes()
	for _, run := range slices.SortedStableFunc(slices.Values(g.runs), standoutsFirst) {
		line := a.line(run.index, run.label(), chart.Style(run.index))
		if len(line.Points) > 0 {
			lines.Lines, drawn = append(lines.Lines, line), append(drawn, run)
		}
	}
	return lines, drawn
}

// standoutsFirst keeps the runs that stand out in a plot that has no room for all.
func standoutsFirst(a, b *source) int { return trueFirst(a.standsOut, b.standsOut) }

// axes returns a plot with no lines yet. Sizes, and counts that double, are on a logarithmic axis.
func (s *sheet) axes() chart.Lines {
	x := chart.Axis{Label: strings.ReplaceAll(s.axis, "-", " "), Whole: true}
	doubling := !slices.ContainsFunc(s.entries, func(e *entry) bool { return e.X.Value&(e.X.Value-1) != 0 })
	if s.inBytes {
		x.Scale, x.Format = chart.Log2, chart.Bytes
	} else if doubling && s.entries[len(s.entries)-1].X.Value >= 16 {
		x.Scale = chart.Log2
	}
	y := s.valueAxis(chart.Auto)
	if x.Scale == chart.Linear {
		y.Scale = chart.FromZero // so that a cost for each step is a straight line
	}
	return chart.Lines{X: x, Y: y}
}

func (s *sheet) valueAxis(scale chart.Scale) chart.Axis {
	q := quantityOf(s.unit)
	if s.entries[0].Metrics[0].Better == result.Higher {
		q.name += ", higher is better"
	}
	return chart.Axis{Label: q.name, Format: q.format, Scale: scale}
}

func (a *arm) line(run int, label string, style chart.Style) chart.Line {
	return chart.Line{Label: label, Style: style, Points: a.points(run)}
}

func (a *arm) points(run int) []chart.Point {
	var points []chart.Point
	for _, e := range a.entries {
		m := e.byRun[run]
		if m.Case != nil {
			points = append(points, point(float64(e.X.Value), m.main().Estimate))
		}
	}
	return points
}

func point(x float64, e stat.Estimate) chart.Point {
	return chart.Point{X: x, Y: e.Value, Low: e.Low, High: e.High}
}

func row(label string, style chart.Style, e stat.Estimate) chart.Row {
	return chart.Row{Label: label, Style: style, Value: e.Value, Low: e.Low, High: e.High}
}

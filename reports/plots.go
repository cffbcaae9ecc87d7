package reports

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/analysis/answer"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// mostPlots is several times what a full run has.
const mostPlots = 300

const intervalNote = "Medians over processes, with 95% intervals."

// picture is a chart with the name of its file.
type picture struct {
	chart.Chart
	file string
	// bytes is the size that the picture is about, if it is about one.
	bytes int
}

// gallery is the pictures of a report.
type gallery struct {
	*report
	all     []*picture
	bySheet map[*sheet][]*picture
	// byAnswer holds the pictures that were made for an answer, by its id.
	byAnswer map[string]*picture
	// leftOut counts the pictures past mostPlots.
	leftOut int

	origin, badge string
	styles        map[string]chart.Style
	files         map[string]bool
	// failed counts the first run's failed cases, by experiment, series and panel.
	failed map[[3]string]int
}

func newGallery(r *report) *gallery {
	g := &gallery{report: r, bySheet: map[*sheet][]*picture{}, byAnswer: map[string]*picture{},
		origin: r.origin(), badge: r.kind().Badge(), styles: armStyles(r), files: map[string]bool{}, failed: map[[3]string]int{}}
	for _, c := range r.runs[0].Cases {
		g.failed[[3]string{c.Experiment, c.Series, c.Panel}] += oneIf(c.Status == result.Failed)
	}
	if r.several() {
		for _, q := range r.questions() {
			g.answerByRun(q)
		}
	}
	for _, e := range r.experiments {
		for _, s := range e.sheets {
			for _, p := range s.panels {
				if r.several() {
					g.panelByRun(s, p)
				} else {
					g.panel(s, p)
				}
			}
		}
		if !r.several() {
			g.special(e)
		}
	}
	return g
}

// add files a chart under a sheet, which may be nil. It returns nil past mostPlots.
func (g *gallery) add(s *sheet, name string, c chart.Chart) *picture {
	if len(g.all) == mostPlots {
		g.leftOut++
		return nil
	}
	if s != nil && !strings.HasPrefix(name, strings.ToLower(s.experiment)) {
		name = s.experiment + " " + name
	}
	c.Source, c.Badge = g.origin, g.badge
	p := &picture{Chart: c, file: safe.FileName(name) + ".png"}
	for n := 2; g.files[p.file] || reservedOnWindows.MatchString(p.file); n++ {
		p.file = fmt.Sprintf("%s-%d.png", safe.FileName(name), n)
	}
	g.files[p.file], g.all, g.bySheet[s] = true, append(g.all, p), append(g.bySheet[s], p)
	return p
}

// panel draws any panel of a single run: lines along its sweep, or else a row for each arm.
func (g *gallery) panel(s *sheet, p *panel) {
	c := chart.Chart{Title: join(": ", s.title, p.name), Note: g.panelNote(s, p)}
	if p.swept() {
		lines := s.axes()
		for _, a := range p.arms {
			lines.Lines = append(lines.Lines, a.line(0, a.label, g.style(s, a)))
		}
		if lines.Y.Scale == chart.FromZero && p.lopsided() {
			lines.Y.Scale = chart.Log
		}
		lines.Marks = levelMarks(s, p)
		c.Body = lines
	} else {
		rows := chart.Rows{Axis: s.valueAxis(chart.FromZero)}
		x := p.entries[0].X
		together := x == p.entries[len(p.entries)-1].X
		if together {
			c.Title = join(", ", c.Title, placeText(x))
		}
		for _, a := range p.arms {
			e, label := a.entries[0], a.label
			if !together {
				label += ", " + placeText(e.X)
			}
			rows.Rows = append(rows.Rows, row(label, g.style(s, a), e.byRun[0].main().Estimate))
		}
		c.Body = rows
	}
	if added := g.add(s, s.series+" "+p.name, c); added != nil {
		added.bytes = p.bytes()
	}
}

// panelNote says what a panel's picture lacks, since it may be seen without the report.
func (g *gallery) panelNote(s *sheet, p *panel) string {
	note := intervalNote
	if !slices.ContainsFunc(p.entries, func(e *entry) bool { return e.byRun[0].main().Bounded() }) {
		note = "Medians over processes, which are too few for intervals."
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
func (g *gallery) panelByRun(s *sheet, p *panel) {
	for _, a := range p.arms {
		if len(a.entries) == 1 {
			continue
		}
		lines := s.axes()
		for _, run := range slices.SortedStableFunc(slices.Values(g.runs), oddFirst) {
			lines.Lines = append(lines.Lines, a.line(run.index, run.label(), chart.Style(run.index)))
		}
		lines.Y.Label = join(", ", s.title, p.name) + ": " + lines.Y.Label
		g.add(s, join(" ", s.series, a.id, p.name), chart.Chart{Title: a.label, Note: intervalNote, Body: lines})
	}
}

// oddFirst keeps the runs that stand out in a plot that has no room for all.
func oddFirst(a, b *source) int { return oneIf(b.standsOut) - oneIf(a.standsOut) }

func (g *gallery) answerByRun(q *question) {
	rows := chart.Rows{Axis: chart.Axis{Format: answerFormat(q.Unit), Scale: chart.FromZero}}
	for _, a := range slices.SortedStableFunc(slices.Values(q.replies), func(a, b reply) int { return oddFirst(a.run, b.run) }) {
		if a.Value != nil && a.Unit == q.Unit {
			rows.Rows = append(rows.Rows, row(a.run.label(), chart.Style(a.run.index), estimate(a.Answer)))
		}
	}
	if len(rows.Rows) > 0 {
		g.byAnswer[q.ID] = g.add(nil, "answer "+q.ID, chart.Chart{Title: q.Question, Note: intervalNote, Body: rows})
	}
}

// shows returns the picture that shows an answer, or nil.
func (g *gallery) shows(q *question) *picture {
	if p := g.byAnswer[q.ID]; p != nil || g.several() {
		return p
	}
	for _, e := range g.experiments {
		for _, s := range e.sheets {
			if panels := g.bySheet[s]; s.series == q.Series && len(panels) > 0 {
				return answer.Typical(panels[:min(len(panels), len(s.panels))], func(p *picture) int { return p.bytes })
			}
		}
	}
	return nil
}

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
	line := chart.Line{Label: label, Style: style}
	for _, e := range a.entries {
		if m := e.byRun[run]; m.Case != nil {
			line.Points = append(line.Points, point(float64(e.X.Value), m.main().Estimate))
		}
	}
	return line
}

func point(x float64, e stat.Estimate) chart.Point {
	return chart.Point{X: x, Y: e.Value, Low: e.Low, High: e.High}
}

func row(label string, style chart.Style, e stat.Estimate) chart.Row {
	return chart.Row{Label: label, Style: style, Value: e.Value, Low: e.Low, High: e.High}
}

// The styles of constant memory and of the ordinary memory that it is compared with.
const (
	symbolStyle chart.Style = iota
	bufferStyle
)

// style returns an arm's style. The arms of the naive programs are named for
// their turn, so they take the style of the call that they make.
func (g *gallery) style(s *sheet, a *arm) chart.Style {
	if s.series != catalog.SeriesSymbolFirst && s.series != catalog.SeriesMemcpyFirst {
		return g.styles[a.id]
	}
	if (s.series == catalog.SeriesSymbolFirst) == (a.id == catalog.ArmSecond) {
		return bufferStyle
	}
	return symbolStyle
}

// armStyles gives each arm one style for the whole report, which no arm beside
// it in a plot has. The ways through constant memory share one, as do those
// through ordinary memory.
func armStyles(r *report) map[string]chart.Style {
	styles := map[string]chart.Style{
		catalog.ArmToConstant: symbolStyle, catalog.ArmFromConstant: symbolStyle, catalog.ArmConstant: symbolStyle, catalog.ArmBySymbol: symbolStyle,
		catalog.ArmToMalloc: bufferStyle, catalog.ArmFromMalloc: bufferStyle, catalog.ArmGlobal: bufferStyle, catalog.ArmByBuffer: bufferStyle,
	}
	// Arms past a plot's limit are not drawn, and need no style of their own.
	const drawn = 3 * chart.Colours
	var panels groups[string, []*panel]
	for _, e := range r.entries {
		if in := panels.at(e.arm.id); e == e.arm.entries[0] {
			*in = append(*in, e.panel)
		}
	}
	for id, in := range panels.all() {
		if _, fixed := styles[id]; fixed {
			continue
		}
		taken := map[chart.Style]bool{}
		for _, p := range *in {
			for _, other := range p.arms[:min(len(p.arms), drawn)] {
				if style, ok := styles[other.id]; ok {
					taken[style] = true
				}
			}
		}
		for styles[id] = 0; taken[styles[id]]; {
			styles[id]++
		}
	}
	return styles
}

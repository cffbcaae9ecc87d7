package reports

import (
	"slices"
	"strconv"

	"gpubench/internal/answer"
	"gpubench/internal/render/chart"
)

// drawAnswers numbers the files of the answers' pictures, so that they lead a listing.
func (g *gallery) drawAnswers() {
	for _, q := range g.questions {
		place := strconv.Itoa(len(g.byAnswer) + 1)
		for _, d := range g.drawingsOf(q) {
			p := g.add(g.files.name(place, q.ID, d.suffix), d.Chart, d.runs)
			if p != nil {
				g.byAnswer[q] = append(g.byAnswer[q], p)
			}
		}
	}
}

// drawing is a chart of some runs, with what to add to its answer's id in the name of its file.
type drawing struct {
	suffix string
	runs   []*source
	chart.Chart
}

func (g *gallery) drawingsOf(q *question) []drawing {
	if g.several() {
		return g.byRun(q)
	}
	var drawings []drawing
	for _, picture := range q.Display.Pictures {
		c, ok := g.draw(picture, g.curves(picture))
		if ok {
			drawings = append(drawings, drawing{picture.Suffix, g.runs, c})
		}
	}
	p := g.panelOf(q.Series)
	if len(drawings) == 0 && p != nil && len(p.entries) > 1 {
		return []drawing{{runs: g.runs, Chart: g.panel(p)}}
	}
	return drawings
}

// byRun draws an answer in each of several runs: as its curve if it has one, and else as its figure.
func (g *gallery) byRun(q *question) []drawing {
	if q.Display.ByRun != nil {
		return g.curveByRun(*q.Display.ByRun)
	}
	rows := chart.Rows{Axis: chart.Axis{Label: q.Display.Figure, Format: answerFormat(q.Unit), Scale: chart.FromZero}}
	var drawn []*source
	for _, a := range slices.SortedStableFunc(slices.Values(q.replies), func(a, b reply) int { return standoutsFirst(a.run, b.run) }) {
		if a.Value != nil && a.Unit == q.Unit {
			rows.Rows = append(rows.Rows, row(a.run.label(), chart.Style(a.run.index), estimate(a.Answer)))
			drawn = append(drawn, a.run)
		}
	}
	if len(rows.Rows) == 0 {
		return nil
	}
	return []drawing{{runs: drawn, Chart: chart.Chart{Title: q.Question, Note: rowsNote, Body: rows}}}
}

func (g *gallery) curveByRun(picture answer.Picture) []drawing {
	var curves []curve
	var drawn []*source
	for _, c := range g.curves(picture) {
		for _, run := range slices.SortedStableFunc(slices.Values(g.runs), standoutsFirst) {
			c.run, c.label, c.style = run.index, run.label(), chart.Style(run.index)
			if len(c.points(picture)) > 0 {
				curves, drawn = append(curves, c), append(drawn, run)
			}
		}
	}
	c, ok := g.draw(picture, curves)
	if !ok {
		return nil
	}
	return []drawing{{runs: drawn, Chart: c}}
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
	s := r.sheetOf(series)
	if s == nil {
		return nil
	}
	return answer.Typical(s.panels, (*panel).bytes)
}

// sources returns the panels that hold an answer's numbers.
func (r *report) sources(q *question) (panels []*panel) {
	for _, series := range append([]string{q.Series}, q.Display.Also...) {
		p := r.panelOf(series)
		if p != nil && !slices.Contains(panels, p) {
			panels = append(panels, p)
		}
	}
	return panels
}

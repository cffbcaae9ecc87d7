package reports

import (
	"slices"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/render/chart"
)

// byRun draws an answer in each of several runs.
func (g *gallery) byRun(q *question) []drawing {
	switch {
	case q.Series == catalog.SeriesTable:
		return g.loopByRun()
	case q.ID == catalog.AnswerConstCache:
		return g.latencyByRun()
	}
	rows := chart.Rows{Axis: chart.Axis{Label: stories[q.ID].figure, Format: answerFormat(q.Unit), Scale: chart.FromZero}}
	var drawn []*source
	for _, a := range slices.SortedStableFunc(slices.Values(q.replies), func(a, b reply) int { return oddFirst(a.run, b.run) }) {
		if a.Value != nil && a.Unit == q.Unit {
			rows.Rows = append(rows.Rows, row(a.run.label(), chart.Style(a.run.index), estimate(a.Answer)))
			drawn = append(drawn, a.run)
		}
	}
	if len(rows.Rows) == 0 {
		return nil
	}
	return []drawing{{Chart: chart.Chart{Title: q.Question, Source: originOf(drawn), Note: rowsNote, Body: rows}}}
}

// latencyByRun sets constant memory's latency in each run, and so on each back end, in one plot.
func (g *gallery) latencyByRun() []drawing {
	p := g.panelOf(catalog.SeriesLatency)
	if p == nil || p.arm(catalog.ArmConstant) == nil {
		return nil
	}
	return []drawing{{Chart: chart.Chart{Title: "What one read of constant memory takes as the data grows", Note: linesNote,
		Body: g.armByRun(p, p.arm(catalog.ArmConstant))}}}
}

// loopByRun draws the one way of indexing in which the better memory depends on the size.
func (g *gallery) loopByRun() []drawing {
	s := g.sheetOf(catalog.SeriesTable)
	if s == nil {
		return nil
	}
	for _, p := range s.panels {
		if constant, global, ok := twoArms(p, catalog.ArmConstant, catalog.ArmGlobal); ok && p.name == catalog.PanelLoop {
			lines := s.ratioAxes()
			var drawn []*source
			for _, run := range slices.SortedStableFunc(slices.Values(g.runs), oddFirst) {
				if points := constant.against(global, run.index, timeOverFromRates); len(points) > 0 {
					lines.Lines = append(lines.Lines, chart.Line{Label: run.label(), Style: chart.Style(run.index), Points: points})
					drawn = append(drawn, run)
				}
			}
			return []drawing{{Chart: chart.Chart{Title: "Constant against global memory, in " + p.name, Source: originOf(drawn), Note: pairedNote, Body: lines}}}
		}
	}
	return nil
}

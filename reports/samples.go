package reports

import (
	"fmt"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/render/chart"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// drawSamples adds a histogram for the first of an experiment's series that has one.
func (g *gallery) drawSamples(e *experiment) {
	for _, s := range e.sheets {
		display := answer.DisplayOfSeries(s.series)
		if display.Harness || display.Unplotted {
			continue
		}
		drawn := g.distributions(s)
		if drawn {
			return
		}
	}
}

// minHistogramSamples is the fewest samples that have a shape.
const minHistogramSamples = 30

// distributions draws the samples of one comparison: that nearest the typical
// size, or the last of a sweep of counts. It reports whether the sheet has one to draw.
func (g *gallery) distributions(s *sheet) bool {
	if s.unit != result.TimeUnit {
		return false
	}
	sweep := answer.Typical(s.panels, (*panel).bytes).arms[0].entries
	at := sweep[len(sweep)-1]
	if s.inBytes {
		at = answer.Typical(sweep, func(e *entry) int { return e.X.Value })
	}
	rows := chart.Rows{Axis: s.valueAxis(chart.Log)}
	few := 0
	for _, e := range at.panel.entries {
		if e.X != at.X {
			continue
		}
		figures := e.byRun[0].main()
		if figures.Samples < minHistogramSamples {
			few++
			continue
		}
		r := chart.Row{Label: e.arm.label, Style: g.style(s, e.arm), Value: figures.Value}
		for _, p := range e.Metrics[0].Processes {
			r.Samples = append(r.Samples, p.Steady...)
		}
		rows.Rows = append(rows.Rows, r)
	}
	if few > len(rows.Rows) {
		return false
	}
	note := "Each histogram holds the samples of all processes after warm-up, with a line at the median. The outer bins also hold the samples beyond the axis."
	if few > 0 {
		note += fmt.Sprintf(" Left out: %s with fewer than %d samples.", units.Count(few, "case"), minHistogramSamples)
	}
	g.file(at.panel, s.stem()+" samples", chart.Chart{Title: at.panel.title + " — " + prose.Join(" at ", "distribution of the samples", titleText(at.X)), Body: rows, Note: note}, g.runs)
	return true
}

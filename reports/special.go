package reports

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/chart"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// special adds the pictures of a single run that show more than one panel's medians.
func (g *gallery) special(e *experiment) {
	var naive []*sheet
	spread := false
	for _, s := range e.sheets {
		if s.series == catalog.SeriesSymbolFirst || s.series == catalog.SeriesMemcpyFirst {
			naive = append(naive, s)
		}
		spread = spread || e.name != catalog.Control && !slices.Contains(unplotted, s.series) && g.distributions(s)
	}
	if len(naive) > 0 {
		g.settling(naive)
	}
}

// settlingCalls is how many calls of a fresh process are drawn.
const settlingCalls = 30

// settling draws the first call of a process and the calls of the same function after it.
func (g *gallery) settling(sheets []*sheet) {
	lines := chart.Lines{X: chart.Axis{Label: "calls of that function so far", Whole: true}, Y: sheets[0].valueAxis(chart.Log)}
	for _, s := range sheets {
		first, steady := s.panels[0].arm(catalog.ArmFirst), s.panels[0].arm(catalog.ArmSteady)
		if first == nil || steady == nil {
			continue
		}
		line := chart.Line{Label: first.label, Style: g.style(s, first), Points: []chart.Point{point(1, first.entries[0].byRun[0].main().Estimate)}}
		for i, samples := range inOrder(&steady.entries[0].Metrics[0], settlingCalls-1) {
			line.Points = append(line.Points, point(float64(i+2), stat.EstimateMedian(samples)))
		}
		lines.Lines = append(lines.Lines, line)
	}
	if len(lines.Lines) > 0 {
		g.file(sheets[0].panels[0], sheets[0].experiment+" settling", chart.Chart{Title: "How the calls of a fresh process settle", Note: linesNote, Body: lines})
	}
}

// inOrder returns the first samples of a metric, warm-up included: element i
// holds sample i of each process.
func inOrder(m *result.Metric, limit int) [][]float64 {
	var byCall [][]float64
	for _, p := range m.Processes {
		samples := slices.Concat(p.Warmup, p.Steady)
		for i, v := range samples[:min(len(samples), limit)] {
			if i == len(byCall) {
				byCall = append(byCall, nil)
			}
			byCall[i] = append(byCall[i], v)
		}
	}
	return byCall
}

// fewestForHistogram is the fewest samples that have a shape.
const fewestForHistogram = 30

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
		if figures.Samples < fewestForHistogram {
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
	note := "Steady samples of all processes; the line is the median. The end bins hold what lies beyond the axis."
	if few > 0 {
		note += fmt.Sprintf(" Left out: %s with under %d samples.", units.Count(few, "case"), fewestForHistogram)
	}
	g.file(at.panel, s.stem()+" samples", chart.Chart{Title: at.panel.title + " — " + join(" at ", "every sample", titleText(at.X)), Body: rows, Note: note})
	return true
}

// levelMarks marks the end of each cache that the latency curves show.
func (g *gallery) levelMarks(p *panel) []chart.Mark {
	if p.sheet.series != catalog.SeriesLatency {
		return nil
	}
	var marks []chart.Mark
	for _, id := range []string{catalog.ArmConstant, catalog.ArmGlobal} {
		a := p.arm(id)
		if a == nil {
			continue
		}
		var cases []*result.Case
		for _, e := range a.entries {
			cases = append(cases, e.Case)
		}
		found := levels.Of(cases)
		names := slices.Repeat([]string{id}, len(found))
		if run := g.runs[0]; id == catalog.ArmGlobal && origin.Of(run) != origin.CPU && len(run.Environment.Devices) > 0 {
			names = levels.Names(found, run.Environment.Devices[0].CacheBytes)
		}
		for i, level := range found {
			if level.Edge {
				marks = append(marks, chart.Mark{X: float64(level.Bytes), Label: names[i] + " " + units.Size(level.Bytes)})
			}
		}
	}
	return marks
}

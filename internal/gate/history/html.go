package history

import (
	"html/template"
	"io"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/render/chart"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/stat/parallel"
	"gpubench/internal/text/units"
)

var body = template.Must(template.New("").Parse(`
<h1>Benchmark history</h1>
<p class="lede">{{.Headline}}</p>
{{range .Tables}}{{.HTML}}{{end}}
{{with .Shifted}}<h2>Series that shifted</h2><div class="plots">{{range .}}{{.}}{{end}}</div>{{end}}
{{with .Steady}}<h2>Series with no lasting shift</h2><div class="plots">{{range .}}{{.}}{{end}}</div>{{end}}
<details><summary>All runs</summary>{{.Runs.HTML}}</details>
`))

// HTML writes the history as one page, with a plot of each series.
func (h *History) HTML(w io.Writer) error {
	data := struct {
		Headline        string
		Tables          []table.Table
		Shifted, Steady []template.HTML
		Runs            table.Table
	}{Headline: h.headline(), Tables: h.findings(), Runs: h.runTable()}
	title := h.titler()
	plots := make([]template.HTML, len(h.Series))
	parallel.Each(len(plots), func(i int) { plots[i] = h.chart(h.Series[i], title(h.Series[i])).SVG() })
	for i, plot := range plots {
		if len(h.Series[i].Shifts) > 0 {
			data.Shifted = append(data.Shifted, plot)
		} else {
			data.Steady = append(data.Steady, plot)
		}
	}
	var out strings.Builder
	if err := body.Execute(&out, data); err != nil {
		return err
	}
	return page.Write(w, "gpubench history", template.HTML(out.String()))
}

func (h *History) runTable() table.Table {
	t := table.Table{Columns: []table.Column{{Name: "run", Number: true}, {Name: "label"}, {Name: "time"}, {Name: "measured on"}, {Name: "id"}}}
	for _, run := range h.Runs {
		t.Add(table.Number(units.Number(float64(run.Index)), float64(run.Index)), table.Text(run.Label),
			table.Text(run.Time.UTC().Format(timeLayout)), table.Text(run.String()), table.Text(run.ID))
	}
	return t.Compact()
}

// mostMarks is as many changes of environment as a plot can show. The newest are kept.
const mostMarks = 20

func (h *History) chart(s *Series, title string) chart.Chart {
	values := chart.Line{Label: "median of a run", Points: make([]chart.Point, 0, len(s.Values))}
	for i, v := range s.Values {
		values.Points = append(values.Points, chart.Point{X: float64(s.Runs[i]), Y: v})
	}
	plot := chart.Lines{X: chart.Axis{Label: "run", Whole: true}, Y: chart.Axis{Label: s.Unit}}
	if s.Unit == result.TimeUnit {
		plot.Y = chart.Axis{Label: "time", Format: units.Time}
	}
	var notes []string
	for i, shift := range slices.Backward(s.Shifts) {
		at := float64(shift.Run) - 0.5
		reach := float64(s.Runs[len(s.Runs)-1]-s.Runs[0]) / 25
		step := chart.Line{Style: 1, Points: []chart.Point{{X: at - reach, Y: shift.Before}, {X: at, Y: shift.Before},
			{X: at, Y: shift.After}, {X: at + reach, Y: shift.After}}}
		if i == len(s.Shifts)-1 {
			step.Label = "lasting shift"
		}
		plot.Lines = append(plot.Lines, step)
		notes = append(notes, shift.changeCell(s.Unit).Text+" from run "+h.Runs[shift.Run].cell().Text)
	}
	plot.Lines = append(plot.Lines[:min(len(plot.Lines), chart.Colours)], values)
	for _, run := range h.Runs[s.Runs[0]+1 : s.Runs[len(s.Runs)-1]+1] {
		if run.Target == s.Target && len(run.Changes) > 0 {
			plot.Marks = append(plot.Marks, chart.Mark{X: float64(run.Index), Label: run.Changes[0].What})
		}
	}
	plot.Marks = plot.Marks[max(0, len(plot.Marks)-mostMarks):]
	return chart.Chart{Title: title, Source: s.Source(), Badge: s.Badge(), Note: strings.Join(notes, "; "), Body: plot}
}

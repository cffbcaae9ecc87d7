package tune

import (
	"cmp"
	"html/template"
	"io"
	"slices"
	"strings"

	"gpubench/internal/render/chart"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/units"
)

var body = template.Must(template.New("").Parse(`
<h1>Constant or global memory?</h1>
<p class="lede">{{.Lede}}</p>
{{range .Warnings}}<p class="notice">{{.}}</p>{{end}}
<section class="answer"><div>
<p><strong>{{.Headline}}</strong></p>
{{if .Verified}}<p class="muted">{{.Compared}}</p>{{end}}
{{with .Patch}}<pre>{{.}}</pre>{{end}}
</div>{{.Plot}}</section>
{{with .Cards}}<h2>Symbols</h2>{{range .}}
<section class="answer"><div>
<h3>{{.Title}} <span class="badge {{.Tone}}">{{.Action}}</span></h3>
<p>{{.Why}}</p>
{{with .Reason}}<p class="muted">{{.}}</p>{{end}}
{{with .Patch}}<details><summary>The edit that was tried</summary><pre>{{.}}</pre></details>{{end}}
</div>{{.Plot}}</section>{{end}}{{end}}
{{with .Problems}}<h2>Variants that cannot be advised</h2>{{range .}}
<h3>{{.Name}} <span class="badge bad">{{.Status}}</span></h3><p>It {{.Problem}}.</p>{{end}}
<p class="muted">What the compiler or the program printed is shown only in the terminal, since it may hold a secret.</p>{{end}}
<h2>Every variant, from the fastest</h2>
<p class="muted">Times are device times for all of a process's launches. A ratio is the median over pairs of processes run in turns.
The same means within 5%. The original was built with <code>{{.Build}}</code></p>
{{.Ranking.HTML}}
`))

type card struct {
	answer
	Tone  table.Tone
	Patch string
	Plot  template.HTML
}

// HTML writes the report as one page.
func (r *Report) HTML(w io.Writer) error {
	data := struct {
		*Report
		Lede, Headline string
		Warnings       []string
		Plot           template.HTML
		Cards          []card
		Problems       []Variant
		Ranking        table.Table
	}{Report: r, Lede: r.lede(), Headline: r.headline(), Warnings: r.warnings(), Plot: r.totalsPlot(), Problems: r.problems(), Ranking: r.ranking(false)}
	for _, a := range r.answers() {
		v := r.Variant(a.Variant)
		c := card{answer: a, Tone: map[Advice]table.Tone{Move: table.Good, Undecided: table.Warn, Skipped: table.Muted}[a.Advice], Patch: v.Patch}
		if len(v.Kernels) > 1 {
			c.Plot = r.kernelsPlot(v)
		}
		data.Cards = append(data.Cards, c)
	}
	var out strings.Builder
	if err := body.Execute(&out, data); err != nil {
		return err
	}
	return page.Write(w, "gpubench tune", template.HTML(strings.ToValidUTF8(out.String(), "\uFFFD")))
}

func (r *Report) totalsPlot() template.HTML {
	rows := []chart.Row{{Label: "the original", Value: r.Original.DeviceNS}}
	for _, v := range r.Variants {
		if v.Total != nil {
			rows = append(rows, v.row(*v.Total, v.Name, r.Original.DeviceNS))
		}
	}
	slices.SortStableFunc(rows, func(a, b chart.Row) int { return cmp.Compare(a.Value, b.Value) })
	return r.plot("All kernel time in one run", chart.Axis{Label: "device time", Format: units.Time, Scale: chart.FromZero}, rows)
}

func (r *Report) kernelsPlot(v Variant) template.HTML {
	var rows []chart.Row
	for _, k := range v.Kernels {
		rows = append(rows, v.row(k.Effect, k.Kernel, 1))
	}
	times := func(v float64) string { return units.Number(v) + "×" }
	return r.plot("Each kernel with "+v.Name, chart.Axis{Label: "time over the original's", Format: times, Scale: chart.FromZero}, rows)
}

func (v Variant) row(e Effect, label string, scale float64) chart.Row {
	row := chart.Row{Label: label + ": " + string(e.Verdict), Style: 1, Value: scale * e.Ratio}
	if v.Status == Unverified {
		row.Label += ", unverified"
	}
	if e.Low != nil {
		row.Low, row.High = scale**e.Low, scale**e.High
	}
	return row
}

func (r *Report) plot(title string, axis chart.Axis, rows []chart.Row) template.HTML {
	return chart.Chart{Title: title, Source: strings.Join(r.Devices, ", "), Note: "Lines are 95% intervals over processes.",
		Body: chart.Rows{Axis: axis, Rows: rows}}.SVG()
}

package history

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/parallel"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/units"
)

var body = template.Must(template.New("").Parse(`
<h1>Benchmark history</h1>
<p class="lede">{{.Headline}}</p>
<nav aria-label="Sections">{{if .Findings}}<a href="#changes">Changes</a>{{end}}<a href="#index">Index</a><a href="#plots">Plots</a><a href="#runs">Runs</a></nav>
{{with .Findings}}<section id="changes"><h2>Changes</h2>{{range .}}{{.}}{{end}}</section>{{end}}
<section id="index"><h2>Index</h2>{{range .Index}}{{.}}{{end}}</section>
<section id="plots"><h2>Plots</h2>
{{with .LeftOut}}<p class="muted">To keep this page small, {{.}} series have no plot. Choose those to draw with <code>--only</code>.</p>{{end}}
{{with .Moved}}<div class="plots">{{range .}}{{.}}{{end}}</div>{{end}}
{{with .Steady}}<details class="part"{{if $.SteadyOpen}} open{{end}}><summary>Series that are steady <span class="muted">{{len .}}</span></summary>
<div class="plots">{{range .}}{{.}}{{end}}</div></details>{{end}}
</section>
<section id="runs"><h2>Runs</h2><details><summary>The list of runs</summary>{{.Runs}}</details></section>
`))

// What keeps the page of any history under 5 MB.
const (
	mostPageBytes = 4_600_000
	// A table has at most so many rows, and the index so many for each target.
	mostRows, mostIndexed = 1000, 3000
	// plotBytes is what a plot takes before its points, and pointBytes what each of those adds.
	plotBytes, pointBytes = 3500, 34
	// A plot has between so many points, or one for each run where those are fewer.
	fewestPoints, mostPoints = 40, 200
)

// mostOpen is the most plots of steady series that are shown unfolded.
const mostOpen = 12

// HTML writes the history as one page: its changes, an index, and a plot of each
// series, or of as many as fit, beginning with those that changed.
func (h *History) HTML(w io.Writer) error {
	data := struct {
		Headline                       string
		Findings, Index, Moved, Steady []template.HTML
		Runs                           template.HTML
		LeftOut                        int
		SteadyOpen                     bool
	}{Headline: h.headline(), Runs: cut(h.runTable(), mostRows).HTML()}
	series := slices.Clone(h.Series)
	slices.SortStableFunc(series, func(a, b *Series) int { return cmp.Compare(b.news(), a.news()) })
	// The tables are written twice: for their size, and then with links to the plots that fit.
	tables := func() (bytes int) {
		data.Findings, data.Index = nil, nil
		for _, t := range h.findings() {
			data.Findings = append(data.Findings, cut(t, mostRows).HTML())
		}
		for i, target := range h.targets() {
			data.Index = append(data.Index, cut(h.index(series, target, i), mostIndexed).HTML())
		}
		for _, t := range slices.Concat(data.Findings, data.Index) {
			bytes += len(t)
		}
		return bytes
	}
	for i, s := range series {
		s.anchor = fmt.Sprint("series-", i)
	}
	plots := h.plots(series, mostPageBytes-tables()-len(data.Runs))
	for i, s := range series {
		switch {
		case i >= len(plots):
			s.anchor, data.LeftOut = "", data.LeftOut+1
		case s.news() > 0:
			data.Moved = append(data.Moved, plots[i])
		default:
			data.Steady = append(data.Steady, plots[i])
		}
	}
	if data.SteadyOpen = len(data.Steady) <= mostOpen; data.LeftOut > 0 {
		tables()
	}
	var out strings.Builder
	if err := body.Execute(&out, data); err != nil {
		return err
	}
	return page.Write(w, "gpubench history", template.HTML(out.String()))
}

// plots draws the first of the series, for as long as they fit in room.
func (h *History) plots(series []*Series, room int) []template.HTML {
	points := min(max((room/max(len(series), 1)-plotBytes)/pointBytes, fewestPoints), mostPoints)
	plots, title, targets := make([]template.HTML, min(len(series), max(room, 0)/(plotBytes/2))), h.titler(), h.targets()
	parallel.Each(len(plots), func(i int) {
		s := series[i]
		plots[i] = page.Plotted(s.anchor, h.chart(s, title(s), points).SVG(), table.Link{Text: "↑ Index", ID: indexID(slices.Index(targets, s.Target))})
	})
	for i, plot := range plots {
		if room -= len(plot); room < 0 {
			return plots[:i]
		}
	}
	return plots
}

// cut returns a table's first rows, and says so in its caption.
func cut(t table.Table, rows int) table.Table {
	if len(t.Rows) > rows {
		t.Caption += fmt.Sprintf(": the first %d of %d rows, which --format json has in full", rows, len(t.Rows))
		t.Rows = t.Rows[:rows]
	}
	return t
}

// news ranks a series by how much it needs a reader.
func (s *Series) news() int {
	switch {
	case s.Unconfirmed != nil:
		return 3
	case len(s.Shifts) > 0:
		return 2
	case s.Creep != nil:
		return 1
	}
	return 0
}

// state words what happened to a series, in the tone of the latest of it.
func (s *Series) state() table.Cell {
	var words []string
	var tone table.Tone
	if s.Creep != nil {
		words, tone = append(words, "creep"), tones[s.Creep.Verdict]
	}
	if n := len(s.Shifts); n > 0 {
		words, tone = append(words, units.Count(n, "lasting shift")), tones[s.Shifts[n-1].Verdict]
	}
	if s.Unconfirmed != nil {
		words, tone = append(words, "unconfirmed step"), table.Warn
	}
	if words == nil {
		return table.Cell{Text: "steady", Tone: table.Muted}
	}
	return table.Cell{Text: strings.Join(words, ", "), Tone: tone}
}

func indexID(n int) string { return fmt.Sprint("index-", n) }

func (h *History) index(series []*Series, target dataset.Target, n int) table.Table {
	t := table.Table{ID: indexID(n), Caption: caption("Series", target), Columns: []table.Column{{Name: "series"}, valueColumn("first"), valueColumn("latest"),
		{Name: "change", Number: true, Role: table.Main}, {Name: "runs", Number: true}, {Name: "state"}}}
	title := h.titler()
	for _, s := range series {
		if s.Target != target {
			continue
		}
		whole := Shift{Before: s.Values[0], After: s.Values[len(s.Values)-1]}
		change, state := s.changeCell(whole), s.state()
		change.Tone = state.Tone
		t.Add(table.Cell{Text: title(s), Target: s.anchor}, s.cell(whole.Before), s.cell(whole.After), change, count(len(s.Runs)), state)
	}
	return t
}

func count(n int) table.Cell { return table.Number(fmt.Sprint(n), float64(n)) }

func (h *History) runTable() table.Table {
	t := table.Table{Caption: "Runs, from the newest", Columns: []table.Column{{Name: "run", Number: true}, {Name: "label"},
		{Name: "time", Role: table.Main}, {Name: "measured on"}, {Name: "id"}}}
	for _, run := range slices.Backward(h.Runs) {
		t.Add(count(run.Index), table.Text(run.Label), table.Text(run.Time.UTC().Format(timeLayout)), table.Text(run.String()), table.Text(run.ID))
	}
	return t.Compact()
}

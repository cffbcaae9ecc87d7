package history

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/parallel"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/units"
)

const (
	// maxPageBytes keeps the page of any history under 5 MB.
	maxPageBytes = 4_600_000
	// seriesBytes is what a series takes before its points, in its plot and in the
	// tables, and pointBytes is what each point adds.
	seriesBytes, pointBytes = 4000, 34
	// A plot has between so many points, or one for each run where those are fewer.
	minPlotPoints, maxPlotPoints = 40, 200
	// maxOpen is the most plots of steady series that are shown unfolded.
	maxOpen = 12
)

// HTML writes the history as one page: its changes, an index, and a plot of each
// series, or of as many as fit, beginning with those that changed.
func (h *History) HTML(w io.Writer) error {
	return h.page().Write(w, document.HTML, document.Limit{Bytes: maxPageBytes})
}

func (h *History) page() *document.Document {
	series := slices.Clone(h.Series)
	slices.SortStableFunc(series, func(a, b *Series) int { return cmp.Compare(b.news(), a.news()) })
	changed, names := 0, make([]string, len(series))
	for i, s := range series {
		s.anchor, names[i] = fmt.Sprint("series-", i), s.Name
		if s.news() > 0 {
			changed++
		}
	}
	var index []document.Block
	for i, target := range h.targets() {
		index = append(index, document.Table{Table: h.index(series, target, i)})
	}
	index = append(index, h.key())
	plots := h.plots(series)
	steady := document.Fold{Summary: "Measurements in which no change was found", Count: fmt.Sprint(len(plots) - changed),
		Open: len(plots)-changed <= maxOpen, Blocks: []document.Block{plots[changed:]}}
	runs := document.Fold{Summary: "The list of runs", Blocks: []document.Block{document.Table{Table: h.runTable()}}}

	d := &document.Document{Title: "Benchmark history", Window: "gpubench history", Rest: "--format json, or choose benchmarks with --only"}
	d.Add(
		document.Paragraph{Style: document.Lede, Text: h.headline()},
		document.Section{ID: "changes", Heading: "Changes", Blocks: tableBlocks(h.findings())},
		document.Section{ID: "index", Heading: "Index", Blocks: index},
		document.Section{ID: "plots", Heading: "Plots", Blocks: []document.Block{
			document.Ranked(document.Minor+1, plots[:changed]), document.Ranked(document.Minor, steady)}},
		document.Section{ID: "runs", Heading: "Runs", Blocks: []document.Block{document.Ranked(document.Minor, runs)}},
		document.CaseKey(catalog.Explain(names...)),
	)
	return d
}

// plots gives each series fewer points as the series grow in number.
func (h *History) plots(series []*Series) document.Plots {
	points := (maxPageBytes/max(len(series), 1) - seriesBytes) / pointBytes
	points = min(max(points, minPlotPoints), maxPlotPoints)
	plots, title, targets := make(document.Plots, len(series)), h.titler(), h.targets()
	parallel.Each(len(plots), func(i int) {
		s := series[i]
		toIndex := table.Link{Text: "↑ Index", ID: indexID(slices.Index(targets, s.Target))}
		if len(targets) > 1 {
			toIndex.Text = caption(toIndex.Text, s.Target)
		}
		plots[i] = document.Plot{Chart: h.chart(s, title(s), points), ID: s.anchor, Links: []table.Link{toIndex}}
	})
	return plots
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
		words, tone = append(words, "drift"), tones[s.Creep.Verdict]
	}
	if n := len(s.Shifts); n > 0 {
		words, tone = append(words, units.Count(n, "confirmed step")), tones[s.Shifts[n-1].Verdict]
	}
	if s.Unconfirmed != nil {
		words, tone = append(words, "unconfirmed step"), table.Warn
	}
	if words == nil {
		return table.Cell{Text: "no change found", Tone: table.Muted}
	}
	return table.Cell{Text: strings.Join(words, ", "), Tone: tone}
}

func indexID(n int) string { return fmt.Sprint("index-", n) }

func (h *History) index(series []*Series, target dataset.Target, n int) table.Table {
	t := table.Table{ID: indexID(n), Caption: caption("Measurements", target), Columns: []table.Column{{Name: "name"}, valueColumn("first"), valueColumn("latest"),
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

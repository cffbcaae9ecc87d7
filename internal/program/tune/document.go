package tune

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/internal/files"
	"gpubench/internal/program/finding"
	"gpubench/internal/render/chart"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
)

// Document returns the report for a terminal and a page. Only the terminal gets what may hold a secret.
func (r *Report) Document() *document.Document {
	d := &document.Document{Title: "Where should your tables live?", Window: "gpubench tune"}
	d.Add(
		document.Paragraph{Style: document.Lede, Text: r.lede()},
		r.verdictCard(),
		r.pagePatch(),
		document.Paragraphs(document.Notice, r.warnings()...),
		inTerminal(blockedLines(r.Blocked)),
		r.hostSection(),
		r.symbolSection(),
		r.problemSection(),
		document.Section{Heading: "Every variant, from the fastest", Blocks: []document.Block{
			document.Only(document.HTML, document.Table{Table: r.ranking(false)}),
			document.Only(document.Text, document.Table{Table: r.ranking(true)}),
			r.rankingKey(),
		}},
	)
	return d
}

func (r *Report) rankingKey() document.Block {
	if len(r.Variants) == 0 {
		return document.Group{}
	}
	return document.Paragraph{Style: document.Muted, Text: "A time is that of all the launches in one run of the program, on the GPU. " +
		`The speed-up is before ÷ after, and "same" means within 5%. A variant is "beaten" if its first two runs both show no gain, or less than another edit gives, and is then timed no further. ` +
		"The original was built with: " + r.Build}
}

func (r *Report) verdictCard() document.Card {
	card := document.Card{Title: r.headline(), Plots: document.Plots{r.totalsPlot()}}
	card.Blocks = []document.Block{
		document.Paragraph{Text: r.programGain(r.Variant(r.Recommended))},
		inTerminal(r.Patch()),
		document.Paragraph{Text: r.suggestion()},
	}
	if r.Verified && len(r.Variants) > 0 {
		card.Blocks = append(card.Blocks, document.Paragraph{Style: document.Muted, Text: r.Compared})
	}
	if len(r.Variants) == 0 {
		card.Plots = nil
	}
	return card
}

// pagePatch stands outside the card, where its lines have the page's width.
func (r *Report) pagePatch() document.Block {
	if r.Patch() == "" {
		return document.Group{}
	}
	return document.Only(document.HTML, document.Patch{Text: r.Patch(), File: files.TunePatch.Name},
		document.Paragraph{Text: "Save it in the folder from which you ran tune, and apply it there:"},
		document.Code{r.PatchCommand(files.TunePatch.Name)})
}

func (r *Report) hostSection() document.Section {
	s := document.Section{Heading: "What trace finds in the copies"}
	if len(r.Host) > 0 {
		s.Blocks = []document.Block{finding.Blocks(r.Host)}
	}
	return s
}

var adviceTones = map[Advice]table.Tone{Move: table.Good, Change: table.Good, Undecided: table.Warn, NoGain: table.Muted, NotExercised: table.Muted, Skipped: table.Muted}

func (r *Report) symbolSection() document.Section {
	s := document.Section{Heading: "Symbols"}
	for _, a := range r.answers() {
		v := r.Variant(a.Variant)
		card := document.Card{Title: a.Title, Verdict: a.action(), Tone: adviceTones[a.Advice], Blocks: []document.Block{
			document.Paragraph{Text: a.Why},
			document.Paragraph{Style: document.Muted, Text: a.Reason},
			document.Paragraph{Style: document.Muted, Text: strings.Join(a.Declined, " ")},
			document.Only(document.HTML, document.Fold{Summary: "The edit that was tried", Blocks: []document.Block{document.Patch{Text: v.Patch}}}),
		}}
		if len(v.Kernels) > 1 {
			card.Plots = document.Plots{r.kernelsPlot(v)}
		}
		s.Blocks = append(s.Blocks, card)
	}
	return s
}

func (r *Report) problemSection() document.Section {
	s := document.Section{Heading: "Variants that cannot be advised"}
	for _, v := range r.Variants {
		if v.Problem == "" {
			continue
		}
		card := document.Card{Title: v.Name, Verdict: string(v.Status), Tone: table.Bad,
			Blocks: []document.Block{document.Paragraph{Text: "It " + v.Problem + "."}, inTerminal(v.Log)}}
		if v.Log != "" {
			card.Blocks = append(card.Blocks, document.Only(document.HTML,
				document.Paragraph{Style: document.Muted, Text: "Only the terminal showed the details, since they may hold a secret."}))
		}
		s.Blocks = append(s.Blocks, card)
	}
	return s
}

func code(text string) (lines document.Code) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// inTerminal shows the first lines of a log or a patch in a terminal, and nowhere else.
func inTerminal(text string) document.Block {
	const maxLines = 40
	lines := code(text)
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], "…")
	}
	for i, line := range lines {
		lines[i] = safe.Clip(line, 3*wrap.Width)
	}
	return document.Only(document.Text, lines)
}

// Quote returns the Log for a terminal.
func (p *Problem) Quote() string {
	return (&document.Document{Blocks: []document.Block{inTerminal(p.Log)}}).String()
}

func (r *Report) totalsPlot() document.Plot {
	rows := []chart.Row{{Label: "the original", Value: r.Original.DeviceNS}}
	for _, v := range r.Variants {
		if v.Total != nil {
			rows = append(rows, v.row(*v.Total, v.Name, r.Original.DeviceNS))
		}
	}
	slices.SortStableFunc(rows, func(a, b chart.Row) int { return cmp.Compare(a.Value, b.Value) })
	return r.plot("All kernel time in one run", chart.Axis{Label: "GPU time", Format: units.Time, Scale: chart.FromZero}, rows)
}

func (r *Report) kernelsPlot(v Variant) document.Plot {
	var rows []chart.Row
	for _, k := range v.Kernels {
		rows = append(rows, v.row(k.speedUp(), k.Kernel, 1))
	}
	return r.plot("Each kernel with "+v.Name, chart.Axis{Label: "speed-up: time before ÷ time after", Format: units.Times, Scale: chart.FromZero}, rows)
}

func (v Variant) row(e Effect, label string, scale float64) chart.Row {
	row := chart.Row{Label: label + ": " + string(e.Verdict), Style: 1, Value: scale * e.Ratio}
	if v.Outrun {
		row.Label = label + ": beaten"
	} else if v.Status == Unverified {
		row.Label += ", unverified"
	}
	if e.Low != nil {
		row.Low, row.High = scale**e.Low, scale**e.High
	}
	return row
}

func (r *Report) plot(title string, axis chart.Axis, rows []chart.Row) document.Plot {
	return document.Plot{Chart: chart.Chart{Title: title, Source: strings.Join(r.Devices, ", "), Note: "Lines are 95% intervals over processes.",
		Body: chart.Rows{Axis: axis, Rows: rows}}}
}

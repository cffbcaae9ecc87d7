// Package overview reports on many nodes at once: how they differ, and how they
// have changed. A page's size grows with the nodes, and not with their cases.
package overview

import (
	"cmp"
	"io"
	"slices"

	"gpubench/internal/answer/standout"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// What bounds a report on any number of nodes. The JSON has the rest.
const (
	maxTextLines = 200
	maxPageBytes = 4 * units.MiB
)

// report is the document of a fleet, or of a comparison of two.
type report struct {
	document.Document
	Outcome
}

func newReport(outcome Outcome, title, lede string, notices []string) report {
	return report{Outcome: outcome, Document: document.Document{Title: title, Rest: "the JSON", Blocks: []document.Block{
		document.Ranked(document.Essential, document.Paragraph{Style: document.Lede, Text: lede}, document.Paragraphs(document.Notice, notices...), outcome.advice()),
	}}}
}

// Text writes the summary for a terminal.
func (r *report) Text(w io.Writer) error {
	return r.Write(w, document.Text, document.Limit{Lines: maxTextLines})
}

// HTML writes the report as one page.
func (r *report) HTML(w io.Writer) error {
	return r.Write(w, document.HTML, document.Limit{Bytes: maxPageBytes})
}

func section(heading string, blocks ...document.Block) document.Section {
	return document.Section{Heading: heading, Blocks: blocks}
}

// folded returns a table that only the page has, with any key below it.
func folded(summary string, t table.Table, below ...document.Block) document.Block {
	return document.Only(document.HTML, document.Fold{Summary: summary, Blocks: append([]document.Block{document.Table{Table: t}}, below...)})
}

// item is what is said about one GPU, or one group.
type item struct {
	subject, verdict, text string
	tone                   table.Tone
	gaps                   []standout.Gap
	// measurements is the folded table of the gaps.
	measurements document.Block
}

// cards puts the gravest items first, since a limit leaves out the last.
func cards(items ...item) (all document.Group) {
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(gravityOf(b.gaps), gravityOf(a.gaps)) })
	for _, i := range items {
		text := document.Paragraph{Text: prose.Capital(i.text)}
		card := document.Card{Title: i.subject, Verdict: i.verdict, Tone: i.tone, Blocks: []document.Block{text, i.measurements}}
		all.Blocks = append(all.Blocks, document.Group{Whole: true, Blocks: []document.Block{card}})
	}
	return all
}

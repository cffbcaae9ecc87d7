package reports

import (
	"fmt"
	"slices"

	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

const (
	// maxOpen is the most series that a page shows unfolded. More are folded, so that the answers lead.
	maxOpen = 3
	// maxWholeRows is the most rows of a panel that a comment shows whole or not at all.
	maxWholeRows = 200
)

// experimentSections has a section for each experiment, with a fold for each of its series.
func (b builder) experimentSections() []document.Block {
	answered := map[*sheet][]table.Link{}
	for _, q := range b.questions {
		for _, p := range b.sources(q) {
			answered[p.sheet] = append(answered[p.sheet], q.backLink())
		}
	}
	sheets := 0
	for _, e := range b.experiments {
		sheets += len(e.sheets)
	}
	var sections []document.Block
	for i, e := range b.experiments {
		blocks := []document.Block{document.Only(document.HTML, document.Paragraph{Style: document.Muted, Text: e.method})}
		for _, s := range e.sheets {
			fold := document.Fold{Summary: s.title, Count: units.Count(len(s.entries), "case")}
			if b.format == document.HTML {
				fold.Open, fold.Blocks = sheets <= maxOpen, b.linkedPanels(s, answered[s])
			} else {
				fold.Blocks = b.narrowPanels(s)
			}
			blocks = append(blocks, fold)
		}
		sections = append(sections, document.Section{ID: fmt.Sprint("experiment-", i), Heading: e.name, Blocks: blocks})
	}
	return sections
}

// linkedPanels links each plot and table of a sheet to the other, and to the answers.
func (b builder) linkedPanels(s *sheet, answers []table.Link) []document.Block {
	var plots document.Plots
	tables := labelledTables(b.ratioTables(s, wideLayout), b.tableLink(s.ratioID), answers)
	var remarks []string
	for i, p := range s.panels {
		for _, picture := range b.byPanel[p] {
			plot := picture.plot()
			plot.ID, plot.Links = picture.anchor(), append(slices.Clone(answers), b.tableLink(p.id))
			plots = append(plots, plot)
		}
		tables = append(tables, labelledTables(b.tables(p, wideLayout), b.tableLink(p.id), slices.Concat(answers, b.plotLink(p)))...)
		for _, remark := range b.remarks(s, i) {
			remarks = append(remarks, prose.Join("; ", p.name, remark))
		}
	}
	return []document.Block{plots, document.Group{Blocks: tables}, smallPrint(remarks)}
}

// labelledTables makes the parts of one table what a link to it names, and gives them links onward.
func labelledTables(parts []table.Table, to table.Link, onward []table.Link) (blocks []document.Block) {
	for i, t := range parts {
		t.Label, t.Links = to.Text, onward
		if i == 0 {
			t.ID = to.ID
		}
		blocks = append(blocks, document.Table{Table: t})
	}
	return blocks
}

// narrowPanels keeps each panel's tables with their key and their remarks.
func (b builder) narrowPanels(s *sheet) []document.Block {
	var panels []document.Block
	for _, t := range b.ratioTables(s, b.narrowLayout()) {
		panels = append(panels, document.Group{Whole: true, Blocks: []document.Block{document.Table{Table: t}}})
	}
	for i, p := range s.panels {
		// In a comment, labels that fill many rows would take the room of other tables.
		brief := b.format == document.Markdown && len(p.entries) > 2*len(p.arms)
		tables, key := b.narrowTables(p, brief)
		group := document.Group{Whole: len(p.entries) <= maxWholeRows}
		for _, t := range tables {
			group.Blocks = append(group.Blocks, document.Table{Table: t})
		}
		group.Blocks = append(group.Blocks, smallPrint(append(key, b.remarks(s, i)...)))
		panels = append(panels, group)
	}
	return panels
}

func smallPrint(texts []string) document.List {
	list := document.Bullets(texts...)
	list.Muted = true
	return list
}

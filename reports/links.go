package reports

import (
	"fmt"

	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
)

// numberTables numbers a page's tables in their order, by their ids. A link gives the
// number, so that its few words lead to one place only.
func (r *report) numberTables() map[string]int {
	numbers := map[string]int{}
	for _, e := range r.experiments {
		for _, s := range e.sheets {
			if len(s.ratios) > 0 {
				numbers[s.ratioID] = len(numbers) + 1
			}
			for _, p := range s.panels {
				numbers[p.id] = len(numbers) + 1
			}
		}
	}
	return numbers
}

// tableLink leads to the table of a panel, or of a sheet's ratios, by its id.
func (b builder) tableLink(id string) table.Link {
	return table.Link{Text: fmt.Sprint("Table ", b.tableNumbers[id]), ID: "table-" + id}
}

// plotLink leads to the first plot of a panel, if it has one.
func (b builder) plotLink(p *panel) []table.Link {
	pictures := b.byPanel[p]
	if len(pictures) == 0 {
		return nil
	}
	return []table.Link{{Text: fmt.Sprint("Plot of table ", b.tableNumbers[p.id]), ID: pictures[0].anchor()}}
}

// sourceLinks leads to the plots and tables that hold an answer's numbers. Where
// a series compares the two memories, those are the ratios of all its panels.
func (b builder) sourceLinks(q *question) document.Group {
	var lines []document.Block
	for _, p := range b.sources(q) {
		links := append([]table.Link{b.tableLink(p.id)}, b.plotLink(p)...)
		if len(p.sheet.ratios) > 0 {
			links = []table.Link{b.tableLink(p.sheet.ratioID)}
		}
		lines = append(lines, document.Paragraph{Style: document.Muted, Text: p.sheet.title + ":", Links: links})
	}
	return document.Only(document.HTML, lines...)
}

// topic names an answer in a link. A question that runs word differently has a card for each wording.
func (q *question) topic() string {
	name := q.Display.Topic
	if name == "" {
		name = q.Question + " (" + q.ID + ")"
	}
	if !q.reworded {
		return name
	}
	var runs []string
	for _, a := range q.replies {
		runs = append(runs, a.run.shortLabel())
	}
	return name + " (" + prose.Some(runs, 2) + ")"
}

func (q *question) backLink() table.Link {
	return table.Link{Text: "↑ Answer: " + q.topic(), ID: q.anchor}
}

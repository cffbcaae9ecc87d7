package reports

import (
	"fmt"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/render/document"
	"gpubench/internal/text/prose"
)

// builder makes a report's document for one format, which decides how wide its
// tables are and whether it has pictures.
type builder struct {
	*gallery
	format document.Format
	// tableNumbers is set for a page.
	tableNumbers map[string]int
}

func newBuilder(r *report, format document.Format) builder {
	if format == document.HTML {
		return builder{newGallery(r), format, r.numberTables()}
	}
	return builder{gallery: &gallery{report: r}, format: format}
}

// summary is the start of the whole report: the answers, and what went wrong.
func (b builder) summary() *document.Document {
	standouts := document.Muted
	if len(b.standouts) > 0 {
		standouts = document.Notice
	}
	maxCases := 3
	if b.format == document.HTML {
		maxCases = 12
	}
	warnings := b.warnings(maxCases)
	if b.leftOut > 0 {
		warnings = append(warnings, fmt.Sprintf("A report has at most %d plots, so %d more are not drawn.", maxPlots, b.leftOut))
	}
	d := &document.Document{Title: b.title(), Rest: "the HTML and CSV reports"}
	d.Add(
		document.Ranked(document.Essential,
			document.Paragraph{Style: document.Lede, Text: b.lede()},
			document.Paragraphs(document.Alarm, b.alarms()...),
			document.Paragraphs(document.Notice, b.notices()...),
			document.Paragraphs(standouts, b.standoutNotes()...)),
		document.Ranked(document.Major, document.Section{ID: "answers", Heading: "Answers", Blocks: b.answers()}),
		document.Section{ID: "problems", Heading: "Failed and skipped cases", Menu: "Not measured", Blocks: b.problemBlocks()},
		document.Section{ID: "warnings", Heading: "Warnings", Blocks: []document.Block{document.Bullets(warnings...)}},
	)
	return d
}

// whole spends a limited room on the summary, then the environment, and then the tables.
func (b builder) whole() *document.Document {
	d := b.summary()
	d.Add(
		document.Only(document.Text, b.behindTheAnswers()),
		document.Ranked(document.Minor, b.key(), document.CaseKey(catalog.Explain(b.caseNames()...))),
		document.Ranked(document.Minor, b.experimentSections()...),
		b.environmentSection(),
	)
	return d
}

func (b builder) problemBlocks() []document.Block {
	var blocks []document.Block
	for _, p := range b.problems() {
		if b.format == document.HTML {
			blocks = append(blocks, p.fold())
			continue
		}
		blocks = append(blocks, document.Bullets(p.line()+" — "+prose.Some(p.Names, 3)), document.Only(document.Text, p.printed()))
	}
	return blocks
}

func (b builder) key() document.Section {
	return document.Section{ID: "key", Heading: "How to read the tables", Menu: "Columns", Blocks: []document.Block{
		document.Bullets(b.tableKey(b.format != document.HTML)...),
		document.Only(document.HTML, document.Paragraph{Text: "The small print in each row is the case's name, which --only selects and gpubench compare prints."}),
		document.Paragraph{Text: b.overheadNote()},
	}}
}

// caseNames includes the cases that failed or were skipped, which a report names too.
func (r *report) caseNames() (names []string) {
	for _, run := range r.runs {
		for i := range run.Cases {
			names = append(names, run.Cases[i].Name)
		}
	}
	return names
}

func (b builder) environmentSection() document.Section {
	facts := document.Table{Table: b.environment()}
	facts.ID = "table-environment"
	return document.Section{ID: "environment", Heading: "Environment", Blocks: []document.Block{
		document.Only(document.Text|document.HTML, facts),
		document.Only(document.Markdown, document.Fold{Summary: "Machine and software", Blocks: []document.Block{facts}}),
		document.Section{Heading: "To repeat the measurements", Blocks: []document.Block{document.Code(b.commands())}},
	}}
}

package document

import (
	"gpubench/internal/render/chart"
	"gpubench/internal/render/table"
)

// Block is a Paragraph, List, Contents, Facts, Code, Patch, Table, Plots or Spacing, or one of the blocks
// that hold others: a Section, Card, Fold or Group.
type Block interface{ isBlock() }

// Paragraph is running text.
type Paragraph struct {
	Style Style
	// Lead is a few words that open the paragraph, in bold where there is bold.
	Lead string
	Text string
	// Links follow the text on a page.
	Links []table.Link
	// RunOn joins Text to a paragraph just before it, so that the sentences of one
	// paragraph can differ in importance.
	RunOn bool
}

// Style is what a paragraph is to its reader.
type Style int

// The styles.
const (
	Plain Style = iota
	// Lede is the line under the title.
	Lede
	// Muted is small print.
	Muted
	// Headline is the sentence to act on. In a terminal, a card marks it with ">".
	Headline
	// Note is a caveat. In a terminal it starts with "Note:".
	Note
	// Notice must be read before any figure. In a terminal it starts with "!".
	Notice
	// Alarm is a Notice that the figures cannot be trusted.
	Alarm
)

// Paragraphs returns a paragraph in one style for each text.
func Paragraphs(style Style, texts ...string) Group {
	var g Group
	for _, text := range texts {
		g.Blocks = append(g.Blocks, Paragraph{Style: style, Text: text})
	}
	return g
}

// List is items with bullets or numbers.
type List struct {
	Items    []Item
	Numbered bool
	// Muted makes the list small print, such as the key to a table above it.
	Muted bool
}

// Item is an entry of a list. Its fields are as in a Paragraph.
type Item struct{ Lead, Text string }

// Contents leads to the cards of a page, and only a page shows it.
type Contents []Entry

// Entry is a link, and a summary of what it leads to. A phone shows only the link.
type Entry struct {
	table.Link
	Summary string
}

// Bullets returns a list of texts.
func Bullets(texts ...string) List {
	var l List
	for _, text := range texts {
		l.Items = append(l.Items, Item{Text: text})
	}
	return l
}

// Facts is texts in a column, each beside its label.
type Facts []Fact

// Fact is left out if it has no Text. One with no Label continues the one before it.
type Fact struct{ Label, Text string }

// Code is lines that are shown as they are: commands, or a program's output.
type Code []string

// Patch is a unified diff, which only a page shows. With a File, the page offers it as a download of that name.
type Patch struct{ Text, File string }

// Table is a table as a block.
type Table struct{ table.Table }

// Plots is charts side by side. Only a page shows them.
type Plots []Plot

// Plot is a chart in a document.
type Plot struct {
	chart.Chart
	// ID is its anchor, and Links stand under it.
	ID    string
	Links []table.Link
	// File, if set, is its name in Document.PlotFiles.
	File string
}

// Section is blocks under a heading. Sections may nest, and a page's menu lists the outermost.
type Section struct {
	// ID is its anchor. An outermost section that has none is numbered.
	ID      string
	Heading string
	// Menu, if set, is a shorter name for the menu.
	Menu   string
	Blocks []Block
}

// Card is one answer or finding. It is shown even if it has only a title.
type Card struct {
	// ID is its anchor.
	ID    string
	Title string
	// Name is what scripts call it. A terminal shows it after the title.
	Name string
	// Verdict is a word or two after the title, and Tone colours it on a page.
	Verdict string
	Tone    table.Tone
	// Badge is a warning beside the title on a page, such as "emulated". The other
	// formats leave it to the card's text.
	Badge  string
	Blocks []Block
	// Plots stand beside the blocks on a page.
	Plots Plots
}

// Fold is blocks that a page and Markdown hide behind a line until it is clicked.
// A terminal shows them under that line, or under the caption of a table that comes first.
type Fold struct {
	Summary string
	// Count follows the summary: "12 cases".
	Count string
	// Tone colours the summary on a page.
	Tone   table.Tone
	Open   bool
	Blocks []Block
}

// Group shows nothing of its own. It says when its blocks are shown.
type Group struct {
	// Only is the formats that show the blocks, or zero for all.
	Only Format
	// Importance is added to that of the groups around it.
	Importance Importance
	// Whole keeps all of the blocks or none, where a limit would shorten them.
	Whole  bool
	Blocks []Block
}

// Spacing stands for a terminal's blank lines after it. A limit may then leave them
// all out, as it would a block of the same importance.
type Spacing struct{}

// Importance decides what a limit leaves out: the least important first. Among equals,
// the longest tables and lists are shortened first, and then the last blocks go.
type Importance int

// The usual degrees of importance. Any number will do.
const (
	// Optional blocks, and those below them, are left out without a word.
	Optional Importance = 10 * (iota - 2)
	Minor
	Normal
	Major
	Essential
)

// Only returns blocks that only some formats show.
func Only(formats Format, blocks ...Block) Group { return Group{Only: formats, Blocks: blocks} }

// Ranked returns blocks that are more or less important than those around them.
func Ranked(importance Importance, blocks ...Block) Group {
	return Group{Importance: importance, Blocks: blocks}
}

func (Paragraph) isBlock() {}
func (List) isBlock()      {}
func (Contents) isBlock()  {}
func (Facts) isBlock()     {}
func (Code) isBlock()      {}
func (Patch) isBlock()     {}
func (Table) isBlock()     {}
func (Plots) isBlock()     {}
func (Section) isBlock()   {}
func (Card) isBlock()      {}
func (Fold) isBlock()      {}
func (Group) isBlock()     {}
func (Spacing) isBlock()   {}

// walk visits blocks and all that they hold, in order.
func walk(blocks []Block, visit func(Block)) {
	for _, block := range blocks {
		visit(block)
		switch b := block.(type) {
		case Section:
			walk(b.Blocks, visit)
		case Card:
			walk(b.Blocks, visit)
			visit(b.Plots)
		case Fold:
			walk(b.Blocks, visit)
		case Group:
			walk(b.Blocks, visit)
		}
	}
}

func plotsIn(blocks []Block) []*Plot {
	var all []*Plot
	walk(blocks, func(block Block) {
		plots, _ := block.(Plots)
		for i := range plots {
			all = append(all, &plots[i])
		}
	})
	return all
}

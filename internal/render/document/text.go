package document

import (
	"fmt"
	"strings"

	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

// terminal writes blocks as text, within wrap.Width.
type terminal struct {
	out strings.Builder
	// titleEnd is the length of out before the first block.
	titleEnd int
	// indent is empty outside a card, and depth counts the sections around a block.
	indent string
	depth  int
	// gapDue asks for a blank line before whatever is written next, unless the text is dense.
	gapDue, dense bool
}

// deepIndent is that of code, and of a card's tables and what follows its headline.
const deepIndent = "    "

func (d *Document) text(blocks []Block) string {
	var t terminal
	if d.Title != "" {
		t.say("", d.Title)
	}
	t.titleEnd = t.out.Len()
	t.blocks(blocks)
	return t.out.String()
}

func (t *terminal) put(text string) {
	if t.gapDue && !t.dense && t.out.Len() > 0 {
		t.out.WriteString("\n")
	}
	t.gapDue = false
	t.out.WriteString(text)
}

// gap sets blocks apart, except within a card.
func (t *terminal) gap() { t.gapDue = t.gapDue || t.indent == "" }

// say writes text after a marker, and wraps it under its own start.
func (t *terminal) say(marker, text string) {
	first := t.indent + marker
	t.put(wrap.Paragraph(first, strings.Repeat(" ", wrap.Columns(first)), safe.Clip(text, maxText)))
}

func (t *terminal) blocks(blocks []Block) {
	for i, block := range blocks {
		switch b := block.(type) {
		case Paragraph:
			t.paragraph(b)
		case omission:
			t.gapDue = false
			t.say("", string(b))
			t.gap()
		case noSpacing:
			t.dense = true
		case List:
			t.list(b, i > 0 && isTable(blocks[i-1]))
		case Facts:
			t.facts(b)
		case Code:
			for _, line := range b {
				t.put(strings.TrimRight(deepIndent+safe.Line(line), " ") + "\n")
			}
		case Table:
			t.table(b)
		case Section:
			t.section(b)
		case Card:
			t.card(b)
		case Fold:
			t.fold(b)
		}
	}
}

func (t *terminal) paragraph(p Paragraph) {
	text := prose.Join(" ", p.Lead, p.Text)
	switch {
	case p.Style == Note:
		t.put(wrap.Paragraph(t.indent+"Note: ", t.indent+"  ", safe.Clip(text, maxText)))
	case p.Style == Notice || p.Style == Alarm:
		t.say("! ", text)
	case p.Style == Headline && t.indent != "":
		t.indent = "  "
		t.say("> ", text)
		t.indent = deepIndent
	default:
		t.say("", text)
	}
}

func isTable(block Block) bool {
	_, is := block.(Table)
	return is
}

// list keeps small print with the table above it.
func (t *terminal) list(l List, afterTable bool) {
	indent := ""
	if l.Muted && afterTable {
		indent, t.gapDue = "  ", false
	}
	for i, item := range l.Items {
		t.say(indent+l.marker(i), prose.Join(" ", item.Lead, item.Text))
	}
}

func (l List) marker(i int) string {
	if l.Numbered {
		return fmt.Sprintf("%d. ", i+1)
	}
	return "- "
}

func (t *terminal) facts(facts Facts) {
	// Short labels share one width, so that the facts of several sections line up.
	const minWidth, maxLabel = 12, 40
	width := minWidth
	labels := make([]string, len(facts))
	for i, f := range facts {
		labels[i] = safe.Clip(f.Label, maxLabel)
		width = max(width, wrap.Columns(labels[i])+2)
	}
	for i, f := range facts {
		t.say("  "+labels[i]+strings.Repeat(" ", width-wrap.Columns(labels[i])), f.Text)
	}
}

// table indents a card's table, and leaves out the line under its header.
func (t *terminal) table(b Table) {
	if t.indent == "" {
		t.gap()
		t.put(b.Text())
		t.gap()
		return
	}
	ruled := false
	for line := range strings.Lines(b.TextWithin(wrap.Width - len(deepIndent))) {
		if !ruled && strings.Trim(line, "- \n") == "" {
			ruled = true
			continue
		}
		t.put(deepIndent + line)
	}
}

func (t *terminal) section(s Section) {
	const ruleWidth = 60
	t.gap()
	if t.depth == 0 {
		heading := safe.Clip(s.Heading, wrap.Width-10)
		t.put("== " + heading + " " + strings.Repeat("=", max(ruleWidth-wrap.Columns(heading), 2)) + "\n")
	} else {
		t.say("", s.Heading+":")
	}
	t.depth++
	t.blocks(s.Blocks)
	t.depth--
	t.gap()
}

func (t *terminal) card(c Card) {
	if t.out.Len() > t.titleEnd {
		t.gap()
	}
	if c.Name != "" {
		t.say("", c.Title+" ("+prose.Join(": ", c.Name, c.Verdict)+")")
	} else if title := prose.Join(": ", c.Title, c.Verdict); title != "" {
		t.say("", title)
	}
	outer := t.indent
	t.indent += "  "
	t.blocks(c.Blocks)
	t.indent = outer
}

func (t *terminal) fold(f Fold) {
	first, _ := f.Blocks[0].(Table)
	if first.Caption == "" {
		t.say("", f.line())
	}
	t.blocks(f.Blocks)
}

func (f Fold) line() string {
	if f.Count == "" {
		return f.Summary
	}
	return f.Summary + " (" + f.Count + ")"
}

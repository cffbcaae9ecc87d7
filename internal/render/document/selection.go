package document

import (
	"fmt"
	"slices"

	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// selection chooses the blocks that a writer gets. They hold no Group and no empty block.
type selection struct {
	format Format
	// rest says where to find what is left out.
	rest string
	// keeps is asked about each part, in the document's order.
	keeps func(part) bool
	asked int
	// lost counts the blocks that are left out altogether, and captions names the tables among them.
	lost     int
	captions []string
}

func (s *selection) of(blocks []Block, importance Importance) []Block {
	var kept []Block
	for _, block := range blocks {
		for _, b := range s.block(block, importance) {
			kept = appendRunningOn(kept, b)
		}
	}
	return kept
}

func appendRunningOn(blocks []Block, block Block) []Block {
	next, _ := block.(Paragraph)
	if !next.RunOn || len(blocks) == 0 {
		return append(blocks, block)
	}
	last, isParagraph := blocks[len(blocks)-1].(Paragraph)
	if !isParagraph || last.Style != next.Style {
		return append(blocks, block)
	}
	last.Text = prose.Join(" ", last.Text, next.Text)
	blocks[len(blocks)-1] = last
	return blocks
}

func (s *selection) block(block Block, importance Importance) []Block {
	switch b := block.(type) {
	case Paragraph:
		if b.Lead == "" && b.Text == "" || s.count(b, 1, importance) == 0 {
			return nil
		}
		return []Block{b}
	case List:
		n := s.count(b, len(b.Items), importance)
		return s.shortened(List{b.Items[:n], b.Numbered, b.Muted}, n, len(b.Items), "item")
	case Facts:
		b = slices.DeleteFunc(slices.Clone(b), func(f Fact) bool { return f.Text == "" })
		n := s.count(b, len(b), importance)
		return s.shortened(b[:n], n, len(b), "item")
	case Code:
		n := s.count(b, len(b), importance)
		return s.shortened(b[:n], n, len(b), "line")
	case Patch:
		if s.format == HTML && b.Text != "" {
			return []Block{b}
		}
	case Contents:
		if s.format == HTML && len(b) > 0 {
			return []Block{b}
		}
	case Table:
		rows := len(b.Rows)
		b.Rows = b.Rows[:s.count(b, rows, importance)]
		return s.shortened(b, len(b.Rows), rows, "row")
	case Plots:
		if s.format != HTML {
			return nil
		}
		n := s.count(b, len(b), importance)
		return s.shortened(b[:n], n, len(b), "plot")
	case Section:
		b.Blocks = s.of(b.Blocks, importance)
		return unlessEmpty(b, b.Blocks)
	case Fold:
		b.Blocks = s.of(b.Blocks, importance)
		return unlessEmpty(b, b.Blocks)
	case Card:
		titled := s.count(b, 1, importance) > 0
		b.Blocks = s.of(b.Blocks, importance)
		if titled {
			return []Block{b}
		}
		return unlessEmpty(b, b.Blocks)
	case Spacing:
		if s.format == Text && s.count(b, 1, importance) == 0 {
			return []Block{noSpacing{}}
		}
	case Group:
		return s.group(b, importance+b.Importance)
	}
	return nil
}

func (s *selection) group(g Group, importance Importance) []Block {
	if g.Only != 0 && g.Only&s.format == 0 {
		return nil
	}
	if !g.Whole {
		return s.of(g.Blocks, importance)
	}
	all := selection{format: s.format, keeps: func(part) bool { return true }}
	blocks := all.of(g.Blocks, importance)
	if len(blocks) == 0 || s.count(blocks[0], 1, importance) == 0 {
		return nil
	}
	return blocks
}

// count returns how many of a block's parts are kept, which are its first.
func (s *selection) count(block Block, parts int, importance Importance) int {
	kept := 0
	for row := range parts {
		if s.keeps(part{importance, row, s.asked}) {
			kept++
		}
		s.asked++
	}
	if kept == 0 && parts > 0 && importance > Optional {
		s.lost++
		t, _ := block.(Table)
		if t.Caption != "" {
			s.captions = append(s.captions, t.Caption)
		}
	}
	return kept
}

// shortened returns a block that has some of its parts, and a line that counts the others.
func (s *selection) shortened(block Block, kept, all int, noun string) []Block {
	switch kept {
	case 0:
		return nil
	case all:
		return []Block{block}
	}
	return []Block{block, omission(fmt.Sprintf("… and %s, left out to fit. See %s.", units.Count(all-kept, "more "+noun), s.rest))}
}

// omission is the line under a block that was shortened.
type omission string

func (omission) isBlock() {}

// noSpacing takes the place of a Spacing that was left out.
type noSpacing struct{}

func (noSpacing) isBlock() {}

func unlessEmpty(block Block, inside []Block) []Block {
	if len(inside) == 0 {
		return nil
	}
	return []Block{block}
}

// apology says how many blocks were left out altogether, if any were.
func (s *selection) apology() []Block {
	if s.lost == 0 {
		return nil
	}
	const maxNamed, maxCaption = 3, 60
	var names []string
	for _, caption := range s.captions[:min(len(s.captions), maxNamed)] {
		names = append(names, "“"+safe.Clip(caption, maxCaption)+"”")
	}
	what := prose.Join(", such as ", units.Count(s.lost, "part"), prose.Join(", ", names...))
	return []Block{Paragraph{Style: Muted, Text: "To fit, this leaves out " + what + ". See " + s.rest + "."}}
}

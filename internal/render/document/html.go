package document

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"

	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
)

// body writes blocks as the HTML that package page styles, searches and sorts.
type body struct {
	out     strings.Builder
	drawn   drawings
	anchors anchors
	// depth counts the sections around a block.
	depth  int
	inCard bool
}

func (d *Document) html(blocks []Block, drawn drawings) string {
	blocks = slices.Clone(blocks)
	var menu []table.Link
	for i, block := range blocks {
		if s, isSection := block.(Section); isSection {
			s.ID = cmp.Or(s.ID, fmt.Sprint("section-", len(menu)))
			blocks[i] = s
			menu = append(menu, table.Link{Text: cmp.Or(s.Menu, s.Heading), ID: s.ID})
		}
	}
	drawn.add(plotsIn(blocks))
	b := body{drawn: drawn, anchors: anchorsIn(blocks)}
	opening := openingOf(blocks)
	b.put("<header>\n")
	if d.Title != "" {
		b.put("<h1", attribute("class", string(d.Tone)), ">", escape(d.Title), "</h1>\n")
	}
	b.blocks(opening)
	b.menu(menu)
	b.put("</header>\n")
	b.blocks(blocks[len(opening):])

	var out strings.Builder
	_ = page.Write(&out, cmp.Or(d.Window, d.Title), template.HTML(b.out.String())) // to memory
	return out.String()
}

// openingOf returns the paragraphs and lists that stand between the title and the menu.
func openingOf(blocks []Block) []Block {
	for i, block := range blocks {
		switch block.(type) {
		case Paragraph, List, omission:
		default:
			return blocks[:i]
		}
	}
	return blocks
}

func (b *body) put(markup ...string) {
	for _, piece := range markup {
		b.out.WriteString(piece)
	}
}

func (b *body) menu(sections []table.Link) {
	if len(sections) < 2 {
		return
	}
	b.put(`<nav aria-label="Sections">`)
	for _, s := range sections {
		b.put("<a", attribute("href", "#"+s.ID), ">", escape(s.Text), "</a>\n")
	}
	b.put("</nav>\n")
}

func (b *body) blocks(blocks []Block) {
	for _, block := range blocks {
		switch block := block.(type) {
		case Paragraph:
			b.paragraph(block)
		case omission:
			b.paragraph(Paragraph{Style: Muted, Text: string(block)})
		case List:
			b.list(block)
		case Contents:
			b.contents(block)
		case Facts:
			b.facts(block)
		case Code:
			b.code(block)
		case Patch:
			b.patch(block)
		case Table:
			b.put(string(b.anchors.table(block.Table).HTML()))
		case Plots:
			b.plots(block)
		case Section:
			b.section(block)
		case Card:
			b.card(block)
		case Fold:
			b.fold(block)
		}
	}
}

var styleAttributes = map[Style]string{
	Lede:     ` class="lede"`,
	Muted:    ` class="muted"`,
	Headline: ` class="headline"`,
	Note:     ` class="notice"`,
	Notice:   ` class="notice"`,
	Alarm:    ` class="notice bad" role="alert"`,
}

func (b *body) paragraph(p Paragraph) {
	links := string(table.Links(b.anchors.links(p.Links)))
	b.put("<p", styleAttributes[p.Style], ">", prose.Join(" ", phrase(p.Lead, p.Text), links), "</p>\n")
}

func phrase(lead, text string) string {
	if lead != "" {
		lead = "<strong>" + escape(lead) + "</strong>"
	}
	return prose.Join(" ", lead, escape(text))
}

func (b *body) list(l List) {
	tag, class := "ul", ""
	if l.Numbered {
		tag = "ol"
	}
	if l.Muted {
		class = "lede"
	}
	b.put("<", tag, attribute("class", class), ">\n")
	for _, item := range l.Items {
		b.put("<li>", phrase(item.Lead, item.Text), "</li>\n")
	}
	b.put("</", tag, ">\n")
}

func (b *body) contents(entries Contents) {
	b.put(`<ul class="contents">`, "\n")
	for _, e := range entries {
		if b.anchors[e.ID] {
			b.put("<li><a", attribute("href", "#"+e.ID), "><strong>", escape(e.Text), "</strong></a><span>: ", escape(e.Summary), "</span></li>\n")
		}
	}
	b.put("</ul>\n")
}

func (b *body) facts(facts Facts) {
	b.put("<dl>\n")
	for _, f := range facts {
		b.put("<div><dt>", escape(f.Label), "</dt><dd>", escape(f.Text), "</dd></div>\n")
	}
	b.put("</dl>\n")
}

func (b *body) code(lines Code) {
	b.put("<pre>")
	for _, line := range lines {
		b.put(codeLine(line), "\n")
	}
	b.put("</pre>\n")
}

// codeLine keeps tabs, without which a patch that is copied from the page would not apply.
func codeLine(line string) string {
	pieces := strings.Split(line, "\t")
	for i, piece := range pieces {
		pieces[i] = html.EscapeString(safe.Line(piece))
	}
	return strings.Join(pieces, "\t")
}

var diffClasses = map[byte]string{'+': "good", '-': "bad", '@': "muted"}

func (b *body) patch(p Patch) {
	b.put("<pre>")
	for line := range strings.Lines(p.Text) {
		class := diffClasses[line[0]]
		if strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ") {
			class = "muted"
		}
		b.put(`<span class="`, class, `">`, codeLine(strings.TrimRight(line, "\r\n")), "</span>\n")
	}
	b.put("</pre>\n")
	if p.File != "" {
		name := html.EscapeString(p.File)
		b.put(`<p><a download="`, name, `" href="data:text/x-diff;base64,`, base64.StdEncoding.EncodeToString([]byte(p.Text)), `">Download `, name, "</a></p>\n")
	}
}

func (b *body) plots(plots Plots) {
	b.put(`<div class="plots">`, "\n")
	for i, p := range plots {
		b.put(`<figure class="plot"`, attribute("id", p.ID), ">", b.drawn[&plots[i]], string(table.Links(b.anchors.links(p.Links))), "</figure>\n")
	}
	b.put("</div>\n")
}

func (b *body) section(s Section) {
	tag := fmt.Sprint("h", min(2+b.depth, 6))
	b.put("<section", attribute("id", s.ID), ">\n<", tag, ">", escape(s.Heading), "</", tag, ">\n")
	b.depth++
	b.blocks(s.Blocks)
	b.depth--
	b.put("</section>\n")
}

func (b *body) card(c Card) {
	b.put(`<article class="answer"`, attribute("id", c.ID), ">\n<div>\n")
	if title := prose.Join(" ", escape(c.Title), badge(c.Verdict, c.Tone), badge(c.Badge, table.Warn)); title != "" {
		b.put("<h3>", title, "</h3>\n")
	}
	outer := b.inCard
	b.inCard = true
	b.blocks(c.Blocks)
	b.inCard = outer
	b.put("</div>\n")
	if len(c.Plots) > 0 {
		b.put("<div>")
		for i := range c.Plots {
			b.put(b.drawn[&c.Plots[i]])
		}
		b.put("</div>\n")
	}
	b.put("</article>\n")
}

func (b *body) fold(f Fold) {
	class := "part"
	if b.inCard {
		class = ""
	}
	b.put("<details", attribute("class", class), openAttribute(f), "><summary", attribute("class", string(f.Tone)), ">", escape(f.Summary))
	if f.Count != "" {
		b.put(` <span class="muted">`, escape(f.Count), "</span>")
	}
	b.put("</summary>\n")
	b.blocks(f.Blocks)
	b.put("</details>\n")
}

func openAttribute(f Fold) string {
	if f.Open {
		return " open"
	}
	return ""
}

func badge(text string, tone table.Tone) string {
	if text == "" {
		return ""
	}
	return "<span" + attribute("class", prose.Join(" ", "badge", string(tone))) + ">" + escape(text) + "</span>"
}

func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + escape(value) + `"`
}

func escape(text string) string { return html.EscapeString(safe.Clip(text, maxText)) }

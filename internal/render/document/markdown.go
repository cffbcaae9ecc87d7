package document

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
)

// titleLevel suits a comment or a job's summary, whose page has a first heading of its own.
const titleLevel = 2

func (d *Document) markdown(blocks []Block) string {
	return prose.Join("\n", markdownHeading(titleLevel, d.Title), markdownBlocks(blocks, titleLevel+1))
}

// markdownBlocks gives the sections among blocks headings of a level.
func markdownBlocks(blocks []Block, level int) string {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = markdownBlock(block, level)
	}
	return prose.Join("\n", texts...)
}

func markdownBlock(block Block, level int) string {
	switch b := block.(type) {
	case Paragraph:
		return markdownParagraph(b)
	case omission:
		return markdownText(string(b)) + "\n"
	case List:
		var out strings.Builder
		for i, item := range b.Items {
			out.WriteString(b.marker(i) + markdownLed(item.Lead, item.Text) + "\n")
		}
		return out.String()
	case Facts:
		var out strings.Builder
		for _, f := range b {
			out.WriteString("- " + prose.Join(": ", markdownBold(f.Label), markdownText(f.Text)) + "\n")
		}
		return out.String()
	case Code:
		return safe.Fenced(b...)
	case Table:
		return b.Markdown()
	case Section:
		return prose.Join("\n", markdownHeading(level, b.Heading), markdownBlocks(b.Blocks, level+1))
	case Card:
		title := markdownBold(b.Title)
		if b.Verdict != "" {
			title += " (" + markdownText(b.Verdict) + ")"
		}
		return prose.Join("\n", title+"\n", markdownBlocks(b.Blocks, level))
	case Fold:
		return markdownFold(b, level)
	}
	return ""
}

func markdownParagraph(p Paragraph) string {
	switch p.Style {
	case Note, Notice, Alarm:
		return "> " + markdownLed(p.Lead, p.Text) + "\n"
	case Headline:
		return markdownBold(prose.Join(" ", p.Lead, p.Text)) + "\n"
	}
	return markdownLed(p.Lead, p.Text) + "\n"
}

var (
	backslashed = regexp.MustCompile(`\\(.)`)
	// inert keeps code and links as text where a renderer does read Markdown in a summary.
	inert = strings.NewReplacer("`", "&#96;", "](", "&#93;(")
)

func markdownFold(f Fold, level int) string {
	blocks := slices.Clone(f.Blocks)
	first, _ := blocks[0].(Table)
	if first.Caption != "" && first.Caption == f.Summary {
		first.Caption = ""
		blocks[0] = first
	}
	// A summary is read as HTML, in which mentions and addresses must still be broken.
	summary := html.EscapeString(backslashed.ReplaceAllString(markdownText(f.line()), "$1"))
	return "<details" + openAttribute(f) + "><summary>" + inert.Replace(summary) + "</summary>\n\n" + markdownBlocks(blocks, level) + "\n</details>\n"
}

func markdownText(text string) string { return safe.Markdown(safe.Clip(text, maxText)) }

func markdownLed(lead, text string) string {
	return prose.Join(" ", markdownBold(lead), markdownText(text))
}

func markdownBold(text string) string {
	if text == "" {
		return ""
	}
	return "**" + markdownText(text) + "**"
}

func markdownHeading(level int, text string) string {
	if text == "" {
		return ""
	}
	return strings.Repeat("#", min(level, 6)) + " " + markdownText(text) + "\n"
}

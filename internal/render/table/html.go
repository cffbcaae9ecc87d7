package table

import (
	_ "embed" // the style sheet
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gpubench/internal/text/safe"
)

//go:embed table.css
var style string

// maxLabelled is the most columns whose names a stacked row can show.
const maxLabelled = 24

// CSS returns the rules that lay tables out.
func CSS() string {
	var labels strings.Builder
	for n := 1; n <= maxLabelled; n++ {
		fmt.Fprintf(&labels, "td:nth-child(%d){--label:var(--l%[1]d)}", n)
	}
	return style + labels.String() + "\n"
}

// HTML returns the table for package page, which sorts, searches and downloads it.
// It never scrolls: where its columns do not fit side by side, each row is stacked.
func (t Table) HTML() template.HTML {
	classes, width := t.classes(), t.minWidth()
	var out strings.Builder
	// A container query cannot read a variable, but its em is the container's font size.
	fmt.Fprintf(&out, `<figure class="table"%s style="font-size:%.1fpx"><div>`, attribute("id", t.ID), float64(width)/stackedBelowEm)
	if t.Caption != "" || len(t.Links) > 0 {
		fmt.Fprintf(&out, "<figcaption><span%s>%s</span>%s</figcaption>", attribute("data-label", t.Label), escape(t.Caption), Links(t.Links))
	}
	out.WriteString(`<table style="`)
	for i, column := range t.Columns {
		if !strings.Contains(classes[i], "k") {
			fmt.Fprintf(&out, "--l%d:'%s';", i+1, cssString(column.Name))
		}
	}
	out.WriteString(`"><thead><tr>`)
	for i, column := range t.Columns {
		fmt.Fprintf(&out, `<th scope="col"%s%s>%s</th>`, attribute("class", classes[i]+long(column.Name)), csvAttribute(fields(column.CSV)), escape(column.Name))
	}
	out.WriteString("</tr></thead><tbody>\n")
	for _, row := range t.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			cell.writeHTML(&out, classes[i])
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</tbody></table></div></figure>\n")
	return template.HTML(out.String())
}

// Links returns links in a row.
func Links(links []Link) template.HTML {
	if len(links) == 0 {
		return ""
	}
	out := `<span class="links">`
	for _, link := range links {
		out += link.html() + " "
	}
	return template.HTML(out + "</span>")
}

func (l Link) html() string {
	return `<a href="#` + escape(l.ID) + `">` + escape(l.Text) + "</a>"
}

func (c Cell) writeHTML(out *strings.Builder, class string) {
	if c.Text == "" {
		c.Tone = ""
	}
	out.WriteString("<td" + attribute("class", class+long(c.Text+" "+c.Detail)+" "+string(c.Tone)))
	if c.hasValue {
		out.WriteString(attribute("data-v", Datum(c.value)))
	}
	out.WriteString(csvAttribute(c.data) + ">")
	if c.Target != "" {
		out.WriteString(Link{c.Text, c.Target}.html())
	} else {
		out.WriteString(escape(c.Text))
	}
	if c.Detail != "" {
		out.WriteString("<small>" + escape(c.Detail) + "</small>")
	}
	out.WriteString("</td>")
}

// classes marks each column for the style sheet: n for numbers, and then k if it
// names the row, m for the main figure or s for one of several, or x alone for a minor figure.
func (t Table) classes() []string {
	isMain := func(c Column) bool { return c.Role == Main }
	first := slices.IndexFunc(t.Columns, isMain)
	several := first >= 0 && slices.ContainsFunc(t.Columns[first+1:], isMain)
	if first < 0 {
		first = t.likelyMain()
	}
	classes, keys, named := make([]string, len(t.Columns)), 0, false
	for i, column := range t.Columns {
		if column.Number {
			classes[i] = "n "
		}
		switch {
		case column.Role == Minor:
			classes[i] = "x"
		case several && isMain(column):
			classes[i] += "s"
		case i == first:
			classes[i] += "m"
		case column.Role == Plain && (keys == 0 || i < first && keys < maxKeys && (!named || !column.Number)):
			classes[i] += "k"
			keys++
			named = named || !column.Number
		}
	}
	return classes
}

// maxKeys is the most columns that share a phone's line with the main figure.
const maxKeys = 2

func (t Table) likelyMain() int {
	named := false
	for i, column := range t.Columns {
		if named && column.Number {
			return i
		}
		named = named || !column.Number
	}
	return -1
}

const (
	// stackedBelowEm is the width of the query in the style sheet.
	stackedBelowEm = 40
	// The pixels of a character in the widest common font, DejaVu Sans, and around a cell.
	letterWidth, cellPadding = 8, 12
	// A word longer than longWord would not fit a phone, and may break anywhere.
	longWord = 36
	// A column of sentences may be as narrow as narrowColumn.
	narrowColumn = 18
)

// minWidth returns the pixels that the columns need side by side.
func (t Table) minWidth() (total int) {
	for i, column := range t.Columns {
		// A header is bold, and has an arrow for sorting.
		letters := min(maxWord(column.Name), longWord) + 3
		for _, row := range t.Rows {
			text := row[i].Text
			if n := utf8.RuneCountInString(text); column.Number {
				letters = max(letters, n)
			} else {
				letters = max(letters, min(maxWord(text), longWord), min(n/2, narrowColumn))
				// Small print is a tenth narrower.
				letters = max(letters, (9*min(maxWord(row[i].Detail), longWord)+9)/10)
			}
		}
		total += letters*letterWidth + cellPadding
	}
	return total
}

// maxWord counts the longest run of text in which a line cannot end. One can after a slash.
func maxWord(text string) (letters int) {
	for word := range strings.FieldsSeq(text) {
		for part := range strings.SplitAfterSeq(word, "/") {
			letters = max(letters, utf8.RuneCountInString(part))
		}
	}
	return letters
}

func long(text string) string {
	if len(text) > longWord && maxWord(text) > longWord {
		return " long"
	}
	return ""
}

func escape(text string) string { return html.EscapeString(safe.Clip(text, maxCell)) }

// attribute leaves out the quotes where it can, which is a tenth of a long table's bytes.
func attribute(name, value string) string {
	value = strings.Join(strings.Fields(value), " ")
	if value == "" {
		return ""
	}
	if name != "id" && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }) {
		return " " + name + "=" + value
	}
	return " " + name + `="` + html.EscapeString(value) + `"`
}

// fields escapes texts and joins them with tabs, of which escape leaves none.
func fields(texts []string) string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = escape(text)
	}
	return strings.Join(escaped, "\t")
}

func csvAttribute(escaped string) string {
	if escaped == "" {
		return ""
	}
	return ` data-csv="` + escaped + `"`
}

// cssString returns text for a quoted string of CSS within an attribute.
func cssString(text string) string {
	var out strings.Builder
	for _, r := range safe.Clip(text, 80) {
		if r == ' ' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\%x `, r)
		}
	}
	return out.String()
}

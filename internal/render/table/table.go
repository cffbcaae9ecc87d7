// Package table lays out rows for a terminal, Markdown and HTML. Every writer
// escapes the text that it is given.
package table

import (
	"fmt"
	"html"
	"html/template"
	"math"
	"slices"
	"strings"

	"gpubench/internal/text/safe"
)

// longestCell is the most characters shown of one cell.
const longestCell = 1500

// Table is rows under a header. Each row has a cell for each column.
type Table struct {
	// Caption is optional.
	Caption string
	Columns []Column
	Rows    [][]Cell
}

// Column is a column's header.
type Column struct {
	Name string
	// Number aligns the column to the right and keeps its cells on one line.
	Number bool

	whole bool
}

// Cell is text, with the number that it sorts by if it has one.
type Cell struct {
	Text string
	// Tone colours the cell in HTML.
	Tone Tone

	value    float64
	hasValue bool
}

// Tone is a cell's emphasis.
type Tone string

// The tones.
const (
	Good  Tone = "good"
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Muted Tone = "muted"
)

// Text returns a cell that sorts as text.
func Text(text string) Cell { return Cell{Text: text} }

// Number returns a cell that shows text and sorts by value.
func Number(text string, value float64) Cell {
	return Cell{Text: text, value: value, hasValue: !math.IsNaN(value) && !math.IsInf(value, 0)}
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Compact returns the table without the columns in which no row has text.
func (t Table) Compact() Table {
	compact := Table{Caption: t.Caption, Rows: make([][]Cell, len(t.Rows))}
	for i, column := range t.Columns {
		if !slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[i].Text != "" }) {
			continue
		}
		compact.Columns = append(compact.Columns, column)
		for r, row := range t.Rows {
			compact.Rows[r] = append(compact.Rows[r], row[i])
		}
	}
	return compact
}

// Markdown returns the table in GitHub's Markdown.
func (t Table) Markdown() string {
	var out strings.Builder
	if t.Caption != "" {
		fmt.Fprintf(&out, "**%s**\n\n", safe.Markdown(safe.Clip(t.Caption, longestCell)))
	}
	rule := "|"
	for _, column := range t.Columns {
		out.WriteString("| " + safe.Markdown(safe.Clip(column.Name, longestCell)) + " ")
		if rule += "--"; column.Number {
			rule += ":"
		}
		rule += "|"
	}
	out.WriteString("|\n" + rule + "\n")
	for _, row := range t.Rows {
		for _, cell := range row {
			out.WriteString("| " + safe.Markdown(safe.Clip(cell.Text, longestCell)) + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}

// HTML returns the table as package page styles, sorts and filters it.
func (t Table) HTML() template.HTML {
	var out strings.Builder
	escape := func(text string) string { return html.EscapeString(safe.Clip(text, longestCell)) }
	out.WriteString(`<figure class="table">`)
	if t.Caption != "" {
		fmt.Fprintf(&out, "<figcaption>%s</figcaption>", escape(t.Caption))
	}
	out.WriteString(`<div class="scroll" tabindex="0"><table><thead><tr>`)
	for _, column := range t.Columns {
		fmt.Fprintf(&out, `<th scope="col"%s>%s</th>`, class(column, ""), escape(column.Name))
	}
	out.WriteString("</tr></thead><tbody>\n")
	for _, row := range t.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			out.WriteString("<td" + class(t.Columns[i], cell.Tone))
			if cell.hasValue {
				fmt.Fprintf(&out, ` data-v="%.7g"`, cell.value)
			}
			out.WriteString(">" + escape(cell.Text) + "</td>")
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</tbody></table></div></figure>\n")
	return template.HTML(out.String())
}

func class(column Column, tone Tone) string {
	names := string(tone)
	if column.Number {
		names = strings.TrimSpace("n " + names)
	}
	if names == "" {
		return ""
	}
	return ` class="` + html.EscapeString(names) + `"`
}

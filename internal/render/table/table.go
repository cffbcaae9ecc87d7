// Package table lays out rows for a terminal, Markdown and HTML. Every writer
// escapes the text that it is given.
package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/text/safe"
)

// maxCell is the most characters shown of one cell.
const maxCell = 1500

// Table is rows under a header. Each row has a cell for each column.
type Table struct {
	// Caption is optional.
	Caption string
	Columns []Column
	Rows    [][]Cell
	// ID, if set, is the table's anchor on a page, and Links stand beside its caption.
	ID    string
	Links []Link
	// Label stands before the caption on a page, and is what links call the table: "Table 3".
	Label string
}

// Link leads to the element of the same page that has an ID.
type Link struct{ Text, ID string }

// Column is a column's header.
type Column struct {
	Name string
	// Number aligns the column to the right and keeps its cells on one line.
	Number bool
	// Role places the column where a page is too narrow for all side by side.
	Role Role
	// CSV, if set, heads the fields that the column gives a downloaded table in place of its
	// text: what a cell was given With, or else its number, or else its Text and its Detail.
	// Without it, a column of numbers gives the digits that it shows, apart from their unit.
	CSV []string

	whole bool
}

// Role is what a column is to its row.
type Role int

// The roles. The first two columns before a Main one name the row, and share its line
// under the header. The others go below, each after its column's name. With no Main
// column, the first Number after a column of text is taken.
const (
	Plain Role = iota
	Main
	// Aside columns go below, though they stand before the Main one.
	Aside
	// Minor columns of numbers wait for the reader to ask for them.
	Minor
)

// Cell is text, with the number that it sorts by if it has one.
type Cell struct {
	Text string
	// Tone colours the cell in HTML.
	Tone Tone
	// On a page, Detail is small print under the text, and Target the ID that the text links to.
	Detail, Target string

	// data is the escaped fields for its column's CSV.
	data     string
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

// With returns the cell with the fields that it gives its column's CSV.
func (c Cell) With(data ...string) Cell {
	c.data = fields(data)
	return c
}

// Datum writes a number for With.
func Datum(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return ""
	}
	if size := math.Abs(v); size >= 1e5 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Compact returns the table without the columns in which no row has text.
func (t Table) Compact() Table {
	compact := t
	compact.Columns, compact.Rows = nil, make([][]Cell, len(t.Rows))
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
		fmt.Fprintf(&out, "**%s**\n\n", safe.Markdown(safe.Clip(t.Caption, maxCell)))
	}
	rule := "|"
	for _, column := range t.Columns {
		out.WriteString("| " + safe.Markdown(safe.Clip(column.Name, maxCell)) + " ")
		rule += "--"
		if column.Number {
			rule += ":"
		}
		rule += "|"
	}
	out.WriteString("|\n" + rule + "\n")
	for _, row := range t.Rows {
		for _, cell := range row {
			out.WriteString("| " + safe.Markdown(safe.Clip(cell.Text, maxCell)) + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}

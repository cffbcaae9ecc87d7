package table

import (
	"slices"
	"strings"

	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

const (
	gutter = 2
	// minColumnWidth is the least that a column of text is squeezed to.
	minColumnWidth = 11
)

// Whole returns the table with the named columns kept on one line by Text, even
// if that takes more than wrap.Width. It is for names that people search for and copy.
func (t Table) Whole(names ...string) Table {
	t.Columns = slices.Clone(t.Columns)
	for i, column := range t.Columns {
		t.Columns[i].whole = slices.Contains(names, column.Name)
	}
	return t
}

// Wraps reports whether the table is too wide for Text to give each row one line.
func (t Table) Wraps() bool {
	_, total := t.natural(t.texts())
	return total > wrap.Width
}

// Text returns the table aligned for a terminal. Cells of text wrap to keep it
// within wrap.Width.
func (t Table) Text() string { return t.TextWithin(wrap.Width) }

// TextWithin is Text for another width.
func (t Table) TextWithin(width int) string {
	rows := t.texts()
	widths := t.fit(rows, width)
	var out strings.Builder
	if t.Caption != "" {
		out.WriteString(wrap.Paragraph("", "", safe.Clip(t.Caption, maxCell)))
	}
	t.writeRow(&out, rows[0], widths)
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	t.writeRow(&out, rule, widths)
	for _, row := range rows[1:] {
		t.writeRow(&out, row, widths)
	}
	return out.String()
}

// texts returns the header and the rows, safe for a terminal.
func (t Table) texts() [][]string {
	header := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		header[i] = safe.Clip(column.Name, maxCell)
	}
	rows := [][]string{header}
	for _, row := range t.Rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = safe.Clip(cell.Text, maxCell)
		}
		rows = append(rows, texts)
	}
	return rows
}

func (t Table) natural(rows [][]string) (widths []int, total int) {
	widths, total = make([]int, len(t.Columns)), gutter*(len(t.Columns)-1)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], wrap.Columns(row[i]))
		}
		total += widths[i]
	}
	return widths, total
}

// fit narrows the widest columns of text until the table fits.
func (t Table) fit(rows [][]string, room int) []int {
	widths, total := t.natural(rows)
	for ; total > room; total-- {
		widest := -1
		for i, width := range widths {
			if !t.Columns[i].Number && !t.Columns[i].whole && width > minColumnWidth && (widest < 0 || width >= widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func (t Table) writeRow(out *strings.Builder, row []string, widths []int) {
	cells, height := make([][]string, len(row)), 1
	for i, text := range row {
		cells[i] = wrap.Lines(text, widths[i])
		height = max(height, len(cells[i]))
	}
	for n := range height {
		var line strings.Builder
		for i, lines := range cells {
			text := ""
			if n < len(lines) {
				text = lines[n]
			}
			padding := strings.Repeat(" ", max(0, widths[i]-wrap.Columns(text)))
			if t.Columns[i].Number {
				text, padding = padding+text, ""
			}
			line.WriteString(text + padding + strings.Repeat(" ", gutter))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

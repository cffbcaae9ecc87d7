package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"gpubench/internal/text/safe"
)

// Width is the most columns of a terminal that a report takes.
const Width = 120

const (
	gutter = 2
	// narrowest is the least that a column of text is squeezed to.
	narrowest = 11
)

// Whole returns the table with the named columns kept on one line by Text, even
// if that takes more than Width. It is for names that people search for and copy.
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
	return total > Width
}

// Text returns the table aligned for a terminal. Cells of text wrap to keep it
// within Width.
func (t Table) Text() string {
	rows := t.texts()
	widths := t.fit(rows)
	var out strings.Builder
	if t.Caption != "" {
		out.WriteString(Paragraph("", "", safe.Clip(t.Caption, longestCell)))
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
		header[i] = safe.Clip(column.Name, longestCell)
	}
	rows := [][]string{header}
	for _, row := range t.Rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = safe.Clip(cell.Text, longestCell)
		}
		rows = append(rows, texts)
	}
	return rows
}

func (t Table) natural(rows [][]string) (widths []int, total int) {
	widths, total = make([]int, len(t.Columns)), gutter*(len(t.Columns)-1)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], widthOf(row[i]))
		}
		total += widths[i]
	}
	return widths, total
}

// fit narrows the widest columns of text until the table fits.
func (t Table) fit(rows [][]string) []int {
	widths, total := t.natural(rows)
	for ; total > Width; total-- {
		widest := -1
		for i, width := range widths {
			if !t.Columns[i].Number && !t.Columns[i].whole && width > narrowest && (widest < 0 || width >= widths[widest]) {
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
		cells[i] = wrap(text, widths[i])
		height = max(height, len(cells[i]))
	}
	for n := range height {
		var line strings.Builder
		for i, lines := range cells {
			text := ""
			if n < len(lines) {
				text = lines[n]
			}
			padding := strings.Repeat(" ", max(0, widths[i]-widthOf(text)))
			if t.Columns[i].Number {
				text, padding = padding+text, ""
			}
			line.WriteString(text + padding + strings.Repeat(" ", gutter))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

// Paragraph returns text wrapped to Width, with first before its first line and
// rest before the others.
func Paragraph(first, rest, text string) string {
	room := Width - max(widthOf(first), widthOf(rest))
	return first + strings.Join(wrap(safe.Line(text), room), "\n"+rest) + "\n"
}

// words keeps a figure with its unit.
var words = regexp.MustCompile(`\S*\d (?:[nµm]?s|[KMG]iB|[kMGT]?B)\b\S*|\S+`)

// wrap breaks text at spaces, and inside a word only if that is wider than a line.
func wrap(text string, width int) []string {
	if widthOf(text) <= width {
		return []string{text}
	}
	var lines []string
	line, used := "", 0
	for _, word := range words.FindAllString(text, -1) {
		if used > 0 && used+1+widthOf(word) > width {
			lines, line, used = append(lines, line), "", 0
		} else if used > 0 {
			line, used = line+" ", used+1
		}
		for letters := uniseg.NewGraphemes(word); letters.Next(); {
			if used > 0 && used+letters.Width() > width {
				lines, line, used = append(lines, line), "", 0
			}
			line, used = line+letters.Str(), used+letters.Width()
		}
	}
	return append(lines, line)
}

// widthOf returns how many columns of a terminal text takes. Most text is plain,
// and needs no segmenting.
func widthOf(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && r != 'µ' && r != '±' }) {
		return uniseg.StringWidth(text)
	}
	return utf8.RuneCountInString(text)
}

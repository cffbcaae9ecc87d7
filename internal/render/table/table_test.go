package table

import (
	"math"
	"strings"
	"testing"

	"github.com/rivo/uniseg"
	"github.com/stretchr/testify/assert"

	"gpubench/internal/text/wrap"
)

func example() Table {
	t := Table{Caption: "Times", Columns: []Column{{Name: "name"}, {Name: "empty"}, {Name: "time", Number: true}}}
	t.Add(Text("显卡"), Cell{}, Number("2 µs", 2000))
	t.Add(Cell{Text: "<a|b>\x1b", Tone: Bad}, Cell{}, Number("none", math.NaN()))
	return t.Compact()
}

func TestTextAlignsWideCharacters(t *testing.T) {
	assert.Equal(t, "Times\nname    time\n------  ----\n显卡    2 µs\n<a|b>�  none\n", example().Text())
}

func TestMarkdown(t *testing.T) {
	assert.Equal(t, "**Times**\n\n| name | time |\n|--|--:|\n| 显卡 | 2 µs |\n| \\<a\\|b\\>� | none |\n", example().Markdown())
}

func TestHTMLSortsByFiniteValuesOnly(t *testing.T) {
	html := string(example().HTML())
	assert.Contains(t, html, `<td class="n m" data-v=2000>2 µs</td>`)
	assert.Contains(t, html, `<td class="k bad">&lt;a|b&gt;�</td><td class="n m">none</td>`)
}

func TestLongTextWrapsAndLosesNothing(t *testing.T) {
	wide := example()
	assert.False(t, wide.Wraps())
	wide.Add(Text(strings.Repeat("word ", 40)+strings.Repeat("x", 150)), Number("1 s", 1e9))
	assert.True(t, wide.Wraps())
	text := wide.Text()
	for line := range strings.Lines(text) {
		assert.LessOrEqual(t, uniseg.StringWidth(line), wrap.Width)
	}
	assert.Equal(t, 40, strings.Count(text, "word"))
	assert.Contains(t, wide.Whole("name").Text(), wide.Rows[2][0].Text)
	assert.Equal(t, 150, strings.Count(text, "x"))
}

func TestParagraphKeepsAFigureWithItsUnit(t *testing.T) {
	filler := strings.Repeat("x", wrap.Width-7)
	assert.Equal(t, "- "+filler+"\n  2.5 µs, then\n", wrap.Paragraph("- ", "  ", filler+" 2.5 µs, then"))
}

func TestColumnsTakeTheirPlacesInAStackedRow(t *testing.T) {
	size, way, figure := Column{Number: true}, Column{}, Column{Number: true}
	main := Column{Number: true, Role: Main}
	for want, columns := range map[string][]Column{
		"n k,k,n m,n ,x": {size, way, main, figure, {Number: true, Role: Minor}},
		",k,n ,n m":      {{Role: Aside}, way, figure, main},
		"k,n s,n s":      {way, main, main},
		"k,k,,n m,n ":    {way, way, way, figure, figure},
		"k,":             {way, way},
	} {
		assert.Equal(t, want, strings.Join(Table{Columns: columns}.classes(), ","))
	}
}

func TestANameStaysTextInAStyle(t *testing.T) {
	html := Table{Columns: []Column{{}, {Name: `';color:red;"><b>`, CSV: []string{`"><b>`}}}}.HTML()
	assert.NotRegexp(t, `<b>|--l2:'[^']*color:red`, html)
}

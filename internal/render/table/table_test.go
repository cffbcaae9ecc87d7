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
	assert.Contains(t, html, `<td class="n" data-v="2000">2 µs</td>`)
	assert.Contains(t, html, `<td class="bad">&lt;a|b&gt;�</td><td class="n">none</td>`)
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

package document

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/render/chart"
	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/render/table"
)

func rows(caption string, n int) Table {
	t := table.Table{Caption: caption, Columns: []table.Column{{Name: "name"}, {Name: "n", Number: true}}}
	for i := range n {
		t.Add(table.Text(fmt.Sprint(caption, i)), table.Number(fmt.Sprint(i), float64(i)))
	}
	return Table{t}
}

func plot(id, title string) Plot {
	return Plot{ID: id, Chart: chart.Chart{Title: title, Body: chart.Rows{Rows: []chart.Row{{Label: title, Value: 1}}}}}
}

// everyBlock passes each of its texts through say.
func everyBlock(say func(string) string) *Document {
	return &Document{Title: say("Title"), Blocks: []Block{
		Paragraph{Style: Lede, Text: say("Lede")},
		Paragraphs(Notice, say("Notice"), ""),
		Section{Heading: say("Answers"), Blocks: []Block{
			Card{ID: say("q"), Title: say("Why?"), Name: say("why"), Verdict: say("slower"), Badge: say("emulated"), Plots: Plots{plot("", say("Plot"))},
				Blocks: []Block{Paragraph{Style: Headline, Text: say("Act.")}, Paragraph{Text: say("One.")}, Paragraph{Text: say("Two."), RunOn: true}, rows("", 1)}},
		}},
		Section{Heading: say("Empty"), Blocks: []Block{Bullets(), rows("none", 0), Facts{{Label: "unknown"}}}},
		Section{Heading: say("More"), Blocks: []Block{
			List{Numbered: true, Items: []Item{{Lead: say("Lead."), Text: say("Item")}}},
			Contents{{Link: table.Link{Text: say("Link"), ID: say("q")}, Summary: say("Summary")}},
			Facts{{say("driver"), say("found")}},
			Only(Text|Markdown, Code{say("ls")}),
			Fold{Summary: say("Folded"), Blocks: []Block{rows(say("Folded"), 1)}},
			Paragraph{Style: Note, Text: say("Caveat")},
		}},
	}}
}

func asItIs(text string) string { return text }

func TestText(t *testing.T) {
	assert.Equal(t, `Title
Lede
! Notice

== Answers =====================================================

Why? (why: slower)
  > Act.
    One. Two.
    name  n
    0     0

== More ========================================================
1. Lead. Item
  driver      found
    ls

Folded
name     n
-------  -
Folded0  0

Note: Caveat
`, everyBlock(asItIs).String())
}

func TestMarkdown(t *testing.T) {
	assert.Equal(t, strings.Join([]string{
		"## Title", "Lede", "> Notice", "### Answers", "**Why?** (slower)", "**Act.**", "One. Two.", "| name | n |\n|--|--:|\n| 0 | 0 |",
		"### More", "1. **Lead.** Item", "- **driver**: found", "```\nls\n```",
		"<details><summary>Folded</summary>", "| name | n |\n|--|--:|\n| Folded0 | 0 |", "</details>", "> Caveat\n",
	}, "\n\n"), everyBlock(asItIs).Render(Markdown, Limit{}))
}

func TestThePageHasAMenuAndOnlyItsOwnBlocks(t *testing.T) {
	page := everyBlock(asItIs).Render(HTML, Limit{})
	assert.Contains(t, page, "<nav aria-label=\"Sections\"><a href=\"#section-0\">Answers</a>\n<a href=\"#section-1\">More</a>\n</nav>")
	assert.Contains(t, page, `<span class="badge warn">emulated</span>`)
	assert.Contains(t, page, `<a href="#q"><strong>Link</strong></a>`)
	assert.Contains(t, page, `aria-label="Plot.`)
	assert.NotContains(t, page, "<pre>")
}

const markup = "<script>alert(1)</script>\" onload=\"x @team [a](//h) ```\n# x \x1b[2J\u202e"

func TestTextStaysText(t *testing.T) {
	d := everyBlock(func(text string) string { return markup + text })
	d.Add(Code{markup})
	for _, format := range []Format{Text, Markdown, HTML} {
		written := d.Render(format, Limit{})
		assert.Contains(t, written, "alert(1)")
		assert.NotRegexp(t, "\x1b|\u202e|\n# x", written)
	}
	assert.NotRegexp(t, `<script>alert|" onload`, d.Render(HTML, Limit{}))
	outsideCode := regexp.MustCompile("(?s)\n````\n.*?\n````\n").ReplaceAllString(d.Render(Markdown, Limit{}), "")
	assert.NotRegexp(t, `[^\\]<script|@team`, outsideCode)

	p := pagetest.Open(t, []byte(d.Render(HTML, Limit{})))
	assert.Equal(t, 1, p.MustEval(`() => document.querySelectorAll("script, [onload]").length`).Int())
	p.AssertSound(t)
}

func TestALimitTakesTheLeastImportantFirst(t *testing.T) {
	d := Document{Rest: "the JSON", Blocks: []Block{
		Ranked(Optional, Paragraphs(Plain, "optional")),
		Ranked(Minor, Paragraphs(Plain, "minor", "minor too")),
		Paragraph{Text: "normal"},
		Ranked(Essential, Paragraph{Text: "essential"}),
	}}
	for lines, want := range map[int]string{
		5: "optional\nminor\nminor too\nnormal\nessential\n",
		4: "minor\nminor too\nnormal\nessential\n",
		3: "normal\nessential\nTo fit, this leaves out 2 parts. See the JSON.\n",
		2: "essential\nTo fit, this leaves out 3 parts. See the JSON.\n",
	} {
		assert.Equal(t, want, d.Render(Text, Limit{Lines: lines}))
	}
}

func TestBlankLinesGoTogether(t *testing.T) {
	d := Document{Blocks: []Block{Ranked(Optional, Spacing{}), Card{Title: "a"}, Card{Title: "b"}, Card{Title: "c"}}}
	assert.Equal(t, "a\n\nb\n\nc\n", d.Render(Text, Limit{Lines: 5}))
	assert.Equal(t, "a\nb\nc\n", d.Render(Text, Limit{Lines: 4}))
}

func TestEqualTablesAreShortenedFromTheLongest(t *testing.T) {
	d := Document{Blocks: []Block{rows("long", 50_000), rows("short", 5), Group{Importance: Minor, Whole: true, Blocks: []Block{rows("whole", 9)}}}}
	written := d.Render(Markdown, Limit{Bytes: CommentBytes})
	assert.InDelta(t, CommentBytes-15, len(written), 15)
	assert.Contains(t, written, fmt.Sprintf("… and %d more rows", 50_000-strings.Count(written, "| long")))
	assert.Contains(t, written, "| short4 ")
	assert.Contains(t, written, "leaves out 1 part, such as “whole”.")
	assert.Len(t, d.Blocks[0].(Table).Rows, 50_000, "the document is unchanged")
}

func TestEveryLimitIsKept(t *testing.T) {
	d := everyBlock(asItIs)
	for lines := 3; lines < 30; lines++ {
		assert.LessOrEqual(t, strings.Count(d.Render(Text, Limit{Lines: lines}), "\n"), lines)
	}
	for bytes := 100; bytes < 400; bytes++ {
		written := d.Render(Markdown, Limit{Bytes: bytes})
		assert.LessOrEqual(t, len(written), bytes)
		assert.Equal(t, strings.Count(written, "<details"), strings.Count(written, "</details>"))
	}
}

func TestNoLinkLeadsToWhatWasLeftOut(t *testing.T) {
	index := rows("index", 2)
	index.Rows[0][0].Target, index.Rows[1][0].Target = "first", "second"
	d := Document{Blocks: []Block{index, Ranked(Minor, Plots{plot("first", "a"), plot("second", "b")})}}
	whole := d.Render(HTML, Limit{})
	require.Contains(t, whole, `href="#second"`)
	cut := d.Render(HTML, Limit{Bytes: len(whole) - 1})
	assert.Contains(t, cut, `href="#first"`)
	assert.NotContains(t, cut, `"#second"`)
	assert.Contains(t, cut, "1 more plot,")
}

func TestEachPlotFileIsListedOnce(t *testing.T) {
	saved := plot("", "a")
	saved.File = "a.png"
	d := Document{Blocks: []Block{Card{Plots: Plots{saved}}, Plots{saved, plot("", "b")}}}
	plots := d.PlotFiles()
	require.Len(t, plots, 1)
	assert.Equal(t, "a.png", plots[0].Name)
}

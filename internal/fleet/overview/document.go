// Package overview reports on many nodes at once: how they differ, and how they
// have changed. A page's size grows with the nodes, and not with their cases.
package overview

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"gpubench/internal/render/chart"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

const (
	// longestText is the most characters shown of one paragraph.
	longestText = 2000
	// A section of a page shows so many items, and one of a summary so many items
	// and rows. JSON has them all.
	mostOnPage, mostInSummary = 100, 25
	// mostMarkdown is what fits a pull-request comment.
	mostMarkdown = 60_000
)

// document is a report before it is given a format.
type document struct {
	Title, Lede string
	Notices     []string
	Sections    []section
}

type section struct {
	Heading string
	Notes   []string
	Items   []item
	Plots   []plot
	Tables  []table.Table
	// Folded tables are on the page alone.
	Folded []folded
}

// plot is a chart with the name of its PNG file.
type plot struct {
	chart.Chart
	File string
}

// item is a paragraph about one node or GPU.
type item struct {
	Subject, Badge, Text string
	Tone                 table.Tone
	Folded               []folded
	// gravity orders the items of a section, since only the first may be shown.
	gravity float64
}

type folded struct {
	Summary string
	Table   table.Table
}

func (d *document) add(s section) {
	slices.SortStableFunc(s.Items, func(a, b item) int { return cmp.Compare(b.gravity, a.gravity) })
	if len(s.Notes)+len(s.Items)+len(s.Tables)+len(s.Folded) > 0 {
		d.Sections = append(d.Sections, s)
	}
}

// cut returns the section with at most so many items, and rows in each open table.
func (s section) cut(items, rows int) section {
	s.Tables = slices.Clone(s.Tables)
	more := max(len(s.Items)-items, 0)
	s.Items = s.Items[:len(s.Items)-more]
	for i, t := range s.Tables {
		more += max(len(t.Rows)-rows, 0)
		s.Tables[i].Rows = t.Rows[:min(len(t.Rows), rows)]
	}
	if more > 0 {
		s.Notes = append(slices.Clone(s.Notes), fmt.Sprintf("%d more are left out here, and are in the JSON.", more))
	}
	return s
}

func (i item) line() string {
	return safe.Clip(i.Subject, 200) + " " + i.Badge + ": " + i.Text
}

// Text writes the summary for a terminal.
func (d *document) Text(w io.Writer) error {
	var out strings.Builder
	say := func(first, text string) {
		out.WriteString(wrap.Paragraph(first, strings.Repeat(" ", len(first)), safe.Clip(text, longestText)))
	}
	say("", d.Title)
	say("", d.Lede)
	for _, notice := range d.Notices {
		say("! ", notice)
	}
	for _, s := range d.Sections {
		s = s.cut(mostInSummary, mostInSummary)
		if len(s.Notes)+len(s.Items)+len(s.Tables) == 0 {
			continue
		}
		out.WriteString("\n")
		say("== ", s.Heading)
		for _, note := range s.Notes {
			say("", note)
		}
		for _, i := range s.Items {
			say("- ", i.line())
		}
		for _, t := range s.Tables {
			out.WriteString("\n" + t.Text())
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Markdown writes the summary for a CI job or a ticket.
func (d *document) Markdown(w io.Writer) error {
	text := func(s string) string { return safe.Markdown(safe.Clip(s, longestText)) }
	parts := []string{"## " + text(d.Title), text(d.Lede)}
	for _, notice := range d.Notices {
		parts = append(parts, "> "+text(notice))
	}
	for _, s := range d.Sections {
		s = s.cut(mostInSummary, mostInSummary)
		if len(s.Notes)+len(s.Items)+len(s.Tables) == 0 {
			continue
		}
		parts = append(parts, "### "+text(s.Heading))
		for _, note := range s.Notes {
			parts = append(parts, text(note))
		}
		for _, i := range s.Items {
			parts = append(parts, "- "+text(i.line()))
		}
		for _, t := range s.Tables {
			parts = append(parts, strings.TrimSpace(t.Markdown()))
		}
	}
	const rest = "The rest is left out here, and is in the JSON."
	size := len(rest) + 1
	for i, part := range parts {
		size += len(part) + 2
		if size > mostMarkdown {
			parts = append(parts[:i], rest)
			break
		}
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n\n")+"\n")
	return err
}

// body is parsed on demand, so that a worker process does not start with it.
var body = sync.OnceValue(func() *template.Template {
	text := func(s string) string { return safe.Clip(s, longestText) }
	return template.Must(template.New("").Funcs(template.FuncMap{"text": text}).Parse(`
{{define "folded"}}{{range .}}<details><summary>{{text .Summary}}</summary>{{.Table.HTML}}</details>
{{end}}{{end}}
<header>
<h1>{{text .Title}}</h1>
<p class="lede">{{text .Lede}}</p>
{{range .Notices}}<p class="notice">{{text .}}</p>{{end}}
<nav aria-label="Sections">{{range $i, $s := .Sections}}<a href="#section-{{$i}}">{{text .Heading}}</a>{{end}}</nav>
</header>
{{range $i, $s := .Sections}}<section id="section-{{$i}}">
<h2>{{text .Heading}}</h2>
{{range .Notes}}<p>{{text .}}</p>{{end}}
{{range .Items}}<h3>{{text .Subject}} <span class="badge {{.Tone}}">{{.Badge}}</span></h3>
<p>{{text .Sentence}}</p>
{{template "folded" .Folded}}{{end}}
{{with .Plots}}<div class="plots">{{range .}}{{.SVG}}{{end}}</div>{{end}}
{{range .Tables}}{{.HTML}}{{end}}
{{template "folded" .Folded}}</section>
{{end}}`))
})

// Sentence is Text as it stands under a heading.
func (i item) Sentence() string {
	for _, start := range []string{"it ", "the "} {
		if rest, found := strings.CutPrefix(i.Text, start); found {
			return strings.ToUpper(start[:1]) + start[1:] + rest
		}
	}
	return i.Text
}

// HTML writes the whole report as one page.
func (d *document) HTML(w io.Writer) error {
	shown := *d
	shown.Sections = nil
	for _, s := range d.Sections {
		shown.Sections = append(shown.Sections, s.cut(mostOnPage, 10*mostOnPage))
	}
	var out strings.Builder
	if err := body().Execute(&out, shown); err != nil {
		return err
	}
	return page.Write(w, d.Title, template.HTML(out.String()))
}

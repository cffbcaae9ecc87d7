package reports

import (
	_ "embed" // the template
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"gpubench/internal/parallel"
	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

//go:embed report.html.tmpl
var bodySource string

// bodyTemplate is parsed on demand, so that a worker process does not start with it.
var bodyTemplate = sync.OnceValue(func() *template.Template {
	text := func(s string) string { return safe.Clip(s, longestText) }
	return template.Must(template.New("body").Funcs(template.FuncMap{"text": text, "links": table.Links}).Parse(bodySource))
})

// body is what the template shows.
type body struct {
	Title, Lede, Badge, Key, Floor       string
	Alarms, Notices, Standouts, Warnings []string
	// Alarming says that some run stands out.
	Alarming bool
	// Advice gathers the cards' on one screen.
	Advice      []advice
	Cards       []card
	NoAnswers   string
	Sections    []section
	Problems    []problem
	Environment template.HTML
	Commands    string
}

// advice is a line of the list that opens the page.
type advice struct{ ID, Topic, Text string }

// card is an answer.
type card struct {
	ID, Question, Verdict string
	Tone                  table.Tone
	// Headline is what to do, or else the figure. Text follows it, and Condition says when it holds.
	Headline, Text, Condition string
	Details                   []string
	// Table holds the rules, or with several runs the figure of each.
	Table    template.HTML
	Sources  []cited
	Pictures []template.HTML
}

// cited is a place that holds an answer's numbers.
type cited struct {
	Title string
	Links []table.Link
}

type section struct {
	ID, Name, Method string
	Parts            []part
}

// part is a series. It is folded, so that the answers lead, unless there is little else.
type part struct {
	Title, Cases     string
	Pictures, Tables []template.HTML
	Remarks          []string
	Open             bool
}

// mostOpen is the most series that a page shows unfolded, and the most answers that need no list.
const mostOpen = 3

func writeHTML(w io.Writer, r *report) error { return newGallery(r).writeHTML(w) }

func (g *gallery) writeHTML(w io.Writer) error {
	parallel.Each(len(g.all), func(i int) { g.all[i].svg = g.all[i].SVG() })
	environment := g.environment()
	environment.ID = "table-environment"
	b := body{Title: g.title(), Lede: g.lede(), Badge: g.kind().Badge(), Key: g.tableKey(false), Floor: g.floorNote(),
		Alarms: g.alarms(), Notices: g.notices(), Standouts: g.standoutNotes(), Alarming: len(g.standouts) > 0, Warnings: g.warnings(),
		NoAnswers: noAnswers, Sections: g.sections(), Problems: g.problems(),
		Environment: environment.HTML(), Commands: strings.Join(g.commands(), "\n")}
	for _, q := range g.questions {
		b.Cards = append(b.Cards, g.card(q))
		if q.Advice != "" && !g.several() && len(g.questions) > mostOpen {
			b.Advice = append(b.Advice, advice{q.anchor, stories[q.ID].topic, q.Advice})
		}
	}
	if g.leftOut > 0 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("A report has at most %d plots: %d more are not drawn.", mostPlots, g.leftOut))
	}
	var out strings.Builder
	if err := bodyTemplate().Execute(&out, b); err != nil {
		return err
	}
	return page.Write(w, b.Title, template.HTML(out.String()))
}

func (g *gallery) card(q *question) card {
	c := card{ID: q.anchor, Question: q.Question}
	if len(q.replies) > 1 {
		c.Table, c.Text = q.table().HTML(), q.example()
	} else {
		c.Verdict, c.Tone, c.Details = verdict(q.Answer), verdictTone(q.Answer), q.Details
		c.Headline, c.Text, c.Condition = q.Advice, q.Finding, q.Condition
		if q.Advice == "" {
			c.Headline, c.Text = q.replies[0].figure(), q.Text
		}
		if g.several() {
			c.Question += " (" + q.replies[0].run.label() + ")"
		}
		if len(q.Rules) > 0 {
			c.Table = q.rules().HTML()
		}
	}
	for _, p := range g.byAnswer[q] {
		c.Pictures = append(c.Pictures, p.svg)
	}
	for _, p := range g.sources(q) {
		c.Sources = append(c.Sources, cited{p.sheet.title, append(g.plotLink(p), p.tableLink())})
	}
	return c
}

func (p *panel) tableLink() table.Link { return table.Link{Text: "Table", ID: "table-" + p.id} }

func (g *gallery) plotLink(p *panel) []table.Link {
	if pictures := g.byPanel[p]; len(pictures) > 0 {
		return []table.Link{{Text: "Plot", ID: pictures[0].anchor()}}
	}
	return nil
}

func (p *picture) anchor() string { return "plot-" + strings.TrimSuffix(p.file, ".png") }

func (g *gallery) sections() []section {
	answered, sheets := map[*sheet][]table.Link{}, 0
	for _, q := range g.questions {
		for _, p := range g.sources(q) {
			answered[p.sheet] = append(answered[p.sheet], table.Link{Text: "↑ Answer: " + q.ID, ID: q.anchor})
		}
	}
	for _, e := range g.experiments {
		sheets += len(e.sheets)
	}
	var sections []section
	for i, e := range g.experiments {
		sec := section{ID: fmt.Sprint("experiment-", i), Name: e.name, Method: e.method}
		for _, s := range e.sheets {
			p := g.part(s, answered[s])
			p.Open = sheets <= mostOpen
			sec.Parts = append(sec.Parts, p)
		}
		sections = append(sections, sec)
	}
	return sections
}

// part links each plot and table of a sheet to the other, and to the answers.
func (g *gallery) part(s *sheet, answers []table.Link) part {
	out := part{Title: s.title, Cases: units.Count(len(s.entries), "case")}
	for i, p := range s.panels {
		for _, picture := range g.byPanel[p] {
			out.Pictures = append(out.Pictures, page.Plotted(picture.anchor(), picture.svg, append(slices.Clone(answers), p.tableLink())...))
		}
		for n, t := range g.wideTables(p) {
			if t.Links = slices.Concat(answers, g.plotLink(p)); n == 0 {
				t.ID = p.tableLink().ID
			}
			out.Tables = append(out.Tables, t.HTML())
		}
		for _, remark := range g.remarks(s, i) {
			out.Remarks = append(out.Remarks, join("; ", p.name, remark))
		}
	}
	return out
}

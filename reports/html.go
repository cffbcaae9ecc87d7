package reports

import (
	_ "embed" // the template
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/stat/parallel"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

//go:embed report.html.tmpl
var bodySource string

// bodyTemplate is parsed on demand, so that a worker process does not start with it.
var bodyTemplate = sync.OnceValue(func() *template.Template {
	text := func(s string) string { return safe.Clip(s, longestText) }
	return template.Must(template.New("body").Funcs(template.FuncMap{"text": text}).Parse(bodySource))
})

// body is what the template shows.
type body struct {
	Title, Lede, Badge, Key, Floor string
	Notices, Standouts, Warnings   []string
	// Alarming says that some run stands out.
	Alarming    bool
	Cards       []*card
	NoAnswers   string
	Sections    []section
	Problems    []problem
	Environment template.HTML
	Commands    string
}

// card is the answers that one picture shows.
type card struct {
	Findings []finding
	Picture  template.HTML
}

type finding struct {
	ID, Question, Figure, Verdict, Text string
	Tone                                table.Tone
	Details                             []string
	// Table takes the place of the figure where there are several runs.
	Table template.HTML
}

type section struct {
	Name, Method string
	Parts        []part
}

type part struct {
	Title            string
	Pictures, Tables []template.HTML
	Remarks          []string
	Cases            string
	// Open unfolds the tables. Most are folded, so that the plots lead.
	Open bool
}

func writeHTML(w io.Writer, r *report) error { return newGallery(r).writeHTML(w) }

func (g *gallery) writeHTML(w io.Writer) error {
	drawings := make([]template.HTML, len(g.all))
	parallel.Each(len(g.all), func(i int) { drawings[i] = g.all[i].SVG() })
	svg := map[*picture]template.HTML{}
	for i, p := range g.all {
		svg[p] = drawings[i]
	}
	b := body{Title: g.title(), Lede: g.lede(), Badge: g.badge, Key: g.tableKey(false), Floor: g.floorNote(),
		Notices: g.notices(), Standouts: g.standoutNotes(), Alarming: len(g.standouts) > 0, Warnings: g.warnings(),
		Cards: g.cards(svg), NoAnswers: noAnswers, Sections: g.sections(svg), Problems: g.problems(),
		Environment: g.environment().HTML(), Commands: strings.Join(g.commands(), "\n")}
	if g.leftOut > 0 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("A report has at most %d plots: %d more are not drawn.", mostPlots, g.leftOut))
	}
	var out strings.Builder
	if err := bodyTemplate().Execute(&out, b); err != nil {
		return err
	}
	return page.Write(w, b.Title, template.HTML(out.String()))
}

func (g *gallery) cards(svg map[*picture]template.HTML) []*card {
	var cards []*card
	byPicture := map[*picture]*card{}
	for _, q := range g.questions() {
		f := finding{ID: q.ID, Question: q.Question}
		if g.several() {
			f.Table, f.Text = q.table().HTML(), q.example()
		} else {
			f.Verdict, f.Tone, f.Text, f.Details = verdict(q.Answer), verdictTone(q.Answer), q.Text, q.Details
			if q.Value != nil {
				f.Figure = answerFormat(q.Unit)(*q.Value)
			}
		}
		p := g.shows(q)
		if p == nil || byPicture[p] == nil {
			byPicture[p] = &card{Picture: svg[p]}
			cards = append(cards, byPicture[p])
		}
		byPicture[p].Findings = append(byPicture[p].Findings, f)
	}
	return cards
}

func (g *gallery) sections(svg map[*picture]template.HTML) []section {
	var sections []section
	for _, e := range g.experiments {
		sec := section{Name: e.name, Method: e.method}
		for n, s := range e.sheets {
			p := part{Title: s.title, Cases: units.Count(len(s.entries), "case"), Open: n == 0 || len(g.bySheet[s]) == 0}
			for i, panel := range s.panels {
				for _, remark := range g.remarks(s, i) {
					p.Remarks = append(p.Remarks, join("; ", panel.name, remark))
				}
			}
			for _, picture := range g.bySheet[s] {
				p.Pictures = append(p.Pictures, svg[picture])
			}
			for _, t := range g.wideTables(s) {
				p.Tables = append(p.Tables, t.HTML())
			}
			sec.Parts = append(sec.Parts, p)
		}
		sections = append(sections, sec)
	}
	return sections
}

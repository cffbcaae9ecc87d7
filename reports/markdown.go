package reports

import (
	"fmt"
	"io"
	"strings"

	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// markdownLimit leaves room for a comparison in a GitHub comment, which holds 65,536 characters.
const markdownLimit = 60_000

// budget collects whole blocks of Markdown while they fit.
type budget struct {
	text    strings.Builder
	left    *int
	dropped int
	// lost names the tables among what was dropped.
	lost []string
}

func (b *budget) add(block string) (fits bool) {
	if len(block)+1 > *b.left {
		b.dropped++
		return false
	}
	*b.left -= len(block) + 1
	b.text.WriteString(block + "\n")
	return true
}

func (b *budget) say(prefix, text string) {
	b.add(prefix + safe.Markdown(safe.Clip(text, longestText)) + "\n")
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + safe.Markdown(safe.Clip(item, 2*longestText)) + "\n")
	}
	return list.String()
}

// folded hides body behind a line. Markdown is not read inside a summary, so
// the line is ours and the names go in the body.
func folded(line, body string) string {
	return "<details><summary>" + line + "</summary>\n\n" + body + "\n</details>\n"
}

// writeMarkdown spends its room on the answers, then the environment, then the tables.
func writeMarkdown(w io.Writer, r *report) error {
	const lastWords = 1200
	left := markdownLimit - lastWords
	head, tables, foot := &budget{left: &left}, &budget{left: &left}, &budget{left: &left}
	head.say("## ", r.title())
	head.say("", r.lede())
	for _, notice := range append(r.alarms(), r.notices()...) {
		head.say("> ", notice)
	}
	for _, note := range r.standoutNotes() {
		head.say("", note)
	}
	head.answers(r)
	head.problems(r)

	foot.say("### ", "Environment")
	foot.add(folded("Machine and software", r.environment().Markdown()))
	if commands := r.commands(); len(commands) > 0 {
		foot.add(safe.Fenced(commands...))
	}

	tables.say("### ", "Tables")
	tables.say("", r.tableKey(true)+" "+r.floorNote())
	for _, e := range r.experiments {
		tables.experiment(r, e)
	}
	if dropped := head.dropped + tables.dropped + foot.dropped; dropped > 0 {
		fmt.Fprintf(&foot.text, "To fit a comment, this leaves out %s. The HTML and CSV reports have everything.\n",
			join(": ", units.Count(dropped, "part"), safe.Markdown(some(tables.lost, 3))))
	}
	_, err := io.WriteString(w, head.text.String()+tables.text.String()+foot.text.String())
	return err
}

func (b *budget) answers(r *report) {
	b.say("### ", "Answers")
	if len(r.questions) == 0 {
		b.say("", noAnswers)
	}
	for _, q := range r.questions {
		b.add("**" + safe.Markdown(q.Question) + "**\n")
		if r.several() {
			b.add(q.table().Markdown())
			if example := q.example(); example != "" {
				b.say("", example)
			}
			continue
		}
		b.say("", q.Text)
		if len(q.Rules) > 0 {
			b.add(q.rules().Markdown())
		}
		if len(q.Details) > 0 {
			b.add(folded(r.kind().After("Details"), bullets(q.Details)))
		}
	}
}

func (b *budget) problems(r *report) {
	var problems []string
	for _, p := range r.problems() {
		problems = append(problems, p.Heading+": "+p.Reason+" — "+some(p.Names, 3))
	}
	b.list("Failed and skipped cases", problems)
	b.list("Warnings", r.warnings())
}

func (b *budget) list(heading string, items []string) {
	const most = 30
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	if len(items) > 0 {
		b.say("### ", heading)
		b.add(bullets(items))
	}
}

func (b *budget) experiment(r *report, e *experiment) {
	heading := "#### " + safe.Markdown(safe.Clip(e.name, 100)) + "\n\n"
	room := *b.left - len(heading+folded(r.kind().After("Tables"), "\n"))
	inner := &budget{left: &room}
	for _, s := range e.sheets {
		for i, p := range s.panels {
			var block strings.Builder
			tables, key := r.narrowTables(p, len(p.entries) > 2*len(p.arms))
			for _, t := range tables {
				block.WriteString(t.Markdown() + "\n")
			}
			if !inner.add(block.String() + bullets(append(key, r.remarks(s, i)...))) {
				b.lost = append(b.lost, "“"+safe.Clip(p.title, 60)+"”")
			}
		}
	}
	if b.dropped += inner.dropped; inner.text.Len() > 0 {
		b.add(heading + folded(r.kind().After("Tables"), inner.text.String()))
	}
}

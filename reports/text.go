package reports

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"gpubench/internal/text/safe"
	"gpubench/internal/text/wrap"
)

// terminal writes the parts of a text report. Its writer keeps the first error.
type terminal struct{ out *bufio.Writer }

func (t terminal) put(text string) { _, _ = t.out.WriteString(text) }

func (t terminal) say(indent, text string) {
	t.put(wrap.Paragraph(indent, strings.Repeat(" ", len(indent)), safe.Clip(text, longestText)))
}

func (t terminal) list(bullet string, items []string) {
	for _, item := range items {
		t.say(bullet, item)
	}
}

func (t terminal) heading(text string) {
	text = safe.Clip(text, 50)
	t.put("\n== " + text + " " + strings.Repeat("=", 60-len([]rune(text))) + "\n")
}

func writeSummary(w io.Writer, r *report) error {
	t := terminal{bufio.NewWriter(w)}
	t.summary(r)
	return t.out.Flush()
}

func (t terminal) summary(r *report) {
	t.say("", r.title())
	t.say("", r.lede())
	t.list("! ", append(r.alarms(), r.notices()...))
	t.answers(r)
	t.problems(r.problems())
	if warnings := r.warnings(); len(warnings) > 0 {
		t.heading("Warnings")
		t.list("- ", warnings)
	}
}

func writeText(w io.Writer, r *report) error {
	t := terminal{bufio.NewWriter(w)}
	t.summary(r)
	t.details(r)
	t.heading("Reading the tables")
	t.say("", r.tableKey(true))
	t.say("", r.floorNote())
	for _, e := range r.experiments {
		t.heading(e.name)
		for _, s := range e.sheets {
			t.sheet(r, s)
		}
	}
	t.heading("Environment")
	t.put(r.environment().Text())
	if commands := r.commands(); len(commands) > 0 {
		t.put("\nTo repeat:\n" + strings.Join(commands, "\n") + "\n")
	}
	return t.out.Flush()
}

func (t terminal) answers(r *report) {
	if r.several() {
		t.heading("Runs that stand out")
		t.list("", r.standoutNotes())
	}
	t.heading("Answers")
	if len(r.questions) == 0 {
		t.say("", noAnswers)
	}
	for _, q := range r.questions {
		t.put("\n")
		if r.several() {
			t.say("", q.Question+" ("+q.ID+")")
			t.put(q.table().Text())
			if example := q.example(); example != "" {
				t.say("  ", example)
			}
			continue
		}
		t.say("", q.heading())
		t.say("  ", q.Text)
		if len(q.Rules) > 0 {
			t.rules(q)
		}
	}
}

// rules indents the table of an answer, without the line under its header.
func (t terminal) rules(q *question) {
	for line := range strings.Lines(q.rules().TextWithin(wrap.Width - len(rulesIndent))) {
		if !strings.HasPrefix(line, "--") {
			t.put(rulesIndent + line)
		}
	}
}

const rulesIndent = "    "

// details follows all the answers, so that those fit one screen.
func (t terminal) details(r *report) {
	questions := slices.DeleteFunc(slices.Clone(r.questions), func(q *question) bool { return len(q.Details) == 0 })
	if r.several() || len(questions) == 0 {
		return
	}
	t.heading("Behind the answers")
	for _, q := range questions {
		t.put("\n")
		t.say("", r.kind().After(q.ID))
		t.list("  - ", q.Details)
	}
}

func (t terminal) problems(problems []problem) {
	if len(problems) > 0 {
		t.heading("Failed and skipped cases")
	}
	for _, p := range problems {
		t.say("- ", p.Heading+": "+p.Reason)
		t.say("    ", some(p.Names, 2))
		t.list("    > ", p.Output)
	}
}

func (t terminal) sheet(r *report, s *sheet) {
	for i, p := range s.panels {
		tables, key := r.narrowTables(p, false)
		for _, figures := range tables {
			t.put("\n" + figures.Text())
		}
		t.list("  ", key)
		t.list("  - ", r.remarks(s, i))
	}
}

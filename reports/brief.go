package reports

import (
	"fmt"
	"io"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/render/document"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Brief writes a run's answers and warnings in at most so many lines, and at
// least 12. Where all do not fit it leaves out figures first, and failures last.
func Brief(w io.Writer, lines int, run *result.Run) error {
	return render(w, []*result.Run{run}, func(w io.Writer, r *report) error {
		return r.brief().Write(w, document.Text, document.Limit{Lines: max(lines, minLines)})
	})
}

const minLines = 12

// What a brief leaves out, from the first to go. Its first line says that there is more.
const (
	restOfFinding = document.Optional - 3 + iota
	spacing
	startOfFinding
	tableOfRules
)

// A brief has so many failures and warnings at any cost, and the others if there is room.
const maxFailures, maxWarnings = 3, 5

func (r *report) brief() *document.Document {
	run := r.runs[0]
	cases := units.Count(len(r.entries), "case") + " in " + processesOf(run.Run)
	d := &document.Document{Title: prose.Join(" · ", r.title(), run.Environment.Backend+" back end", cases, "--verbose adds the tables")}
	var failures, skips, warnings []string
	for _, p := range r.problems() {
		if p.Failed {
			failures = append(failures, p.Heading+": "+safe.Clip(p.Reason, 300)+" ("+prose.Some(p.Names, 1)+")")
		} else {
			skips = append(skips, p.line())
		}
	}
	if len(skips) > 1 {
		skipped := len(run.Cases) - len(r.entries) - run.countCases(result.Failed)
		skips = []string{fmt.Sprintf("%s skipped. The full report gives the %d reasons.", units.Count(skipped, "case"), len(skips))}
	}
	for _, warning := range r.warnings(1) {
		warnings = append(warnings, "Warning: "+warning)
	}

	d.Add(document.Ranked(spacing, document.Spacing{}))
	d.Add(document.Ranked(document.Essential, document.Paragraphs(document.Notice, append(r.alarms(), r.notices()...)...)))
	d.Add(firstEssential(document.Notice, failures, maxFailures)...)
	if len(r.questions) == 0 {
		d.Add(document.Paragraph{Text: noAnswers})
	}
	for _, q := range r.questions {
		importance := document.Major
		if q.Display.Background {
			importance = restOfFinding
		}
		d.Add(document.Ranked(importance, q.brief()))
	}
	d.Add(firstEssential(document.Plain, warnings, maxWarnings)...)
	d.Add(document.Ranked(document.Major, document.Paragraphs(document.Plain, skips...)))
	return d
}

// firstEssential returns paragraphs of which the first n outrank the answers, and the others do not.
func firstEssential(style document.Style, texts []string, n int) []document.Block {
	n = min(n, len(texts))
	return []document.Block{
		document.Ranked(document.Essential, document.Paragraphs(style, texts[:n]...)),
		document.Ranked(document.Minor, document.Paragraphs(style, texts[n:]...)),
	}
}

// brief keeps the advice and its condition longer than the finding between them.
func (q *question) brief() document.Card {
	sentence := func(importance document.Importance, text string) document.Block {
		return document.Ranked(importance, document.Paragraph{Text: text, RunOn: true})
	}
	var blocks []document.Block
	if headline, advice := q.headline(); headline == "" {
		first, rest := firstSentence(q.Text)
		blocks = append(blocks, sentence(document.Normal, first), sentence(tableOfRules, rest))
	} else {
		first, rest := firstSentence(q.Finding)
		start := startOfFinding
		if len(q.Rules) > 0 || q.Reply != "" || q.Display.ChoiceFirst { // each can stand for the finding
			start = restOfFinding
		}
		blocks = append(blocks, document.Paragraph{Style: document.Headline, Text: headline}, sentence(document.Normal, advice),
			sentence(start, first), sentence(restOfFinding, rest), sentence(document.Normal, q.Condition))
	}
	blocks = append(blocks, document.Group{Importance: tableOfRules, Whole: true, Blocks: []document.Block{document.Table{Table: q.rules()}}})
	// The question outranks all that is under it.
	return document.Card{Title: q.Question, Name: q.ID, Verdict: verdict(q.Answer), Blocks: []document.Block{document.Ranked(-document.Major, blocks...)}}
}

func firstSentence(text string) (first, rest string) {
	first, rest, more := strings.Cut(text, ". ")
	if more {
		first += "."
	}
	return first, rest
}

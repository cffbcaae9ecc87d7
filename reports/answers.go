package reports

import (
	"math"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/backend/origin"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
)

// noAnswers stands where the answers would.
const noAnswers = "There are no answers, because the cases that the built-in questions need were not measured. The tables show those that were."

// question is one answer from each run that has it.
type question struct {
	answer.Answer
	replies []reply
	anchor  string
	// reworded says that other runs have the same question in other words.
	reworded bool
}

type reply struct {
	answer.Answer
	run *source
}

// gatherQuestions fills in r.questions. Runs share a question only if they word it
// alike, so that one back end's figure never stands under another's calls.
func (r *report) gatherQuestions() {
	var found groups[string, groups[string, question]]
	for _, run := range r.runs {
		for _, a := range run.answers {
			q := found.at(a.ID).at(a.Question)
			if q.replies == nil {
				q.Answer = a
			}
			q.replies = append(q.replies, reply{a, run})
		}
	}
	anchors := namer{"answers": true, "warnings": true, "key": true, "case-names": true, "problems": true, "environment": true}
	for _, wordings := range found.all() {
		for _, q := range wordings.all() {
			q.anchor, q.reworded = anchors.name(q.ID), len(wordings.keys) > 1
			r.questions = append(r.questions, q)
		}
	}
}

// headline returns the sentence that leads the answer, if it has one, and any advice that is left to follow it.
func (q *question) headline() (headline, advice string) {
	if q.Reply == "" {
		return q.Advice, ""
	}
	return q.Reply, q.replies[0].bareAdvice()
}

// code is the CUDA that follows the advice, which most answers lack.
func (q *question) code() document.Group {
	if q.Code == "" {
		return document.Group{}
	}
	return document.Group{Whole: true, Blocks: []document.Block{document.Code(strings.Split(q.Code, "\n"))}}
}

// rules is the table of an answer's Rules, which most lack.
func (q *question) rules() table.Table {
	t := table.Table{Caption: origin.Of(q.replies[0].run).Badge()}
	for _, name := range answer.RuleHeadings {
		t.Columns = append(t.Columns, table.Column{Name: name})
	}
	t.Columns[1].Role = table.Main
	for _, rule := range q.Rules {
		var cells []table.Cell
		for _, text := range rule.Cells() {
			cells = append(cells, table.Text(text))
		}
		t.Add(cells...)
	}
	return t
}

// figure heads an answer that is sure but gives no advice: its choices, or else its figure and what that is.
func (a reply) figure() string {
	switch {
	case a.Verdict == stat.Inconclusive:
		return ""
	case a.Display.ChoiceFirst || a.Value == nil:
		return a.winners()
	}
	return prose.Join(": ", prose.Capital(a.Display.Figure), answerFormat(a.Unit)(*a.Value))
}

// estimate returns an answer's figure, which is NaN where it has none.
func estimate(a answer.Answer) stat.Estimate {
	e := stat.Estimate{Value: math.NaN(), Low: math.Inf(-1), High: math.Inf(1)}
	if a.Value != nil {
		e.Value = *a.Value
	}
	if a.Low != nil && a.High != nil {
		e.Low, e.High = *a.Low, *a.High
	}
	return e
}

// verdict returns the word to show for an answer to a question of yes or no, or "".
func verdict(a answer.Answer) string {
	if !a.Display.YesOrNo {
		return ""
	}
	return string(a.Verdict)
}

func verdictTone(a answer.Answer) table.Tone {
	switch a.Verdict {
	case stat.Slower:
		return table.Bad
	case stat.Faster, stat.Same:
		return table.Good
	}
	return table.Warn
}

// winners words an answer's choices: "16 B: kernel parameters; 1 KiB to 4 KiB: graph replay".
func (a reply) winners() string {
	var x result.Sweep
	if i := slices.IndexFunc(a.run.Cases, func(c result.Case) bool { return c.Series == a.Series }); i >= 0 {
		x = a.run.Cases[i].X
	}
	var ranges []string
	for _, choice := range a.Choices {
		x.Value = choice.From
		place := placeText(x)
		x.Value = choice.To
		if choice.To != choice.From {
			place += " to " + sweepText(x)
		}
		text := prose.Join(": ", place, choice.Label)
		if len(choice.Ties) > 0 {
			text += " (tied with another method)"
		}
		ranges = append(ranges, text)
	}
	return prose.Join("; ", ranges...)
}

// example says what the figures in the table are, by giving one answer in
// words. It is "" if there is no figure.
func (q *question) example() string {
	for _, a := range q.replies {
		if a.Value != nil && len(a.Rules) == 0 {
			return "The full answer for " + a.run.shortName + ": " + a.Text
		}
	}
	return ""
}

// table has a row for each run. An answer with no figure is given in words.
func (q *question) table() table.Table {
	t := table.Table{Columns: slices.Concat([]table.Column{{Name: "run"}}, numbers("result", "95% interval"),
		[]table.Column{{Name: "verdict"}, {Name: "answer", Role: table.Aside}})}
	for _, a := range q.replies {
		var figure, within, words table.Cell
		if e, format := estimate(a.Answer), answerFormat(a.Unit); len(a.Rules) > 0 {
			words = table.Text(a.bareAdvice())
		} else if a.Value != nil {
			figure, within = table.Number(format(e.Value), e.Value), table.Number(interval(e, format), e.High-e.Low)
			words = table.Text(a.winners())
			if q.Display.ChoiceFirst && a.Advice != "" {
				words = table.Text(a.bareAdvice())
			}
		} else {
			words = table.Text(a.Text)
		}
		t.Add(table.Text(a.run.label()), figure, within, table.Cell{Text: verdict(a.Answer), Tone: verdictTone(a.Answer)}, words)
	}
	if q.Display.ChoiceFirst {
		t.Columns = lastToSecond(t.Columns)
		for i, row := range t.Rows {
			t.Rows[i] = lastToSecond(row)
		}
	}
	return t.Compact()
}

// bareAdvice lacks the badge, for a row whose run's name has it.
func (a reply) bareAdvice() string { return strings.TrimPrefix(a.Advice, origin.Of(a.run).Before("")) }

func lastToSecond[T any](row []T) []T {
	return slices.Concat(row[:1], row[len(row)-1:], row[1:len(row)-1])
}

// maxFitted is several times the panels of any series that has fits.
const maxFitted = 16

// remarks returns the findings that belong under the table of one panel of a single run.
func (r *report) remarks(s *sheet, panel int) []string {
	if r.several() || !s.inBytes || panel >= maxFitted {
		return nil
	}
	fits := answer.Fits(r.runs[0].Run, s.series, s.panels[panel].name)
	for i, fit := range fits {
		fits[i] = r.kind().After(safe.Clip(fit, maxText))
	}
	return fits
}

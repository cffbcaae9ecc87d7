package reports

import (
	"fmt"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/answer"
	"gpubench/internal/render/table"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
)

// noAnswers stands where the answers would.
const noAnswers = "The built-in questions need cases that were not measured here. The tables hold what was."

// question is one answer from each run that has it.
type question struct {
	answer.Answer
	replies []reply
}

type reply struct {
	answer.Answer
	run *source
}

func (r *report) questions() []*question {
	var found groups[string, question]
	var questions []*question
	for _, run := range r.runs {
		for _, a := range run.answers {
			q := found.at(a.ID)
			if q.replies == nil {
				q.Answer, questions = a, append(questions, q)
			}
			q.replies = append(q.replies, reply{a, run})
		}
	}
	return questions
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

// verdict returns the word to show for an answer that is a judgement, or "".
func verdict(a answer.Answer) string {
	if a.Verdict == answer.Measured {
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
		if x.Value = choice.To; choice.To != choice.From {
			place += " to " + sweepText(x)
		}
		ranges = append(ranges, join(": ", place, choice.Label)+ifKnown(len(choice.Ties), " (with ties)"))
	}
	return join("; ", ranges...)
}

// example says what the figures in the table are, by giving one answer in
// words. It is "" if there is no figure.
func (q *question) example() string {
	for _, a := range q.replies {
		if a.Value != nil {
			return fmt.Sprintf("Run %d in words: %s", a.run.index+1, a.Text)
		}
	}
	return ""
}

// table has a row for each run. An answer with no figure is given in words.
func (q *question) table() table.Table {
	t := table.Table{Columns: slices.Concat([]table.Column{{Name: "run"}}, numbers("figure", "95% interval"),
		[]table.Column{{Name: "verdict"}, {Name: "answer"}})}
	for _, a := range q.replies {
		var figure, within, words table.Cell
		if e, format := estimate(a.Answer), answerFormat(a.Unit); a.Value != nil {
			figure, within = table.Number(format(e.Value), e.Value), table.Number(interval(e, format), e.High-e.Low)
			words = table.Text(a.winners())
		} else {
			words = table.Text(a.Text)
		}
		t.Add(table.Text(a.run.label()), figure, within, table.Cell{Text: verdict(a.Answer), Tone: verdictTone(a.Answer)}, words)
	}
	return t.Compact()
}

// mostFitted is several times the panels of any series that has fits.
const mostFitted = 16

// remarks returns the findings that belong under the table of one panel of a single run.
func (r *report) remarks(s *sheet, panel int) []string {
	if r.several() || !s.inBytes || panel >= mostFitted {
		return nil
	}
	fits := answer.Fits(r.runs[0].Run, s.series, s.panels[panel].name)
	for i, fit := range fits {
		fits[i] = r.kind().After(safe.Clip(fit, longestText))
	}
	return fits
}

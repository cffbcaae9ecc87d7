package answer

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/text/origin"
)

// All returns the answers that the run's cases support, in the order to show them.
func All(run *result.Run) []Answer {
	answers := slices.Concat(copyAnswers(run), coldStartAnswers(run), readAnswers(run),
		broadcastAnswers(run), updateAnswers(run))
	for _, e := range run.Experiments {
		for _, q := range e.Questions {
			if !slices.ContainsFunc(answers, func(a Answer) bool { return a.ID == q.ID }) {
				answers = append(answers, askedAnswer(run, q)...)
			}
		}
	}
	for i := range answers {
		answers[i].Text = origin.Of(run).Before(answers[i].Text)
	}
	return answers
}

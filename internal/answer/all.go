package answer

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
)

// All returns the answers that the run's cases support, in the order to show them.
func All(run *result.Run) []Answer {
	answers := slices.Concat(copyAnswers(run), coldStartAnswers(run), readAnswers(run),
		broadcastAnswers(run), contextAnswers(run), updateAnswers(run))
	for _, e := range run.Experiments {
		for _, q := range e.Questions {
			if !slices.ContainsFunc(answers, func(a Answer) bool { return a.ID == q.ID }) {
				answers = append(answers, askedAnswer(run, q)...)
			}
		}
	}
	for i := range answers {
		a := &answers[i]
		if run.Emulated { // made-up times support no advice
			a.Advice, a.Condition, a.Code = "", "", ""
		}
		a.Display = displayOf(run, *a)
		a.Text = origin.Of(run).Before(a.whole())
		for _, part := range []*string{&a.Reply, &a.Advice} {
			if *part != "" {
				*part = origin.Of(run).Before(*part)
			}
		}
	}
	return answers
}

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
	for i := range answers {
		answers[i].Text = origin.Of(run).Before(answers[i].Text)
	}
	return answers
}

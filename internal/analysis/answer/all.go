package answer

import (
	"slices"

	"gpubench/bench/result"
)

// All returns the answers that the run's cases support, in the order to show them.
func All(run *result.Run) []Answer {
	answers := slices.Concat(copyAnswers(run), coldStartAnswers(run), readAnswers(run),
		broadcastAnswers(run), updateAnswers(run))
	for i := range answers {
		switch run.Kind() {
		case "emulated":
			answers[i].Text = "[emulated] " + answers[i].Text
		case "CPU":
			answers[i].Text = "[CPU] " + answers[i].Text
		}
	}
	return answers
}

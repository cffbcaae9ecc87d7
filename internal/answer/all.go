package answer

import (
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
)

// All returns the answers that the run's cases support, in the order to show them.
func All(run *result.Run) []Answer {
	answers := slices.Concat(copyAnswers(run), coldStartAnswers(run), readAnswers(run),
		broadcastAnswers(run), contextAnswers(run), updateAnswers(run), readLatency(run))
	for _, e := range run.Experiments {
		for _, q := range e.Questions {
			if !slices.ContainsFunc(answers, func(a Answer) bool { return a.ID == q.ID }) {
				answers = append(answers, askedAnswer(run, q)...)
			}
		}
	}
	for i := range answers {
		a := &answers[i]
		a.Display = displayOf(run, *a)
		if run.Emulated {
			a.dropAdvice()
		}
		a.Text = origin.Of(run).Before(a.whole())
		for _, part := range []*string{&a.Reply, &a.Advice} {
			if *part != "" {
				*part = origin.Of(run).Before(*part)
			}
		}
	}
	return answers
}

// dropAdvice leaves what was found, for times that are made up.
func (a *Answer) dropAdvice() {
	a.Advice, a.Condition, a.Code = "", "", ""
	if a.Display.ChoiceFirst {
		a.Choices, a.Pipelined, a.Filling, a.FillingPipelined = nil, nil, nil, nil
	}
}

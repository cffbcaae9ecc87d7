package history

import (
	"fmt"
	"slices"

	"gpubench/internal/gate/regress"
	"gpubench/internal/render/document"
)

// key explains the terms and the answers in the history's tables, and these further columns.
func (h *History) key(columns ...document.Fact) document.Block {
	var terms document.Facts
	if slices.ContainsFunc(h.Series, func(s *Series) bool { return s.news() > 0 }) {
		terms = document.Facts{
			{Label: "step", Text: fmt.Sprintf("A change from one run to the next that passes the threshold and that noise does not explain. "+
				"It is confirmed if the history has %d runs before it and as many from it on.", lasting)},
			{Label: "drift", Text: "Such a change that built up over many runs, with no step."},
			{Label: "before, after", Text: "The median of the runs on either side of the change. Runs are numbered from 0."},
		}
	}
	terms = append(terms, document.Fact{Label: "first, latest", Text: "The medians of the oldest and the newest run that have the measurement."})
	var answers []string
	for _, s := range h.Series {
		if s.answer {
			answers = append(answers, s.Name)
		}
	}
	return regress.Key(append(terms, columns...), answers)
}

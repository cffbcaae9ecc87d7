package check

import (
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/text/safe"
)

var statusWords = map[result.Status]string{result.OK: "ok    ", result.Skipped: "skip  ", result.Failed: "FAIL  "}

// String words the outcome for a terminal, in lines that each end in a newline.
func (o Outcome) String() string {
	var text strings.Builder
	line := func(lead, words string) { text.WriteString(lead + safe.Line(words) + "\n") }
	line(statusWords[o.Status], o.Title)
	for _, seen := range o.Saw {
		line("      saw: ", seen)
	}
	if o.Reason != "" {
		line("      why: ", o.Reason)
	}
	if o.Status != result.Skipped {
		line("      fix: ", o.Fix)
	}
	return text.String()
}

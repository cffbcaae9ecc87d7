package dataset

import (
	"slices"
	"strings"

	"gpubench/internal/answer/facts"
	"gpubench/internal/text/secret"
)

// HideValues keeps the variables' values that earlier releases saved in a history
// or a baseline out of whatever is made from it.
func (s *Set) HideValues() {
	if line, stated := s.Facts[facts.Variables]; stated {
		s.Facts[facts.Variables] = secret.Line(line)
	}
}

// HiddenInBoth names the variables that both runs set to values which were not
// saved, and which may therefore differ with no Change to show it.
func HiddenInBoth(before, after *Set) []string {
	var names []string
	earlier := strings.Fields(before.Facts[facts.Variables])
	for pair := range strings.FieldsSeq(after.Facts[facts.Variables]) {
		name, value, _ := strings.Cut(pair, "=")
		if secret.IsHidden(value) && slices.Contains(earlier, pair) {
			names = append(names, name)
		}
	}
	return names
}

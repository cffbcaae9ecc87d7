package catalog

import (
	"slices"
	"strings"
)

// Term explains one part of a case's name.
type Term struct {
	// Experiment is the first part of the names that it applies to.
	Experiment string
	// Part is how it is written. A value in capitals, as in "size=N", stands for any.
	Part    string
	Meaning string
}

// Key explains every part of the built-in cases' names, experiment by experiment.
// docs/cases.md shows it.
var Key = slices.Concat(coldStartKey, copyKey, broadcastKey, updateKey, readKey, controlKey)

// Explain returns the terms of Key that any of the names uses, in Key's order.
func Explain(names ...string) []Term {
	type use struct{ experiment, part string }
	used := map[use]bool{}
	for _, name := range names {
		parts := strings.Split(name, "/")
		for _, part := range parts[1:] {
			key, _, _ := strings.Cut(part, "=")
			for _, form := range []string{part, key + "=N", key + "=NAME"} {
				used[use{parts[0], form}] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(Key), func(t Term) bool { return !used[use{t.Experiment, t.Part}] })
}

// keyOf makes the terms of an experiment from pairs of a part and its meaning.
func keyOf(experiment string, pairs [][2]string) []Term {
	var terms []Term
	for _, pair := range pairs {
		terms = append(terms, Term{experiment, pair[0], pair[1]})
	}
	return terms
}

var controlKey = keyOf(Control, [][2]string{
	{"work=floor", "An empty library call between two reads of the clock. Every time that is taken on the host includes this overhead."},
	{"work=host", "A fixed computation on the CPU, which shows whether the host was faster or slower than in another run."},
})

package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/text/prose"
)

// missing matches the reason that package testenv gives: what a test lacks, and how to get it.
var missing = regexp.MustCompile(`(?m)missing (?:tool|data|hardware): (.+?)(?: \((.+)\))?$`)

// skips groups skipped tests by remedy, since one Debian package can hold several programs.
// The tests that lack nothing are under "".
type skips map[string]*group

type group struct {
	tests  int
	names  map[string]bool
	remedy string
}

// add takes the output of a skipped test.
func (s skips) add(output string) {
	var name, remedy string
	if m := missing.FindStringSubmatch(output); m != nil {
		name, remedy = m[1], m[2]
	}
	key := cmp.Or(remedy, name)
	if s[key] == nil {
		s[key] = &group{names: map[string]bool{}, remedy: remedy}
	}
	s[key].tests++
	s[key].names[name] = true
}

// lines has one for each group. What would let the most tests run comes first.
func (s skips) lines() []string {
	keys := slices.Sorted(maps.Keys(s))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(s[b].tests, s[a].tests) })
	var lines []string
	for _, key := range keys {
		if g := s[key]; key != "" {
			names := strings.Join(slices.Sorted(maps.Keys(g.names)), ", ")
			lines = append(lines, fmt.Sprintf("%4d skipped without %s", g.tests, prose.Join(": ", names, g.remedy)))
		}
	}
	if g := s[""]; g != nil {
		lines = append(lines, fmt.Sprintf("%4d skipped as not applying to this machine or back end: `go test -v` gives each reason", g.tests))
	}
	return lines
}

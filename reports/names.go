package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
)

// The first columns of a description are named whenever they differ, and the rest only if that helps.
const backendColumn, alwaysNamed = 2, 3

// describe returns what can tell a run from others.
func describe(run *result.Run) []string {
	values, ordinal := facts.Of(run), ""
	if len(run.Environment.Devices) > 0 {
		ordinal = fmt.Sprint("GPU ", run.Environment.Devices[0].Ordinal)
	}
	words := []string{values.Get(facts.Host), run.DeviceName(), run.Environment.Backend, ordinal,
		values.Labelled(facts.DriverRelease), values.Labelled(facts.Runtime), values.Get(facts.Planted), values.Get(facts.Variables),
		run.Name, values.Labelled(facts.Tool), started(run), fmt.Sprint("seed ", run.Seed)}
	for i, word := range words {
		words[i] = safe.Clip(word, 40)
	}
	return words
}

// runNames names each run by what sets it apart from the others: in full, and in
// short for a column's heading. Only runs that nothing tells apart are numbered.
func runNames(runs []*result.Run) (full, short []string) {
	if len(runs) == 1 {
		return []string{"run 1"}, []string{"run 1"}
	}
	rows := make([][]string, len(runs))
	for i, run := range runs {
		rows[i] = describe(run)
	}
	full = make([]string, len(runs))
	columns := facts.Distinguishing(rows, alwaysNamed)
	for _, column := range columns {
		values := make([]string, len(runs))
		for i, row := range rows {
			values[i], full[i] = row[column], prose.Join(", ", full[i], row[column])
		}
		if short == nil && facts.Distinct(values) == len(runs) && !slices.Contains(values, "") {
			short = values
		}
	}
	// A column of OpenCL figures must not pass for one of CUDA's, whatever else tells them apart.
	for i, name := range short {
		if backend := rows[i][backendColumn]; slices.Contains(columns, backendColumn) && name != backend {
			short[i] = prose.Join(", ", name, backend)
		}
	}
	alike := facts.Distinct(full) < len(runs)
	for i, name := range full {
		full[i] = cmp.Or(name, "default set-up")
		if alike {
			full[i] = prose.Join(", ", name, fmt.Sprint("run ", i+1))
		}
	}
	if short == nil {
		short = full
	}
	return full, short
}

func (s *source) label() string { return s.marked(s.name) }

func (s *source) shortLabel() string { return s.marked(s.shortName) }

func (s *source) marked(name string) string {
	if s.Disturbance() != "" {
		name += " [disturbed]"
	}
	return origin.Of(s).After(name)
}

// namer hands out names for files and anchors, each once.
type namer map[string]bool

var reservedOnWindows = regexp.MustCompile(`^(?:con|prn|aux|nul|com\d|lpt\d)$`)

func (used namer) name(words ...string) string {
	stem := safe.FileName(prose.Join(" ", words...))
	name := stem
	for n := 2; used[name] || reservedOnWindows.MatchString(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	used[name] = true
	return name
}

// stem begins the names of a sheet's files: "copy-upload".
func (s *sheet) stem() string {
	if strings.HasPrefix(s.series, strings.ToLower(s.experiment)) {
		return s.series
	}
	return prose.Join(" ", s.experiment, s.series)
}

// namePanels gives each panel its title, and an id of the sheet's stem and the
// fewest words that tell it from the others.
func (s *sheet) namePanels(ids namer) {
	words := make([][]string, len(s.panels))
	for i, p := range s.panels {
		words[i] = p.ownValues()
	}
	words = distinguishing(words)
	for i, p := range s.panels {
		p.title = prose.Join(": ", s.title, newParts(p.name, s.title))
		if words == nil {
			p.id = ids.name(s.stem(), p.name)
		} else {
			p.id = ids.name(append([]string{s.stem()}, words[i]...)...)
		}
	}
}

// ownValues returns the value of each axis in the names of the panel's cases, or "" where they differ in it.
func (p *panel) ownValues() []string {
	values := strings.Split(axes(p.entries[0].Case), "/")
	for _, e := range p.entries {
		others := strings.Split(axes(e.Case), "/")
		for i, value := range values {
			if !slices.Contains(others, value) {
				values[i] = ""
			}
		}
	}
	for i, value := range values {
		values[i] = value[strings.Index(value, "=")+1:]
	}
	return values
}

// distinguishing keeps the places in the lists that help to tell them apart. It returns nil if all together do not.
func distinguishing(lists [][]string) [][]string {
	kept, distinct := make([][]string, len(lists)), 1
	for place := 0; distinct < len(lists); place++ {
		if slices.ContainsFunc(lists, func(list []string) bool { return place >= len(list) }) {
			return nil
		}
		longer, seen := make([][]string, len(lists)), map[string]bool{}
		for i, list := range lists {
			longer[i] = append(slices.Clone(kept[i]), list[place])
			seen[strings.Join(longer[i], "/")] = true
		}
		if len(seen) > distinct && !slices.ContainsFunc(lists, func(list []string) bool { return list[place] == "" }) {
			kept, distinct = longer, len(seen)
		}
	}
	return kept
}

// newParts returns a panel's name without the parts that its series' title has said.
func newParts(name, title string) string {
	said := " " + strings.ToLower(strings.ReplaceAll(title, ",", "")) + " "
	parts := strings.Split(strings.ReplaceAll(name, ", to return", ", until the call returns"), ", ")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(said, " "+part+" ") }), ", ")
}

package reports

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/safe"
)

// runTraits are what can tell runs apart, from the most telling.
var runTraits = []func(*result.Run) string{
	func(r *result.Run) string { return r.Environment.Host },
	(*result.Run).DeviceName,
	backend,
	func(r *result.Run) string {
		if len(r.Environment.Devices) == 0 {
			return ""
		}
		return fmt.Sprint("GPU ", r.Environment.Devices[0].Ordinal)
	},
	func(r *result.Run) string { return labelled("driver", r.Environment.DriverRelease) },
	func(r *result.Run) string { return labelled("runtime", r.Environment.Runtime) },
	func(r *result.Run) string { return strings.Join(r.Environment.Planted, " ") },
	func(r *result.Run) string { return strings.Join(r.Environment.Variables, " ") },
	func(r *result.Run) string { return r.Name },
	func(r *result.Run) string { return labelled("gpubench", r.Tool) },
	started,
	func(r *result.Run) string { return fmt.Sprint("seed ", r.Seed) },
}

// alwaysNamed is how many of the first traits are named whenever they differ. The rest are named only if that helps.
const alwaysNamed = 3

func backend(r *result.Run) string { return r.Environment.Backend }

// runNames names each run by what sets it apart from the others: in full, and in
// short for a column's heading. Only runs that nothing tells apart are numbered.
func runNames(runs []*result.Run) (full, short []string) {
	if len(runs) == 1 {
		return []string{"run 1"}, []string{"run 1"}
	}
	distinct := func(names []string) int { return len(slices.Compact(slices.Sorted(slices.Values(names)))) }
	full = make([]string, len(runs))
	for n, trait := range runTraits {
		longer, values := make([]string, len(runs)), make([]string, len(runs))
		for i, run := range runs {
			values[i] = safe.Clip(trait(run), 40)
			longer[i] = join(", ", full[i], values[i])
		}
		if n < alwaysNamed && distinct(values) > 1 || distinct(longer) > distinct(full) {
			if full = longer; short == nil && distinct(values) == len(runs) && !slices.Contains(values, "") {
				short = values
			}
		}
	}
	// A column of OpenCL figures must not pass for one of CUDA's, whatever else tells them apart.
	if slices.ContainsFunc(runs, func(r *result.Run) bool { return backend(r) != backend(runs[0]) }) {
		for i, name := range short {
			if name != backend(runs[i]) {
				short[i] = join(", ", name, safe.Clip(backend(runs[i]), 40))
			}
		}
	}
	alike := distinct(full) < len(runs)
	for i, name := range full {
		if full[i] = cmp.Or(name, "plain"); alike {
			full[i] = join(", ", name, fmt.Sprint("run ", i+1))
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
	stem := safe.FileName(join(" ", words...))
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
	return join(" ", s.experiment, s.series)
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
		p.title = join(": ", s.title, newParts(p.name, s.title))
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

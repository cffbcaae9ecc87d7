package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/facts"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/textfile"
)

// maxWarnings is as many warnings about one file as are worth reading.
const maxWarnings = 20

// usualRuns is the room that a series begins with.
const usualRuns = 10

// builder gathers observations into a Set, within the limits on input.
type builder struct {
	set          *Set
	index        map[Key]int
	units        map[string]*unit
	failed       map[Failure]bool
	observations int
	// target is what the configuration lines so far say is being measured.
	target Target
	// goTest says that a test binary wrote the text, and not gpubench run.
	goTest bool
}

// unit is what a file says of a unit.
type unit struct {
	better result.Direction
	exact  bool
}

func newBuilder(name string) builder {
	return builder{set: &Set{Name: name, Facts: Facts{}}, index: map[Key]int{}, units: map[string]*unit{}, failed: map[Failure]bool{}}
}

func (b *builder) place(line int) string { return b.set.Name + ":" + strconv.Itoa(line) }

func (b *builder) warn(line int, text string) {
	switch count := len(b.set.Warnings); {
	case count < maxWarnings:
		b.set.Warnings = append(b.set.Warnings, b.place(line)+": "+text)
	case count == maxWarnings:
		b.set.Warnings = append(b.set.Warnings, b.place(line)+": this and later problems are not listed")
	}
}

// factKeys lists the configuration keys that describe a setup. Any log line may
// look like "key: value", so the others are ignored.
var factKeys = []facts.Key{"goos", "goarch", facts.CPU, "go", "toolchain", "note", "gpubench", "library", "runtime", "driver",
	"driver-release", "devices", "planted", facts.Host, facts.Timing}

func (b *builder) configure(key, value string) {
	switch key {
	case "backend":
		b.target.Backend = value
		b.target.Emulated = b.target.Emulated || value == origin.Emu
	case "device":
		b.target.Device = value
	case "emulated":
		b.target.Emulated = b.target.Backend == origin.Emu || !slices.Contains([]string{"false", "no", "0", ""}, strings.ToLower(value))
	case "numbers":
		b.target.CPU = origin.Kind(value) == origin.CPU
	case "partial":
		if value == "true" {
			b.set.Failures = append(b.set.Failures, Failure{Cause: stoppedEarly})
		}
	case "disturbed":
		b.set.Disturbed = cmp.Or(b.set.Disturbed, value)
	case "date":
		if started, err := time.Parse(time.RFC3339, value); err == nil {
			b.set.Time = started.UTC()
		}
	default:
		if slices.Contains(factKeys, facts.Key(key)) {
			b.fact(facts.Key(key), value)
		}
	}
}

func (b *builder) fact(key facts.Key, value string) {
	if value != "" {
		b.set.Facts[key] = value
	}
}

func (b *builder) unit(name string) *unit {
	u := b.units[name]
	if u == nil {
		u = &unit{better: direction(name)}
		b.units[name] = u
	}
	return u
}

// declare reads the words of a line such as "Unit GFLOP/s better=higher".
func (b *builder) declare(words []string) {
	for _, word := range words[min(1, len(words)):] {
		switch key, value, _ := strings.Cut(strings.ToLower(word), "="); {
		case key == "assume":
			b.unit(words[0]).exact = value == "exact"
		case key == "better" && slices.Contains([]result.Direction{result.Lower, result.Higher, result.Neutral}, result.Direction(value)):
			b.unit(words[0]).better = result.Direction(value)
		}
	}
}

// cutShort reports whether name is new, and the start of a unit that is known.
func (b *builder) cutShort(name string) bool {
	if b.units[name] != nil {
		return false
	}
	known := []string{result.TimeUnit, "MB/s", "B/op", "allocs/op"}
	for other := range b.units {
		known = append(known, other)
	}
	return slices.ContainsFunc(known, func(other string) bool { return other != name && strings.HasPrefix(other, name) })
}

func (b *builder) observe(key Key, value float64) error {
	i, seen := b.index[key]
	// Names that lost a letter would match the wrong rows, or none.
	if !seen && strings.ContainsRune(key.Pkg+key.Name+key.Unit, utf8.RuneError) {
		return fmt.Errorf("%s has a character that could not be read; %s", textfile.Excerpt(key.Name+" "+key.Unit), textfile.Encodings)
	}
	// A series that goes on under another target would pool the two, and one
	// emulated number makes the whole file emulated.
	if conflict := b.set.Target.Conflict(b.target); conflict != "" && b.observations > 0 &&
		(seen || b.set.Target.Emulated != b.target.Emulated) {
		return errors.New("the file joins two runs that cannot be mixed: " + conflict)
	}
	if !seen {
		i = len(b.set.Series)
		if i == maxSeries {
			return fmt.Errorf("more than the limit of %d series", maxSeries)
		}
		b.index[key], b.set.Target = i, b.target
		b.unit(key.Unit)
		b.set.Series = append(b.set.Series, Series{Pkg: key.Pkg, Name: key.Name, Unit: key.Unit, Values: make([]float64, 0, usualRuns)})
	}
	b.observations++
	if b.observations > maxObservations {
		return fmt.Errorf("more than the limit of %d values", maxObservations)
	}
	b.set.Series[i].Values = append(b.set.Series[i].Values, value)
	return nil
}

// observeUsable is observe for a value that has no line, and may be out of range.
func (b *builder) observeUsable(key Key, value float64) error {
	if InRange(value) {
		return b.observe(key, value)
	}
	if len(b.set.Warnings) < maxWarnings {
		b.set.Warnings = append(b.set.Warnings, fmt.Sprintf("%s: %g %s of %s is left out: it is not a finite value of a usable size",
			b.set.Name, value, key.Unit, textfile.Excerpt(key.Name)))
	}
	return nil
}

// observeMean adds the mean or median of samples that the file leaves out. A spread
// that is not known has a negative size or no samples.
func (b *builder) observeMean(key Key, mean float64, spread Spread) error {
	if err := b.observeUsable(key, mean); err != nil || !InRange(mean) {
		return err
	}
	s := &b.set.Series[b.index[key]]
	s.Spread = nil
	if len(s.Values) == 1 && mean > 0 && spread.usable() {
		s.Spread = &spread
	}
	return nil
}

func (s Spread) usable() bool { return s.Samples > 1 && s.Relative >= 0 && s.Relative < maxValue }

func (b *builder) addFailure(f Failure, line int) {
	if !b.failed[f] && len(b.failed) < maxSeries {
		b.failed[f] = true
		f.Cause = "failed at " + b.place(line)
		b.set.Failures = append(b.set.Failures, f)
	}
}

// roles names the cases of the Control experiment.
var roles = map[string]Role{catalog.Control + "/work=floor": Floor, catalog.Control + "/work=host": Control}

func (b *builder) finish() *Set {
	set := b.set
	if len(set.Series) == 0 {
		set.Target = b.target
	}
	for i := range set.Series {
		s := &set.Series[i]
		s.Better, s.Exact = b.units[s.Unit].better, b.units[s.Unit].exact
		base, _ := SplitProcs(s.Name)
		s.Role = roles[base]
	}
	set.Independent = set.Target.Backend != "" && !b.goTest
	if procs := set.procs(); procs > 1 {
		set.Facts["GOMAXPROCS"] = strconv.Itoa(procs)
	}
	return set
}

// withoutEchoes drops the failures that only repeat a more exact one: Go also
// fails a benchmark's parents, its package and the whole run.
func withoutEchoes(failures []Failure) []Failure {
	const longestParent = 1024 // bounds the work on a name that is all slashes
	echoes := map[Failure]bool{}
	for _, f := range failures {
		if f.Name != "" {
			echoes[Failure{Pkg: f.Pkg}] = true
		}
		if f.Name != "" || f.Pkg != "" {
			echoes[Failure{}] = true
		}
		for i, r := range f.Name[:min(len(f.Name), longestParent)] {
			if r == '/' {
				echoes[Failure{Pkg: f.Pkg, Name: f.Name[:i]}] = true
			}
		}
	}
	return slices.DeleteFunc(failures, func(f Failure) bool { return f.Cause != stoppedEarly && echoes[Failure{Pkg: f.Pkg, Name: f.Name}] })
}

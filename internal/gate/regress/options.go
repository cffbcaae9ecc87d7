package regress

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// DefaultThreshold is the least change that counts, unless another is given.
const DefaultThreshold = 0.05

// Options adjust a comparison. The zero value is the default gate.
type Options struct {
	Thresholds Thresholds
	// Control, if set, picks the control rows in place of a run's own.
	Control *regexp.Regexp
	// Noise holds, for the new run's keys, how far a series moves between runs by itself.
	Noise map[dataset.Key]stat.Noise
	// Interleaved says that the processes of the two runs took turns, so that
	// those with the same number met the same machine.
	Interleaved bool
	// Force allows a comparison between different targets, or of a disturbed run.
	Force bool
	// Strict passes only a comparison in which some row could have failed, and
	// none is missing unless AllowMissing is set.
	Strict, AllowMissing bool
}

// IsControl reports whether a series measures the machine and not the code.
func (o *Options) IsControl(name string, role dataset.Role) bool {
	if o.Control != nil {
		return matches(o.Control, name)
	}
	return role == dataset.Control
}

// Thresholds is a list of rules, of which the last that matches a row applies.
// A rule with no pattern is the default wherever it stands. A pointer to it is a
// repeatable flag.
type Thresholds struct {
	fallback *float64
	rules    []rule
}

type rule struct {
	pattern *regexp.Regexp
	share   float64
}

// Set adds "5%" or "REGEXP=5%".
func (t *Thresholds) Set(text string) error {
	cut := strings.LastIndexByte(text, '=')
	number, hasSign := strings.CutSuffix(strings.TrimSpace(text[cut+1:]), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(percent >= 0 && percent <= 1e6) || !hasSign && percent != 0 {
		return fmt.Errorf("%q is not a percentage: write it as 5%% or 2.5%%, or REGEXP=10%% for some benchmarks", text[cut+1:])
	}
	share := percent / 100
	if cut < 0 {
		t.fallback = &share
		return nil
	}
	pattern, err := regexp.Compile(text[:cut])
	if err != nil {
		return err
	}
	t.rules = append(t.rules, rule{pattern, share})
	return nil
}

// Type names the flag's value in a usage message.
func (t *Thresholds) Type() string { return "[REGEXP=]PERCENT" }

// String returns the default threshold.
func (t *Thresholds) String() string { return thresholdText(t.Default()) }

// Default returns the threshold of a row that no pattern matches.
func (t *Thresholds) Default() float64 {
	if t.fallback == nil {
		return DefaultThreshold
	}
	return *t.fallback
}

// For returns the threshold of the row with this name and unit.
func (t *Thresholds) For(name, unit string) float64 {
	share := t.Default()
	for _, r := range t.rules {
		if r.covers(name, unit) {
			share = r.share
		}
	}
	return share
}

// Unused returns a warning for each pattern that matches none of n rows.
func (t *Thresholds) Unused(n int, row func(i int) (name, unit string)) []string {
	unused := slices.Clone(t.rules)
	for i := range n {
		unused = slices.DeleteFunc(unused, func(r rule) bool { return r.covers(row(i)) })
	}
	var warnings []string
	for _, r := range unused {
		warnings = append(warnings, fmt.Sprintf("--threshold %q matches no benchmark's name or unit, so it changes nothing.", r.pattern))
	}
	return warnings
}

// covers reports whether the pattern matches within the name, or the whole unit,
// or with a space in it the name and then the unit.
func (r rule) covers(name, unit string) bool {
	if matches(r.pattern, name) || r.pattern.FindString(unit) == unit {
		return true
	}
	base, _ := dataset.SplitProcs(name)
	return strings.Contains(r.pattern.String(), " ") && (matches(r.pattern, name+" "+unit) || matches(r.pattern, base+" "+unit))
}

// matches tries a name in each of the ways that people know it.
func matches(pattern *regexp.Regexp, name string) bool {
	base, _ := dataset.SplitProcs(name)
	return pattern.MatchString(name) || pattern.MatchString(base) ||
		strings.HasPrefix(strings.TrimPrefix(pattern.String(), "^"), "Benchmark") &&
			(pattern.MatchString("Benchmark"+name) || pattern.MatchString("Benchmark"+base))
}

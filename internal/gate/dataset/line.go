package dataset

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"gpubench/bench/result"
	"gpubench/internal/text/textfile"
)

const prefix = "Benchmark"

// measure is one value of a result line.
type measure struct {
	value float64
	unit  string
}

// benchmarkName returns word without its prefix, if it names a benchmark.
// "Benchmarking" does not.
func benchmarkName(word string) (string, bool) {
	name, ok := strings.CutPrefix(word, prefix)
	first, _ := utf8.DecodeRuneInString(name)
	if !ok || unicode.IsLower(first) || first == ':' {
		return "", false
	}
	if name == "" || first == '-' || first == '/' {
		return word, true // the function is named Benchmark and no more
	}
	return name, true
}

// parseMeasures reads what follows a name: a count of iterations, then pairs of
// a value and a unit.
func parseMeasures(text string) ([]measure, error) {
	words := make([]string, 0, 16) // on the stack, for all but the longest results
	for word := range strings.FieldsSeq(text) {
		words = append(words, word)
	}
	if len(words) < 3 || len(words)%2 == 0 {
		return nil, fmt.Errorf("%s is not a count followed by values with units", textfile.Excerpt(strings.Join(words, " ")))
	}
	// A benchmark that panics may leave the line "0 NaN ns/op".
	if count, err := strconv.ParseUint(words[0], 10, 64); err != nil || count == 0 && words[1] == "NaN" {
		return nil, fmt.Errorf("%s is not a count of iterations", textfile.Excerpt(words[0]))
	}
	measures := make([]measure, 0, len(words)/2)
	for i := 1; i < len(words); i += 2 {
		value, err := strconv.ParseFloat(strings.Replace(words[i], "−", "-", 1), 64)
		if err != nil {
			return nil, fmt.Errorf("%s is not a number as Go writes one, such as 1234.5", textfile.Excerpt(words[i]))
		}
		if !strings.ContainsFunc(words[i+1], func(r rune) bool { return !strings.ContainsRune("0123456789.,", r) }) {
			return nil, fmt.Errorf("%s is not a unit", textfile.Excerpt(words[i+1]))
		}
		measures = append(measures, measure{value, words[i+1]})
	}
	return measures, nil
}

// InRange reports whether v can be an observation.
func InRange(v float64) bool { return v == 0 || math.Abs(v) >= minValue && math.Abs(v) <= maxValue }

// resultStart returns where in line a whole result begins, or -1.
func resultStart(line string) int {
	const tries = 4
	for at, try := 0, 0; try < tries; at, try = at+len(prefix), try+1 {
		next := strings.Index(line[at:], prefix)
		if next < 0 {
			break
		}
		at += next
		word, rest := cutWord(line[at:])
		if _, ok := benchmarkName(word); ok {
			if _, err := parseMeasures(rest); err == nil {
				return at
			}
		}
	}
	return -1
}

// paddedName matches a name as Go writes it before the figures.
var paddedName = lazily(`Benchmark[^\s\p{Ll}:]\S* *\t`)

// gluedName returns where a benchmark's name follows output that had no line
// end of its own, or -1.
func gluedName(line string) int {
	if !strings.Contains(line, prefix) || !strings.Contains(line, "\t") {
		return -1
	}
	if at := paddedName().FindStringIndex(line); at != nil && !testLog().MatchString(line[:at[0]]) {
		return at[0]
	}
	return -1
}

// tail matches the figures of a result as Go spaces them, at the end of a line.
var tail = lazily(`(?:^|\s)\d+\t *[-+.\deE]+ \S+(?:\t *\S+ \S+)*\s*$`)

// trailingMeasures finds a result's figures where the benchmark's own output has
// parted them from its name.
func trailingMeasures(line string) []measure {
	if measures, err := parseMeasures(line); err == nil && strings.Contains(measures[0].unit, "/") {
		return measures
	}
	if strings.Contains(line, "\t") {
		if measures, err := parseMeasures(tail().FindString(line)); err == nil {
			return measures
		}
	}
	return nil
}

var (
	rateUnit = regexp.MustCompile(`(?i)(?:/|[-_]per[-_])(?:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds?|min|minute|h|hr|hour)$|^[kmgtp]?(?:flops|iops|qps|rps|fps|tps|bps)$`)
	// cycleRate is a rate by a device's clock, which a slower host does not change.
	cycleRate = regexp.MustCompile(`(?i)(?:/|[-_]per[-_])(?:cycle|clock|clk)$`)
	costUnit  = regexp.MustCompile(`(?i)/op$|(?:^|[-_])(?:[nuµμm]?s|sec|seconds|cycles|bytes|[kmg]?i?b|allocs)(?:$|[-_/])`)
	timeUnit  = regexp.MustCompile(`(?i)(?:^|[-_])(?:[nuµμm]?s|sec|seconds)(?:$|[-_/])`)
)

// direction tells which way an undeclared unit improves: rates up; times, sizes
// and anything per operation down. Any other unit is Neutral.
func direction(unit string) result.Direction {
	switch {
	case rateUnit.MatchString(unit), cycleRate.MatchString(unit):
		return result.Higher
	case costUnit.MatchString(unit):
		return result.Lower
	}
	return result.Neutral
}

// Timed reports whether a unit is a time or a rate, which a slower machine
// changes. Counts, sizes and a device's cycles are not.
func Timed(unit string) bool { return rateUnit.MatchString(unit) || timeUnit.MatchString(unit) }

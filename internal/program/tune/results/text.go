package results

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Text past maxTextBytes is compared as binary data.
const maxTextBytes = 32 * units.MiB

// text has a text's lines by their form, which is their words with the numbers
// left out. Threads may print in any order, so only lines of one form keep theirs.
type text map[string]*form

type form struct {
	lines []string
	// numbers has those of all the lines, which each have as many.
	numbers []number
}

var numberWord = regexp.MustCompile(`0x[0-9a-fA-F]+|[-+]?\d+(\.\d*)?([eE][-+]?\d+)?`)

func parseText(content string) text {
	parsed := text{}
	for line := range strings.Lines(content) {
		line = strings.Join(strings.Fields(line), " ")
		var numbers []number
		// No line has a newline left, so one marks each number's place.
		key := numberWord.ReplaceAllStringFunc(line, func(word string) string {
			n, ok := parseNumber(word)
			if !ok {
				return word
			}
			numbers = append(numbers, n)
			return "\n"
		})
		if parsed[key] == nil {
			parsed[key] = &form{}
		}
		f := parsed[key]
		f.lines, f.numbers = append(f.lines, line), append(f.numbers, numbers...)
	}
	return parsed
}

// parseNumber is not ok for one that a float64 cannot hold, which then counts as a word.
func parseNumber(word string) (n number, ok bool) {
	const maxExact = 1 << 53
	if digits, hex := strings.CutPrefix(word, "0x"); hex {
		value, err := strconv.ParseUint(digits, 16, 64)
		return number{value: float64(value), exact: true}, err == nil && value < maxExact
	}
	value, err := strconv.ParseFloat(word, 64)
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(word), "e")
	_, fraction, pointed := strings.Cut(mantissa, ".")
	if !scientific && !pointed {
		return number{value: value, exact: true}, err == nil && math.Abs(value) < maxExact
	}
	power, _ := strconv.Atoi(exponent) // with none it is 0
	step := math.Pow10(power - len(fraction))
	// With one or two digits, a step is an error and no rounding.
	const maxStepShare = 0.01
	return number{value: value, step: max(min(step, maxStepShare*math.Abs(value)), math.SmallestNonzeroFloat64)}, err == nil
}

func compareText(originals []text, variant text) difference {
	worst := difference{agreement: similar}
	sameForms := allEqual(originals, func(a, b text) bool {
		return maps.EqualFunc(a, b, func(*form, *form) bool { return true })
	})
	var added string
	for _, key := range slices.Sorted(maps.Keys(variant)) {
		if !slices.ContainsFunc(originals, func(t text) bool { return t[key] != nil }) {
			added = variant[key].lines[0]
			break
		}
	}
	for _, key := range slices.Sorted(maps.Keys(originals[0])) {
		var forms []*form
		for _, t := range originals {
			forms = append(forms, t[key])
		}
		switch {
		case slices.Contains(forms, nil):
		case variant[key] != nil:
			worst = worse(worst, compareForm(forms, variant[key]))
		case added != "":
			return difference{reshaped, contrast(added, forms[0].lines[0])}
		default:
			return difference{reshaped, "no line " + quote(forms[0].lines[0])}
		}
	}
	if !sameForms {
		return worse(worst, difference{agreement: noisy})
	}
	if added != "" {
		return difference{reshaped, "a new line " + quote(added)}
	}
	return worst
}

func compareForm(originals []*form, variant *form) difference {
	first := originals[0]
	if !allEqual(originals, func(a, b *form) bool { return len(a.lines) == len(b.lines) }) {
		return difference{agreement: noisy}
	}
	if len(variant.lines) != len(first.lines) {
		return difference{reshaped, fmt.Sprintf("%s like %s, where the original has %d", units.Count(len(variant.lines), "line"), quote(first.lines[0]), len(first.lines))}
	}
	if len(variant.numbers) == 0 {
		return difference{}
	}
	runs := make([][]number, len(originals))
	for i, f := range originals {
		runs[i] = f.numbers
	}
	a, at := compareNumbers(runs, variant.numbers, singlePrecision)
	line := at / (len(variant.numbers) / len(variant.lines))
	return difference{a, contrast(variant.lines[line], first.lines[line])}
}

// contrast quotes two lines from a little before their first difference.
func contrast(variant, original string) string {
	const context = 60
	a, b := []rune(variant), []rune(original)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same > context {
		variant, original = "…"+string(a[same-context:]), "…"+string(b[same-context:])
	}
	return quote(variant) + ", where the original has " + quote(original)
}

func quote(line string) string { return `"` + safe.Clip(line, 120) + `"` }

package output

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpubench/internal/text/units"
)

// lineModel is what may be expected of text. Lines are matched by their form.
type lineModel struct {
	// steady holds the forms that every repeat has equally often, and forms
	// lists them as they first came.
	steady map[string]*group
	forms  []string
	// order is the steady lines of a repeat, if all had them in one order.
	order []line
	// loose holds the other forms, and mostLoose is the most such lines of a repeat.
	loose     map[string]bool
	mostLoose int
	// compared counts the lines in which a wrong result could show.
	compared, total int
}

// group is the lines of one form.
type group struct {
	lines []line
	// sorted says that they come in any order, as from a kernel's printf.
	sorted bool
	// slack is how far each number of each line may be off.
	slack [][]float64
}

// A number that varies by less than roundingShare of itself is a result whose
// rounding depends on the order of atomics. It may be off by spreads times
// what was seen. One that varies more is not compared.
const (
	roundingShare = 1e-4
	spreads       = 10
)

func byForm(lines []line) map[string][]line {
	forms := map[string][]line{}
	for _, l := range lines {
		forms[l.form] = append(forms[l.form], l)
	}
	return forms
}

func learnLines(originals []Content) *lineModel {
	m := &lineModel{steady: map[string]*group{}, loose: map[string]bool{}}
	var runs [][]line
	var forms []map[string][]line
	for _, c := range originals {
		lines := parseLines(c.text)
		runs, forms = append(runs, lines), append(forms, byForm(lines))
	}
	for _, l := range slices.Concat(runs...) {
		if m.steady[l.form] != nil || m.loose[l.form] {
			continue
		}
		var repeats [][]line
		for _, run := range forms {
			repeats = append(repeats, run[l.form])
		}
		if slices.ContainsFunc(repeats, func(r []line) bool { return len(r) != len(repeats[0]) }) {
			m.loose[l.form] = true
			continue
		}
		m.steady[l.form], m.forms = learnGroup(repeats), append(m.forms, l.form)
	}
	m.order, m.total = m.steadyOf(runs[0]), len(runs[0])
	for _, run := range runs {
		steady := m.steadyOf(run)
		m.mostLoose = max(m.mostLoose, len(run)-len(steady))
		if !slices.EqualFunc(steady, m.order, func(a, b line) bool { return a.form == b.form }) {
			m.order = nil
		}
	}
	for form, g := range m.steady {
		m.compared += g.compared(form)
	}
	return m
}

func (m *lineModel) steadyOf(lines []line) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return m.steady[l.form] == nil })
}

// learnGroup takes the lines in their order, unless more of them agree once sorted.
func learnGroup(repeats [][]line) *group {
	g, free := fitGroup(repeats)
	if free == 0 {
		return g
	}
	for i := range repeats {
		repeats[i] = sortedLines(repeats[i])
	}
	if sorted, stillFree := fitGroup(repeats); stillFree == 0 {
		sorted.sorted = true
		return sorted
	}
	return g
}

func sortedLines(lines []line) []line {
	return slices.SortedFunc(slices.Values(lines), func(a, b line) int { return slices.Compare(a.numbers, b.numbers) })
}

// fitGroup also counts the numbers that are free to vary.
func fitGroup(repeats [][]line) (g *group, free int) {
	g = &group{lines: repeats[0]}
	for i, l := range g.lines {
		slack := make([]float64, len(l.numbers))
		for j, text := range l.numbers {
			spread, varies := 0.0, false
			for _, repeat := range repeats[1:] {
				if other := repeat[i].numbers[j]; other != text {
					spread, varies = max(spread, math.Abs(value(other)-value(text))), true
				}
			}
			rounds := strings.Contains(text, ".") && spread <= roundingShare*math.Abs(value(text))
			if slack[j] = spreads * spread; varies && !rounds {
				slack[j] = math.Inf(1)
				free++
			}
		}
		g.slack = append(g.slack, slack)
	}
	return g, free
}

func value(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

func (g *group) compared(form string) (count int) {
	timed := strings.Contains(form, "@")
	for _, slack := range g.slack {
		if slices.ContainsFunc(slack, func(s float64) bool { return !math.IsInf(s, 1) }) && (!timed || holdsResult(g.lines[0])) ||
			verdict.MatchString(form) && len(slack) == 0 {
			count++
		}
	}
	return count
}

// holdsResult tells "sum 4.25 in 3 ms" from "kernel2: 3 ms for 100 runs".
func holdsResult(l line) bool {
	return slices.ContainsFunc(l.numbers, func(n string) bool { return strings.Contains(strings.TrimSuffix(n, "."), ".") })
}

func (m *lineModel) differs(text string) string {
	lines := parseLines(text)
	forms := byForm(lines)
	strange := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return m.steady[l.form] != nil || m.loose[l.form] })
	for _, form := range m.forms {
		g, got := m.steady[form], forms[form]
		switch {
		case len(got) < len(g.lines) && len(strange) > m.mostLoose:
			return instead(strange[0], g.lines[len(got)])
		case len(got) != len(g.lines):
			return fmt.Sprintf("it has %s like %s where the original has %d", units.Count(len(got), "line"), quote(g.lines[0]), len(g.lines))
		}
		if how := g.differs(got); how != "" {
			return how
		}
	}
	if len(strange) > m.mostLoose {
		return "it has " + quote(strange[len(strange)-1]) + ", which the original has not"
	}
	for i, l := range m.steadyOf(lines)[:len(m.order)] {
		if l.form != m.order[i].form {
			return instead(l, m.order[i])
		}
	}
	return ""
}

func (g *group) differs(got []line) string {
	if g.sorted {
		got = sortedLines(got)
	}
	for i, want := range g.lines {
		for j, text := range want.numbers {
			slack, other := g.slack[i][j], got[i].numbers[j]
			if other != text && !math.IsInf(slack, 1) && !(math.Abs(value(other)-value(text)) < slack) {
				return instead(got[i], want)
			}
		}
	}
	return ""
}

func instead(got, want line) string {
	return "it has " + quote(got) + " where the original has " + quote(want)
}

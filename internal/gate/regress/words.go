package regress

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/backend/origin"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

var verdicts = []Verdict{Failed, Regressed, Improved, Inconclusive, Missing, Added, Same}

// Headline gives the outcome in a sentence.
func (c *Comparison) Headline() string {
	var counts []string
	for _, verdict := range verdicts {
		switch count := c.Count(verdict); {
		case count > 0 && verdict == Inconclusive:
			counts = append(counts, fmt.Sprintf("%d %s (%s)", count, verdict, c.possiblyWorse()))
		case count > 0:
			counts = append(counts, fmt.Sprintf("%d %s", count, verdict))
		}
	}
	outcome := "No regression found"
	switch {
	case c.Outcome != "":
		outcome = c.Outcome
	case c.Count(Failed) > 0:
		outcome = "A run failed"
	case c.Count(Regressed) > 0:
		outcome = "Regression"
	case c.Undecided != "":
		outcome = "The runs cannot be judged"
	case !c.Passed:
		outcome = "Rows of the baseline are missing"
	}
	outcome = c.kind().Aside(outcome)
	for _, change := range c.Changes {
		if what := confounders[change.What]; what != "" && change.Old != "" && change.New != "" {
			outcome += ", but the " + what + " changed"
		}
	}
	return outcome + ": " + strings.Join(counts, ", ")
}

// possiblyWorse counts the inconclusive rows that need a reader.
func (c *Comparison) possiblyWorse() string {
	n := 0
	for i := range c.Rows {
		if c.Rows[i].Verdict == Inconclusive && !c.Rows[i].quiet() {
			n++
		}
	}
	if n == 0 {
		return "none looks worse"
	}
	return fmt.Sprint(n, " may be worse")
}

// confounders names the facts whose change can move every row.
var confounders = map[string]string{string(facts.CPU): "CPU model", string(facts.Timing): "timing method"}

func (c *Comparison) kind() origin.Kind { return origin.KindOf(c.Emulated, c.New.CPU || c.Old.CPU) }

func percent(share float64) string { return units.Number(100*share) + "%" }

// Signed words a relative change: "+12.50%".
func Signed(share float64) string {
	if math.Abs(share) >= 1e4 {
		return fmt.Sprintf("×%.3g", share+1)
	}
	return fmt.Sprintf("%+.2f%%", 100*share)
}

// Absolute words a change from 0, which has no ratio: "+2 allocs/op".
func Absolute(change float64, unit string) string {
	if change <= 0 {
		return Value(change, unit)
	}
	return "+" + Value(change, unit)
}

// Value words a value with its unit, to four digits.
func Value(v float64, unit string) string {
	if unit = safe.Clip(unit, 24); strings.HasSuffix("-"+unit, "-"+result.TimeUnit) {
		clock := strings.TrimSuffix(unit, result.TimeUnit) // as in "gpu-ns/op"
		names := []string{"ns", "µs", "ms", "s"}
		for len(names) > 1 && math.Abs(v) >= 999.95 {
			v, names = v/1000, names[1:]
		}
		unit = clock + names[0] + "/op"
	}
	if size := math.Abs(v); size >= 1e4 && size < 1e12 {
		return strconv.FormatFloat(v, 'f', 0, 64) + " " + unit
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + " " + unit
}

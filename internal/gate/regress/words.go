package regress

import (
	"fmt"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/answer/naming"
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
		outcome = "Measurements of the baseline are missing"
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

// thresholdText is finer than units.Percent, since a user may ask for 0.25%.
func thresholdText(share float64) string { return units.Number(100*share) + "%" }

// explanations word each reason for a reader. A Reason's own text is its value in the JSON.
var explanations = map[Reason]string{
	TooFew:       "too few values to decide",
	Unproven:     "the estimate is past the threshold, but noise could explain it",
	MachineMoved: "a change in the host's speed or the GPU's clock could explain it",
	Retimed:      "the two runs were timed by different methods",
	Truncated:    "changed by one, in a count that go test rounds down",
	NotGated:     "changed, but not judged, since it is a control, or it is not known whether higher or lower is better",
	Noisy:        "within the threshold, but too noisy to call the same",
}

// phrase names the row within a sentence. An answer's name follows what it means.
func (r *Row) phrase() string {
	name := safe.Clip(r.Name, 200)
	if r.answer() {
		return naming.Meaning(name) + " (" + name + ")"
	}
	return name
}

// Absolute words a change from 0, which has no ratio: "+2 allocs/op".
func Absolute(change float64, unit string) string {
	if change <= 0 {
		return Value(change, unit)
	}
	return "+" + Value(change, unit)
}

// Value words a value with its unit: "2.72 µs/op".
func Value(v float64, unit string) string {
	unit = safe.Clip(unit, 24)
	if !strings.HasSuffix("-"+unit, "-"+result.TimeUnit) {
		return units.Number(v) + " " + unit
	}
	clock := strings.TrimSuffix(unit, result.TimeUnit) // as in "gpu-ns/op"
	return strings.Replace(units.Time(v), " ", " "+clock, 1) + "/op"
}

package regress

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/text/origin"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

var verdicts = []Verdict{Failed, Regressed, Improved, Inconclusive, Missing, Added, Same}

// Headline gives the outcome in a sentence.
func (c *Comparison) Headline() string {
	var counts []string
	for _, verdict := range verdicts {
		if count := c.Count(verdict); count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, verdict))
		}
	}
	outcome := "No regression found"
	switch {
	case c.Count(Failed) > 0:
		outcome = "The new run failed"
	case c.Count(Regressed) > 0:
		outcome = "Regression"
	case c.Count(Added)+c.Count(Missing) == len(c.Rows):
		outcome = "Nothing was compared, since no row is in both inputs"
	}
	return c.kind().Aside(outcome) + ": " + strings.Join(counts, ", ")
}

func (c *Comparison) kind() origin.Kind { return origin.KindOf(c.Emulated, c.New.CPU || c.Old.CPU) }

// annotate adds what a reader should know before trusting the rows.
func (c *Comparison) annotate(before, after *dataset.Set, pairs []*pair, options *Options) {
	note := func(format string, args ...any) { c.Notes = append(c.Notes, fmt.Sprintf(format, args...)) }
	if conflict := before.Target.Conflict(after.Target); conflict != "" {
		note("This comparison was forced: %s.", conflict)
	}
	if change := c.ControlChange; change != nil && math.Abs(*change) > c.Threshold {
		if options.Interleaved && options.Control == nil {
			note("The host-only control changed by %s although the runs were interleaved.", Signed(*change))
		} else {
			note("The control changed by %s, so the machine itself moved.", Signed(*change))
		}
	}
	if len(before.Failures) > 0 {
		note("The old run had %d failures, which do not fail the gate.", len(before.Failures))
	}
	widened, tooFew, repeats := 0, 0, false
	for _, p := range pairs {
		if p.Threshold > p.asked {
			widened++
		}
		if p.Reason == TooFew {
			tooFew++
		}
		repeats = repeats || p.fewest() > 1 && (!before.Independent || !after.Independent)
	}
	if tooFew > 0 {
		note("%d of %d rows have too few runs to fail the gate: use %d runs a side (--processes, or go test -count).",
			tooFew, len(pairs), runsForRankTest(len(pairs)))
	}
	if options.Noise != nil {
		note("The history widened the threshold of %d of %d rows.", widened, len(pairs))
	}
	if repeats {
		note("Each line of text is one observation. Repeats from -count share a process, so they understate the noise.")
	}
	if len(before.Warnings)+len(after.Warnings) > 0 {
		note("Some lines of the input could not be read, and the warnings name them.")
	}
}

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
	if unit = safe.Clip(unit, 24); unit == result.TimeUnit {
		names := []string{"ns", "µs", "ms", "s"}
		for len(names) > 1 && math.Abs(v) >= 999.95 {
			v, names = v/1000, names[1:]
		}
		unit = names[0] + "/op"
	}
	if size := math.Abs(v); size >= 1e4 && size < 1e12 {
		return strconv.FormatFloat(v, 'f', 0, 64) + " " + unit
	}
	return strconv.FormatFloat(v, 'g', 4, 64) + " " + unit
}

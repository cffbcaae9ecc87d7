package answer

import (
	"fmt"
	"math"

	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// figure words an estimate with its interval: "2 µs (95% interval 1.9 µs to 2.1 µs)".
func figure(e stat.Estimate, format func(float64) string) string {
	return format(e.Value) + intervalWords(e, format)
}

// intervalWords is empty for an interval too narrow to show in the digits given.
func intervalWords(e stat.Estimate, format func(float64) string) string {
	switch low, high := format(e.Low), format(e.High); {
	case !e.Bounded():
		return " (too few processes for an interval)"
	case low != high:
		return fmt.Sprintf(" (95%% interval %s to %s)", low, high)
	}
	return ""
}

// gap words a difference in time, also as a share of baseline: "400 ns, or 5% (95% interval …)".
func gap(d stat.Estimate, baseline float64) string {
	text := units.Time(d.Value)
	if share := shareWords(d.Value, baseline); share != "" {
		text += ", or " + share
	}
	return text + intervalWords(d, units.Time)
}

// shareWords is empty for a share of 1,000% or more, which tells a reader nothing.
func shareWords(part, whole float64) string {
	if share := part / whole; whole > 0 && math.Abs(share) < 10 {
		return units.Percent(share)
	}
	return ""
}

// sentences joins those that are not empty.
func sentences(parts ...string) string { return prose.Join(" ", parts...) }

// remedy says what would settle an inconclusive estimate.
func remedy(e stat.Estimate) string {
	if !e.Bounded() {
		return fmt.Sprintf("A 95%% interval needs %d processes, and this run has %d: run with --processes %d or more.",
			stat.MinForInterval, e.N, stat.MinForInterval)
	}
	return fmt.Sprintf("The processes disagree too much to tell: run with --processes %d, on an idle machine with locked clocks.", 3*e.N)
}

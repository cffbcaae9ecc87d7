package answer

import (
	"fmt"
	"slices"
	"strings"

	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// figure words an estimate with its interval: "2 µs (95% interval 1.9 µs to 2.1 µs)".
func figure(e stat.Estimate, format func(float64) string) string {
	if !e.Bounded() {
		return format(e.Value) + " (no interval)"
	}
	return fmt.Sprintf("%s (95%% interval %s to %s)", format(e.Value), format(e.Low), format(e.High))
}

// sentences joins those that are not empty.
func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
}

// times words a ratio: "1.2×".
func times(ratio float64) string { return units.Number(ratio) + "×" }

// remedy says what would settle an inconclusive estimate.
func remedy(e stat.Estimate) string {
	if !e.Bounded() {
		return fmt.Sprintf("An interval takes %d processes and this has %d: run with --processes %d or more.",
			stat.FewestForInterval, e.N, stat.FewestForInterval)
	}
	return fmt.Sprintf("The processes disagree too much to tell: run with --processes %d, on an idle machine with locked clocks.", 3*e.N)
}

package answer

import (
	"fmt"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// otherMemories words the arms at one size that the answer itself leaves out.
func otherMemories(arms []*result.Case) []string {
	var others []string
	for _, c := range arms {
		if c.Arm != catalog.ArmConstant && c.Arm != catalog.ArmGlobal {
			others = append(others, latencyWords(c, timeOf(c).Value)+" from "+c.Label)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []string{"At " + units.Size(arms[0].X.Value) + ", a read takes " + listWords(others) + "."}
}

func coldLaps(r costRatio) []string {
	constant := summary.Medians(r.subject.Metric(catalog.UnitColdCycles))
	global := summary.Medians(r.base.Metric(catalog.UnitColdCycles))
	if len(constant) == 0 || len(global) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("A kernel's first read of each line takes %s cycles from %s and %s from global memory.",
		units.Number(constant.Estimate().Value), r.subject.Label, units.Number(global.Estimate().Value))}
}

// throughputDetails compares all the memories, with the device full.
func throughputDetails(run *result.Run) []string {
	if run.Emulated {
		return nil
	}
	var details []string
	for _, panel := range groupCases(timed(run, catalog.SeriesTable), func(c *result.Case) string { return c.Panel }) {
		// All memories hold 1 KiB, as they do in the look-ups.
		arms := Typical(comparisons(panel), func(arms []*result.Case) int { return arms[0].X.Value * typicalSize / units.KiB })
		details = append(details, throughputWords(arms, "With "+arms[0].Panel+", at "+units.Size(arms[0].X.Value))...)
	}
	for _, arms := range comparisons(timed(run, catalog.SeriesLookup)) {
		details = append(details, throughputWords(arms, "With look-ups at "+arms[0].Panel+", at 1 KiB")...)
	}
	return append(details, throughputWords(timed(run, catalog.SeriesCoefficients), "With 8 fixed coefficients, which a store may alias")...)
}

// throughputWords compares each arm with plain global memory, where the processes agree.
func throughputWords(arms []*result.Case, opening string) []string {
	var words []string
	for _, c := range arms {
		if r, ok := costRatioOf(c, armOf(arms, catalog.ArmGlobal)); ok && c != r.base && r.verdict() != stat.Inconclusive {
			words = append(words, times(r.Value)+" for "+c.Label)
		}
	}
	if len(words) == 0 {
		return nil
	}
	return []string{opening + ", a kernel's time over that with plain global memory is " + listWords(words) + "."}
}

// clockWords says what the clock was doing while latency was measured.
func clockWords(run *result.Run) []string {
	var words []string
	for _, c := range timed(run, catalog.SeriesClock) {
		if rate := summary.Medians(c.Metric(catalog.UnitClockRate)); len(rate) > 0 {
			words = append(words, fmt.Sprintf("The clock ran at %s MHz. Reading it adds %s cycles to each 61 loads, which is not subtracted.",
				units.Number(rate.Estimate().Value), units.Number(timeOf(c).Value)))
		}
	}
	throttled := 0
	for _, c := range timed(run, catalog.SeriesLatency) {
		for _, p := range c.Metrics[0].Processes {
			throttled += p.Throttled
		}
	}
	if throttled > 0 {
		words = append(words, fmt.Sprintf("The clock was throttled in %d of the latency samples: lock it with nvidia-smi --lock-gpu-clocks.", throttled))
	}
	return words
}

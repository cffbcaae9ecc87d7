package answer

import (
	"fmt"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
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
	return []string{"At " + units.Size(arms[0].X.Value) + ", a read takes " + prose.List(others) + "."}
}

func coldLaps(r costRatio) []string {
	constant := summary.Medians(r.subject.Metric(catalog.UnitColdCycles))
	global := summary.Medians(r.base.Metric(catalog.UnitColdCycles))
	if len(constant) == 0 || len(global) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("A kernel's first read of each cache line takes %s cycles from %s and %s from global memory.",
		units.Number(constant.Estimate().Value), r.subject.Label, units.Number(global.Estimate().Value))}
}

// throughputDetails compares all the memories, in kernels that fill the GPU.
func throughputDetails(run *result.Run) []string {
	if run.Emulated {
		return nil
	}
	var details []string
	for _, panel := range groupCases(timed(run, catalog.SeriesTable), func(c *result.Case) string { return c.Panel }) {
		// All memories hold 1 KiB, as they do in the look-ups.
		arms := Typical(comparisons(panel), func(arms []*result.Case) int { return arms[0].X.Value * typicalSize / units.KiB })
		details = append(details, throughputWords(arms, "For a table of "+units.Size(arms[0].X.Value)+" ("+arms[0].Panel+")")...)
	}
	for _, arms := range comparisons(timed(run, catalog.SeriesLookup)) {
		details = append(details, throughputWords(arms, "For look-ups in a table of 1 KiB ("+arms[0].Panel+")")...)
	}
	return append(details, throughputWords(timed(run, catalog.SeriesCoefficients), "For 8 coefficients in a loop that also stores its results")...)
}

// throughputWords compares each arm with plain global memory, where the processes agree.
func throughputWords(arms []*result.Case, opening string) []string {
	var words []string
	for _, c := range arms {
		if r, ok := costRatioOf(c, armOf(arms, catalog.ArmGlobal)); ok && c != r.base && r.verdict() != stat.Inconclusive {
			words = append(words, units.Times(r.Value)+" for "+c.Label)
		}
	}
	if len(words) == 0 {
		return nil
	}
	return []string{opening + ", a kernel's time ÷ its time with plain global memory is " + prose.List(words) + "."}
}

// clockWords says what the clock was doing while latency was measured.
func clockWords(run *result.Run) []string {
	var words []string
	for _, c := range timed(run, catalog.SeriesClock) {
		if rate := summary.Medians(c.Metric(catalog.UnitClockRate)); len(rate) > 0 {
			words = append(words, fmt.Sprintf("The GPU's clock ran at %s MHz. It is read once for every 61 loads, which takes %s cycles that are not subtracted.",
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

package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/analysis/levels"
	"gpubench/internal/analysis/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// readRule says when to use constant memory, given how it compares at its best.
func readRule(run *result.Run, best costRatio) string {
	curve := readCurve(run, catalog.SeriesLatency, catalog.ArmConstant)
	size := best.subject.X.Value
	// Inside the first cache a stray miss is no reason to stop.
	if found := levels.Of(curve); len(found) > 0 && found[0].Edge {
		size = max(size, found[0].Bytes)
	}
	size = keepsUpTo(size, curve, readCurve(run, catalog.SeriesLatency, catalog.ArmGlobal))
	limits := "up to " + units.Size(size)

	spread := readCurve(run, catalog.SeriesDivergence, catalog.ArmConstant)
	if global := readCurve(run, catalog.SeriesDivergence, catalog.ArmGlobal); len(spread) > 0 && len(global) > 0 {
		if addresses := keepsUpTo(1, spread, global); addresses == 1 {
			limits += " and 1 address per warp"
		} else {
			limits += fmt.Sprintf(" and %d addresses per warp", addresses)
		}
	}
	opening, slower := "Rule: ", best.verdict() == stat.Slower
	if best.verdict() == stat.Inconclusive {
		opening, slower = "Provisional rule, from the medians alone: ", best.Value > 1+stat.SameWithin
	}
	if slower {
		return opening + "for indexed reads global memory is faster here. If you use constant memory, use it " + limits + "."
	}
	return opening + "use constant memory " + limits + "."
}

// keepsUpTo returns the last X, from x on, before constant is first slower than
// global. Global's curve may be coarser, and each point then stands until the next.
func keepsUpTo(x int, constant, global []*result.Case) int {
	for _, c := range constant {
		for len(global) > 1 && global[1].X.Value <= c.X.Value {
			global = global[1:]
		}
		if c.X.Value <= x {
			continue
		}
		if r, ok := costRatioOf(c, global[0]); !ok || r.Value > 1+stat.SameWithin {
			break
		}
		x = c.X.Value
	}
	return x
}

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
	return []string{"At the same size, a read takes " + listWords(others) + "."}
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

// levelWords lists the levels of a latency curve, if it has an edge.
func levelWords(curve []*result.Case) []string {
	found := levels.Of(curve)
	if len(found) == 0 || !found[0].Edge {
		return nil
	}
	var words []string
	for _, l := range found {
		reach := " up to " + units.Size(l.Bytes)
		if !l.Edge {
			reach = " from " + units.Size(l.From)
		}
		words = append(words, latencyWords(curve[0], l.Latency)+reach)
	}
	return []string{"Levels of " + curve[0].Label + ": " + listWords(words) + "."}
}

// throughputDetails compares the memories by the whole device's throughput.
func throughputDetails(run *result.Run) []string {
	if !run.Emulated {
		return slices.Concat(
			throughputWords(run, catalog.SeriesCoefficients, "", "With a few fixed coefficients"),
			throughputWords(run, catalog.SeriesLookup, catalog.PanelUniform, "With look-ups at uniform indices"),
			throughputWords(run, catalog.SeriesLookup, catalog.PanelScattered, "With look-ups at scattered indices"))
	}
	if len(timed(run, catalog.SeriesCoefficients))+len(timed(run, catalog.SeriesLookup)) == 0 {
		return nil
	}
	return []string{"The throughput cases time the emulator's interpreter here, and say nothing about memories."}
}

// throughputWords compares each arm of a panel with plain global memory, where the
// processes agree.
func throughputWords(run *result.Run, series, panel, opening string) []string {
	for _, arms := range comparisons(timed(run, series)) {
		var words []string
		for _, c := range arms {
			r, ok := costRatioOf(c, armOf(arms, catalog.ArmGlobal))
			if ok && c.Panel == panel && c != r.base && r.verdict() != stat.Inconclusive {
				words = append(words, times(r.Value)+" for "+c.Label)
			}
		}
		if len(words) > 0 {
			return []string{opening + ", the whole device's throughput against plain global memory is " + listWords(words) + "."}
		}
	}
	return nil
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

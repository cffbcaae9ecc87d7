package answer

import (
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
)

// Display is what a report needs to show an answer, beyond its words and its figure.
type Display struct {
	// Topic heads the advice where the question is not at hand.
	Topic string
	// Figure says what Value is.
	Figure string
	// ChoiceFirst says that the way to use matters more than its figure.
	ChoiceFirst bool
	// YesOrNo says that the verdict answers the question. Any other is for scripts alone.
	YesOrNo bool
	// Background says that it leads to no advice, and is the first that a summary leaves out.
	Background bool
	// Also lists the series that the answer rests on, besides its own.
	Also []string
	// Pictures show it for one run. Where none can be drawn, the plot of its series stands in.
	Pictures []Picture
	// ByRun, if set, has one curve, to be drawn for each of several runs in the place of their figures.
	ByRun *Picture
}

// ConstantOverGlobal names the ratio in which tables and axes compare the two memories.
const ConstantOverGlobal = "time with constant memory ÷ time with global memory"

func displayOf(run *result.Run, a Answer) Display {
	switch a.ID {
	case catalog.AnswerSymbolVsMemcpy:
		return copyDisplay(a)
	case catalog.AnswerFirstCall:
		return firstCallDisplay(run)
	case catalog.AnswerConstVsGlobal:
		return readDisplay(run, a)
	case catalog.AnswerReadLatency:
		return latencyDisplay()
	case catalog.AnswerConstCache:
		return cacheDisplay(a)
	case catalog.AnswerDivergence:
		return divergenceDisplay()
	case catalog.AnswerBroadcast:
		if len(run.Environment.Devices) == 1 {
			return Display{Topic: "Devices", Figure: "time for one device", Also: []string{catalog.SeriesBroadcastContexts}}
		}
		return Display{Topic: "Devices", Figure: "time for each additional device"}
	case catalog.AnswerBroadcastContexts:
		return Display{Topic: "Contexts", Figure: "time for each additional context"}
	case catalog.AnswerUpdate:
		return updateDisplay(a)
	}
	return Display{YesOrNo: true} // a question that an experiment declared
}

// copyDisplay shows what the symbol call, and a copy to its saved address, take longer than the plain copy.
func copyDisplay(a Answer) Display {
	d := Display{Topic: "Copies", Figure: "extra time for each call", YesOrNo: true}
	if a.Pair == nil || a.Value == nil {
		return d
	}
	size, extra := a.Pair.Base.X.Value, units.Time(*a.Value)
	if *a.Value > 0 {
		extra = "+" + extra
	}
	d.Pictures = []Picture{{
		Title: "The extra time of a copy to constant memory",
		Shows: ExtraTime,
		Curves: []Curve{
			{Series: a.Series, Arm: catalog.ArmToConstant, Base: catalog.ArmToMalloc},
			{Series: a.Series, Arm: catalog.ArmToAddress, Base: catalog.ArmToMalloc},
		},
		Marks: []Mark{{float64(size), units.Size(size) + ": " + extra}},
	}}
	return d
}

// firstCallDisplay shows the naive program both ways round.
func firstCallDisplay(run *result.Run) Display {
	calls := Picture{Title: "The first, second and later calls of a process", Shows: Bars, Scale: Log}
	for _, arm := range []string{catalog.ArmFirst, catalog.ArmSecond, catalog.ArmSteady} {
		calls.Curves = append(calls.Curves, Curve{Series: catalog.SeriesSymbolFirst, Arm: arm}, Curve{Series: catalog.SeriesMemcpyFirst, Arm: arm})
	}
	return Display{
		Topic:    "First call",
		Figure:   "extra time for the first call",
		Also:     []string{catalog.SeriesSymbolFirst, catalog.SeriesMemcpyFirst, catalog.SeriesPhases},
		Pictures: []Picture{calls, settlingPicture(run)},
	}
}

// readDisplay shows a kernel's time with constant memory divided by its time with global
// memory, for each way of indexing.
func readDisplay(run *result.Run, a Answer) Display {
	d := Display{Topic: "Reads", Figure: "largest table that a loop reads faster from constant memory", Also: []string{catalog.SeriesCost}}
	curve := func(panel string) Curve {
		return Curve{Series: a.Series, Panel: panel, Arm: catalog.ArmConstant, Base: catalog.ArmGlobal, Label: panel}
	}
	ratios := Picture{Title: "Constant compared with global memory, by table size", Shows: TimeRatio, YLabel: ConstantOverGlobal}
	// Only in a loop does the better memory depend on the size.
	loop := ratios
	loop.Title, loop.Curves = "Constant compared with global memory: "+catalog.PanelLoop, []Curve{curve(catalog.PanelLoop)}
	for _, panel := range groupCases(timed(run, a.Series), func(c *result.Case) string { return c.Panel }) {
		ratios.Curves = append(ratios.Curves, curve(panel[0].Panel))
		d.ByRun = &loop
	}
	if a.Value != nil && *a.Value > 0 {
		ratios.Marks = []Mark{{*a.Value, "in a loop, constant is faster up to " + units.RoughSize(*a.Value)}}
	}
	d.Pictures = []Picture{ratios}
	return d
}

func latencyDisplay() Display {
	curve := Curve{Series: catalog.SeriesLatency, Arm: catalog.ArmConstant, Base: catalog.ArmGlobal, Label: "one thread"}
	return Display{
		Topic: "Latency", Figure: ConstantOverGlobal, Background: true,
		Pictures: []Picture{{Title: "Latency of one read: constant compared with global memory", Shows: TimeRatio, YLabel: ConstantOverGlobal, Curves: []Curve{curve}}},
	}
}

// twoMemories is constant memory, and global memory as far as constant memory goes.
func twoMemories(series string) []Curve {
	return []Curve{{Series: series, Arm: catalog.ArmConstant}, {Series: series, Arm: catalog.ArmGlobal, Clipped: true}}
}

func cacheDisplay(a Answer) Display {
	latency := Picture{
		Title:  "Latency of one read, by working set size",
		Curves: append(twoMemories(catalog.SeriesLatency), Curve{Series: catalog.SeriesLatency, Arm: catalog.ArmUniform}),
		Scale:  Log,
		Bare:   true,
	}
	if a.Value != nil {
		latency.Marks = []Mark{{*a.Value, "first-level cache: " + units.Size(int(math.Round(*a.Value)))}}
	}
	return Display{
		Topic:    "Cache",
		Figure:   "size of the first-level constant cache",
		Also:     []string{catalog.SeriesLatency, catalog.SeriesCaches},
		Pictures: []Picture{latency},
		ByRun:    &Picture{Title: "Latency of one read from constant memory, by working set size", Curves: latency.Curves[:1]},
	}
}

func divergenceDisplay() Display {
	return Display{
		Topic:  "Divergence",
		Figure: "time with 32 addresses in a warp ÷ time with one address",
		Pictures: []Picture{{
			Title:  "Latency of one read, by the number of addresses that a warp reads",
			Curves: twoMemories(catalog.SeriesDivergence),
			XLabel: "distinct addresses in a warp",
			Scale:  FromZero,
		}},
	}
}

func updateDisplay(a Answer) Display {
	return Display{
		Topic:       "Parameters",
		Figure:      "time for each launch with the fastest method, including the kernel",
		ChoiceFirst: true,
		Also:        []string{catalog.SeriesUpdatePipelined, catalog.SeriesUpdateFilling, catalog.SeriesUpdateFillingPipelined},
		Pictures: []Picture{
			chosenWays(catalog.SeriesUpdateFilling, a.Filling, fillingKernel+", waiting after each launch", "filling"),
			chosenWays(catalog.SeriesUpdateFillingPipelined, a.FillingPipelined, fillingKernel+", queuing many launches", "filling-pipelined"),
			chosenWays(catalog.SeriesUpdate, a.Choices, idleKernel+", waiting after each launch", ""),
			chosenWays(catalog.SeriesUpdatePipelined, a.Pipelined, idleKernel+", queuing many launches", "pipelined"),
		},
	}
}

// chosenWays shows the ways to use, beside plain parameters and the plain symbol copy.
func chosenWays(series string, choices []Choice, loop, suffix string) Picture {
	p := Picture{Title: "Passing new values to " + loop, Suffix: suffix, YLabel: "for each launch, including the kernel"}
	if len(choices) == 0 {
		return p
	}
	for _, choice := range append(slices.Clone(choices), Choice{Arm: catalog.ArmByParams}, Choice{Arm: catalog.ArmBySymbol}) {
		curve := Curve{Series: series, Arm: choice.Arm}
		if !slices.Contains(p.Curves, curve) {
			p.Curves = append(p.Curves, curve)
		}
	}
	return p
}

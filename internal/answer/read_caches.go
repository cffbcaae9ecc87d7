package answer

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

const (
	// finestStep is the largest ratio between neighbours on constant memory's finest grid.
	finestStep = 1.125
	// sharedAbove is the percentage of its lines that a cache loses only to reads that use it.
	sharedAbove = 25

	cacheCondition = "A table that fits may still be read faster from global memory, depending on how the kernel indexes it."
)

func constCache(run *result.Run) []Answer {
	a := Answer{
		ID: catalog.AnswerConstCache, Unit: "bytes", Series: catalog.SeriesLatency,
		Question: "How much constant memory fits in the first cache?",
	}
	caches := timed(run, catalog.SeriesCaches)
	first := armOf(caches, catalog.CacheConstant)
	size := metricOf(first, catalog.UnitCacheSize)
	if size.N == 0 {
		return cacheFromCurve(run, a)
	}
	a.Verdict = Measured
	a.setFigure(size)
	advice := "Expect cache misses beyond " + units.RoughSize(size.Value) + " of constants"
	finding := fmt.Sprintf("The first constant cache holds %s: %s.", figure(size, units.RoughSize), hitAndMiss(first))
	if uniform := uniformCache(caches); uniform != nil {
		own := metricOf(uniform, catalog.UnitCacheSize)
		advice += ", or beyond " + units.RoughSize(own.Value) + " in a loop where a whole warp reads one address"
		finding += fmt.Sprintf(" Loads of one address for the whole warp go through a smaller uniform cache, of %s: %s.", figure(own, units.RoughSize), hitAndMiss(uniform))
	}
	a.say(advice+".", finding, cacheCondition)
	a.Details = slices.Concat(cacheDetails(caches), sharingDetails(run))
	return []Answer{a}
}

// metricOf estimates a metric of c, which may be nil. N is 0 unless most of the
// case's processes gave it.
func metricOf(c *result.Case, unit string) stat.Estimate {
	if c == nil {
		return stat.Estimate{}
	}
	if values := summary.Medians(c.Metric(unit)); 2*len(values) > len(summary.Main(c)) {
		return values.Estimate()
	}
	return stat.Estimate{}
}

// uniformCache returns the cache of uniform loads, if it is smaller than the first constant cache.
func uniformCache(caches []*result.Case) *result.Case {
	uniform := armOf(caches, catalog.CacheUniform)
	own, first := metricOf(uniform, catalog.UnitCacheSize), metricOf(armOf(caches, catalog.CacheConstant), catalog.UnitCacheSize)
	if own.N == 0 || first.N > 0 && finestStep*own.Value >= first.Value {
		return nil
	}
	return uniform
}

func hitAndMiss(cache *result.Case) string {
	return fmt.Sprintf("a hit takes %s cycles and a miss %s cycles",
		units.Number(timeOf(cache).Value), units.Number(metricOf(cache, catalog.UnitMissCycles).Value))
}

func cacheDetails(caches []*result.Case) []string {
	var details []string
	for _, c := range caches {
		name := c.Label
		switch {
		case c.Arm == catalog.CacheUniform && uniformCache(caches) == nil:
			continue
		case c.Arm == catalog.CacheL2 && armOf(caches, catalog.CacheFarL2) != nil:
			name = "near half of L2"
		case c.Arm == catalog.CacheFarL2:
			name = "whole L2, with its far half,"
		}
		sizes := []string{"holds all the data that could be tried"}
		if size := metricOf(c, catalog.UnitCacheSize); size.N > 0 {
			sizes[0] = "holds " + figure(size, units.RoughSize)
		}
		if line := metricOf(c, catalog.UnitLineSize); line.N > 0 {
			sizes = append(sizes, "has lines of "+units.RoughSize(line.Value))
		}
		if fetch := metricOf(c, catalog.UnitFetchSize); fetch.N > 0 {
			sizes = append(sizes, "fetches "+units.RoughSize(fetch.Value)+" at a time")
		}
		if ways := metricOf(c, catalog.UnitWays); ways.N > 0 {
			sizes = append(sizes, fmt.Sprintf("is %d-way set associative", int(ways.Value)))
		}
		details = append(details, fmt.Sprintf("The %s %s; %s.", name, prose.List(sizes), hitAndMiss(c)))
	}
	return details
}

// sharingDetails says which memories' reads go through one cache. It says nothing
// unless global reads were seen to push out their own lines.
func sharingDetails(run *result.Run) []string {
	panels := groupCases(timed(run, catalog.SeriesSharing), func(c *result.Case) string { return c.Panel })
	if !slices.ContainsFunc(slices.Concat(panels...), func(c *result.Case) bool { return c.Panel == c.Arm && timeOf(c).Value > sharedAbove }) {
		return nil
	}
	var details []string
	for _, panel := range panels {
		var with, without []string
		for _, c := range panel {
			switch {
			case c.Panel == c.Arm:
			case timeOf(c).Value > sharedAbove:
				with = append(with, c.Label)
			default:
				without = append(without, c.Label)
			}
		}
		cache := "L1"
		if panel[0].Panel == catalog.ArmConstant {
			cache = "The first constant cache"
		}
		if len(with) > 0 {
			details = append(details, cache+" also serves reads of "+prose.List(with)+".")
		}
		if len(without) > 0 {
			details = append(details, cache+" does not serve reads of "+prose.List(without)+".")
		}
	}
	return details
}

// cacheFromCurve answers from the latency curve, in a run with no search for the edge.
func cacheFromCurve(run *result.Run, a Answer) []Answer {
	curve := readCurve(run, a.Series, catalog.ArmConstant)
	found := levels.Of(curve)
	if len(found) == 0 {
		return unanswered(run, a, catalog.ArmConstant)
	}
	first, label := found[0], curve[0].Label
	a.Verdict, a.Details = stat.Inconclusive, levelWords(curve, nil)
	switch {
	case !first.Edge:
		a.Finding = fmt.Sprintf("A read from %s takes %s at every size from %s to %s, so the first cache's size lies outside that range.",
			label, latencyWords(curve[0], first.Latency), units.Size(first.From), units.Size(first.Bytes))
	case float64(first.Next) > finestStep*float64(first.Bytes):
		a.Finding = fmt.Sprintf("The first cache for %s holds at least %s and less than %s. For its exact size, run again with --only Read.",
			label, units.Size(first.Bytes), units.Size(first.Next))
	default:
		size := edgeEstimate(curve, first)
		a.Verdict = Measured
		a.setFigure(size)
		a.say("Expect cache misses beyond "+units.Size(first.Bytes)+" of constants.",
			fmt.Sprintf("The first cache for %s holds %s. A read takes %s inside it, and %s beyond.",
				label, figure(size, units.RoughSize), latencyWords(curve[0], first.Latency), latencyWords(curve[0], first.Miss())),
			cacheCondition)
	}
	return []Answer{a}
}

// edgeEstimate returns the edge of the curve of all processes, with an interval
// over the edges that each process finds by itself.
func edgeEstimate(curve []*result.Case, first levels.Level) stat.Estimate {
	own := map[int][]levels.Point{}
	for _, c := range curve {
		for process, latency := range summary.Main(c) {
			own[process] = append(own[process], levels.Point{Bytes: c.X.Value, Latency: latency})
		}
	}
	edges := summary.PerProcess{}
	for process, points := range own {
		if found := levels.Find(points); len(found) > 0 {
			edges[process] = float64(found[0].Bytes)
		}
	}
	e := edges.Estimate()
	e.Value = float64(first.Bytes)
	e.Low, e.High = min(e.Low, e.Value), max(e.High, e.Value)
	return e
}

// globalLevels words the levels of global memory, by name on a GPU.
func globalLevels(run *result.Run) []string {
	curve := readCurve(run, catalog.SeriesLatency, catalog.ArmGlobal)
	var names []string
	if devices := run.Environment.Devices; len(devices) > 0 && !devices[0].CPU {
		names = levels.Names(levels.Of(curve), devices[0].CacheBytes)
	}
	return levelWords(curve, names)
}

// levelWords lists the levels of a latency curve, if it has an edge. An edge lies
// somewhere after the last size measured that fits.
func levelWords(curve []*result.Case, names []string) []string {
	found := levels.Of(curve)
	if len(found) == 0 || !found[0].Edge {
		return nil
	}
	var words []string
	for i, l := range found {
		text := latencyWords(curve[0], l.Latency)
		if i < len(names) {
			text += " in " + names[i]
		}
		if l.Edge {
			words = append(words, fmt.Sprintf("%s (which ends between %s and %s)", text, units.Size(l.Bytes), units.Size(l.Next)))
		} else {
			words = append(words, fmt.Sprintf("%s (from %s)", text, units.Size(l.From)))
		}
	}
	return []string{"As the data grows, a read from " + curve[0].Label + " takes " + prose.List(words) + "."}
}

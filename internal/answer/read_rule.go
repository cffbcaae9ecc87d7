package answer

import (
	"cmp"
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// indexings holds each way of indexing, and how a sentence names the tables read so.
var indexings = []struct{ id, panel, tables string }{
	{catalog.IndexingFixed, catalog.PanelFixed, "at fixed offsets"},
	{catalog.IndexingUniform, catalog.PanelLoop, "in a loop with all threads at one address"},
	{catalog.IndexingPerThread, catalog.PanelPerThread, "by an index for each thread"},
}

// tableRule is constant memory's time over global memory's for one way of
// indexing, by ascending size.
type tableRule struct {
	id, panel, tables string
	// within holds the sizes from the smallest for as long as constant memory is no
	// slower, if it wins at any. beyond holds the rest.
	within, beyond []costRatio
}

func tableRules(run *result.Run) []tableRule {
	var rules []tableRule
	for _, way := range indexings {
		var ratios []costRatio
		for _, arms := range comparisons(timed(run, catalog.SeriesTable)) {
			if r, ok := costRatioOf(armOf(arms, catalog.ArmConstant), armOf(arms, catalog.ArmGlobal)); ok && arms[0].Panel == way.panel {
				ratios = append(ratios, r)
			}
		}
		if len(ratios) == 0 {
			continue
		}
		end := slices.IndexFunc(ratios, func(r costRatio) bool { return r.Value > 1+stat.SameWithin })
		if end < 0 {
			end = len(ratios)
		}
		if !slices.ContainsFunc(ratios[:end], costRatio.wins) {
			end = 0
		}
		rules = append(rules, tableRule{way.id, way.panel, way.tables, ratios[:end], ratios[end:]})
	}
	return rules
}

// wins goes by the median alone where there is no interval.
func (r costRatio) wins() bool {
	return r.Value < 1-stat.SameWithin && (r.High < 1 || !r.Bounded())
}

func (r costRatio) size() int { return r.base.X.Value }

func byValue(a, b costRatio) int { return cmp.Compare(a.Value, b.Value) }

// rangeWords words the least and the most of ratios: "0.4× to 0.9×".
func rangeWords(ratios []costRatio) string {
	least, most := times(slices.MinFunc(ratios, byValue).Value), times(slices.MaxFunc(ratios, byValue).Value)
	if least == most {
		return least
	}
	return least + " to " + most
}

func (t tableRule) rule() Rule {
	r := Rule{Indexing: t.id, Label: t.panel, Wins: "never", Beyond: "not measured"}
	if len(t.within) > 0 {
		r.ConstantUpTo = t.within[len(t.within)-1].size()
		r.Wins, r.Within = "up to "+units.Size(r.ConstantUpTo), rangeWords(t.within)
	}
	if len(t.beyond) > 0 {
		r.GlobalFrom = t.beyond[0].size()
		r.Beyond = rangeWords(t.beyond) + ", from " + units.Size(r.GlobalFrom)
	}
	return r
}

// adviseByRules gives the table of rules, and the same in words.
func adviseByRules(a *Answer, rules []tableRule, latency, doubt string) {
	var constant, global, costs []string
	var gains []costRatio
	for _, t := range rules {
		r := t.rule()
		a.Rules, gains = append(a.Rules, r), append(gains, t.within...)
		if len(t.within) > 0 {
			constant = append(constant, t.tables+" "+r.Wins)
		}
		if len(t.beyond) == 0 {
			continue
		}
		tables := t.tables
		if len(t.within) > 0 {
			tables = "in such a loop"
			if t.id != catalog.IndexingUniform {
				tables = t.tables
			}
			tables += " from " + units.Size(r.GlobalFrom)
		}
		global = append(global, tables)
		if worst := slices.MaxFunc(t.beyond, byValue); worst.Value > 1+stat.SameWithin {
			costs = append(costs, "up to "+times(worst.Value)+" "+tables)
		}
		if !t.beyond[0].Bounded() {
			a.Verdict, doubt = stat.Inconclusive, remedy(t.beyond[0].Estimate)
		}
	}
	if len(gains) > 0 {
		costs = slices.Insert(costs, 0, "down to "+times(slices.MinFunc(gains, byValue).Value)+" where it wins")
		if !gains[0].Bounded() {
			a.Verdict, doubt = stat.Inconclusive, remedy(gains[0].Estimate)
		}
	}
	finding := "With the device full, a kernel is no faster with constant memory."
	if len(costs) > 0 {
		finding = "With the device full, a kernel's time with constant memory, over that with global memory, goes " + listWords(costs) + "."
	}
	a.Series = catalog.SeriesTable
	a.say(sentences(useFor("constant", constant), useFor("global", global)), sentences(finding, latency), sentences(
		"This holds where reading the table sets the pace. Other work shrinks the gap, and in a loop can reverse even a wide one: gpubench tune tries your own kernel.", doubt))
}

func useFor(memory string, tables []string) string {
	if len(tables) == 0 {
		return ""
	}
	return fmt.Sprintf("Use %s memory for a table read %s.", memory, listWordsBy(tables, ", or "))
}

// adviseByLookUps says what a run with no sweep of table sizes supports. Latency
// alone supports nothing: a full device hides it.
func adviseByLookUps(run *result.Run, a *Answer, latency, doubt string) {
	var lost, costs []string
	for _, arms := range comparisons(timed(run, catalog.SeriesLookup)) {
		if r, ok := costRatioOf(armOf(arms, catalog.ArmConstant), armOf(arms, catalog.ArmGlobal)); ok && r.verdict() == stat.Slower {
			lost, costs = append(lost, arms[0].Panel), append(costs, figure(r.Estimate, times)+" at "+arms[0].Panel)
		}
	}
	const unknown = "This run did not measure throughput by table size, so it gives no size up to which constant memory wins: run all of Read for that."
	if len(lost) == 0 {
		a.say("", latency, sentences(unknown, doubt))
		return
	}
	a.say("Use global memory for look-ups in a table of 1 KiB, at "+listWordsBy(lost, " or ")+".",
		sentences("With the device full, their time with constant memory, over that with global memory, is "+listWords(costs)+".", latency),
		sentences(unknown, doubt))
}

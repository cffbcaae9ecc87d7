package regress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// maxCauses is as many sentences as are worth reading before the rows.
const maxCauses = 5

// cause is the rows in one unit whose names share a part, such as a call.
type cause struct{ part, unit string }

// parts returns what the row's name is made of. An answer has the parts in which
// its case differs from the one that it is measured against.
func (p *pair) parts() []string {
	if pairing := p.NewSeries.Pairing; pairing != nil {
		base := strings.Split(pairing.Base, "/")
		own := slices.DeleteFunc(strings.Split(pairing.Subject, "/"), func(part string) bool { return slices.Contains(base, part) })
		return append(own, p.Benchmark)
	}
	return slices.Compact(append(strings.Split(p.Benchmark, "/"), p.Benchmark))
}

// causes puts each regressed row down to the part of its name whose rows got
// worse most consistently, and words each such part in a sentence.
func causes(pairs []*pair) []string {
	sentences, explained := []string{}, map[string]bool{}
	open := func(p *pair) bool { return p.Verdict == Regressed && !explained[p.Pkg+p.Name] }
	if !slices.ContainsFunc(pairs, open) {
		return sentences
	}
	sharing := map[cause][]*pair{}
	for _, p := range pairs {
		for _, part := range p.parts() {
			if p.gated() {
				sharing[cause{part, p.Unit}] = append(sharing[cause{part, p.Unit}], p)
			}
		}
	}
	candidates := slices.SortedFunc(maps.Keys(sharing), func(a, b cause) int {
		// Of parts that fit equally, a call says most, and then the longest.
		return cmp.Or(cmp.Compare(b.call(), a.call()), len(b.part)-len(a.part), cmp.Compare(a.part, b.part), cmp.Compare(b.unit, a.unit))
	})
	for len(sentences) < maxCauses {
		candidates = slices.DeleteFunc(candidates, func(c cause) bool { return !slices.ContainsFunc(sharing[c], open) })
		if len(candidates) == 0 {
			return sentences
		}
		best := slices.MaxFunc(candidates, func(a, b cause) int { return cmp.Compare(fit(sharing[a], explained), fit(sharing[b], explained)) })
		sentences = append(sentences, best.sentence(sharing[best]))
		for _, p := range sharing[best] {
			explained[p.Pkg+p.Name] = true
		}
	}
	if rest := count(pairs, open); rest > 0 {
		sentences = append(sentences, units.Count(rest, "other measurement")+" regressed too.")
	}
	return sentences
}

// fit is high for rows of which many got worse, and few did not.
func fit(rows []*pair, explained map[string]bool) float64 {
	var sum float64
	for _, p := range rows {
		if !explained[p.Pkg+p.Name] && p.loss() > 0 {
			sum += min(p.loss()/p.Margin, 1)
		}
	}
	share := sum / float64(len(rows))
	return sum * share * share
}

// call returns the function that the part names, or "".
func (c cause) call() string {
	if name, ok := strings.CutPrefix(c.part, "call="); ok {
		return name
	}
	return ""
}

// alike reports whether the quartiles of some amounts of one sign are within a factor of two, so that their median describes them.
func alike(amounts []float64) bool {
	sorted := slices.Sorted(slices.Values(amounts))
	ratio := stat.Percentile(sorted, 75) / stat.Percentile(sorted, 25)
	return ratio >= 0.5 && ratio <= 2
}

func (c cause) sentence(rows []*pair) string {
	var amounts, shares []float64
	// The other rows are too noisy to say how much.
	worse := slices.DeleteFunc(slices.Clone(rows), func(p *pair) bool { return !p.surelyWorse() })
	for _, p := range worse {
		amounts = append(amounts, *p.Shift)
		if *p.Old > 0 && !p.difference() {
			shares = append(shares, *p.Shift / *p.Old)
		}
	}
	amount := Absolute(stat.Median(amounts), c.unit)
	switch {
	case len(shares) == 0:
	case alike(amounts):
		amount += " (" + units.Change(stat.Median(shares)) + ")"
	default:
		amount = units.Change(stat.Median(shares))
	}
	if len(rows) == 1 {
		subject := rows[0].phrase()
		if rows[0].answer() {
			subject = prose.Capital(subject)
		}
		return fmt.Sprintf("%s got worse: %s.", subject, amount)
	}
	subject := cmp.Or(c.call(), "Benchmarks with "+c.part+" in their names")
	return fmt.Sprintf("%s got worse: typically %s. The change is clear in %d of %d benchmarks, and counts as a regression in %d.",
		safe.Clip(subject, 200), amount, len(worse), len(rows), count(rows, func(p *pair) bool { return p.Verdict == Regressed }))
}

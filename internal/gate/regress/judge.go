package regress

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// alpha bounds the chance that noise alone makes any row regress.
const alpha = 0.05

// mostRuns is where an estimate of the runs needed stops.
const mostRuns = 1000

// judge gives every pair its verdict.
func judge(pairs []*pair, machine control) {
	answers := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return !p.answer() })
	cases, share := slices.DeleteFunc(slices.Clone(pairs), (*pair).answer), 0.0
	if slices.ContainsFunc(answers, func(p *pair) bool { return p.leastP() < answersShare*alpha }) {
		share = answersShare
		judgeFamily(answers, share, machine)
	} else {
		cases = pairs
	}
	judgeFamily(cases, 1-share, machine)
	blameBases(pairs)
}

// judgeFamily judges rows that are corrected together, at a share of alpha.
func judgeFamily(pairs []*pair, share float64, machine control) {
	candidates := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return !p.gated() || p.still() })
	level := taroneLevel(candidates, share*alpha, 0)
	// A still row would join the candidates if it moved.
	levelWithOneMore := taroneLevel(candidates, share*alpha, 1)
	family := slices.DeleteFunc(candidates, func(p *pair) bool { return p.leastP() >= level })
	holm(family, share)
	for _, p := range pairs {
		p.couldFail = p.leastP() < levelWithOneMore || p.leastP() < level && !p.still()
		p.Verdict, p.Reason = p.verdict(level, machine)
		switch p.Reason {
		case TooFew:
			p.RunsNeeded = runsForRankTest(len(pairs))
		case Unproven, Noisy:
			if !p.summarised() {
				p.RunsNeeded = p.runsForNoise(len(family))
			}
		}
	}
}

// taroneLevel returns the level at which to admit rows to the correction, by
// Tarone's method: a row with too few observations to reach it cannot fail, so
// it does not count against the others. extra rows are admitted at any level.
func taroneLevel(candidates []*pair, total float64, extra int) float64 {
	least := make([]float64, len(candidates))
	for i, p := range candidates {
		least[i] = p.leastP()
	}
	slices.Sort(least)
	for k := 1; ; k++ {
		if level := total / float64(k); sort.SearchFloat64s(least, level)+extra <= k {
			return level
		}
	}
}

// holm sets the corrected p-value of each row that moved past its threshold. The
// others count as tests that found nothing.
func holm(family []*pair, share float64) {
	var moved []*pair
	for _, p := range family {
		if p.moved() {
			p.P = new(p.pValue())
			moved = append(moved, p)
		}
	}
	slices.SortStableFunc(moved, func(a, b *pair) int { return cmp.Compare(*a.P, *b.P) })
	highest := 0.0
	for i, p := range moved {
		highest = max(highest, min(1, *p.P*float64(len(family)-i)/share))
		*p.P = highest
	}
}

func (p *pair) verdict(level float64, machine control) (Verdict, Reason) {
	switch {
	case !p.gated() && p.moved():
		return Inconclusive, NotGated
	case !p.gated():
		return Same, ""
	case p.truncated && p.moved():
		return Inconclusive, Truncated
	case p.leastP() >= level && (!p.still() || p.leastP() >= alpha):
		return Inconclusive, TooFew
	case !p.moved() && math.Abs(p.delta()) > p.margin(p.asked):
		return Inconclusive, UsualNoise
	case !p.moved() && p.same():
		return Same, ""
	case !p.moved():
		return Inconclusive, Noisy
	case p.P == nil || *p.P >= alpha || !p.bulkMoved():
		return Inconclusive, Unproven
	case p.retimed:
		return Inconclusive, Retimed
	}
	if reason := machine.of(p).excuse(p, level); reason != "" {
		return Inconclusive, reason
	}
	if p.sign() == p.worse() {
		return Regressed, ""
	}
	return Improved, ""
}

// runsForRankTest returns the runs a side at which the rank test alone could
// pass the correction over this many rows.
func runsForRankTest(rows int) int {
	runs := fewestForT
	for 2*leastRankP(runs, runs)*float64(rows) >= alpha {
		runs++
	}
	return runs
}

// runsForNoise estimates the runs a side that would have a four in five chance
// to prove the change, or to prove it within the margin, if its size and the
// noise stay as they are.
func (p *pair) runsForNoise(rows int) int {
	s, shifts := p.shifts()
	if len(shifts) == 0 {
		return runsForRankTest(rows)
	}
	level, distance := alpha/2/float64(max(rows, 1)), s.at(*p.Old+p.delta())-s.at(*p.Old)
	if !p.moved() {
		level, distance = alpha, s.at(*p.Old+p.sign()*p.margin(p.Threshold))-s.at(*p.New)
	}
	stderr := slices.MinFunc(shifts, func(a, b shift) int { return cmp.Compare(a.stderr, b.stderr) }).stderr
	z := distuv.UnitNormal.Quantile(1-level) + distuv.UnitNormal.Quantile(0.8)
	shortfall := z * stderr / distance
	// The second term is Guenther's allowance for a variance that is estimated.
	runs := float64(p.fewest())*shortfall*shortfall + z*z/4
	if !(runs < mostRuns) {
		return mostRuns
	}
	return max(int(math.Ceil(runs)), fewestForT, p.fewest()+p.fewest()/2)
}

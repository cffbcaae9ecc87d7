package standout

import (
	"math"
	"slices"
	"unique"

	"gpubench/internal/stat"
)

// Pair is one GPU at two times, on the same Hardware.
type Pair struct{ Before, After *Profile }

// Change is what became of one GPU.
type Change struct {
	Pair
	// Compared counts the measurements that it had both times, the controls aside.
	Compared int
	// Gaps holds those that moved, the most significant first, if they are enough to act on.
	Gaps []Gap
	// Differences sets its traits now against those before.
	Differences []Difference
}

// Trend is what became of the GPUs of one model and back end.
type Trend struct {
	Hardware
	Changes []Change
	// Answers holds the median of each answer now and before, moved or not.
	Answers []Gap
	// Gaps holds the measurements in which the group as a whole moved. Many nodes
	// together show a change too small to show on one.
	Gaps     []Gap
	Compared int
}

// Compare sets each GPU against its own past. threshold gives the least share by
// which a measure counts as moved; on one GPU it is at least MinGap.
func Compare(pairs []Pair, threshold func(name, unit string) float64) []*Trend {
	var now []*Profile
	before, tests := map[*Profile]*Profile{}, 0
	for _, pair := range pairs {
		now, before[pair.After], tests = append(now, pair.After), pair.Before, tests+len(pair.After.measurements)
	}
	var trends []*Trend
	for _, g := range groupByHardware(now) {
		t := &Trend{Hardware: g.Hardware}
		for _, p := range g.GPUs {
			t.Changes = append(t.Changes, Change{Pair: Pair{before[p], p}, Differences: differences(p.Setup, before[p].Setup)})
		}
		t.compare(tests, threshold)
		trends = append(trends, t)
	}
	return trends
}

// step is one measurement of one GPU at both times.
type step struct {
	change        *Change
	before, after *measurement
}

func (t *Trend) compare(tests int, threshold func(name, unit string) float64) {
	var order []unique.Handle[Measure]
	steps := map[unique.Handle[Measure]][]step{}
	for i := range t.Changes {
		c := &t.Changes[i]
		earlier := make(map[unique.Handle[Measure]]*measurement, len(c.Before.measurements))
		for j, f := range c.Before.measurements {
			earlier[f.measure] = &c.Before.measurements[j]
		}
		for j, f := range c.After.measurements {
			if earlier[f.measure] == nil {
				continue
			}
			if steps[f.measure] == nil {
				order = append(order, f.measure)
			}
			steps[f.measure] = append(steps[f.measure], step{c, earlier[f.measure], &c.After.measurements[j]})
			if !f.measure.Value().Control {
				c.Compared++
			}
		}
	}
	for _, handle := range order {
		m := handle.Value()
		t.judge(m, steps[handle], threshold(m.Name, m.Unit), tests, len(order))
	}
	t.Gaps = significantGaps(t.Gaps, len(order))
	for _, measure := range order {
		if !measure.Value().Control {
			t.Compared++
		}
	}
	for i, c := range t.Changes {
		t.Changes[i].Gaps = significantGaps(c.Gaps, c.Compared)
	}
}

func (t *Trend) judge(m Measure, steps []step, threshold float64, tests, measures int) {
	var earlier, later []measurement
	for _, s := range steps {
		earlier, later = append(earlier, *s.before), append(later, *s.after)
	}
	scale := scaleOf(slices.Concat(earlier, later))
	before, from := levelsOf(earlier, scale)
	after, to := levelsOf(later, scale)
	moves, nodes := make([]float64, len(steps)), map[string]bool{}
	for i, s := range steps {
		moves[i], nodes[s.change.After.Node] = to[i]-from[i], true
	}
	// A move has the noise of two runs, and none of what sets nodes apart for good.
	noise := stat.NoiseAmong(moves)
	noise.Deviation /= math.Sqrt2
	for i, s := range steps {
		rule := s.change.After.rule(*s.before, s.before.value, max(threshold, MinGap), tests)
		if stat.Between(scale, before[i], after[i], noise).Proves(rule) {
			s.change.Gaps = append(s.change.Gaps, Gap{m, s.after.value, s.before.value})
		}
	}

	was, is := stat.Pool(before), stat.Pool(after)
	is.Place = was.Place + stat.Median(moves)
	// The GPUs of a node share its noise, so only nodes count as runs.
	was.Runs, is.Runs = len(nodes), len(nodes)
	whole := Gap{m, scale.Value(is.Place), scale.Value(was.Place)}
	if m.Question != "" {
		t.Answers = append(t.Answers, whole)
	}
	rule := steps[0].change.After.rule(earlier[0], whole.Other, threshold, measures)
	if len(nodes) >= MinAlike && stat.Between(scale, was, is, noise).Proves(rule) {
		t.Gaps = append(t.Gaps, whole)
	}
}

// Worse reports whether any of the gaps, the control's aside, is on the bad side.
func Worse(gaps []Gap) bool { return slices.ContainsFunc(gaps, Gap.harms) }

func (g Gap) harms() bool { return g.Worse() && !g.Control }

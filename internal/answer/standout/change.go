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
	// Compared counts the figures that it had both times.
	Compared int
	// Gaps holds those that moved, the most telling first, if they are enough to act on.
	Gaps []Gap
	// Differences sets its traits now against those before.
	Differences []Difference
}

// Trend is what became of the GPUs of like hardware.
type Trend struct {
	Hardware
	Changes []Change
	// Answers holds the median of each answer now and before, moved or not.
	Answers []Gap
	// Gaps holds the figures in which the group as a whole moved. Many nodes
	// together show a change too small to show on one.
	Gaps     []Gap
	Compared int
}

// Compare sets each GPU against its own past. threshold gives the least share by
// which a measure counts as moved; on one GPU it is at least LeastGap.
func Compare(pairs []Pair, threshold func(name, unit string) float64) []*Trend {
	var now []*Profile
	before, tests := map[*Profile]*Profile{}, 0
	for _, pair := range pairs {
		now, before[pair.After], tests = append(now, pair.After), pair.Before, tests+len(pair.After.figures)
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

// step is one figure of one GPU at both times.
type step struct {
	change        *Change
	before, after *figure
}

func (t *Trend) compare(tests int, threshold func(name, unit string) float64) {
	var order []unique.Handle[Measure]
	steps := map[unique.Handle[Measure]][]step{}
	for i := range t.Changes {
		c := &t.Changes[i]
		earlier := make(map[unique.Handle[Measure]]*figure, len(c.Before.figures))
		for j, f := range c.Before.figures {
			earlier[f.measure] = &c.Before.figures[j]
		}
		for j, f := range c.After.figures {
			if earlier[f.measure] == nil {
				continue
			}
			if steps[f.measure] == nil {
				order = append(order, f.measure)
			}
			steps[f.measure] = append(steps[f.measure], step{c, earlier[f.measure], &c.After.figures[j]})
			c.Compared++
		}
	}
	for _, handle := range order {
		m := handle.Value()
		t.judge(m, steps[handle], threshold(m.Name, m.Unit), tests, len(order))
	}
	t.Compared, t.Gaps = len(order), telling(t.Gaps, len(order))
	for i, c := range t.Changes {
		t.Changes[i].Gaps = telling(c.Gaps, c.Compared)
	}
}

func (t *Trend) judge(m Measure, steps []step, threshold float64, tests, measures int) {
	var earlier, moves, errors, floors []float64
	nodes := map[string]bool{}
	for _, s := range steps {
		earlier, moves = append(earlier, s.before.value), append(moves, s.after.value-s.before.value)
		errors = append(errors, math.Hypot(s.before.standardError(), s.after.standardError()))
		floors = append(floors, s.change.After.floorFor(m))
		nodes[s.change.After.Node] = true
	}
	// The moves overstate the noise where half the fleet changed, and the earlier
	// figures do where nodes differ for good. Neither understates it.
	sigma := max(stat.Median(errors), min(deviation(moves), math.Sqrt2*deviation(earlier)))
	noise := critical(len(steps), tests) * sigma
	for i, s := range steps {
		gap := Gap{m, s.after.value, s.before.value}
		own := 2 * math.Hypot(s.before.reachToward(s.after.value), s.after.reachToward(s.before.value))
		if math.Abs(moves[i]) > max(noise, own) && gap.wide(max(threshold, LeastGap), floors[i]) {
			s.change.Gaps = append(s.change.Gaps, gap)
		}
	}
	was, move := stat.Median(earlier), stat.Median(moves)
	whole := Gap{m, was + move, was}
	if m.Question != "" {
		t.Answers = append(t.Answers, whole)
	}
	// The GPUs of a node share its noise, so only nodes count as evidence.
	const medianOverMean = 1.25
	noise = critical(len(nodes), measures) * medianOverMean * sigma / math.Sqrt(float64(len(nodes)))
	if len(nodes) >= MinAlike && math.Abs(move) > noise && whole.wide(threshold, stat.Median(floors)) {
		t.Gaps = append(t.Gaps, whole)
	}
}

// Worse reports whether any of the gaps, the control's aside, is on the bad side.
func Worse(gaps []Gap) bool { return slices.ContainsFunc(gaps, Gap.harms) }

func (g Gap) harms() bool { return g.Worse() && !g.Control }

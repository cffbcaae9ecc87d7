package history

import (
	"math"
	"slices"

	gonumstat "gonum.org/v1/gonum/stat"

	"gpubench/internal/stat"
)

const (
	// lasting is the fewest runs, on each side, that confirm a step.
	lasting = 3
	// window is the most runs on either side that say what a change is between.
	window = 30
	// minForCreep is the fewest runs at one level that can show a slope.
	minForCreep = 2 * lasting
	// maxPiece bounds the work of propose. Longer levels are joined afterwards.
	maxPiece = 100
	// penalty is how many variances of the noise a cut must save to be worth a test.
	penalty = 8
	// minNoise stands in for the noise of values that repeat exactly.
	minNoise = 0.001
)

// stretch is the indices of a series' values from start up to end.
type stretch struct{ start, end int }

// search chooses which runs of one series to set against which.
type search struct {
	scale  stat.Scale
	places []float64
	levels []stat.Level
	// rule says what counts as a change from a value.
	rule func(from float64) stat.Rule
}

// compare returns the shift between two stretches, and whether it is a change.
func (s *search) compare(before, after stretch) (shift stat.Shift, changed bool) {
	around := s.places[max(after.start-window, 0):min(after.start+window, len(s.places))]
	old := stat.Pool(s.levels[before.start:before.end])
	shift = stat.Between(s.scale, old, stat.Pool(s.levels[after.start:after.end]), stat.NoiseAlong(around))
	return shift, shift.Proves(s.rule(s.scale.Value(old.Place)))
}

// sides returns the runs next to cut, as far as the neighbouring bounds.
func sides(start, cut, end int) (before, after stretch) {
	return stretch{max(start, cut-window), cut}, stretch{cut, min(end, cut+window)}
}

// bounds returns where each level begins, and then the number of runs.
func (s *search) bounds() []int {
	bounds := s.prune(s.propose())
	for i := 1; i < len(bounds)-1; i++ {
		bounds[i] = s.place(bounds[i-1], bounds[i], bounds[i+1])
	}
	return s.prune(bounds)
}

// smoothed replaces each place with the median of the five around it, which removes
// one or two outliers in a row, and keeps steps where they are. The first and the
// latest runs have fewer neighbours, so that a step among them survives.
func (s *search) smoothed() []float64 {
	out := make([]float64, len(s.places))
	for i := range out {
		reach := min(2, i, len(out)-1-i)
		out[i] = stat.LowMedian(s.places[i-reach : i+reach+1])
	}
	return out
}

// propose returns the bounds that minimise the squared error about each piece's
// mean, plus a penalty for each piece.
func (s *search) propose() []int {
	n, noise := len(s.places), max(stat.NoiseAlong(s.places).Deviation, minNoise)
	sums := make([]float64, n+1)
	for i, x := range s.smoothed() {
		sums[i+1] = sums[i] + (x-s.places[0])/noise
	}
	// The sum of squares is the same however the series is cut, so it is left out.
	best, from := make([]float64, n+1), make([]int, n+1)
	for end := 1; end <= n; end++ {
		best[end] = math.Inf(1)
		for start := max(0, end-maxPiece); start < end; start++ {
			sum := sums[end] - sums[start]
			cost := best[start] + penalty - sum*sum/float64(end-start)
			if cost < best[end] {
				best[end], from[end] = cost, start
			}
		}
	}
	bounds := []int{n}
	for end := n; end > 0; end = from[end] {
		bounds = append(bounds, from[end])
	}
	slices.Reverse(bounds)
	return bounds
}

// prune removes cuts, from the weakest, until each that is left is a step.
func (s *search) prune(bounds []int) []int {
	// A step is infinitely strong.
	strengths := slices.Repeat([]float64{math.Inf(1)}, len(bounds))
	rate := func(i int) {
		if i == 0 || i == len(bounds)-1 {
			return
		}
		before, after := sides(bounds[i-1], bounds[i], bounds[i+1])
		shift, changed := s.compare(before, after)
		strengths[i] = math.Inf(1)
		if !changed || !s.abrupt(before, after) {
			strengths[i] = math.Abs(shift.Amount()) * math.Sqrt(float64(min(before.end-before.start, after.end-after.start)))
		}
	}
	for i := range bounds {
		rate(i)
	}
	for {
		weakest := slices.Index(strengths, slices.Min(strengths))
		if math.IsInf(strengths[weakest], 1) {
			return bounds
		}
		bounds, strengths = slices.Delete(bounds, weakest, weakest+1), slices.Delete(strengths, weakest, weakest+1)
		rate(weakest - 1)
		rate(weakest)
	}
}

// misfit is the sum of the distances of a stretch's places from a level.
func (s *search) misfit(runs stretch, level func(run int) float64) (sum float64) {
	for run := runs.start; run < runs.end; run++ {
		sum += math.Abs(s.places[run] - level(run))
	}
	return sum
}

func (s *search) flat(runs stretch) func(int) float64 {
	median := stat.Median(s.places[runs.start:runs.end])
	return func(int) float64 { return median }
}

// abrupt reports whether two levels fit the runs better than one slope does. A cut
// in a slope would blame a run that changed nothing.
func (s *search) abrupt(before, after stretch) bool {
	both := stretch{before.start, after.end}
	runs := make([]float64, both.end-both.start)
	for i := range runs {
		runs[i] = float64(both.start + i)
	}
	intercept, slope := gonumstat.LinearRegression(runs, s.places[both.start:both.end], nil, false)
	sloping := s.misfit(both, func(run int) float64 { return intercept + slope*float64(run) })
	return len(runs) <= lasting || s.misfit(before, s.flat(before))+s.misfit(after, s.flat(after)) < sloping
}

// place moves a cut to where the runs themselves best fit the two levels. Each level
// has its own noise, with heavy tails, since a new machine often brings both.
func (s *search) place(start, cut, end int) int {
	misfit := func(side stretch) func(float64) float64 {
		places := s.places[side.start:side.end]
		level, noise := stat.Median(places), max(stat.MAD(places), minNoise)
		return func(x float64) float64 {
			z := (x - level) / noise
			return math.Log(noise) + 2*math.Log1p(z*z/3)
		}
	}
	before, after := sides(start, cut, end)
	old, fresh := misfit(before), misfit(after)
	best, lowest, cost := before.start+1, 0.0, 0.0
	for run := before.start + 1; run < after.end-1; run++ {
		cost += old(s.places[run]) - fresh(s.places[run])
		if cost < lowest {
			best, lowest = run+1, cost
		}
	}
	return s.onset(stretch{before.start, best}, stretch{best, after.end})
}

// onset returns the run where a step began. That is earlier than the cut if it
// came in parts, so that a run has left the old level and is not yet at the new.
func (s *search) onset(before, after stretch) int {
	const minShare, minDeviations = 1.0 / 3, 4
	old := s.places[before.start:before.end]
	level, noise := stat.Median(old), max(stat.MAD(old), minNoise)
	step := stat.Median(s.places[after.start:after.end]) - level
	cut := after.start
	for cut > before.start+lasting {
		moved := s.places[cut-1] - level
		if moved/step < minShare || math.Abs(moved) < minDeviations*noise {
			break
		}
		cut--
	}
	return cut
}

// creep sets the last quarter of a level against each earlier one, and returns
// the two that differ most, if that is a change.
func (s *search) creep(level stretch) (from, to stretch, found bool) {
	length := level.end - level.start
	if length < minForCreep {
		return from, to, false
	}
	n := min(max(length/4, lasting), window)
	to = stretch{level.end - n, level.end}
	largest := 0.0
	for quarter := range 3 {
		start := min(level.start+quarter*length/4, to.start-n)
		shift, changed := s.compare(stretch{start, start + n}, to)
		if changed && math.Abs(shift.Amount()) > largest {
			from, largest = stretch{start, start + n}, math.Abs(shift.Amount())
		}
	}
	return from, to, largest > 0
}

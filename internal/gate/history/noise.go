package history

import (
	"cmp"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/stat"
)

// What Noise takes from a history.
const (
	// MinForNoise is the fewest runs that say anything about noise. In three,
	// one change and its undoing would pass for it.
	MinForNoise = 4
	// fewestForShare is the fewest steps that show how far a series follows the
	// control. On fewer, the fit would swallow the noise.
	fewestForShare = 8
	recentRuns     = 30
	// The largest fifth of the steps or swings of a series may be real changes and outliers.
	usualSteps = 0.8
	// noiseReach times the usual swing is 3.5 standard deviations of a normal step.
	noiseReach = 4.5
)

// step is how much slower a series and the control became from one run to the
// next, as logarithms.
type step struct{ series, machine float64 }

// teaches reports whether the entry says anything about the noise of set: it is
// another run on the same setup, undisturbed, and not known to have failed.
func (e *entry) teaches(set *dataset.Set) bool {
	return e.ID != set.ID && e.SameSetup(set) && !e.Rejected && len(e.Failures) == 0 && e.Disturbance() == ""
}

// Noise returns, for each series of set, the relative change that its runs show
// by themselves, and how many runs that is learnt from. Only what a series gave
// back in the next run counts, so a step or a trend is no noise. Nor is the part
// that followed the control, which the comparison discounts when it happens.
func (h *History) Noise(set *dataset.Set, options *regress.Options) (noise map[dataset.Key]float64, runs int) {
	teachers := make([]bool, len(h.Runs))
	for i := len(h.Runs) - 1; i >= 0 && runs < recentRuns; i-- {
		if teachers[i] = h.Runs[i].entry.teaches(set); teachers[i] {
			runs++
		}
	}
	var controls []*Series
	if slices.ContainsFunc(set.Series, func(s dataset.Series) bool { return options.IsControl(s.Name, s.Role) }) {
		controls = slices.DeleteFunc(slices.Clone(h.Series), func(s *Series) bool {
			return s.Target != set.Target || !options.IsControl(s.Name, s.role) || !dataset.Timed(s.Unit)
		})
	}
	noise = map[dataset.Key]float64{}
	for _, s := range h.Series {
		steps := s.steps(teachers, controls)
		if len(steps) < MinForNoise-1 {
			continue
		}
		// Only a gate marks the runs that it failed, but none could pass a swing past the widest threshold.
		widest := math.Log1p(options.Thresholds.For(s.Name, s.Unit) + regress.MostWidening)
		if sizes := slices.DeleteFunc(swings(steps), func(size float64) bool { return size > widest }); len(sizes) > 0 {
			noise[dataset.Key{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit}] = math.Expm1(noiseReach * lowQuantile(sizes, usualSteps))
		}
	}
	return noise, runs
}

// swings returns how much of each step the next one undid.
func swings(steps []step) []float64 {
	follows, sizes := share(steps), make([]float64, len(steps)-1)
	own := func(s step) float64 { return s.series - follows*s.machine }
	for i := range sizes {
		if out, back := own(steps[i]), own(steps[i+1]); out*back < 0 {
			sizes[i] = min(math.Abs(out), math.Abs(back))
		}
	}
	return sizes
}

// steps returns the steps of s between the runs that are marked in among.
func (s *Series) steps(among []bool, controls []*Series) []step {
	var runs []int
	for i, run := range s.Runs {
		if s.Values[i] > 0 && among[run] {
			runs = append(runs, run)
		}
	}
	var steps []step
	for i := 1; i < len(runs); i++ {
		var machine []float64
		for _, control := range controls {
			if slower, ok := control.slowdown(runs[i-1], runs[i]); ok {
				machine = append(machine, slower)
			}
		}
		var next step
		next.series, _ = s.slowdown(runs[i-1], runs[i])
		if len(machine) > 0 && dataset.Timed(s.Unit) {
			next.machine = stat.Median(machine)
		}
		steps = append(steps, next)
	}
	return steps
}

// slowdown is how much slower s became between two runs, as a logarithm, if both have it.
func (s *Series) slowdown(from, to int) (float64, bool) {
	i, hasFrom := slices.BinarySearch(s.Runs, from)
	j, hasTo := slices.BinarySearch(s.Runs, to)
	if !hasFrom || !hasTo || s.Values[i] <= 0 || s.Values[j] <= 0 {
		return 0, false
	}
	if s.Better == result.Higher {
		i, j = j, i
	}
	return math.Log(s.Values[j] / s.Values[i]), true
}

// share is how much of the machine's steps the series follows, from 0 to 1. It is
// the slope with the least absolute error, which a real shift does not sway.
func share(steps []step) float64 {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.machine == 0 })
	if len(steps) < fewestForShare {
		return 0
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.series/a.machine, b.series/b.machine) })
	half := 0.0
	for _, s := range steps {
		half += math.Abs(s.machine) / 2
	}
	middle := steps[slices.IndexFunc(steps, func(s step) bool {
		half -= math.Abs(s.machine)
		return half <= 0
	})]
	return min(max(middle.series/middle.machine, 0), 1)
}

// lowQuantile sorts values, and returns the one at or below a quantile.
func lowQuantile(values []float64, quantile float64) float64 {
	slices.Sort(values)
	return values[int(quantile*float64(len(values)-1))]
}

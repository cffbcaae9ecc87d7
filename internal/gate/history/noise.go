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
	// FewestForNoise is the fewest runs that say anything about noise.
	FewestForNoise = 3
	// fewestForShare is the fewest steps that show how far a series follows the
	// control. On fewer, the fit would swallow the noise.
	fewestForShare = 8
	recentRuns     = 30
	// Of the steps from one run to the next, the largest fifth may be real shifts
	// and outliers. Three times the rest is 3.8 standard deviations of a normal step.
	usualSteps = 0.8
	noiseReach = 3
)

// step is how much slower a series and the control became from one run to the
// next, as logarithms.
type step struct{ series, machine float64 }

// Noise returns, for each series of set, the relative change that runs on the
// same target show by themselves, and how many such runs there are. The run
// itself is left out if the history holds it. So is the part of each change that
// followed the control, which the comparison discounts when it happens.
func (h *History) Noise(set *dataset.Set, options *regress.Options) (noise map[dataset.Key]float64, runs int) {
	for _, run := range h.Runs {
		if run.Target == set.Target && run.ID != set.ID {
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
		if s.Target != set.Target {
			continue
		}
		if steps := h.recentSteps(s, set.ID, controls); len(steps) >= FewestForNoise-1 {
			follows, sizes := share(steps), make([]float64, len(steps))
			for i, step := range steps {
				sizes[i] = math.Abs(step.series - follows*step.machine)
			}
			noise[dataset.Key{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit}] = math.Expm1(noiseReach * lowQuantile(sizes, usualSteps))
		}
	}
	return noise, runs
}

// recentSteps returns the steps of s, without the run that has the ID skip.
func (h *History) recentSteps(s *Series, skip string, controls []*Series) []step {
	var runs []int
	for i := len(s.Runs) - 1; i >= 0 && len(runs) < recentRuns; i-- {
		if s.Values[i] > 0 && h.Runs[s.Runs[i]].ID != skip {
			runs = append(runs, s.Runs[i])
		}
	}
	var steps []step
	for i := 1; i < len(runs); i++ {
		var machine []float64
		for _, control := range controls {
			if slower, ok := control.slowdown(runs[i], runs[i-1]); ok {
				machine = append(machine, slower)
			}
		}
		var next step
		next.series, _ = s.slowdown(runs[i], runs[i-1])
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

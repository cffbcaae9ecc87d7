package history

import (
	"gpubench/internal/gate/dataset"
	"gpubench/internal/stat"
)

// recentRuns is the most runs from which noise is measured.
const recentRuns = 30

// usableForNoise reports whether the entry says anything about the noise of set: it is
// another run on the same setup, undisturbed, and not known to have failed.
func (e *entry) usableForNoise(set *dataset.Set) bool {
	return e.ID != set.ID && e.SameSetup(set) && !e.Rejected && len(e.Failures) == 0 && e.Disturbance() == ""
}

// Noise returns, for each series of set, how far its runs differ by themselves,
// and how many runs were usable for that.
func (h *History) Noise(set *dataset.Set) (noise map[dataset.Key]stat.Noise, runs int) {
	usable := make([]bool, len(h.Runs))
	for i := len(h.Runs) - 1; i >= 0 && runs < recentRuns; i-- {
		usable[i] = h.Runs[i].entry.usableForNoise(set)
		if usable[i] {
			runs++
		}
	}
	paced := map[dataset.Key]bool{}
	for i, key := range set.Keys() {
		paced[key] = len(set.Series[i].Paces) > 0
	}
	noise = map[dataset.Key]stat.Noise{}
	byUnit := map[string][]float64{}
	for _, s := range h.Series {
		var places []float64
		scale := stat.ScaleFor(s.Values, s.baseTime)
		for i, run := range s.Runs {
			if usable[run] {
				places = append(places, scale.At(s.Values[i]))
			}
		}
		// A difference follows the host's pace, which a history does not keep.
		if len(places) < stat.MinForNoise || s.baseTime != 0 {
			continue
		}
		key := dataset.Key{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit}
		noise[key] = stat.NoiseOfHistory(places)
		// Each series follows the pace by its own share, so those with paces say nothing of each other.
		if !paced[key] {
			byUnit[s.Unit] = append(byUnit[s.Unit], noise[key].Deviation)
		}
	}
	usual := map[string]float64{}
	for unit, deviations := range byUnit {
		usual[unit] = stat.LowMedian(deviations)
	}
	for key, own := range noise {
		if !paced[key] {
			noise[key] = own.RaisedToward(usual[key.Unit])
		}
	}
	return noise, runs
}

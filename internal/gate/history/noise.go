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
	assumed, excesses := map[dataset.Key]float64{}, map[string][]float64{}
	for _, s := range h.Series {
		var levels []stat.Level
		var places []float64
		scale := s.scale()
		for i, run := range s.Runs {
			if usable[run] {
				level := s.level(scale, i)
				levels, places = append(levels, level), append(places, level.Place)
			}
		}
		// A difference follows the host's pace, which a history does not keep.
		if len(places) < stat.MinForNoise || s.baseTime != 0 {
			continue
		}
		// Creep swells the first measure, and a few passing gains the second. Neither is noise.
		measured := stat.NoiseAmong(places)
		measured.Deviation = min(measured.Deviation, stat.NoiseAlong(places).Deviation)
		key := dataset.Key{Pkg: s.Pkg, Name: s.Name, Unit: s.Unit}
		noise[key] = measured
		// Each series follows the pace by its own share, so those with paces say nothing of each other.
		if !paced[key] {
			assumed[key] = stat.Pool(levels).AssumedDeviation()
			excesses[s.Unit] = append(excesses[s.Unit], measured.Deviation/assumed[key])
		}
	}
	// A few runs of one series can agree by chance, so each exceeds what is assumed of it at
	// least as far as is usual for its unit. A steady series stays sharp among noisy ones.
	usual := map[string]float64{}
	for unit, factors := range excesses {
		usual[unit] = stat.LowMedian(factors)
	}
	for key, own := range noise {
		noise[key] = stat.Noise{Deviation: max(own.Deviation, usual[key.Unit]*assumed[key]), Runs: own.Runs}
	}
	return noise, runs
}

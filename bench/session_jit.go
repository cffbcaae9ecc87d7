package bench

import (
	"fmt"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
)

// jitWarnings says so if the start with a warm cache compiled its code again.
func jitWarnings(run *result.Run) []string {
	load := func(series string) (ns float64) {
		for _, c := range run.Measured(series, catalog.ArmFirstSymbol) {
			var times []float64
			for _, p := range c.Metrics[0].Processes {
				times = append(times, p.Steady...)
			}
			ns = stat.Median(times)
		}
		return ns
	}
	// No compiler is done in less, so a shorter time says nothing of its cache.
	const minCompile = 10e6
	cold, warm := load(catalog.SeriesJITCold), load(catalog.SeriesJITWarm)
	if run.Emulated || cold < minCompile || warm < cold/2 {
		return nil
	}
	return []string{fmt.Sprintf("loading device code took %.0f ms with a warm JIT cache and %.0f ms with a cold one, so the cache was not used: "+
		"unset CUDA_FORCE_PTX_JIT, and check CUDA_CACHE_MAXSIZE and that the temporary folder can be written", warm/1e6, cold/1e6)}
}

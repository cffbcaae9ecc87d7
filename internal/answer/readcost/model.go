package readcost

import (
	"errors"
	"math"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
)

const warpThreads = 32

// Model is what reads and arithmetic cost on one GPU.
type Model struct {
	Device string `json:"device"`
	// Capability is the compute capability: 90 for sm_90.
	Capability int `json:"capability"`
	// Cache is the first constant cache. UniformCache is that of uniform loads, which is the same where they have none.
	Cache        Cache `json:"cache"`
	UniformCache Cache `json:"uniform_cache"`
	// Curves holds each of catalog.CostCurves by its arm.
	Curves map[string][]Point `json:"curves"`
}

// Cache is the shape of a cache.
type Cache struct {
	Bytes     int `json:"bytes"`
	LineBytes int `json:"line_bytes"`
	Ways      int `json:"ways"`
}

// Lines is how many lines the cache holds.
func (c Cache) Lines() int { return c.Bytes / c.LineBytes }

// Sets is how many sets its lines fall in.
func (c Cache) Sets() int { return max(c.Lines()/c.Ways, 1) }

// Point is the whole device's time for each warp of a kernel in which a thread makes so many reads.
type Point struct {
	Reads       int     `json:"reads"`
	Nanoseconds float64 `json:"ns"`
}

var errNotMeasured = errors.New("it lacks the costs of reads on a CUDA GPU: measure them with `gpubench run --only Read`")

// Of returns the model of a run's GPU.
func Of(run *result.Run) (*Model, error) {
	if run.Emulated {
		return nil, errors.New("it is emulated, and says nothing about a GPU")
	}
	cache, found := cacheOf(run, catalog.CacheConstant)
	if !found || len(run.Environment.Devices) == 0 {
		return nil, errNotMeasured
	}
	m := &Model{Device: run.DeviceName(), Capability: run.Environment.Devices[0].Capability, Cache: cache, UniformCache: cache, Curves: map[string][]Point{}}
	if uniform, found := cacheOf(run, catalog.CacheUniform); found {
		m.UniformCache = uniform
	}
	for _, curve := range catalog.CostCurves {
		cases := run.Measured(catalog.SeriesCost, curve.Arm())
		for _, reads := range curve.Reads {
			i := slices.IndexFunc(cases, func(c *result.Case) bool { return c.X.Value == reads })
			if i < 0 {
				return nil, errNotMeasured
			}
			rate := median(&cases[i].Metrics[0])
			if !(rate > 0) {
				return nil, errNotMeasured
			}
			const picoseconds = 1000
			m.Curves[curve.Arm()] = append(m.Curves[curve.Arm()], Point{reads, math.Ceil(picoseconds*float64(reads*warpThreads)/rate) / picoseconds})
		}
	}
	return m, nil
}

func median(m *result.Metric) float64 { return summary.Medians(m).Estimate().Value }

func cacheOf(run *result.Run, arm string) (Cache, bool) {
	for _, c := range run.Measured(catalog.SeriesCaches, arm) {
		whole := func(unit string) int { return int(median(c.Metric(unit))) }
		cache := Cache{whole(catalog.UnitCacheSize), whole(catalog.UnitLineSize), whole(catalog.UnitWays)}
		if cache.Ways > 0 && cache.LineBytes > 0 && cache.Bytes >= cache.LineBytes {
			return cache, true
		}
	}
	return Cache{}, false
}

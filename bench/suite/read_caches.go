package suite

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/text/units"
)

const (
	// wideStep is past any line, and an odd number of short ones, so that links
	// this far apart take a line each and use all of a cache's sets.
	wideStep = 5 * shortLineBytes
	// A chain in order of fetchLinks, maxFetch apart, fits constant memory.
	fetchLinks, maxFetch = 127, 512
	// splitL2Bytes is less than the smallest L2 that comes in two halves, an A30's.
	splitL2Bytes = 20 * units.MiB
)

// cacheLevel is a cache, as one memory's latency curve shows it.
type cacheLevel struct {
	arm, label, memory string
	// rank counts the curve's levels before it, or with inL2 only those of L2.
	rank int
	inL2 bool
}

var cacheLevels = []cacheLevel{
	{arm: catalog.CacheUniform, label: "uniform cache", memory: catalog.ArmUniform},
	{arm: catalog.CacheConstant, label: "first constant cache", memory: catalog.ArmConstant},
	{arm: catalog.CacheConstant2, label: "second constant cache", memory: catalog.ArmConstant, rank: 1},
	{arm: catalog.CacheL1, label: "L1", memory: catalog.ArmGlobal},
	{arm: catalog.CacheReadOnly, label: "read-only cache", memory: catalog.ArmLDG},
	{arm: catalog.CacheTexture, label: "texture cache", memory: catalog.ArmTexture},
	{arm: catalog.CacheL2, label: "L2", memory: catalog.ArmGlobal, inL2: true},
	{arm: catalog.CacheFarL2, label: "whole L2, with its far half", memory: catalog.ArmGlobal, rank: 1, inL2: true},
}

// The metrics of a cache, in order.
const metricHit, metricMiss, metricSize, metricLine, metricFetch, metricWays = 0, 1, 2, 3, 4, 5

func planReadCaches(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesCaches, "The sizes of the caches, and the cost of a hit and a miss")
	for _, level := range cacheLevels {
		if level.arm == catalog.CacheFarL2 && p.Devices[0].CacheBytes < splitL2Bytes {
			continue
		}
		m := memoryNamed(memories, level.memory)
		c := readCase(m, catalog.SeriesCaches)
		c.Axes[1] = bench.Axis{Key: "cache", Value: level.arm}
		c.Arm, c.Label = level.arm, level.label
		c.Detail = level.arm != catalog.CacheUniform && level.arm != catalog.CacheConstant
		c.Skip = cmp.Or(p.API.Offers(cuda.CycleCounter), c.Skip)
		// A sample is a whole search, of dozens of launches.
		c.Samples, c.Cost = 1, 20*time.Millisecond
		c.Metrics = []bench.Metric{
			{Unit: catalog.UnitCycles, Better: result.Lower}, {Unit: catalog.UnitMissCycles, Better: result.Lower},
			{Unit: catalog.UnitCacheSize, Better: result.Neutral}, {Unit: catalog.UnitLineSize, Better: result.Neutral},
			{Unit: catalog.UnitFetchSize, Better: result.Neutral},
		}
		if m.upload == cuda.CallMemcpyToSymbol && level.rank == 0 {
			c.Metrics = append(c.Metrics, bench.Metric{Unit: catalog.UnitWays, Better: result.Neutral})
		}
		c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareCache(e, m, level) }
		p.Add(c)
	}
}

// cacheSearch measures one cache by chases whose shapes follow from the chases before.
type cacheSearch struct {
	cacheLevel
	env   *bench.Env
	m     readMemory
	found levels.Level
	// wrong is the first wrong end point of any chase.
	wrong error
}

func prepareCache(e *bench.Env, m readMemory, level cacheLevel) (bench.Trial, error) {
	s := &cacheSearch{cacheLevel: level, env: e, m: m}
	found, err := bench.Shared(e, "levels of "+m.arm, func(*bench.Env) ([]levels.Level, error) { return s.survey() })
	if err != nil {
		return bench.Trial{}, err
	}
	if m.capacity == 0 {
		found = slices.DeleteFunc(slices.Clone(found), func(l levels.Level) bool { return !l.Edge || l.InL2(e.Devices[0].CacheBytes) != level.inL2 })
	}
	if level.rank >= len(found) {
		return bench.Trial{}, &cuda.UnsupportedError{What: "a device with a " + level.label, Reason: "the latency of " + m.label + " shows no such level"}
	}
	s.found = found[level.rank]
	return bench.Trial{Measure: s.measure, Verify: func() error { return s.wrong }}, nil
}

// survey finds the memory's levels on the coarse grid.
func (s *cacheSearch) survey() ([]levels.Level, error) {
	limit := cmp.Or(s.m.capacity, 2*maxLap)
	if s.m.arm == catalog.ArmGlobal {
		limit = pastLastCache(s.env.Devices[0])
	}
	var curve []levels.Point
	coarse := readGrid(2, limit)
	for _, size := range readGrid(4, limit) {
		if size < s.m.smallest() || !slices.Contains(coarse, size) && !aroundL2(s.env.Devices[0], size) {
			continue
		}
		latency, err := s.latencyAt(size)
		if err != nil {
			return nil, err
		}
		curve = append(curve, levels.Point{Bytes: size, Latency: latency})
	}
	return levels.Find(curve), s.wrong
}

func (s *cacheSearch) latencyAt(bytes int) (float64, error) {
	return s.latency(s.m.spaced(bytes, min(s.m.lineBytes(), bytes/2)))
}

// latency returns the cycles of a warm load in a new chain.
func (s *cacheSearch) latency(shape chainShape) (float64, error) {
	e := s.env.Fork(s.env.Rand)
	c, err := newChase(e, s.m, shape)
	var warm float64
	if err == nil {
		_, warm, err = c.lap()
		s.wrong = cmp.Or(s.wrong, c.wrong)
	}
	return warm, errors.Join(err, e.Release())
}

func (s *cacheSearch) measure(r *bench.Reading) error {
	l := s.found
	r.Values[metricHit], r.Values[metricMiss] = l.Latency, l.Miss()
	size, err := l.Narrow(s.m.lineBytes(), s.latencyAt)
	if err != nil {
		return err
	}
	if s.arm == catalog.CacheFarL2 { // whose lines are the near half's
		r.Values[metricSize] = float64(size)
		return nil
	}
	fetch, miss, err := s.fetchSize(size)
	r.Values[metricFetch] = float64(fetch)
	if err != nil || !l.Edge {
		r.Values[metricMiss] = miss
		return err
	}
	size, line, err := s.lineSize(size, fetch)
	r.Values[metricSize], r.Values[metricLine] = float64(size), float64(line)
	if err != nil || len(r.Values) <= metricWays {
		return err
	}
	ways, err := s.ways(size, line)
	r.Values[metricWays] = float64(ways)
	return err
}

// ways returns how many lines a set holds. Links that lie a whole cache apart all fall in one set.
func (s *cacheSearch) ways(size, line int) (int, error) {
	for links := 2; links <= size/line && links*size <= s.m.capacity; links++ {
		latency, err := s.latency(s.m.spaced(links*size, size))
		if err != nil || !s.hits(latency) {
			return links - 1, err
		}
	}
	return size / line, nil
}

func (s *cacheSearch) hits(latency float64) bool {
	return latency < s.found.Latency+(s.found.Miss()-s.found.Latency)/4
}

// fetchSize returns how much one miss brings in, and what it costs. In a walk
// through memory that the cache does not hold, every load misses once the step is
// that long, and at most every second one before.
func (s *cacheSearch) fetchSize(size int) (fetch int, miss float64, err error) {
	steps := doublings(8, maxFetch)
	var cycles []float64
	if s.found.Edge && s.m.upload == cuda.CallMemcpyToSymbol && 4*size <= s.m.capacity {
		// A cold walk would miss the next cache too, so this one is too long to fit.
		for _, step := range steps {
			latency, err := s.latency(workingSet(max(4*size, 2*step), step, s.m.linkBytes()).inOrder())
			if err != nil {
				return 0, 0, err
			}
			cycles = append(cycles, latency)
		}
	} else {
		cycles, err = s.coldWalks(steps)
		if err != nil {
			return 0, 0, err
		}
	}
	miss = slices.Max(cycles)
	allMiss := min(miss, s.found.Latency+0.7*(miss-s.found.Latency))
	return steps[slices.IndexFunc(cycles, func(c float64) bool { return c >= allMiss })], miss, nil
}

// coldWalks returns the cycles of a load in a first walk at each step. A kernel
// starts with every cache empty but L2, which a large chase empties.
func (s *cacheSearch) coldWalks(steps []int) (cycles []float64, err error) {
	e := s.env.Fork(s.env.Rand)
	defer func() { err = errors.Join(err, e.Release()) }()
	walks := make([]*chase, len(steps))
	for i, step := range steps {
		walks[i], err = newChase(e, s.m, workingSet(fetchLinks*step, step, s.m.linkBytes()).inOrder())
		if err != nil {
			return nil, err
		}
	}
	if s.inL2 {
		if _, err := s.latencyAt(pastLastCache(e.Devices[0])); err != nil {
			return nil, err
		}
	}
	for _, c := range walks {
		if !s.inL2 {
			if err := inTurn(c.before...)(); err != nil {
				return nil, err
			}
		}
		cold, _, err := c.lap()
		if err != nil {
			return nil, err
		}
		s.wrong, cycles = cmp.Or(s.wrong, c.wrong), append(cycles, cold)
	}
	return cycles, nil
}

// lineSize returns the cache's size over the number of lines that it holds. It
// first halves a size that was found with links more than a line apart: links a
// fetch apart leave no line out.
func (s *cacheSearch) lineSize(found, fetch int) (size, line int, err error) {
	// fits is asked of three quarters of a size, and so is far from any edge.
	fits := func(links, step int) bool {
		links = links * 3 / 4
		if err != nil || links < 2 {
			return err == nil
		}
		if s.m.capacity > 0 && links*step > s.m.capacity {
			return false
		}
		var latency float64
		latency, err = s.latency(s.m.spaced(links*step, step))
		return s.hits(latency)
	}
	size = found
	for step := s.m.lineBytes(); step > fetch && !fits(size/fetch, fetch); step /= 2 {
		size /= 2
	}
	line = 4 * shortLineBytes
	for line > fetch && fits(size/(line/2), wideStep) {
		line /= 2
	}
	return size, line, err
}

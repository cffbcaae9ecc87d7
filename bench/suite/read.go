package suite

import (
	"cmp"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
)

const (
	warpThreads = 32
	// readSamples is few because each sample averages a thousand loads or more.
	readSamples = 3
)

// planRead asks when a kernel reads constant memory faster than global memory.
func planRead(p *bench.Plan) {
	if p.API.Offers(cuda.CycleCounter) == nil {
		p.Method("One thread follows a random cycle of links, one in each cache line, and reads the clock around every 61 loads. " +
			"The first lap gives the time with cold caches. The cost of the clock reads is reported and not subtracted. " +
			"Nanoseconds use the clock rate measured after each sample. For divergence, a warp follows up to 32 chains in adjacent words. " +
			"A binary search finds each cache's size, and varying the step between links gives its line size and how much it fetches on a miss. " +
			"Throughput is timed by events around a kernel that fills the device. Every result is checked against the host's.")
	} else {
		p.Method("One thread follows a random cycle of links, one in each cache line. " +
			"Latency is the extra time, by events, that a long walk takes over a short one, divided by its extra loads. " +
			"Throughput is timed by events around a kernel that fills the device. Every result is checked against the host's.")
	}
	memories := readMemories(p)
	planReadClock(p)
	planReadLatency(p, memories)
	planReadDivergence(p, memories)
	planReadTables(p, memories)
	planReadCosts(p, memories)
	planReadThroughput(p, memories)
	planReadCaches(p, memories)
	planReadSharing(p, memories)
}

func planReadLatency(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesLatency, "Read latency by working set")
	for _, size := range readGrid(8, pastLastCache(p.Devices[0])) {
		for _, m := range memories {
			if nearEdge := m.arm == catalog.ArmGlobal && aroundL2(p.Devices[0], size); !nearEdge && !m.measuredAt(size, p.Full) {
				continue
			}
			c := chaseCase(p, m, catalog.SeriesLatency, m.shape(p, size))
			c.X, c.Detail = bench.BySize("size", size), !m.answers() || size > constantChainBytes || size&(size-1) != 0
			p.Add(c)
		}
	}
}

func planReadDivergence(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesDivergence, "Read cost by distinct addresses in a warp")
	divergent := []string{catalog.ArmConstant, catalog.ArmGlobal, catalog.ArmLDG, catalog.ArmShared, catalog.ArmParam}
	for addresses := 1; addresses <= warpThreads; addresses *= 2 {
		for _, m := range memories {
			if !slices.Contains(divergent, m.arm) {
				continue
			}
			c := chaseCase(p, m, catalog.SeriesDivergence, warpRows(addresses, m.linkBytes()))
			c.X, c.Detail = bench.ByCount("addresses", addresses), !m.answers()
			c.Skip = cmp.Or(p.API.Offers(cuda.Warps, cuda.CycleCounter), c.Skip)
			p.Add(c)
		}
	}
}

// readCase starts a case that reads the memory m.
func readCase(m readMemory, series string, axes ...bench.Axis) bench.Case {
	return bench.Case{
		Axes:   slices.Concat([]bench.Axis{{Key: "measure", Value: series}}, axes, []bench.Axis{{Key: "memory", Value: m.arm}}),
		Series: series, Arm: m.arm, Label: m.label,
		Calls:   []cuda.Call{m.upload, cuda.CallLaunchKernel},
		Skip:    m.missing,
		Samples: readSamples, FewProcesses: true, Detail: true,
	}
}

// answers reports whether the memory is one of the two that the answers choose between.
func (m *readMemory) answers() bool {
	return m.arm == catalog.ArmConstant || m.arm == catalog.ArmGlobal
}

func chaseCase(p *bench.Plan, m readMemory, series string, shape chainShape) bench.Case {
	c := readCase(m, series)
	c.Skip = cmp.Or(c.Skip, m.noChase)
	// The sweeps before all samples take about 10 ns a line.
	c.Cost = time.Duration(shape.lines) * 10 * time.Nanosecond
	trial := (*chase).byCycles
	c.Metrics = []bench.Metric{{Unit: catalog.UnitCycles, Better: result.Lower}, {Unit: catalog.UnitLoadTime, Better: result.Lower}}
	switch {
	case p.API.Offers(cuda.CycleCounter) != nil:
		trial, c.Metrics = (*chase).bySlope, c.Metrics[1:]
		c.Calls = append(c.Calls, cuda.CallEventElapsedTime)
		c.Samples, c.Cost = slopeSamples, c.Cost+5*time.Millisecond
	case shape.hasColdLap():
		c.Metrics = append(c.Metrics, bench.Metric{Unit: catalog.UnitColdCycles, Better: result.Lower})
	}
	c.Prepare = func(e *bench.Env) (bench.Trial, error) {
		ch, err := newChase(e, m, shape)
		if err != nil {
			return bench.Trial{}, err
		}
		return trial(ch)
	}
	return c
}

// readGrid returns the sizes from 64 B to limit, in even steps of whole lines within each octave.
func readGrid(steps, limit int) []int {
	var sizes []int
	for octave := shortLineBytes; octave <= limit; octave *= 2 {
		for size := octave; size < 2*octave && size <= limit; size += max(octave/steps, shortLineBytes) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// aroundL2 reports whether size is one of four an octave between half of a split
// L2 and the whole. The far half's level is too short for two an octave to show.
func aroundL2(device cuda.Device, size int) bool {
	return device.CacheBytes >= splitL2Bytes && !device.CPU &&
		size >= device.CacheBytes/2 && size <= device.CacheBytes && slices.Contains(readGrid(4, size), size)
}

// pastLastCache returns the largest working set: the first of the coarse grid
// that is three times the last cache, which leaves some points beyond that cache.
func pastLastCache(device cuda.Device) int {
	const unknownCache, limit = 32 * units.MiB, 512 * units.MiB
	if device.Capability == 0 && !device.CPU {
		return limit // NVIDIA's OpenCL reports the sum of the L1 caches, far less than L2
	}
	for _, size := range readGrid(2, limit) {
		if size >= max(3*cmp.Or(device.CacheBytes, unknownCache), constantChainBytes) {
			return size
		}
	}
	return limit
}

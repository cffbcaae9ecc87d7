package suite

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// These follow kernels/read_table.cu.
const (
	storingBlocks   = 64
	tableLookups    = 64
	paramTableBytes = 2 * units.KiB
	// The longest unrolled reads: of constant and plain global memory, and of the others.
	longUnrollBytes, shortUnrollBytes = 8 * units.KiB, 2 * units.KiB
)

const (
	// waveBlocks of 256 threads are as many as any multiprocessor holds at once.
	waveBlocks = 8
	// Every arm's grid is sized to last tableTime, so that the launch's own few
	// microseconds are the same small share of each.
	tableTime = 120 * time.Microsecond
	maxWaves  = 256
)

// indexing is a way for a kernel to pick the words of a table that it reads.
type indexing struct {
	name, panel string
	// kernel is the name of its kernels, before the memory's.
	kernel string
	// sizes are measured by default, and fullSizes in full.
	sizes, fullSizes []int
	// reads returns how many words of a table each thread reads, and result what it stores.
	reads  func(words int) int
	result func(table []float32, thread int) float32
}

func doublings(from, to int) (sizes []int) {
	for size := from; size <= to; size *= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

var indexings = []indexing{
	{
		name: catalog.IndexingFixed, panel: catalog.PanelFixed, kernel: "fixed",
		sizes: doublings(64, longUnrollBytes), fullSizes: doublings(64, longUnrollBytes),
		reads: func(words int) int { return words }, result: alternatingSum,
	}, {
		name: catalog.IndexingUniform, panel: catalog.PanelLoop, kernel: "loop",
		sizes:     []int{64, 128, 256, 384, 512, units.KiB, 4 * units.KiB, 16 * units.KiB},
		fullSizes: readGrid(2, constantChainBytes),
		reads:     func(words int) int { return words }, result: alternatingSum,
	}, {
		name: catalog.IndexingPerThread, panel: catalog.PanelPerThread, kernel: "scattered",
		sizes: []int{64, 256, units.KiB, 4 * units.KiB, 16 * units.KiB}, fullSizes: doublings(64, constantChainBytes),
		reads: func(int) int { return tableLookups }, result: scatteredSum,
	},
}

// alternatingSum is the table as a polynomial at 1, or in odd threads at -1.
func alternatingSum(table []float32, thread int) (sum float32) {
	x := float32(1 - 2*(thread%2))
	for _, word := range table {
		sum = sum*x + word
	}
	return sum
}

func scatteredSum(table []float32, thread int) (sum float32) {
	state, shift := uint32(thread*thread)*2654435761, bits.LeadingZeros32(uint32(len(table)))+1
	for range tableLookups {
		state = state*1664525 + 1013904223
		sum += table[state>>shift]
	}
	return sum
}

// capacity returns the largest table that is read from a memory, or 0 if none is.
func (way indexing) capacity(arm string) int {
	largest := map[string]int{
		catalog.ArmConstant: constantChainBytes, catalog.ArmGlobal: constantChainBytes,
		catalog.ArmLDG: constantChainBytes, catalog.ArmTexture: constantChainBytes,
		catalog.ArmShared: sharedChainBytes, catalog.ArmParam: paramTableBytes,
	}[arm]
	if way.name == catalog.IndexingFixed && arm != catalog.ArmConstant && arm != catalog.ArmGlobal {
		return min(largest, shortUnrollBytes)
	}
	return largest
}

func planReadTables(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesTable, "Whole-device throughput by table size")
	for _, way := range indexings {
		sizes := way.sizes
		if p.Full {
			sizes = way.fullSizes
		}
		for _, size := range sizes {
			// Software takes seconds over the large tables, and says nothing of memories.
			if size > 256 && p.Devices[0].Emulated() && !p.Full {
				break
			}
			for _, m := range memories {
				if size > way.capacity(m.arm) {
					continue
				}
				c := readCase(m, catalog.SeriesTable, bench.Axis{Key: "indexing", Value: way.name})
				c.Panel, c.X, c.Detail = way.panel, bench.BySize("size", size), !m.answers()
				c.Calls = append(c.Calls, cuda.CallEventElapsedTime)
				c.Metrics = []bench.Metric{{Unit: catalog.UnitReadRate, Better: result.Higher}}
				c.Skip = cmp.Or(c.Skip, m.noChase)
				if m.arm == catalog.ArmParam {
					c.Skip = cmp.Or(c.Skip, needCapability(p.Devices[0], 35, "a table in kernel parameters"))
				}
				c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareTable(e, way, m, size) }
				p.Add(c)
			}
		}
	}
}

// tableRead is a table in one memory, and the kernel that fills the device with reads of it.
type tableRead struct {
	indexing
	env   *bench.Env
	watch stopwatch
	name  string
	// The grid has waves times wave blocks.
	wave, waves int
	out         cuda.Ptr
	table       []float32
	home        tableHome
}

func prepareTable(e *bench.Env, way indexing, m readMemory, size int) (bench.Trial, error) {
	device, err := openReadDevice(e)
	if err != nil {
		return bench.Trial{}, err
	}
	t := &tableRead{indexing: way, env: e, name: way.kernel + "_" + m.arm, table: make([]float32, size/4), waves: 1}
	t.wave = max(device.device.Multiprocessors, 1)
	if !device.device.CPU && !device.device.Emulated() {
		t.wave *= waveBlocks
	}
	t.watch, err = newStopwatch(e, device)
	if err != nil {
		return bench.Trial{}, err
	}
	t.out, err = e.Malloc(4 * storingBlocks * fillThreads)
	if err != nil {
		return bench.Trial{}, err
	}
	if m.arm == catalog.ArmParam {
		size = paramTableBytes
	}
	t.home, err = newTableHome(e, m, kernels.ReadTable, "table_words", size)
	if err != nil {
		return bench.Trial{}, err
	}
	trial := bench.Trial{Measure: t.measure, Renew: t.renew, Verify: t.verify}
	return trial, inTurn(t.renew, t.sizeGrid)()
}

// sizeGrid finds the waves that last tableTime. The first launch may load the
// kernel, and one wave is mostly the launch, so it takes a few tries.
func (t *tableRead) sizeGrid() error {
	for try := range 4 {
		elapsed, err := t.time()
		if err != nil {
			return err
		}
		waves := min(max(int(math.Round(float64(t.waves)*float64(tableTime)/float64(max(elapsed, 1)))), 1), maxWaves)
		if try > 0 && waves == t.waves {
			break
		}
		t.waves = waves
	}
	return nil
}

// renew draws small whole numbers, so that no sum is rounded. They lie below and
// above 16 in turn, so that the last table's sum cannot pass for this one's.
func (t *tableRead) renew() error {
	floor := float32(1)
	if t.table[0] < 16 {
		floor += 16
	}
	for i := range t.table {
		t.table[i] = floor + float32(t.env.Rand.IntN(15))
		binary.LittleEndian.PutUint32(t.home.source.Bytes[4*i:], math.Float32bits(t.table[i]))
	}
	return t.home.deliver()
}

func (t *tableRead) time() (time.Duration, error) {
	args := append([]cuda.Arg{cuda.PtrArg(t.out), cuda.Uint32Arg(uint32(len(t.table)))}, t.home.args...)
	return t.watch.time(kernelRun{kernels.ReadTable, t.name, cuda.Shape{Blocks: t.wave * t.waves, Threads: fillThreads}, args})
}

func (t *tableRead) measure(r *bench.Reading) error {
	elapsed, err := t.time()
	r.Values[0] = float64(t.reads(len(t.table))) * float64(t.wave*t.waves*fillThreads) / float64(elapsed)
	return err
}

// verify checks what every thread of the last blocks stored. All blocks do the same work.
func (t *tableRead) verify() error {
	var block []byte
	for thread := range fillThreads {
		block = binary.LittleEndian.AppendUint32(block, math.Float32bits(t.result(t.table, thread)))
	}
	return expectAt(t.env, t.out, 0, bytes.Repeat(block, min(t.wave*t.waves, storingBlocks)))
}

// tableHome is where a kernel finds a table.
type tableHome struct {
	// deliver takes the table from source to there, and waits.
	source  cuda.Host
	deliver func() error
	// args end the kernel's arguments.
	args []cuda.Arg
}

// newTableHome makes room for size bytes in the memory m. In constant memory,
// that is a symbol of image.
func newTableHome(e *bench.Env, m readMemory, image *cuda.Image, symbol string, size int) (h tableHome, err error) {
	rt := e.Runtime
	h.source, err = e.Host(size, cuda.Pageable)
	if err != nil {
		return h, err
	}
	from := h.source.Ptr
	switch m.upload {
	case cuda.CallMemcpyToSymbol:
		to, err := e.Symbol(image, symbol)
		h.deliver = inTurn(func() error { return rt.MemcpyToSymbol(to, from, size, 0, cuda.HostToDevice) }, rt.DeviceSynchronize)
		return h, err
	case cuda.CallMemcpy:
		to, err := e.Malloc(size)
		h.args = []cuda.Arg{cuda.PtrArg(to)}
		h.deliver = inTurn(func() error { return rt.Memcpy(to, from, size, cuda.HostToDevice) }, rt.DeviceSynchronize)
		if err == nil && m.arm == catalog.ArmTexture {
			h.args[0], err = textureOver(e, to, size)
		}
		return h, err
	}
	h.args, h.deliver = []cuda.Arg{cuda.HostArg(h.source)}, rt.DeviceSynchronize
	return h, nil
}

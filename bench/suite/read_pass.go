package suite

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
)

const (
	// waveBlocks of 256 threads are as many as any multiprocessor holds at once.
	waveBlocks = 8
	// Every arm's grid is sized to last tableTime, so that the launch's own few
	// microseconds are the same small share of each.
	tableTime = 120 * time.Microsecond
	maxWaves  = 256
)

// tableJob is a kernel in which each thread makes one pass over a table.
type tableJob struct {
	image          *cuda.Image
	symbol, kernel string
	// args lie between the kernel's output and its table.
	args []cuda.Arg
	// words is the table's length. A thread counts as so many operations, and stores result.
	words, operations int
	result            func(table []float32, thread int) float32
}

// tableRead is a table in one memory, and the kernel that fills the device with reads of it.
type tableRead struct {
	tableJob
	env   *bench.Env
	watch stopwatch
	// The grid has waves times wave blocks.
	wave, waves int
	out         cuda.Ptr
	table       []float32
	home        tableHome
}

func prepareTable(e *bench.Env, m readMemory, job tableJob) (bench.Trial, error) {
	device, err := openReadDevice(e)
	if err != nil {
		return bench.Trial{}, err
	}
	t := &tableRead{tableJob: job, env: e, table: make([]float32, job.words), waves: 1}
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
	size := 4 * job.words
	if m.arm == catalog.ArmParam {
		size = paramTableBytes
	}
	t.home, err = newTableHome(e, m, job.image, job.symbol, size)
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
	args := slices.Concat([]cuda.Arg{cuda.PtrArg(t.out)}, t.args, t.home.args)
	return t.watch.time(kernelRun{t.image, t.kernel, cuda.Shape{Blocks: t.wave * t.waves, Threads: fillThreads}, args})
}

func (t *tableRead) measure(r *bench.Reading) error {
	elapsed, err := t.time()
	r.Values[0] = float64(t.operations) * float64(t.wave*t.waves*fillThreads) / float64(elapsed)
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

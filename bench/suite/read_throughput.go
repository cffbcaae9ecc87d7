package suite

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/kernels"
)

// These follow kernels/read_throughput.cu.
const (
	lookupWords = 256
	// readsInRound is both the look-ups in a round and the coefficients.
	readsInRound = 8
)

const (
	// Four blocks of 256 threads are resident at once on every multiprocessor.
	fillThreads = 256
	fillBlocks  = 4
	// fillTime is long enough that the launch itself hardly counts.
	fillTime = 500 * time.Microsecond
	// maxFillRounds keeps the polynomial's sum exact in a float.
	maxFillRounds = 4096
)

// tableWork is a job that every thread of the device does with one small table.
type tableWork struct {
	// kernel is the name of its kernels, before the memory's.
	kernel string
	// args lie between a kernel's rounds and its table.
	args []cuda.Arg
	// draw makes a new table.
	draw func(*rand.Rand) []uint32
	// results returns the words that a thread stores, one in each part of the output.
	results func(table []uint32, thread, rounds int) []uint32
	// period is how far apart threads with the same results are.
	period int
}

func planReadThroughput(p *bench.Plan, memories []readMemory) {
	p.Series(catalog.SeriesLookup, "Whole-device throughput of a look-up in a 1 KiB table")
	for _, indices := range []struct {
		name, panel string
		lanes       uint32
	}{{"uniform", catalog.PanelUniform, 0}, {"scattered", catalog.PanelScattered, fillThreads - 1}} {
		for _, m := range memories {
			switch m.arm {
			case catalog.ArmConstant, catalog.ArmGlobal, catalog.ArmLDG, catalog.ArmShared:
				c := readCase(m, catalog.SeriesLookup, bench.Axis{Key: "indices", Value: indices.name})
				c.Panel = indices.panel
				addThroughput(p, c, m, lookupWork(indices.lanes))
			}
		}
	}

	p.Series(catalog.SeriesCoefficients, "Whole-device throughput of a polynomial with 8 fixed coefficients")
	for _, m := range memories {
		switch m.arm {
		case catalog.ArmLDG:
			m.label = "const __restrict__ global memory"
			fallthrough
		case catalog.ArmConstant, catalog.ArmGlobal, catalog.ArmParam:
			addThroughput(p, readCase(m, catalog.SeriesCoefficients), m, polynomialWork())
		}
	}
}

func addThroughput(p *bench.Plan, c bench.Case, m readMemory, work tableWork) {
	c.Calls = append(c.Calls, cuda.CallEventElapsedTime)
	c.Metrics = []bench.Metric{{Unit: catalog.UnitReadRate, Better: result.Higher}}
	if p.API.Offers(cuda.CycleCounter, cuda.Warps) == nil {
		c.Metrics = append(c.Metrics, bench.Metric{Unit: catalog.UnitWarpCycles, Better: result.Lower})
	}
	c.Cost = 5 * time.Millisecond
	c.Prepare = func(e *bench.Env) (bench.Trial, error) { return prepareThroughput(e, m, work) }
	p.Add(c)
}

// lookupWork sums words at random indices, which are the same in the threads
// whose numbers agree in the bits of lanes.
func lookupWork(lanes uint32) tableWork {
	return tableWork{
		kernel: "lookup", period: int(lanes) + 1,
		args: []cuda.Arg{cuda.Uint32Arg(lanes)},
		draw: func(random *rand.Rand) []uint32 { return drawWords(lookupWords, random.Uint32) },
		results: func(table []uint32, thread, rounds int) []uint32 {
			state, sum := (uint32(thread)&lanes)*2654435761, uint32(0)
			for range rounds {
				state = state*1664525 + 1013904223
				for i := range uint32(readsInRound) {
					sum += table[state>>25+16*i]
				}
			}
			return []uint32{sum}
		},
	}
}

// polynomialWork has small whole numbers for coefficients, so that nothing is
// rounded. Its rounds are even.
func polynomialWork() tableWork {
	at := func(table []uint32, x float32) (y float32) {
		for _, coefficient := range table {
			y = y*x + math.Float32frombits(coefficient)
		}
		return y
	}
	return tableWork{
		kernel: "coefficients", period: 2,
		draw: func(random *rand.Rand) []uint32 {
			return drawWords(readsInRound, func() uint32 { return math.Float32bits(float32(1 + random.IntN(15))) })
		},
		results: func(table []uint32, thread, rounds int) []uint32 {
			x := float32(1 + thread%2)
			sum := float32(rounds/2) * (at(table, x) + at(table, -x))
			return []uint32{math.Float32bits(sum - at(table, -x)), math.Float32bits(sum)}
		},
	}
}

func drawWords(n int, draw func() uint32) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = draw()
	}
	return words
}

// fill is a tableWork on the device.
type fill struct {
	tableWork
	env    *bench.Env
	watch  stopwatch
	name   string
	shape  cuda.Shape
	rounds int
	out    cuda.Ptr
	table  []uint32
	home   tableHome
}

func prepareThroughput(e *bench.Env, m readMemory, work tableWork) (bench.Trial, error) {
	device, err := openReadDevice(e)
	if err != nil {
		return bench.Trial{}, err
	}
	f := &fill{tableWork: work, env: e, name: work.kernel + "_" + m.arm}
	f.shape = cuda.Shape{Blocks: fillBlocks * max(device.device.Multiprocessors, 1), Threads: fillThreads}
	f.watch, err = newStopwatch(e, device)
	if err != nil {
		return bench.Trial{}, err
	}
	f.out, err = e.Malloc(2 * 4 * f.shape.Blocks * f.shape.Threads)
	if err != nil {
		return bench.Trial{}, err
	}
	f.home, err = newTableHome(e, m, kernels.ReadThroughput, "small_table", 4*len(f.draw(e.Rand)))
	if err != nil {
		return bench.Trial{}, err
	}
	if err := f.renew(); err != nil {
		return bench.Trial{}, err
	}
	f.rounds, err = roundsLasting(fillTime, 2, maxFillRounds, f.time)
	return bench.Trial{Measure: f.measure, Renew: f.renew, Verify: f.verify}, err
}

func (f *fill) renew() error {
	f.table = f.draw(f.env.Rand)
	for i, word := range f.table {
		binary.LittleEndian.PutUint32(f.home.source.Bytes[4*i:], word)
	}
	return f.home.deliver()
}

func (f *fill) time(rounds int) (time.Duration, error) {
	args := slices.Concat([]cuda.Arg{cuda.PtrArg(f.out), cuda.Uint32Arg(uint32(rounds))}, f.args, f.home.args)
	return f.watch.time(kernelRun{kernels.ReadThroughput, f.name, f.shape, args})
}

func (f *fill) measure(r *bench.Reading) error {
	elapsed, err := f.time(f.rounds)
	if err != nil {
		return err
	}
	readsEach := float64(f.rounds * readsInRound)
	r.Values[0] = readsEach * float64(f.shape.Blocks*f.shape.Threads) / float64(elapsed)
	if len(r.Values) == 1 {
		return nil
	}
	ghz, err := f.watch.sampleRate(r)
	r.Values[1] = float64(elapsed) * ghz / (readsEach * fillBlocks * fillThreads / warpThreads)
	return err
}

// verify checks every thread's results. All blocks do the same work.
func (f *fill) verify() error {
	var parts [2][]byte
	results := make([][]uint32, f.period)
	for thread := range results {
		results[thread] = f.results(f.table, thread, f.rounds)
	}
	for thread := range f.shape.Threads {
		for i, word := range results[thread%f.period] {
			parts[i] = binary.LittleEndian.AppendUint32(parts[i], word)
		}
	}
	return expectAt(f.env, f.out, 0, append(bytes.Repeat(parts[0], f.shape.Blocks), bytes.Repeat(parts[1], f.shape.Blocks)...))
}

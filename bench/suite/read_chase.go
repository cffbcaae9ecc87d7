package suite

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

// These follow kernels/read_latency.cu.
const (
	loadsInRound = 61
	// The words of each thread's Timing.
	wordEnd, wordCold, wordWarm, timingWords = 0, 1, 2, 4
)

const (
	// warmRounds make a whole lap of the largest constant chain, or of one layer.
	warmRounds = 17
	// warpRounds are enough for a divergent warp's few rows.
	warpRounds   = 4
	sweepThreads = 256
)

// chase is a chain in place on the device, and the kernel that follows it.
type chase struct {
	env        *bench.Env
	device     *readDevice
	chain      *chain
	image      *cuda.Image
	kernel     string
	roundLoads int
	// args follow the kernel's Course. After them, a kernel that sweeps takes the
	// chain's layout.
	args   []cuda.Arg
	sweeps bool
	// before restores, for each sample, what another arm may have overwritten or
	// pushed out of L2.
	before []func() error

	// step is where on the cycle the next launch starts. It moves between
	// launches, so that no report can pass for the next one.
	step int
	// wrong is the first wrong end point of any launch.
	wrong error
}

func newChase(e *bench.Env, m readMemory, shape chainShape) (*chase, error) {
	device, err := openReadDevice(e)
	if err != nil {
		return nil, err
	}
	c := &chase{
		env: e, device: device, chain: newChain(shape, e.Rand),
		image: cmp.Or(m.image, kernels.ReadLatency), kernel: cmp.Or(m.kernel, "chase_"+m.arm), roundLoads: loadsInRound,
	}
	return c, m.place(c)
}

func (c *chase) threads() int {
	if c.chain.warp {
		return warpThreads
	}
	return 1
}

// course returns a launch from c.step. With sweep, a chain of several layers is
// first read whole.
func (c *chase) course(cold, warm int, sweep bool) kernelRun {
	course := words(c.chain.idle, c.chain.offset(c.step), c.chain.width-1, cold, warm)
	k := kernelRun{c.image, c.kernel, cuda.Shape{Blocks: 1, Threads: c.threads()}, nil}
	k.args = slices.Concat([]cuda.Arg{cuda.PtrArg(c.device.out), {Value: course}}, c.args)
	if c.sweeps {
		layers := 1
		if sweep && c.chain.layers > 1 {
			layers, k.shape.Threads = c.chain.layers, sweepThreads
		}
		k.args = append(k.args, c.chain.layout(layers))
	}
	return k
}

// checkEnd compares where each thread ended with where rounds from c.step lead.
func (c *chase) checkEnd(rounds int) {
	end := c.chain.offset(c.step + rounds*c.roundLoads)
	for thread := 0; thread < c.threads() && c.wrong == nil; thread++ {
		want := uint32(end + thread%c.chain.width*c.chain.linkBytes)
		word := thread*timingWords + wordEnd
		if err := verify.Equal(c.device.report.Bytes[4*word:], binary.LittleEndian.AppendUint32(nil, want)); err != nil {
			c.wrong = fmt.Errorf("%s ended at link %d and not %d: %w", c.kernel, c.device.word(word), want, err)
		}
	}
}

func (c *chase) verdict() error { return c.wrong }

// roundsInLap returns the fewest rounds that visit every line.
func (c *chase) roundsInLap() int { return (c.chain.lines + loadsInRound - 1) / loadsInRound }

// lap returns the cycles of a load in the first lap, or NoValue if that is not
// timed, and in later ones. It is one launch, which warms the caches itself: a
// GPU empties its first ones between kernels.
func (c *chase) lap() (coldCycles, warmCycles float64, err error) {
	cold, warm := c.roundsInLap(), warmRounds
	switch {
	case c.chain.warp:
		warm = warpRounds
	case c.chain.layers > 1:
		cold = 0
	}
	if (cold+warm)*loadsInRound%c.chain.lines == 0 {
		warm++ // or a chase that never moved would end in the right place
	}
	// The first layer is what a sweep leaves longest unused, as a lap would.
	c.step = (c.step + 1) % len(c.chain.order)
	if err := c.device.run(c.course(cold, warm, true)); err != nil {
		return 0, 0, err
	}
	c.checkEnd(cold + warm)
	warmCycles = float64(c.device.word(wordWarm)) / float64(warm*loadsInRound)
	if !c.chain.hasColdLap() {
		return bench.NoValue(), warmCycles, nil
	}
	// The last cold round runs on into the second lap, whose loads are warm.
	again := float64(cold*loadsInRound - c.chain.lines)
	return (float64(c.device.word(wordCold)) - again*warmCycles) / float64(c.chain.lines), warmCycles, nil
}

// byCycles measures with the device's own clock.
func (c *chase) byCycles() (bench.Trial, error) {
	measure := func(r *bench.Reading) error {
		cold, warm, err := c.lap()
		if err != nil {
			return err
		}
		if c.chain.hasColdLap() {
			r.Values[2] = cold
		}
		ghz, err := c.device.sampleRate(r)
		r.Values[0], r.Values[1] = warm, warm/ghz
		return err
	}
	return bench.Trial{Before: inTurn(c.before...), Measure: measure, Verify: c.verdict}, nil
}

const (
	slopeSamples = 3
	// slopeTries is how many launches of each length give one least time.
	slopeTries = 3
	// slopeTime is about how much longer the long chase takes than the short one.
	slopeTime = 200 * time.Microsecond
)

// bySlope measures with events, as the slope between a short and a long chase.
// Each launch goes on from where the last one ended, so a chain that is too long
// to lap each time is still read in lap order.
func (c *chase) bySlope() (bench.Trial, error) {
	watch, err := newStopwatch(c.env, c.device)
	if err != nil {
		return bench.Trial{}, err
	}
	follow := func(rounds int, sweep bool) (time.Duration, error) {
		elapsed, err := watch.time(c.course(0, rounds, sweep))
		if err == nil {
			c.checkEnd(rounds)
			c.step = (c.step + rounds*loadsInRound + 1) % c.chain.lines
		}
		return elapsed, err
	}
	short := 1
	if c.chain.layers == 1 {
		short = c.roundsInLap()
	} else if _, err := follow(1, true); err != nil {
		return bench.Trial{}, err
	}
	// slope returns the time that extra rounds add.
	slope := func(extra, tries int) (time.Duration, error) {
		var times [2][]time.Duration
		for try := range 2 * tries {
			elapsed, err := follow(short+try%2*extra, false)
			if err != nil {
				return 0, err
			}
			times[try%2] = append(times[try%2], elapsed)
		}
		return slices.Min(times[1]) - slices.Min(times[0]), nil
	}
	extra, err := roundsLasting(slopeTime, max(short, 32), 1<<13, func(extra int) (time.Duration, error) { return slope(extra, 1) })
	measure := func(r *bench.Reading) error {
		added, err := slope(extra, slopeTries)
		r.Values[0] = float64(added) / float64(extra*loadsInRound)
		return err
	}
	return bench.Trial{Before: inTurn(c.before...), Measure: measure, Verify: c.verdict}, err
}

package suite

import (
	"math"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/kernels"
)

const (
	// rateSpan is how long each sample's clock rate is measured for.
	rateSpan = 50 * time.Microsecond
	// rateCycles ends that measurement, within some milliseconds, on a device
	// whose timer stands still.
	rateCycles = 1 << 23
	// The ramp keeps the device busy for at most rampSpans of rampSpan.
	rampSpan  = time.Millisecond
	rampSpans = 300
	// throttledBelow is the share of the ramped rate under which a sample is flagged.
	throttledBelow = 0.9
)

// planReadClock measures what the clock reads add to each round of a chase.
func planReadClock(p *bench.Plan) {
	p.Series(catalog.SeriesClock, "Cost of reading the clock")
	p.Add(bench.Case{
		Axes:   []bench.Axis{{Key: "measure", Value: catalog.SeriesClock}},
		Series: catalog.SeriesClock, Arm: catalog.ArmClock, Label: "two clock reads with no load between",
		Calls:   []cuda.Call{cuda.CallLaunchKernel},
		Skip:    p.API.Offers(cuda.CycleCounter),
		Metrics: []bench.Metric{{Unit: catalog.UnitClockCost, Better: result.Lower}, {Unit: catalog.UnitClockRate, Better: result.Neutral}},
		Samples: readSamples, FewProcesses: true, Detail: true,
		Cost:    50 * time.Millisecond, // the ramp
		Prepare: prepareReadClock,
	})
}

func prepareReadClock(e *bench.Env) (bench.Trial, error) {
	nowhere := readMemory{arm: "nothing", place: func(*chase) error { return nil }}
	c, err := newChase(e, nowhere, workingSet(4096, shortLineBytes, 4))
	if err != nil {
		return bench.Trial{}, err
	}
	c.roundLoads = 0
	measure := func(r *bench.Reading) (err error) {
		c.step++
		if err := c.device.run(c.course(0, warmRounds, false)); err != nil {
			return err
		}
		c.checkEnd(warmRounds)
		r.Values[0] = float64(c.device.word(wordWarm)) / warmRounds
		ghz, err := c.device.sampleRate(r)
		r.Values[1] = 1000 * ghz
		return err
	}
	return bench.Trial{Measure: measure, Verify: c.verdict}, nil
}

// rate returns the running clock rate in GHz over span, or NoValue if the timer
// did not move.
func (d *readDevice) rate(span time.Duration) (float64, error) {
	args := []cuda.Arg{cuda.PtrArg(d.out), cuda.Uint32Arg(uint32(span)), cuda.Uint32Arg(rateCycles)}
	if err := d.run(kernelRun{kernels.ReadLatency, "clock_rate", cuda.Shape{Blocks: 1, Threads: 1}, args}); err != nil {
		return 0, err
	}
	cycles, elapsed := d.word(0), time.Duration(d.word(1))
	if elapsed < span {
		return bench.NoValue(), nil
	}
	return float64(cycles) / float64(elapsed), nil
}

// sampleRate returns the clock rate in GHz after a sample, and flags the sample
// if that has fallen. The mark is the device's own ramped rate and not its rated
// one, so that clocks locked low flag nothing.
func (d *readDevice) sampleRate(r *bench.Reading) (float64, error) {
	ghz, err := d.rate(rateSpan)
	r.Throttled = ghz < throttledBelow*d.rampedGHz
	return ghz, err
}

func (d *readDevice) ramp() (err error) {
	d.rampedGHz, err = rampClocks(float64(d.device.ClockKHz)/1e6, func() (float64, error) { return d.rate(rampSpan) })
	return err
}

// rampClocks keeps the device busy until its rate holds still near the rated one,
// or for as long as a device takes to leave its idle state. It returns that rate.
func rampClocks(ratedGHz float64, busy func() (ghz float64, err error)) (ghz float64, err error) {
	const still, nearRated, stillSpans = 0.01, 0.95, 2
	for span, held := 0, 0; span < rampSpans && held < stillSpans; span++ {
		previous := ghz
		ghz, err = busy()
		if err != nil || math.IsNaN(ghz) {
			break
		}
		held++
		if math.Abs(ghz-previous) > still*ghz || ghz < nearRated*ratedGHz {
			held = 0
		}
	}
	return ghz, err
}

package bench

import (
	"cmp"
	"math/rand/v2"

	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
)

// Script is a program that runs once in a fresh process. The cases that point
// to one Script are all measured by that one run, and differ in their Arm.
type Script struct {
	Startup cuda.Startup
	// AllDevices shows the process every selected device, and not only the first.
	AllDevices bool
	// Harmless says that the script leaves nothing behind that would change another
	// case's time. Its process may then go on to those, which saves starting one.
	Harmless bool
	// Run times its steps, and verifies them before it returns. An error skips
	// or fails the rest of the script's cases, as one from Case.Prepare does.
	Run func(c *Cold) error
}

// Cold is a script's view of its process, which has loaded no library yet. The
// calling goroutine is locked to its thread, and garbage collection is off.
type Cold struct {
	// Devices lists the devices that the process can see, renumbered from 0.
	Devices []cuda.Device
	Rand    *rand.Rand

	// warmer is passed on to each Env.
	warmer  func(cuda.Runtime, cuda.Stream)
	replays bool
	open    func() (cuda.Runtime, error)
	beat    func()
	samples map[string][]float64
	errs    map[string]error
}

// NewCold makes a script's view, for a worker or for a test that runs a script in
// its own process. Time calls beat before each step, and api says whether Replay may replay.
func NewCold(api cuda.API, devices []cuda.Device, random *rand.Rand, open func() (cuda.Runtime, error), beat func()) *Cold {
	return &Cold{Devices: devices, Rand: random, replays: api.Replays, open: open, beat: beat, samples: map[string][]float64{}, errs: map[string]error{}}
}

// Recorded returns what Time and Fail were given for this Arm.
func (c *Cold) Recorded(arm string) ([]float64, error) { return c.samples[arm], c.errs[arm] }

// Open loads the back end's library, and makes no call into it.
func (c *Cold) Open() (cuda.Runtime, error) { return c.open() }

// Env returns the helpers for a Runtime from Open. It makes no call itself.
func (c *Cold) Env(rt cuda.Runtime) *Env {
	return &Env{Runtime: rt, Devices: c.Devices, Rand: c.Rand, warmer: c.warmer}
}

// Time runs step and records its time as a sample of the case with this Arm.
// Where an arm gets several samples, their warm-up is set apart.
func (c *Cold) Time(arm string, step func() error) error {
	c.beat()
	start := clock.Now()
	err := step()
	elapsed := clock.Now() - start
	c.samples[arm] = append(c.samples[arm], float64(elapsed))
	return err
}

// Replay takes so many samples of a step that, as for Trial.Replay, only makes
// the same calls of rt each time. The step must have run before.
func (c *Cold) Replay(arm string, samples int, rt cuda.Runtime, step func() error) error {
	sample := func() error { return c.Time(arm, step) }
	if c.replays {
		replay, err := rt.Record(step)
		if err != nil {
			return err
		}
		sample = func() error {
			c.beat()
			elapsed, err := replay()
			c.samples[arm] = append(c.samples[arm], float64(elapsed))
			return err
		}
	}
	for range samples {
		if err := sample(); err != nil {
			return err
		}
	}
	return nil
}

// Fail skips or fails the case with this Arm alone, as err decides. An arm keeps
// its first error, and a nil err changes nothing.
func (c *Cold) Fail(arm string, err error) {
	if err != nil {
		c.errs[arm] = cmp.Or(c.errs[arm], err)
	}
}

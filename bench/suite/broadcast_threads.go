package suite

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/worker"
)

// crewSleepsIn is ample time for a crew's threads to go back to sleep.
const crewSleepsIn = 100 * time.Microsecond

// threads gives each device a thread near it, on which it stays current. The
// calling thread, which is near the first, serves that one.
func (b *broadcast) threads() (bench.Trial, error) {
	spins := canSpin(b.all, runtime.GOMAXPROCS(0))
	setUp := func(i int) error {
		if err := worker.Confine(b.all[i].ThreadCPUs); err != nil {
			return fmt.Errorf("start a thread near device %d: %w", b.devices[i], err)
		}
		return b.rt.SetDevice(b.devices[i])
	}
	c, err := newCrew(len(b.devices), spins, setUp, b.uploadAndWait)
	b.env.Defer(c.close)
	return bench.Trial{Before: c.alert, Run: c.run, After: b.takeBack}, err
}

// canSpin reports whether a thread for each device leaves a processor to spare.
// It is asked of all the devices, so that one sweep has one method throughout.
func canSpin(devices []cuda.Device, processors int) bool {
	return len(devices) < processors && !slices.ContainsFunc(devices, func(d cuda.Device) bool { return d.CPU })
}

// takeBack keeps the next arm from paying for the crew, whose threads are still
// going to sleep and have the driver's state in their processors' caches. It
// repeats the broadcast on the calling thread, unless that would deliver data
// that only the crew must.
func (b *broadcast) takeBack() error {
	if b.unverified {
		return nil
	}
	for start := clock.Now(); ; {
		if err := b.loop(b.uploadAndWait); err != nil || clock.Now()-start >= crewSleepsIn {
			return err
		}
	}
}

// crew runs one piece of work on several locked threads at once.
//
// Waking a thread can take longer than a copy. So where there are processors to
// spare, they wake before the clock starts and spin until it has, as an OpenMP
// team does. Where they would spin in each other's way, they sleep and the
// wake-up is timed. Between samples they always sleep.
type crew struct {
	work  func(i int) error
	spins bool
	// errs has an element for each thread, the calling one first, and wake for
	// each of the others.
	errs []error
	wake []chan struct{}

	awake, working atomic.Int32
	started        atomic.Bool
	closed         atomic.Bool
	round, threads sync.WaitGroup
}

// newCrew starts threads 1 to n-1, each of which calls setUp first. Close the
// crew even if that fails.
func newCrew(n int, spins bool, setUp, work func(i int) error) (*crew, error) {
	c := &crew{work: work, spins: spins, errs: make([]error, n)}
	c.round.Add(n - 1)
	for i := 1; i < n; i++ {
		wake := make(chan struct{}, 1)
		c.wake = append(c.wake, wake)
		c.threads.Go(func() {
			// Never unlocked: the thread ends with the goroutine, and its
			// current device with it.
			runtime.LockOSThread()
			c.errs[i] = setUp(i)
			c.round.Done()
			for range wake {
				c.serve(i)
			}
		})
	}
	c.round.Wait()
	return c, cmp.Or(c.errs...)
}

func (c *crew) serve(i int) {
	c.awake.Add(1)
	for c.spins && !c.started.Load() {
		if c.closed.Load() {
			return
		}
	}
	c.errs[i] = c.work(i)
	c.working.Add(-1)
	c.round.Done()
}

func (c *crew) wakeAll() {
	c.round.Add(len(c.wake))
	c.working.Store(int32(len(c.wake)))
	for _, wake := range c.wake {
		wake <- struct{}{}
	}
}

// alert comes before each run, and returns when every thread that spins is spinning.
func (c *crew) alert() error {
	if c.spins {
		c.started.Store(false)
		c.awake.Store(0)
		c.wakeAll()
		for int(c.awake.Load()) < len(c.wake) {
			continue // yielding would put this locked thread to sleep, and may move it
		}
	}
	return nil
}

// run returns when every thread has done the work.
func (c *crew) run() error {
	if !c.spins {
		c.wakeAll()
		c.errs[0] = c.work(0)
		c.round.Wait()
		return cmp.Or(c.errs...)
	}
	c.started.Store(true)
	c.errs[0] = c.work(0)
	for c.working.Load() > 0 {
		continue
	}
	return cmp.Or(c.errs...)
}

func (c *crew) close() error {
	c.closed.Store(true)
	for _, wake := range c.wake {
		close(wake)
	}
	c.threads.Wait()
	return nil
}

package suite

import (
	"encoding/binary"
	"errors"
	"time"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/text/units"
)

// readDevice launches Read's kernels on the default stream and fetches what they
// report. A worker has one.
type readDevice struct {
	rt     cuda.Runtime
	device cuda.Device
	// report is mapped memory, which kernels reach at out.
	report cuda.Host
	out    cuda.Ptr
	// rampedGHz is the clock rate after the ramp, or 0 without a cycle counter.
	rampedGHz float64
}

// openReadDevice returns the worker's readDevice, with its clocks ramped.
func openReadDevice(e *bench.Env) (*readDevice, error) {
	return bench.Shared(e, "read device", func(e *bench.Env) (d *readDevice, err error) {
		d = &readDevice{rt: e.Runtime, device: e.Devices[0]}
		d.report, err = e.Host(4*units.KiB, cuda.Mapped)
		if err != nil {
			return nil, err
		}
		d.out, err = e.Runtime.MapHost(d.report)
		if err != nil {
			return nil, err
		}
		if e.Runtime.API().Offers(cuda.CycleCounter) == nil {
			err = d.ramp()
		}
		if err != nil {
			return nil, errors.Join(err, e.Release())
		}
		return d, nil
	})
}

// kernelRun is a kernel with its shape and arguments.
type kernelRun struct {
	image *cuda.Image
	name  string
	shape cuda.Shape
	args  []cuda.Arg
}

// bound calls use with k bound, and then unbinds it.
func (d *readDevice) bound(k kernelRun, use func(cuda.Launch) error) error {
	e := bench.Env{Runtime: d.rt}
	launch, err := e.Bind(k.image, k.name, k.shape, k.args...)
	if err != nil {
		return err
	}
	return errors.Join(use(launch), e.Release())
}

// run runs k and waits for its report.
func (d *readDevice) run(k kernelRun) error {
	return d.bound(k, func(launch cuda.Launch) error {
		if err := d.rt.LaunchKernel(launch, cuda.DefaultStream); err != nil {
			return err
		}
		return d.rt.AwaitHost(d.report)
	})
}

// word returns the ith 32-bit word of the latest report.
func (d *readDevice) word(i int) uint32 { return binary.LittleEndian.Uint32(d.report.Bytes[4*i:]) }

// stopwatch times kernels between two events.
type stopwatch struct {
	*readDevice
	start, end cuda.Event
}

func newStopwatch(e *bench.Env, d *readDevice) (w stopwatch, err error) {
	w.readDevice = d
	w.start, err = e.Event()
	if err == nil {
		w.end, err = e.Event()
	}
	return w, err
}

// time runs k, waits for its report, and returns the device's time for it.
func (w stopwatch) time(k kernelRun) (time.Duration, error) {
	err := w.bound(k, func(launch cuda.Launch) error {
		if err := w.rt.EventRecord(w.start, cuda.DefaultStream); err != nil {
			return err
		}
		if err := w.rt.LaunchKernel(launch, cuda.DefaultStream); err != nil {
			return err
		}
		if err := w.rt.EventRecord(w.end, cuda.DefaultStream); err != nil {
			return err
		}
		if err := w.rt.EventSynchronize(w.end); err != nil {
			return err
		}
		return w.rt.AwaitHost(w.report)
	})
	if err != nil {
		return 0, err
	}
	return w.rt.EventElapsedTime(w.start, w.end)
}

// roundsLasting returns how many rounds, from minRounds to maxRounds, make a kernel last
// about target. It grows them by steps, so that no try runs much longer.
func roundsLasting(target time.Duration, minRounds, maxRounds int, try func(rounds int) (time.Duration, error)) (int, error) {
	// The first launch may load or compile the kernel.
	if _, err := try(minRounds); err != nil {
		return 0, err
	}
	for rounds := minRounds; ; rounds *= 2 {
		elapsed, err := try(rounds)
		if err != nil || elapsed >= target || rounds >= maxRounds {
			return rounds, err
		}
		if elapsed < target/8 && 4*rounds <= maxRounds {
			rounds *= 2
		}
	}
}

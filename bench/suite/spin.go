package suite

import (
	"encoding/binary"
	"math"
	"time"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/verify"
	"gpubench/kernels"
)

const (
	// busyFor is how long the kernel ahead of a busy copy runs: far longer than
	// a copy call that does not wait, and far from any watchdog's limit.
	busyFor = 200 * time.Microsecond
	// maxSpinSteps bounds the kernel even where the timing of it goes wrong.
	maxSpinSteps = 1 << 20
)

// spinKernel is kernels.Spin, bound for the current device.
type spinKernel struct {
	rt     cuda.Runtime
	launch cuda.Launch
	out    cuda.Host
	want   []byte
}

func newSpinKernel(e *bench.Env, steps int) (*spinKernel, error) {
	out, err := e.Host(4, cuda.Mapped)
	if err != nil {
		return nil, err
	}
	ptr, err := e.Runtime.MapHost(out)
	if err != nil {
		return nil, err
	}
	x := e.Rand.Uint32() | 1 // xorshift never leaves 0, and never reaches it
	launch, err := e.Bind(kernels.Spin, "spin", cuda.Shape{Blocks: 1, Threads: 1},
		cuda.PtrArg(ptr), cuda.Uint32Arg(x), cuda.Uint32Arg(uint32(steps)))
	for range steps {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return &spinKernel{e.Runtime, launch, out, binary.LittleEndian.AppendUint32(nil, x)}, err
}

func (k *spinKernel) starter(stream cuda.Stream) func() error {
	return func() error { return k.rt.LaunchKernel(k.launch, stream) }
}

// verify checks that the kernel has run to its end since the last check.
func (k *spinKernel) verify() error {
	if err := k.rt.AwaitHost(k.out); err != nil {
		return err
	}
	defer clear(k.out.Bytes)
	return blame(verify.Equal(k.out.Bytes, k.want), k.rt.API().Name(cuda.CallLaunchKernel))
}

// busyKernel returns a kernel that runs for about busyFor on the first device.
func busyKernel(e *bench.Env) (*spinKernel, error) {
	steps, err := bench.Shared(e, "spin steps", func(*bench.Env) (int, error) { return findSpinSteps(e) })
	if err != nil {
		return nil, err
	}
	return newSpinKernel(e, steps)
}

// findSpinSteps lengthens the kernel until its time stands clear of a launch's
// own, and scales from there.
func findSpinSteps(e *bench.Env) (int, error) {
	empty, err := timeSpin(e, 0)
	if err != nil {
		return 0, err
	}
	for steps := 256; steps < maxSpinSteps; steps *= 4 {
		took, err := timeSpin(e, steps)
		if err != nil {
			return 0, err
		}
		took -= empty
		if took >= busyFor/2 {
			return min(int(time.Duration(steps)*busyFor/took), maxSpinSteps), nil
		}
	}
	return maxSpinSteps, nil
}

// timeSpin returns the least time of a few launches, the first of which may load the module.
func timeSpin(e *bench.Env, steps int) (time.Duration, error) {
	kernel, err := newSpinKernel(e, steps)
	if err != nil {
		return 0, err
	}
	run, fastest := inTurn(kernel.starter(cuda.DefaultStream), e.Runtime.DeviceSynchronize), time.Duration(math.MaxInt64)
	for range 4 {
		start := clock.Now()
		if err := run(); err != nil {
			return 0, err
		}
		fastest = min(fastest, clock.Now()-start)
	}
	return fastest, nil
}

package emu

import (
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "CUDA_MODULE_LOADING"} {
		if err := os.Unsetenv(name); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// tick is what one reading of the fake clock takes.
const tick = 20 * time.Nanosecond

// fakeClock moves only when it is read or slept on.
type fakeClock struct{ elapsed, slept atomic.Int64 }

func (c *fakeClock) now() time.Duration { return time.Duration(c.elapsed.Add(int64(tick))) }

func (c *fakeClock) sleep(d time.Duration) {
	c.elapsed.Add(int64(d))
	c.slept.Add(int64(d))
}

// rig is an emulator on a fake clock and a locked thread, with helpers that end
// the test when a call fails.
type rig struct {
	*emulator
	t      testing.TB
	clock  *fakeClock
	random *rand.ChaCha8
}

func newRig(t testing.TB, pairs ...string) *rig {
	t.Helper()
	onThread(t)
	settings, err := ParseSettings(pairs)
	require.NoError(t, err)
	clock := &fakeClock{}
	e := must(Open(settings, new(cuda.Trace))).(*emulator)
	e.timer = &timer{now: clock.now, sleep: clock.sleep}
	return &rig{e, t, clock, rand.NewChaCha8([32]byte{})}
}

func onThread(t testing.TB) {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) ok(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

func (r *rig) refused(code cudaerr.Code, err error) {
	r.t.Helper()
	assert.Equal(r.t, code, cuda.CodeOf(err), "%v", err)
}

// timed returns how far f moves the clock.
func (r *rig) timed(f func() error) time.Duration {
	r.t.Helper()
	start := r.clock.elapsed.Load()
	r.ok(f())
	return time.Duration(r.clock.elapsed.Load() - start)
}

func (r *rig) pattern(bytes int, kind cuda.HostKind) cuda.Host {
	h := must(r.MallocHost(bytes, kind))
	must(r.random.Read(h.Bytes))
	return h
}

func (r *rig) symbol(name string) cuda.Symbol {
	return must(must(r.Register(kernels.Symbols)).Symbol(name))
}

func (r *rig) bind(image *cuda.Image, name string, shape cuda.Shape, args ...cuda.Arg) cuda.Launch {
	return must(r.Bind(must(must(r.Register(image)).Kernel(name)), shape, args...))
}

// bindPeek binds a kernel that reads a table, or else the buffer, into out.
func (r *rig) bindPeek(kernel string, out cuda.Ptr, offset, bytes int, buffer ...cuda.Arg) cuda.Launch {
	args := append([]cuda.Arg{cuda.PtrArg(out)}, buffer...)
	args = append(args, cuda.Uint32Arg(uint32(offset)), cuda.Uint32Arg(uint32(bytes)))
	return r.bind(kernels.Symbols, kernel, cuda.Shape{Blocks: 3, Threads: 100}, args...)
}

func (r *rig) peek(kernel string, offset, bytes int) []byte {
	r.t.Helper()
	out := must(r.MallocHost(bytes, cuda.Mapped))
	r.ok(r.LaunchKernel(r.bindPeek(kernel, must(r.MapHost(out)), offset, bytes), cuda.DefaultStream))
	r.ok(r.AwaitHost(out))
	return out.Bytes
}

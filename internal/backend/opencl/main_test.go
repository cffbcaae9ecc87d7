package opencl

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// TestMain leaves the loader with two PoCL devices and a private kernel cache.
// A child process that a test starts keeps the settings that it was given.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		os.Exit(m.Run())
	}
	cache, err := os.MkdirTemp("", "gpubench-pocl")
	settings := append(Environ(cuda.Startup{JIT: cuda.ColdCache}, cache),
		"POCL_DEVICES=pthread pthread", "OCL_ICD_VENDORS=pocl.icd")
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(key, value))
	}
	if err == nil {
		m.Run()
		err = os.RemoveAll(cache)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const childVariable = "GPUBENCH_TEST_CHILD"

// rig is a back end on a locked thread. Its helpers end the test on an error.
type rig struct {
	cuda.Runtime
	t     testing.TB
	trace *cuda.Trace
}

func newRig(t testing.TB) rig {
	t.Helper()
	return rigOn(t, systemLoader())
}

func rigOn(t testing.TB, loader string) rig {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	trace := new(cuda.Trace)
	rt, err := open(loader, nil, trace)
	if err == nil {
		_, err = rt.Device(1)
	}
	if errors.Is(err, ErrNoLoader) || cuda.CodeOf(err) == cudaerr.NoDevice {
		testenv.Missing(t, "PoCL")
	}
	testenv.Program(t, "ld") // PoCL links its kernels with it
	require.NoError(t, err)
	return rig{rt, t, trace}
}

func (r rig) ok(err error) {
	r.t.Helper()
	require.NoError(r.t, err)
}

// host returns memory that holds a pattern of the seed, or zeros for seed 0.
func (r rig) host(bytes int, kind cuda.HostKind, seed byte) cuda.Host {
	r.t.Helper()
	h, err := r.MallocHost(bytes, kind)
	r.ok(err)
	r.t.Cleanup(func() { r.ok(r.FreeHost(h)) })
	if seed != 0 {
		fill(h.Bytes, seed)
	}
	return h
}

func fill(bytes []byte, seed byte) {
	for i := range bytes {
		bytes[i] = seed + byte(i*7+i>>8)
	}
}

func (r rig) malloc(bytes int) cuda.Ptr {
	r.t.Helper()
	p, err := r.Malloc(bytes)
	r.ok(err)
	r.t.Cleanup(func() { r.ok(r.Free(p)) })
	return p
}

func (r rig) stream() cuda.Stream {
	r.t.Helper()
	s, err := r.StreamCreate()
	r.ok(err)
	r.t.Cleanup(func() { r.ok(r.StreamDestroy(s)) })
	return s
}

func (r rig) event() cuda.Event {
	r.t.Helper()
	e, err := r.EventCreate()
	r.ok(err)
	r.t.Cleanup(func() { r.ok(r.EventDestroy(e)) })
	return e
}

func (r rig) symbol(name string) cuda.Symbol {
	r.t.Helper()
	module, err := r.Register(kernels.Symbols)
	r.ok(err)
	s, err := module.Symbol(name)
	r.ok(err)
	return s
}

func (r rig) kernel(image *cuda.Image, name string) cuda.Kernel {
	r.t.Helper()
	module, err := r.Register(image)
	r.ok(err)
	k, err := module.Kernel(name)
	r.ok(err)
	return k
}

func (r rig) bind(image *cuda.Image, name string, args ...cuda.Arg) cuda.Launch {
	r.t.Helper()
	l, err := r.Bind(r.kernel(image, name), cuda.Shape{Blocks: 2, Threads: 4}, args...)
	r.ok(err)
	r.t.Cleanup(func() { r.Unbind(l) })
	return l
}

func (r rig) mapHost(h cuda.Host) cuda.Arg {
	r.t.Helper()
	p, err := r.MapHost(h)
	r.ok(err)
	return cuda.PtrArg(p)
}

// output runs a kernel whose first argument is Mapped memory, and returns that.
func (r rig) output(bytes int, image *cuda.Image, name string, args ...cuda.Arg) []byte {
	r.t.Helper()
	out := r.host(bytes, cuda.Mapped, 0xEE)
	r.ok(r.LaunchKernel(r.bind(image, name, append([]cuda.Arg{r.mapHost(out)}, args...)...), cuda.DefaultStream))
	r.ok(r.AwaitHost(out))
	return out.Bytes
}

func (r rig) peekConstant(offset, bytes int) []byte {
	r.t.Helper()
	return r.output(bytes, kernels.Symbols, "peek_constant", number(offset), number(bytes))
}

func (r rig) peekBuffer(p cuda.Ptr, offset, bytes int) []byte {
	r.t.Helper()
	return r.output(bytes, kernels.Symbols, "peek_buffer", cuda.PtrArg(p), number(offset), number(bytes))
}

func number(n int) cuda.Arg { return cuda.Uint32Arg(uint32(n)) }

package cuda_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// library is one of NVIDIA's two libraries, as a stand-in.
type library struct {
	backend string
	path    func(testing.TB) string
	open    func(string, *cuda.Trace) (cuda.Runtime, error)
}

var (
	libcudart = library{"cuda", standin.Runtime, cuda.OpenRuntime}
	libcuda   = library{"driver", standin.Driver, cuda.OpenDriver}
)

// onBoth runs a test on each library.
func onBoth(t *testing.T, test func(*testing.T, library)) {
	for _, l := range []library{libcudart, libcuda} {
		t.Run(l.backend, func(t *testing.T) { test(t, l) })
	}
}

// pick returns the runtime's value or the driver's.
func pick[T any](l library, runtime, driver T) T {
	if l.backend == "cuda" {
		return runtime
	}
	return driver
}

// rig is a fresh back end on a locked thread. Its helpers end the test if they fail.
type rig struct {
	cuda.Runtime
	t     *testing.T
	trace *cuda.Trace
	log   string
	read  int
	// real says that the library is this machine's own.
	real bool
}

func newRig(t *testing.T, open func(*cuda.Trace) (cuda.Runtime, error)) *rig {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	r := &rig{t: t, trace: new(cuda.Trace)}
	var err error
	r.Runtime, err = open(r.trace)
	require.NoError(t, err)
	return r
}

const noLog = "STANDIN_LOG="

// start opens a private copy of the stand-in. A setting is NAME=VALUE for the
// environment, or -SYMBOL for an export to leave out.
func (l library) start(t *testing.T, settings ...string) *rig {
	t.Helper()
	var log string
	if !slices.Contains(settings, noLog) {
		log = filepath.Join(t.TempDir(), "calls")
		t.Setenv("STANDIN_LOG", log)
	}
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "CUDA_MODULE_LOADING", "CUDA_FORCE_PTX_JIT"} {
		t.Setenv(name, "")
		require.NoError(t, os.Unsetenv(name))
	}
	var without []string
	for _, setting := range settings {
		if name, value, ok := strings.Cut(setting, "="); ok {
			t.Setenv(name, value)
		} else {
			without = append(without, setting[1:])
		}
	}
	path := standin.Copy(t, l.path(t), without...)
	r := newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) { return l.open(path, trace) })
	r.log = log
	return r
}

// lines returns the stand-in's log since the last call.
func (r *rig) lines() []string {
	text, err := os.ReadFile(r.log)
	r.ok(err)
	fresh := string(text[r.read:])
	r.read = len(text)
	return strings.FieldsFunc(fresh, func(c rune) bool { return c == '\n' })
}

func withPrefix(lines []string, prefix string) []string {
	var kept []string
	for _, line := range lines {
		if strings.HasPrefix(line, prefix) {
			kept = append(kept, line)
		}
	}
	return kept
}

func (r *rig) devices() int {
	r.t.Helper()
	count, err := r.DeviceCount()
	r.ok(err)
	return count
}

func (r *rig) needsTwoDevices() {
	r.t.Helper()
	if r.devices() < 2 {
		testenv.Skip(r.t, "it takes two devices")
	}
}

// ok requires success, unless a real back end says that it lacks the call.
func (r *rig) ok(err error) {
	r.t.Helper()
	if r.real && errors.Is(err, errors.ErrUnsupported) {
		testenv.Skip(r.t, err.Error())
	}
	require.NoError(r.t, err)
}

// fails requires err to be an *Error with this code.
func (r *rig) fails(code cudaerr.Code, err error) {
	r.t.Helper()
	require.Error(r.t, err)
	require.Equal(r.t, code, cuda.CodeOf(err), err.Error())
}

func errorOf[T any](_ T, err error) error { return err }

func (r *rig) module(image *cuda.Image) *cuda.Module {
	r.t.Helper()
	module, err := r.Register(image)
	r.ok(err)
	return module
}

func (r *rig) symbol(image *cuda.Image, name string) cuda.Symbol {
	r.t.Helper()
	symbol, err := r.module(image).Symbol(name)
	r.ok(err)
	return symbol
}

func (r *rig) constant() cuda.Symbol { return r.symbol(kernels.Symbols, "constant_table") }

func (r *rig) kernel(image *cuda.Image, name string) cuda.Kernel {
	r.t.Helper()
	kernel, err := r.module(image).Kernel(name)
	r.ok(err)
	return kernel
}

var shape = cuda.Shape{Blocks: 3, Threads: 32}

func (r *rig) bind(image *cuda.Image, name string, args ...cuda.Arg) cuda.Launch {
	r.t.Helper()
	launch, err := r.Bind(r.kernel(image, name), shape, args...)
	r.ok(err)
	return launch
}

func (r *rig) malloc(bytes int) cuda.Ptr {
	r.t.Helper()
	p, err := r.Malloc(bytes)
	r.ok(err)
	return p
}

func (r *rig) host(bytes int, kind cuda.HostKind) cuda.Host {
	r.t.Helper()
	h, err := r.MallocHost(bytes, kind)
	r.ok(err)
	return h
}

// pattern returns host memory whose bytes depend on seed, and are never zero.
func (r *rig) pattern(bytes int, kind cuda.HostKind, seed int) cuda.Host {
	r.t.Helper()
	h := r.host(bytes, kind)
	for i := range h.Bytes {
		h.Bytes[i] = byte((i*7+seed*31)%255 + 1)
	}
	return h
}

func (r *rig) mapped(bytes int) (cuda.Host, cuda.Arg) {
	r.t.Helper()
	h := r.host(bytes, cuda.Mapped)
	p, err := r.MapHost(h)
	r.ok(err)
	return h, cuda.PtrArg(p)
}

func (r *rig) stream() cuda.Stream {
	r.t.Helper()
	s, err := r.StreamCreate()
	r.ok(err)
	return s
}

func (r *rig) event() cuda.Event {
	r.t.Helper()
	e, err := r.EventCreate()
	r.ok(err)
	return e
}

// output runs a kernel whose first argument takes its result, and returns that.
func (r *rig) output(image *cuda.Image, name string, bytes int, args ...cuda.Arg) []byte {
	r.t.Helper()
	h, out := r.mapped(bytes)
	r.ok(r.LaunchKernel(r.bind(image, name, append([]cuda.Arg{out}, args...)...), cuda.DefaultStream))
	r.ok(r.AwaitHost(h))
	return h.Bytes
}

func u32(n int) cuda.Arg { return cuda.Uint32Arg(uint32(n)) }

func (r *rig) peekConstant(offset, bytes int) []byte {
	r.t.Helper()
	return r.output(kernels.Symbols, "peek_constant", bytes, u32(offset), u32(bytes))
}

func (r *rig) peekBuffer(p cuda.Ptr, bytes int) []byte {
	r.t.Helper()
	return r.output(kernels.Symbols, "peek_buffer", bytes, cuda.PtrArg(p), u32(0), u32(bytes))
}

// elsewhere runs f on another thread, which is then thrown away.
func elsewhere(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}

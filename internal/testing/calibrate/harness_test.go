package calibrate

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/sampler"
	"gpubench/internal/stat"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// twin is one call, as the harness makes it and as a C program does.
type twin struct {
	name   string
	run    func() error
	export string
	args   [6]uintptr
}

// BenchmarkCalibrateHarness measures what the sampler and a binding add to a
// stand-in call that takes 3 µs, over what a plain C loop reads for it.
func BenchmarkCalibrateHarness(b *testing.B) {
	b.Run("cuda", func(b *testing.B) {
		measureHarness(b, standin.Runtime(b), cuda.OpenRuntime, "cudaDeviceSynchronize")
	})
	b.Run("driver", func(b *testing.B) {
		measureHarness(b, standin.Driver(b), cuda.OpenDriver, "cuCtxSynchronize")
	})
}

func measureHarness(b *testing.B, library string, open func(string, *cuda.Trace) (cuda.Runtime, error), wait string) {
	const passes, samples, target, alike = 40, 256, 150, 30
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slow := "cudaMemcpy cudaMemcpyAsync cudaMemcpyToSymbol cudaMemcpyToSymbolAsync cudaMemcpyFromSymbol cudaStreamSynchronize " +
		"cuMemcpyHtoD cuMemcpyHtoDAsync cuMemcpyDtoH cuStreamSynchronize"
	b.Setenv("STANDIN_DELAY", strings.ReplaceAll(slow, " ", "=3us,")+"=3us")
	library = standin.Copy(b, library)
	rt, err := open(library, new(cuda.Trace))
	require.NoError(b, err)
	lib, err := ffi.Open(library)
	require.NoError(b, err)
	loop, twins := compileLoop(b), twinsOf(b, rt)

	// The two take turns, so that a change in the machine's speed reaches both.
	var arms []sampler.Arm
	for _, t := range twins {
		arms = append(arms, sampler.Arm{Run: t.run, After: rt.DeviceSynchronize, Verify: func() error { return nil }})
	}
	s := sampler.Sampler{
		Now: clock.Now, Rand: rand.New(rand.NewPCG(1, 2)), Budget: time.Second, Limit: samples, Precision: -1,
		Enter: func(int) {}, Recover: func(error) bool { return true },
	}
	plain, added := make([][]float64, len(twins)), make([][]float64, len(twins))
	for range passes {
		for i, outcome := range s.Sample(arms) {
			require.NoError(b, outcome.Err)
			ns := make([]float64, samples)
			require.Zero(b, int32(loop.CallGo(uintptr(lib.Lookup(twins[i].export)), uintptr(unsafe.Pointer(&twins[i].args)),
				uintptr(lib.Lookup(wait)), uintptr(unsafe.Pointer(&ns[0])), samples)))
			plain[i] = append(plain[i], stat.Median(ns))
			added[i] = append(added[i], stat.Median(outcome.Metrics[0].Steady)-stat.Median(ns))
		}
	}

	var costs, ratios []float64
	allocations, reading := 0.0, make([]float64, 1)
	for i, t := range twins {
		cost := stat.Median(added[i])
		costs, ratios = append(costs, cost), append(ratios, 1+cost/stat.Median(plain[i]))
		b.ReportMetric(cost, t.name+"-added-ns")
		allocations = max(allocations, testing.AllocsPerRun(samples, func() { _, err = arms[i].Once(clock.Now, reading) }))
		require.NoError(b, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(stat.Median(plain[0]), "c-loop-ns")
	b.ReportMetric(slices.Max(ratios), "worst-ratio")
	// The last twin is the synchronise, which is no arm: every arm makes the same one.
	copies := costs[:len(costs)-1]
	spread := slices.Max(copies) - slices.Min(copies)
	b.ReportMetric(spread, "spread-ns")
	b.ReportMetric(allocations, "allocs/sample")
	if slices.Max(costs) > target || allocations > 0 {
		b.Errorf("the harness adds %v ns and %v allocations, and the target is %d ns and none", costs, allocations, target)
	}
	if spread > alike {
		b.Errorf("the harness adds %v ns to the copies, which are to be within %d ns of each other", copies, alike)
	}
}

func compileLoop(b *testing.B) ffi.Func {
	path := filepath.Join(b.TempDir(), "loop.so")
	output, err := exec.Command(testenv.Program(b, "gcc"), "-O2", "-shared", "-fPIC", "-o", path, "testdata/loop.c").CombinedOutput()
	require.NoError(b, err, "%s", output)
	lib, err := ffi.Open(path)
	require.NoError(b, err)
	return lib.Lookup("time_calls")
}

func twinsOf(b *testing.B, rt cuda.Runtime) []twin {
	const bytes, up, down = 64, cuda.HostToDevice, cuda.DeviceToHost
	module, err := rt.Register(kernels.Symbols)
	require.NoError(b, err)
	symbol, err := module.Symbol("constant_table")
	require.NoError(b, err)
	address, err := rt.GetSymbolAddress(symbol)
	require.NoError(b, err)
	buffer, err := rt.Malloc(bytes)
	require.NoError(b, err)
	host, err := rt.MallocHost(bytes, cuda.Pinned)
	require.NoError(b, err)

	var twins []twin
	add := func(call cuda.Call, run func() error, inRuntime, inDriver [6]uintptr) {
		t := twin{call.String(), run, rt.API().Name(call), inRuntime}
		if rt.API().Backend == "driver" {
			t.args = inDriver
			if call != cuda.CallStreamSynchronize {
				t.export += "_v2"
			}
		}
		twins = append(twins, t)
	}
	type args = [6]uintptr
	key, at, d, h := uintptr(symbol), uintptr(address), uintptr(buffer), uintptr(host.Ptr)
	add(cuda.CallMemcpy, func() error { return rt.Memcpy(buffer, host.Ptr, bytes, up) },
		args{d, h, bytes, uintptr(up)}, args{d, h, bytes})
	add(cuda.CallMemcpyAsync, func() error { return rt.MemcpyAsync(buffer, host.Ptr, bytes, up, 0) },
		args{d, h, bytes, uintptr(up)}, args{d, h, bytes})
	add(cuda.CallMemcpyToSymbol, func() error { return rt.MemcpyToSymbol(symbol, host.Ptr, bytes, 0, up) },
		args{key, h, bytes, 0, uintptr(up)}, args{at, h, bytes})
	add(cuda.CallMemcpyToSymbolAsync, func() error { return rt.MemcpyToSymbolAsync(symbol, host.Ptr, bytes, 0, up, 0) },
		args{key, h, bytes, 0, uintptr(up)}, args{at, h, bytes})
	add(cuda.CallMemcpyFromSymbol, func() error { return rt.MemcpyFromSymbol(host.Ptr, symbol, bytes, 0, down) },
		args{h, key, bytes, 0, uintptr(down)}, args{h, at, bytes})
	add(cuda.CallStreamSynchronize, func() error { return rt.StreamSynchronize(0) }, args{}, args{})
	return twins
}

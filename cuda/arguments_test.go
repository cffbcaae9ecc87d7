package cuda_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// headerValues has the compiler say what these constants of NVIDIA's are.
func headerValues(t *testing.T, names ...string) map[string]string {
	t.Helper()
	source := "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <stdio.h>\nint main() {\n"
	for _, name := range names {
		source += fmt.Sprintf("printf(\"%%d\\n\", (int)(%s));\n", name)
	}
	program := filepath.Join(t.TempDir(), "values")
	compile := exec.Command(testenv.Program(t, "gcc"), "-I", standin.Include(t), "-x", "c", "-", "-o", program)
	compile.Stdin = strings.NewReader(source + "}\n")
	output, err := compile.CombinedOutput()
	require.NoError(t, err, "%s", output)
	output, err = exec.Command(program).Output()
	require.NoError(t, err)
	values := map[string]string{}
	for i, value := range strings.Fields(string(output)) {
		values[names[i]] = value
	}
	return values
}

// TestArguments compares each call, as a stand-in logs it, with the call that a
// C program would make. In what is expected, * is any address, and {X} is the
// value of X in NVIDIA's headers.
func TestArguments(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		var got, want []string
		expect := func(err error, runtime, driver string, args ...any) {
			t.Helper()
			r.ok(err)
			got = append(got, strings.Join(withPrefix(r.lines(), "cu"), "; "))
			line := pick(l, runtime, driver)
			for i, arg := range args {
				line = strings.ReplaceAll(line, fmt.Sprintf("$%d", i+1), fmt.Sprint(arg))
			}
			want = append(want, line)
		}
		makeEveryCall(r, expect)

		constant := regexp.MustCompile(`\{[^}]+\}`)
		var names []string
		for _, name := range constant.FindAllString(strings.Join(want, " "), -1) {
			names = append(names, strings.Trim(name, "{}"))
		}
		values := headerValues(t, names...)
		for i, line := range want {
			line = constant.ReplaceAllStringFunc(line, func(name string) string { return values[strings.Trim(name, "{}")] })
			assert.Regexp(t, "^"+strings.ReplaceAll(line, "*", `[1-9]\d{5,}`)+"$", got[i])
		}
	})
}

func makeEveryCall(r *rig, expect func(err error, runtime, driver string, args ...any)) {
	table, host, s, e := r.constant(), r.host(4096, cuda.Pinned), r.stream(), r.event()
	h, p, q := host.Ptr, r.malloc(4096), r.malloc(4096)
	at, err := r.GetSymbolAddress(table)
	r.ok(err)
	mapped, out := r.mapped(4)
	spin := r.bind(kernels.Spin, "spin", out, u32(1), u32(1))
	r.ok(r.LaunchKernel(spin, s))
	r.ok(r.MemcpyToSymbol(table, h, 1, 0, cuda.HostToDevice))
	r.lines()

	expect(r.Memcpy(p, h, 11, cuda.HostToDevice), "cudaMemcpy $1 $2 11 {cudaMemcpyHostToDevice}", "cuMemcpyHtoD $1 $2 11", p, h)
	expect(r.Memcpy(h, p, 12, cuda.DeviceToHost), "cudaMemcpy $1 $2 12 {cudaMemcpyDeviceToHost}", "cuMemcpyDtoH $1 $2 12", h, p)
	expect(r.Memcpy(p, q, 13, cuda.DeviceToDevice), "cudaMemcpy $1 $2 13 {cudaMemcpyDeviceToDevice}", "cuMemcpyDtoD $1 $2 13", p, q)
	expect(r.Memcpy(p, h, 14, cuda.Inferred), "cudaMemcpy $1 $2 14 {cudaMemcpyDefault}", "cuMemcpy $1 $2 14", p, h)
	expect(r.Memcpy(h+64, h, 15, cuda.HostToHost), "cudaMemcpy $1 $2 15 {cudaMemcpyHostToHost}", "cuMemcpy $1 $2 15", h+64, h)
	expect(r.MemcpyAsync(p, h, 16, cuda.HostToDevice, s), "cudaMemcpyAsync $1 $2 16 1 $3", "cuMemcpyHtoDAsync $1 $2 16 $3", p, h, s)
	expect(r.MemcpyAsync(h, p, 17, cuda.DeviceToHost, s), "cudaMemcpyAsync $1 $2 17 2 $3", "cuMemcpyDtoHAsync $1 $2 17 $3", h, p, s)
	expect(r.MemcpyAsync(p, q, 18, cuda.DeviceToDevice, 0), "cudaMemcpyAsync $1 $2 18 3 0", "cuMemcpyDtoDAsync $1 $2 18 0", p, q)
	expect(r.MemcpyAsync(p, q, 19, cuda.Inferred, s), "cudaMemcpyAsync $1 $2 19 4 $3", "cuMemcpyAsync $1 $2 19 $3", p, q, s)
	expect(r.MemcpyToSymbol(table, h, 20, 5, cuda.HostToDevice), "cudaMemcpyToSymbol $1 $2 20 5 1", "cuMemcpyHtoD $3 $2 20", table, h, at+5)
	expect(r.MemcpyToSymbolAsync(table, h, 21, 6, cuda.HostToDevice, s),
		"cudaMemcpyToSymbolAsync $1 $2 21 6 1 $4", "cuMemcpyHtoDAsync $3 $2 21 $4", table, h, at+6, s)
	expect(r.MemcpyFromSymbol(h, table, 22, 7, cuda.DeviceToHost), "cudaMemcpyFromSymbol $2 $1 22 7 2", "cuMemcpyDtoH $2 $3 22", table, h, at+7)
	expect(errorOf(r.GetSymbolAddress(table)), `cudaGetSymbolAddress * $1`, "cuModuleGetGlobal * * * *", table)
	expect(r.LaunchKernel(spin, s), "cudaLaunchKernel * 3 1 1 32 1 1 * 0 $1", "cuLaunchKernel * 3 1 1 32 1 1 0 $1 * 0", s)

	expect(errorOf(r.Malloc(23)), "cudaMalloc * 23", "cuMemAlloc * 23")
	expect(r.Free(q), "cudaFree $1", "cuMemFree $1", q)
	expect(errorOf(r.MallocHost(8, cuda.Pinned)), `cudaHostAlloc * \d+ {cudaHostAllocPortable}`, `cuMemHostAlloc * \d+ {CU_MEMHOSTALLOC_PORTABLE}`)
	expect(errorOf(r.MallocHost(8, cuda.Mapped)), `cudaHostAlloc * \d+ {cudaHostAllocPortable|cudaHostAllocMapped}`,
		`cuMemHostAlloc * \d+ {CU_MEMHOSTALLOC_PORTABLE|CU_MEMHOSTALLOC_DEVICEMAP}`)
	expect(r.FreeHost(r.host(8, cuda.Pageable)), "", "")
	expect(errorOf(r.MapHost(mapped)), "cudaHostGetDevicePointer * * 0", "cuMemHostGetDevicePointer * * 0")
	expect(r.AwaitHost(mapped), "cudaDeviceSynchronize", "cuCtxSynchronize")
	expect(r.FreeHost(host), "cudaFreeHost *", "cuMemFreeHost *")

	expect(errorOf(r.StreamCreate()), "cudaStreamCreateWithFlags * {cudaStreamNonBlocking}", "cuStreamCreate * {CU_STREAM_NON_BLOCKING}")
	expect(errorOf(r.EventCreate()), "cudaEventCreateWithFlags * {cudaEventDefault}", "cuEventCreate * {CU_EVENT_DEFAULT}")
	expect(r.EventRecord(e, s), "cudaEventRecord $1 $2", "cuEventRecord $1 $2", e, s)
	expect(r.StreamWaitEvent(s, e), "cudaStreamWaitEvent $1 $2 0", "cuStreamWaitEvent $1 $2 0", s, e)
	expect(r.EventSynchronize(e), "cudaEventSynchronize $1", "cuEventSynchronize $1", e)
	expect(r.StreamSynchronize(s), "cudaStreamSynchronize $1", "cuStreamSynchronize $1", s)
	expect(r.StreamBeginCapture(s), "cudaStreamBeginCapture $1 {cudaStreamCaptureModeRelaxed}", "cuStreamBeginCapture $1 {CU_STREAM_CAPTURE_MODE_RELAXED}", s)
	g, err := r.StreamEndCapture(s)
	expect(err, "cudaStreamEndCapture $1 *; cudaGraphInstantiateWithFlags * * 0; cudaGraphDestroy *",
		"cuStreamEndCapture $1 *; cuGraphInstantiateWithFlags * * 0; cuGraphDestroy *", s)
	expect(r.GraphLaunch(g, s), "cudaGraphLaunch $1 $2", "cuGraphLaunch $1 $2", g, s)
	expect(r.GraphDestroy(g), "cudaGraphExecDestroy $1", "cuGraphExecDestroy $1", g)
	expect(r.EventDestroy(e), "cudaEventDestroy $1", "cuEventDestroy $1", e)

	expect(r.SetDevice(1), "cudaSetDevice 1", "cuDevicePrimaryCtxRetain * 1001; cuCtxSetCurrent *")
	expect(errorOf(r.Malloc(24)), "cudaMalloc * 24", "cuMemAlloc * 24")
	expect(r.EnablePeerAccess(0), "cudaDeviceEnablePeerAccess 0 0", "cuCtxGetCurrent *; cuCtxEnablePeerAccess * 0")
	far := r.malloc(64)
	r.lines()
	expect(r.MemcpyPeerAsync(far, 1, p, 0, 25, s),
		"cudaMemcpyPeerAsync $1 1 $2 0 25 $3", "cuCtxGetCurrent *; cuMemcpyPeerAsync $1 * $2 * 25 $3", far, p, s)
	expect(r.StreamDestroy(s), "cudaStreamDestroy $1", "cuStreamDestroy $1", s)
}

func TestDeviceIsDescribedWithoutAContext(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t, "STANDIN_DEVICES=11", "STANDIN_CAPABILITY=61,120", "STANDIN_WATCHDOG=1", "STANDIN_DRIVER=13020",
			"CUDA_VISIBLE_DEVICES=GPU-0aa1,0,3,99,4")
		d, err := r.Device(0)
		r.ok(err)
		assert.Equal(t, cuda.Device{
			Name: "stand-in device (sm_120)", UUID: "GPU-0aa1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", PCI: "0000:0b:00.0",
			Capability: 120, Multiprocessors: 4, ClockKHz: 1_500_000, CacheBytes: 4 << 20, ParamBytes: 32764,
			Watchdog: true, Software: true, Peers: []int{1, 2},
		}, d)
		versions, err := r.Versions()
		r.ok(err)
		assert.Equal(t, cuda.Versions{Runtime: pick(l, "12.9", "13.2"), Driver: "13.2"}, versions)
		assert.Empty(t, withPrefix(r.lines(), "# context"))
	})
}

func TestParamBytesNeedsTheDeviceAndTheDriver(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		for _, c := range []struct{ capability, driver, want int }{{70, 12010, 32764}, {62, 12090, 4096}, {90, 12000, 4096}} {
			r := l.start(t, fmt.Sprint("STANDIN_CAPABILITY=", c.capability), fmt.Sprint("STANDIN_DRIVER=", c.driver))
			d, err := r.Device(0)
			r.ok(err)
			assert.Equal(t, c.want, d.ParamBytes, "%+v", c)
		}
	})
}

func TestElapsedTimeIsReadAsAFloatInMilliseconds(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		start, end := r.event(), r.event()
		r.ok(r.EventRecord(start, 0))
		r.ok(r.EventRecord(end, 0))
		r.fails(cudaerr.NotReady, errorOf(r.EventElapsedTime(start, end)))
		r.ok(r.DeviceSynchronize())
		got, err := r.EventElapsedTime(start, end)
		r.ok(err)
		var want time.Duration
		r.ok(errorOf(fmt.Sscanf(withPrefix(r.lines(), "# elapsed")[0], "# elapsed %d", &want)))
		assert.InDelta(t, want, got, 1+1e-6*float64(want))
	})
}

package cuda_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// The tests here use NVIDIA's own compiler, headers and libraries.

func toolLibrary(t *testing.T, tool, name string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testenv.Tool(t, tool, "targets"), "*", "lib", name))
	require.Len(t, found, 1)
	return found[0]
}

// inOwnProcess reports whether this is a process that runs the test alone. If it
// is not, it starts one. A real runtime takes any loaded libcuda.so.1 for the
// driver, and other tests leave stand-ins of that name behind.
func inOwnProcess(t *testing.T) bool {
	t.Helper()
	const mark = "GPUBENCH_TEST_ALONE"
	if os.Getenv(mark) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	cmd.Env = append(os.Environ(), mark+"=1", "GORACE=atexit_sleep_ms=0")
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	if strings.Contains(string(output), "--- SKIP") {
		t.Skipf("%s", output) // that process has written the skip log
	}
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

func TestRealRuntimes(t *testing.T) {
	for _, c := range []struct {
		tool, version string
		stub          bool
		want          cudaerr.Code
	}{
		{"cudart-12.0", "12.0", false, cudaerr.InsufficientDriver},
		{"cuda-12.9", "12.9", false, cudaerr.InsufficientDriver},
		{"cudart-13.2", "13.2", false, cudaerr.InsufficientDriver},
		{"cudart-12.0", "12.0", true, cudaerr.InsufficientDriver},
		{"cuda-12.9", "12.9", true, cudaerr.StubLibrary},
		{"cudart-13.2", "13.2", true, cudaerr.StubLibrary},
	} {
		t.Run(fmt.Sprintf("%s,stub=%v", c.version, c.stub), func(t *testing.T) {
			path := toolLibrary(t, c.tool, "libcudart.so."+c.version[:2])
			stub := toolLibrary(t, "cuda-12.9", "stubs/libcuda.so")
			if !inOwnProcess(t) {
				return
			}
			r := newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) { return cuda.OpenRuntime(path, trace) })
			assert.Empty(t, r.API().Missing)
			assert.Empty(t, cuda.Unresolved(r.Runtime))
			if c.stub {
				r.ok(errorOf(ffi.Open(stub)))
			} else if errorOf(ffi.Open("libcuda.so.1")) == nil {
				testenv.Skip(t, "this machine has an NVIDIA driver")
			}
			for _, image := range kernels.All() {
				r.module(image)
			}
			versions, err := r.Versions()
			assert.Equal(t, cuda.Versions{Runtime: c.version}, versions)
			assert.True(t, err == nil || c.stub, "%v", err)
			for _, err := range callsThatNeedADriver(r) {
				r.fails(c.want, err)
			}
		})
	}
}

func callsThatNeedADriver(r *rig) []error {
	r.Nop()
	table, h := r.constant(), r.host(8, cuda.Pageable).Ptr
	return []error{
		errorOf(r.DeviceCount()), errorOf(r.Device(0)), r.SetDevice(0), r.EnablePeerAccess(1), r.DeviceSynchronize(),
		errorOf(r.Malloc(8)), r.Free(0), errorOf(r.MallocHost(8, cuda.Mapped)), errorOf(r.GetSymbolAddress(table)),
		r.Memcpy(h, h, 8, cuda.HostToDevice), r.MemcpyAsync(h, h, 8, cuda.HostToDevice, 0), r.MemcpyPeerAsync(h, 0, h, 1, 8, 0),
		r.MemcpyToSymbol(table, h, 8, 0, cuda.HostToDevice), r.MemcpyToSymbolAsync(table, h, 8, 0, cuda.HostToDevice, 0),
		r.MemcpyFromSymbol(h, table, 8, 0, cuda.DeviceToHost),
		r.LaunchKernel(r.bind(kernels.Spin, "spin", cuda.PtrArg(0), u32(0), u32(0)), 0),
		errorOf(r.StreamCreate()), r.StreamSynchronize(0), errorOf(r.EventCreate()), errorOf(r.StreamEndCapture(0)),
	}
}

func TestRealStubDriver(t *testing.T) {
	path := toolLibrary(t, "cuda-12.9", "stubs/libcuda.so")
	r := newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) { return cuda.OpenDriver(path, trace) })
	assert.Empty(t, r.API().Missing)
	assert.Empty(t, cuda.Unresolved(r.Runtime))
	for _, err := range callsThatNeedADriver(r) {
		assert.EqualError(t, err, "cuInit: CUDA_ERROR_STUB_LIBRARY (34)")
	}
}

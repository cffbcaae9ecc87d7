//go:build release && linux && amd64

package release

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

// verifyGPU runs `make verify-gpu` against the stand-ins, and returns the unpacked archive.
func verifyGPU(t *testing.T, passes bool, env ...string) string {
	t.Helper()
	out := emptyFolder(t)
	s := repository(append([]string{"OUT=" + out.dir, "NVCC=" + testenv.Tool(t, "cuda-12.9", "bin", "nvcc"),
		"GPU_TESTS=TestTimesAgreeWithPlainCUDA", "OCL_ICD_VENDORS=" + out.dir,
		"RUN_FLAGS=--quick --sizes 4KiB --only from=pageable.*mode=sync/until=done/size",
		"LD_LIBRARY_PATH=" + filepath.Dir(standin.Runtime(t)) + ":" + filepath.Dir(standin.Driver(t))}, env...)...)
	status, output := s.try(t, testenv.Program(t, "make"), "verify-gpu")
	assert.Equal(t, passes, status == 0, output)
	out.run(t, "tar", "-xzf", only(t, out.dir, "gpubench-verify-*.tar.gz"), "--strip-components=1")
	return out.dir
}

func TestVerifyGPU(t *testing.T) {
	t.Parallel()
	// Every step must keep off the card that is not selected, which refuses a context.
	dir := verifyGPU(t, true, "STANDIN_DEVICES=3", "STANDIN_BUSY=1", "CUDA_VISIBLE_DEVICES=1,2,0", "GPUBENCH_DEVICES=1,2")
	for _, step := range []string{"build", "doctor", "check", "run", "conformance-cuda", "conformance-driver", "run-driver", "go-bench", "gpu-tests"} {
		assert.Regexp(t, "(?m)^"+step+" +passed in ", read(t, dir, "summary.txt"))
	}
	assert.Regexp(t, "(?m)^numbers +emulated.*\ntiming +native$", read(t, dir, "summary.txt"))
	assert.Regexp(t, "(?m)^opencl +skipped", read(t, dir, "summary.txt"))
	requireRun(t, filepath.Join(dir, "run"), "cuda", "Copy")
	requireRun(t, filepath.Join(dir, "run-driver"), "driver", "Copy")
	assert.Contains(t, read(t, dir, "conformance-cuda.txt"), "--- PASS: TestConformanceOnAGPU/cuda/device_memory")
	for _, experiment := range []string{"ColdStart", "Copy", "Update", "Control"} {
		assert.Regexp(t, "(?m)^Benchmark"+experiment+"/.*/op", read(t, dir, "go-bench.txt"))
	}
	assert.Contains(t, read(t, dir, "gpu-tests.txt"), "--- PASS: TestTimesAgreeWithPlainCUDA")
}

func TestVerifyGPUFailsOnDisagreement(t *testing.T) {
	t.Parallel()
	// gpubench's workers get one slow copy, and the C++ program the other.
	dir := verifyGPU(t, false, "STANDIN_DELAY=cudaMemcpy=20us", "GPUBENCH_WORKER_PREFIX=env STANDIN_DELAY=cudaMemcpyToSymbol=20us")
	assert.Regexp(t, "(?m)^gpu-tests +FAILED", read(t, dir, "summary.txt"))
	assert.Contains(t, read(t, dir, "gpu-tests.txt"), "above that of plain CUDA C++: Copy/call=cudaMemcpyToSymbol/")
	assert.Contains(t, read(t, dir, "gpu-tests.txt"), "below that of plain CUDA C++: Copy/call=cudaMemcpy/")
}

func TestVerifyGPUPacksTheEvidenceOfAFailure(t *testing.T) {
	t.Parallel()
	dir := verifyGPU(t, false, "STANDIN_CORRUPT=cudaMemcpyToSymbol")
	assert.Regexp(t, "(?m)^run +FAILED", read(t, dir, "summary.txt"))
	assert.Regexp(t, "(?m)^run-driver +passed", read(t, dir, "summary.txt"))
	assert.Regexp(t, "(?m)^conformance-cuda +FAILED", read(t, dir, "summary.txt"))
	assert.Contains(t, read(t, dir, "gpu-tests.txt"), "cudaMemcpyToSymbol delivered wrong bytes")
}

func TestVerifyGPURefusesTheEmulator(t *testing.T) {
	t.Parallel()
	dir := verifyGPU(t, false, "GPUBENCH_BACKEND=emu")
	assert.Contains(t, read(t, dir, "summary.txt"), "there is no GPU to test")
	_, err := os.Stat(filepath.Join(dir, "run"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

//go:build release && linux && amd64

package release

import (
	"os"
	"path/filepath"
	"strings"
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
		"RUN_FLAGS=--quick --sizes 4KiB --only from=pageable.*mode=sync/until=done/size",
		"LD_LIBRARY_PATH=" + filepath.Dir(standin.Runtime(t)) + ":" + filepath.Dir(standin.Driver(t))}, env...)...)
	status, output := s.try(t, testenv.Program(t, "make"), "verify-gpu")
	assert.Equal(t, passes, status == 0, output)
	out.run(t, "tar", "-xzf", only(t, out.dir, "gpubench-verify-*.tar.gz"), "--strip-components=1")
	return out.dir
}

func TestVerifyGPU(t *testing.T) {
	t.Parallel()
	// Only gpubench's workers get the slow copy, which the comparison must see.
	dir := verifyGPU(t, true, "GPUBENCH_WORKER_PREFIX=env STANDIN_DELAY=cudaMemcpyToSymbol=50us")
	for _, step := range []string{"build", "doctor", "check", "run", "cross-check", "run-driver"} {
		assert.Regexp(t, "(?m)^"+step+" +passed$", read(t, dir, "summary.txt"))
	}
	assert.Contains(t, read(t, dir, "summary.txt"), "emulated")
	requireRun(t, filepath.Join(dir, "run"), "cuda", "Copy")
	requireRun(t, filepath.Join(dir, "run-driver"), "driver", "Copy")
	assert.Regexp(t, `Built for sm_\d+,`, read(t, dir, "cross-check.txt"))
	assert.Equal(t, 10*2*3, strings.Count(read(t, dir, "native.txt"), " ns/op"), "processes, calls and sizes")
	assert.Contains(t, read(t, dir, "native.txt"), "numbers: emulated")
	assert.Regexp(t, "(?m)^agreement +shown, and not judged$", read(t, dir, "summary.txt"))
	assert.Regexp(t, "(?s)call=cudaMemcpyToSymbol.*more than 20% above", read(t, dir, "agreement.txt"))
}

func TestVerifyGPUSeesTimesThatAreTooGood(t *testing.T) {
	t.Parallel()
	dir := verifyGPU(t, true, "STANDIN_DELAY=cudaMemcpy=20us,cudaMemcpyToSymbol=20us", "GPUBENCH_WORKER_PREFIX=env -u STANDIN_DELAY")
	assert.Contains(t, read(t, dir, "agreement.txt"), "more than 20% below")
}

func TestVerifyGPUPacksTheEvidenceOfAFailure(t *testing.T) {
	t.Parallel()
	dir := verifyGPU(t, false, "STANDIN_CORRUPT=cudaMemcpyToSymbol")
	assert.Regexp(t, "(?m)^run +FAILED", read(t, dir, "summary.txt"))
	assert.Regexp(t, "(?m)^run-driver +passed", read(t, dir, "summary.txt"))
	assert.Contains(t, read(t, dir, "cross-check.txt"), "cudaMemcpyToSymbol delivered wrong bytes")
}

func TestVerifyGPURefusesTheEmulator(t *testing.T) {
	t.Parallel()
	dir := verifyGPU(t, false, "GPUBENCH_BACKEND=emu")
	assert.Contains(t, read(t, dir, "summary.txt"), "there is no GPU to test")
	_, err := os.Stat(filepath.Join(dir, "run"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

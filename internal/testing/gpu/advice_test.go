package gpu

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/ordinary"
	"gpubench/internal/testing/testenv"
)

// GPUBENCH_TEST_KEEP gets the kernels' times, as the Timer prints them.
func TestAdviceHoldsOnGeneratedKernels(t *testing.T) {
	testenv.GPU(t)
	m := e2e.Measure(t, 0, "--backend", "cuda", "--only", "^Read/measure=(cost|caches|table)/")
	build := ordinary.Build{Nvcc: nvcc(t), Arch: fmt.Sprint("sm_", m.Run.Environment.Devices[0].Capability), Dir: t.TempDir(), Kernels: ordinary.Seeds(300_001, 400)}
	cubins, err := build.Compile(t.Context(), ordinary.Constant)
	require.NoError(t, err)
	_, err = build.Compile(t.Context(), ordinary.Global)
	require.NoError(t, err)

	timer := filepath.Join(build.Dir, "timer")
	require.NoError(t, os.WriteFile(timer+".cu", []byte(ordinary.Timer), 0o600))
	output(t, build.Nvcc, "-O2", timer+".cu", "-o", timer)
	cmd := exec.CommandContext(t.Context(), timer)
	cmd.Stdin = strings.NewReader(build.Plan())
	timed := e2e.Finish(t, cmd)
	require.Zero(t, timed.Status, timed.Stderr)
	require.NoError(t, os.WriteFile(filepath.Join(resultsFolder(t), "times.txt"), []byte(timed.Stdout), 0o600))
	times, err := ordinary.ParseTimes(timed.Stdout)
	require.NoError(t, err)
	require.Len(t, times, len(build.Kernels))

	model, err := readcost.Of(m.Run)
	require.NoError(t, err)
	report, err := inspect.Files(t.Context(), cubins, inspect.Options{Model: model})
	require.NoError(t, err)
	ordinary.RequireGoodAdvice(t, build.Kernels, times, report.Reads, m.Answers(t)[catalog.AnswerConstVsGlobal].Rules)
}

// The figures are mt4g's and gpu-benches' for an H100, and plain CUDA's for uniform loads.
func TestCachesOfHopper(t *testing.T) {
	testenv.GPU(t)
	m := e2e.Measure(t, 0, "--backend", "cuda", "--only", "^Read/measure=(caches|sharing)/", "--processes", "1")
	a := m.Answers(t)[catalog.AnswerConstCache]
	details := strings.Join(a.Details, "\n")
	t.Log(details)
	if m.Run.Environment.Devices[0].Capability != 90 {
		testenv.Skip(t, "the caches are known only for compute capability 9.0")
	}
	for _, want := range []string{
		`uniform cache holds 256 B.* lines of 64 B`, `first constant cache holds 2 KiB.* lines of 64 B, fetches 64 B.* 4-way set associative`,
		`second constant cache .* fetches 256 B`, `L1 holds 2[0-4]\d KiB.* lines of 128 B and fetches 32 B`,
		`L1 also serves reads of .*__ldg and a texture`, `first constant cache does not serve`,
	} {
		assert.Regexp(t, want, details)
	}
}

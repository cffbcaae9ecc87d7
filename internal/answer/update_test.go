package answer

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
)

const (
	params, graph = catalog.ArmByParams, catalog.ArmByGraphParams
	buffer, async = catalog.ArmByBuffer, catalog.ArmByBufferAsync
)

// ways holds each arm's microseconds at 16 B, 1 KiB, 4 KiB and 64 KiB, as far as it has any.
type ways map[string][]float64

func (r *hostRun) addUpdates(series string, arms ways) *hostRun {
	for arm, times := range arms {
		for i, us := range times {
			r.add(series, "", arm, []int{16, 1024, 4096, 65536}[i], 1000*us)
		}
	}
	return r
}

func updateAnswer(t *testing.T, arms ways) Answer {
	t.Helper()
	return sole(t, updateAnswers(&newHostRun(10).addUpdates(catalog.SeriesUpdate, arms).Run))
}

func TestUpdateAdvisesTheSimplestWayUnlessAnotherIsWorthItsCode(t *testing.T) {
	for advice, arms := range map[string]ways{
		"by-params up to 4 KiB":                              {params: {10, 10, 10}, graph: {9.6, 9.6, 9.6}},
		"by-graph-params up to 4 KiB":                        {params: {10, 10, 10}, graph: {7, 7, 7}},
		"by-buffer up to 4 KiB":                              {params: {10, 30, 60}, buffer: {10.2, 12, 13}, async: {10, 11.8, 12.8}},
		"by-params up to 1 KiB, then by-buffer up to 4 KiB":  {params: {5, 6, 60}, buffer: {12, 12, 13}},
		"by-params up to 4 KiB, then by-buffer up to 64 KiB": {params: {5, 6, 10}, buffer: {12, 12, 13, 20}},
	} {
		a := updateAnswer(t, arms)
		assert.Equal(t, Measured, a.Verdict)
		assert.Equal(t, "For a kernel that does little work, when the host waits after each launch, use "+advice+".", a.Advice)
		assert.Contains(t, a.Condition, "did not compare the ways for a kernel that fills the GPU")
	}
}

func TestUpdateGivesItsChoicesAndTheCheapestTime(t *testing.T) {
	a := updateAnswer(t, ways{params: {5, 6, 10.2}, graph: {9, 9, 10}, buffer: {12, 12, 13, 20}})
	assert.InDelta(t, 10e3, *a.Value, 10)
	assert.Equal(t, []Choice{
		{From: 16, To: 4096, Arm: params, Label: params, Ties: []string{graph}},
		{From: 65536, To: 65536, Arm: buffer, Label: buffer},
	}, a.Choices)
	assert.Contains(t, a.Finding, "delivering 4 KiB and running the kernel takes 10.2 µs with by-params, against 13 µs with by-buffer.")
	assert.Len(t, a.Details, 5)
}

func TestUpdateAdvisesOnEachKernelAndLoop(t *testing.T) {
	run := newHostRun(10)
	run.Environment.Backend = origin.CUDA
	run.addUpdates(catalog.SeriesUpdate, ways{params: {9, 9, 10, 12}, buffer: {12, 12, 13, 15}})
	run.addUpdates(catalog.SeriesUpdatePipelined, ways{params: {4, 4, 4, 9}, buffer: {10, 10, 11, 13}})
	run.addUpdates(catalog.SeriesUpdateFilling, ways{params: {12, 40, 64}, buffer: {22, 24, 24}, async: {21, 23, 23}})
	run.addUpdates(catalog.SeriesUpdateFillingPipelined, ways{params: {9, 32, 56}, buffer: {22, 22, 22}, async: {15, 16, 16}})
	a := sole(t, updateAnswers(&run.Run))
	assert.Equal(t, "For a kernel that fills the GPU, use by-params up to 16 B, then by-buffer up to 4 KiB; "+
		"or, when the host queues many launches, by-params up to 16 B, then by-buffer-async up to 4 KiB. "+
		"For a kernel that does little work, use by-params up to 64 KiB.", a.Advice)
	for _, words := range []string{"reads only a few", "wait before you rewrite", "sm_70"} {
		assert.Contains(t, a.Condition, words)
	}
	assert.NotContains(t, a.Condition, "did not compare")
	assert.Contains(t, a.Code, "cudaMemcpyAsync(buffer")
	assert.NotContains(t, a.Code, "cudaGraph")

	run.Environment.Backend = origin.OpenCL
	a = sole(t, updateAnswers(&run.Run))
	assert.Empty(t, a.Code)
	assert.NotContains(t, a.Condition, "sm_70")
}

func TestUpdateSaysWhereTheAdvisedWayLosesMost(t *testing.T) {
	a := updateAnswer(t, ways{params: {10, 11, 12}, graph: {12, 10, 10}})
	assert.Contains(t, a.Advice, "by-params up to 4 KiB")
	assert.Contains(t, a.Details[1], "the advised way loses most at 4 KiB, where it is slower than by-graph-params by 2 µs, or 20%")
}

func TestUpdateSaysThatAFailedWayIsLeftOut(t *testing.T) {
	run := newHostRun(10).addUpdates(catalog.SeriesUpdate, ways{params: {5}, buffer: {9}})
	run.add(catalog.SeriesUpdate, "", graph, 16, 1).Status = result.Failed
	assert.Contains(t, sole(t, updateAnswers(&run.Run)).Text, "Cases that failed are left out, and might have been faster.")
}

func TestUpdateWithoutEvidenceIsInconclusive(t *testing.T) {
	for remedy, run := range map[string]*hostRun{
		"--processes 6": newHostRun(1).addUpdates(catalog.SeriesUpdate, ways{params: {5}, buffer: {9}}),
		"--only Update": newHostRun(10).addUpdates(catalog.SeriesUpdate, ways{params: {5, 6}}),
	} {
		a := sole(t, updateAnswers(&run.Run))
		assert.Equal(t, stat.Inconclusive, a.Verdict)
		assert.Contains(t, a.Text, remedy)
	}
}

func TestTheCodeOfEveryWayCompiles(t *testing.T) {
	nvcc, dir := testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), t.TempDir()
	// A namespace keeps each way from leaning on another's declarations.
	source := codeOf(updateWays)
	for _, way := range updateWays {
		source = "namespace " + strings.ReplaceAll(way.arm, "-", "_") + " {\n" + codeOf([]updateWay{way}) + "\n}\n" + source
	}
	path := filepath.Join(dir, "ways.cu")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	said, err := exec.CommandContext(t.Context(), nvcc, "-arch=sm_80", "-c", path, "-o", filepath.Join(dir, "ways.o")).CombinedOutput()
	require.NoError(t, err, "%s", said)
}

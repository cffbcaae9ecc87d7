package answer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
)

// updateRun plants each arm's microseconds at 16 B, 1 KiB, 4 KiB and 64 KiB, as far as it has any.
func updateRun(processes int, arms map[string][]float64) *hostRun {
	run := newHostRun(processes)
	for arm, times := range arms {
		for i, us := range times {
			run.add(catalog.SeriesUpdate, "", arm, []int{16, 1024, 4096, 65536}[i], 1000*us)
		}
	}
	return run
}

func TestUpdateNamesWinnersByRangeAndWhereTheyTie(t *testing.T) {
	run := updateRun(10, map[string][]float64{
		"params": {5, 6, 10},
		"graph":  {9, 9, 10.1, 30},
		"buffer": {12, 12, 13, 20},
	})
	a := sole(t, updateAnswers(&run.Run))
	assert.Equal(t, Measured, a.Verdict)
	assert.Equal(t, "If the host waits for each step, use params from 16 B to 4 KiB and buffer at 64 KiB.", a.Advice)
	assert.Equal(t, "Step by step, at 4 KiB, the way advised takes 10 µs, kernel included.", a.Finding)
	assert.Contains(t, a.Condition, "measured no steps queued without waiting")
	assert.InDelta(t, 10e3, *a.Value, 10)
	assert.Equal(t, "ns", a.Unit)
	assert.Equal(t, []Choice{
		{From: 16, To: 4096, Arm: "params", Label: "params", Ties: []string{"graph"}},
		{From: 65536, To: 65536, Arm: "buffer", Label: "buffer"},
	}, a.Choices)
	assert.Len(t, a.Details, 4)
}

func TestUpdateKeepsOneRangeWhereTiedWaysChangePlaces(t *testing.T) {
	run := updateRun(10, map[string][]float64{"a": {10, 10.1, 10, 10.1}, "b": {10.1, 10, 10.1, 10}})
	assert.Contains(t, sole(t, updateAnswers(&run.Run)).Text, "use a from 16 B to 64 KiB.")
}

func TestUpdateChoosesTheSaferOfTiedWays(t *testing.T) {
	run := updateRun(10, map[string][]float64{catalog.ArmByGraph: {10, 10}, catalog.ArmByParams: {10.2, 10.2}})
	a := sole(t, updateAnswers(&run.Run))
	assert.Equal(t, catalog.ArmByParams, a.Choices[0].Arm)
	assert.Contains(t, a.Details[0], "it leads by-params by a small margin")
	assert.Contains(t, a.Finding, "the way advised takes 10.2 µs", "and not the 10 µs of the way passed over")
}

func TestUpdateAdvisesOnPipelinedStepsApart(t *testing.T) {
	run := updateRun(10, map[string][]float64{catalog.ArmByGraph: {8}, catalog.ArmByParams: {10}, catalog.ArmBySymbol: {16}})
	run.add(catalog.SeriesUpdatePipelined, "", catalog.ArmByGraph, 16, 5000)
	run.add(catalog.SeriesUpdatePipelined, "", catalog.ArmByParams, 16, 3000)
	a := sole(t, updateAnswers(&run.Run))
	assert.Equal(t, "If the host waits for each step, use by-graph at 16 B. If it queues steps without waiting, use by-params at 16 B.", a.Advice)
	assert.Equal(t, catalog.ArmByParams, a.Pipelined[0].Arm)
	assert.Contains(t, a.Finding, "is faster than by-constant, by 8 µs or 50%")
	assert.Contains(t, a.Finding, "It is faster than by-params, by 2 µs or 20%")
	assert.Contains(t, a.Condition, "wait before you rewrite that")
}

func TestUpdateSaysThatAFailedWayIsLeftOut(t *testing.T) {
	run := updateRun(10, map[string][]float64{"a": {5}, "b": {9}})
	run.add(catalog.SeriesUpdate, "", "broken", 16, 1).Status = result.Failed
	assert.Contains(t, sole(t, updateAnswers(&run.Run)).Text, "Cases that failed are left out, and might have been cheaper.")
}

func TestUpdateWithoutEvidenceIsInconclusive(t *testing.T) {
	for remedy, run := range map[string]*hostRun{
		"--processes 6":     updateRun(1, map[string][]float64{"a": {5}, "b": {9}}),
		"run all of Update": updateRun(10, map[string][]float64{"a": {5, 6}}),
	} {
		a := sole(t, updateAnswers(&run.Run))
		assert.Equal(t, stat.Inconclusive, a.Verdict)
		assert.Contains(t, a.Text, remedy)
		assert.NotContains(t, a.Text, "ties")
	}
}

func TestUpdateSaysWhatParametersNeed(t *testing.T) {
	for _, test := range []struct {
		backend, arm           string
		times                  []float64
		graph, constant, large bool
	}{
		{origin.CUDA, catalog.ArmByParams, []float64{5, 5, 5}, false, true, false},
		{origin.CUDA, catalog.ArmByGraphParams, []float64{5, 5, 5, 5}, true, true, true},
		{origin.OpenCL, catalog.ArmByParams, []float64{5, 5, 5, 5}, false, false, false},
		{origin.CUDA, catalog.ArmByParams, []float64{20, 20, 20, 20}, false, false, false},
	} {
		run := updateRun(10, map[string][]float64{test.arm: test.times, catalog.ArmByBuffer: {9, 9, 9, 9}})
		run.Environment.Backend = test.backend
		condition := sole(t, updateAnswers(&run.Run)).Condition
		for words, want := range map[string]bool{"Build the graph once": test.graph, "constant memory": test.constant, "sm_70": test.large} {
			assert.Equal(t, want, strings.Contains(condition, words), "%q for %v: %s", words, test, condition)
		}
	}
}

package answer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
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
	assert.Equal(t, "At 4 KiB the cheapest way takes 10 µs (95% interval 10 µs to 10 µs), kernel included. "+
		"From 16 B to 4 KiB, use params; graph ties at 4 KiB. At 64 KiB, use buffer.", a.Text)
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
	assert.Contains(t, sole(t, updateAnswers(&run.Run)).Text, "From 16 B to 64 KiB, use a; b ties.")
}

func TestUpdateLeavesSeveralTiesToItsDetails(t *testing.T) {
	run := updateRun(10, map[string][]float64{"a": {10, 10, 10}, "b": {20, 10.1, 20}, "c": {20, 10.2, 10.2}})
	a := sole(t, updateAnswers(&run.Run))
	assert.Contains(t, a.Text, "From 16 B to 4 KiB, use a; other ways tie at 1 KiB and 4 KiB.")
	assert.Contains(t, a.Details[1], "it ties with b and c")
}

func TestUpdateSaysThatAFailedWayIsLeftOut(t *testing.T) {
	run := updateRun(10, map[string][]float64{"a": {5}, "b": {9}})
	run.add(catalog.SeriesUpdate, "", "broken", 16, 1).Status = result.Failed
	assert.Contains(t, sole(t, updateAnswers(&run.Run)).Text, "Cases that failed are left out, and might have been cheaper. At 16 B, use a.")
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

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/levels"
	"gpubench/internal/answer/summary"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/stat"
)

func readAnswer(t *testing.T, run *result.Run, id string) answer.Answer {
	for _, a := range answer.All(run) {
		if a.ID == id {
			require.NotNil(t, a.Value, a.Text)
			return a
		}
	}
	require.FailNow(t, "no answer "+id)
	return answer.Answer{}
}

func TestReadFindsThePlantedConstantCache(t *testing.T) {
	for _, bytes := range []int{1024, 2048, 4096, 8192} {
		// By the search, and from the curve alone.
		for _, only := range []string{"^Read/measure=caches/cache=constant-l1$", "^Read/measure=latency/memory=constant/"} {
			run := Measure(t, 0, "--backend", "emu", "--emu", fmt.Sprint("const-l1=", bytes), "--processes", "1", "--only", only).Run
			a := readAnswer(t, run, "const-cache")
			assert.Equal(t, answer.Measured, a.Verdict)
			assert.InDelta(t, bytes, *a.Value, 0, only)
		}
	}
}

func TestReadRecoversTheCacheModel(t *testing.T) {
	run := Measure(t, 0, "--backend", "emu", "--processes", "6", "--only", "^Read/measure=(clock|latency|divergence)").Run
	constant := []levels.Level{{Bytes: ptx.DefaultConstL1Bytes, Latency: ptx.ConstL1Cycles}, {Latency: ptx.ConstL2Cycles}}
	global := []levels.Level{{Bytes: ptx.L1Bytes, Latency: ptx.L1Cycles}, {Bytes: ptx.L2Bytes, Latency: ptx.L2Cycles}, {Latency: ptx.DRAMCycles}}
	for arm, want := range map[string][]levels.Level{
		catalog.ArmConstant: constant, catalog.ArmUniform: constant, catalog.ArmParam: constant[:1],
		catalog.ArmGlobal: global, catalog.ArmLDG: {{Latency: ptx.L1Cycles}}, catalog.ArmIndirect: {{Latency: ptx.L1Cycles}},
		catalog.ArmTexture: {{Latency: ptx.L1Cycles}}, catalog.ArmConstantPointer: {{Latency: ptx.L1Cycles}},
		catalog.ArmShared: {{Latency: ptx.SharedCycles}},
	} {
		found := levels.Of(run.Measured(catalog.SeriesLatency, arm))
		require.Len(t, found, len(want), arm)
		for i, l := range found {
			assert.InEpsilon(t, want[i].Latency, l.Latency, 0.1, arm)
			assert.Equal(t, want[i].Bytes > 0, l.Edge, arm)
			assert.True(t, !l.Edge || l.Bytes == want[i].Bytes, "%s: %+v", arm, l)
		}
	}

	spread := run.Measured(catalog.SeriesDivergence, catalog.ArmConstant)
	require.Len(t, spread, 6)
	for _, c := range spread {
		assert.InEpsilon(t, c.X.Value*ptx.ConstL1Cycles, summary.Main(c).Estimate().Value, 0.1, c.Name)
	}
	assert.InEpsilon(t, 32, *readAnswer(t, run, "divergence").Value, 0.1)

	a := readAnswer(t, run, "read-latency")
	assert.Equal(t, stat.Faster, a.Verdict)
	assert.InEpsilon(t, float64(ptx.ConstL1Cycles)/ptx.L1Cycles, *a.Value, 0.1)

	median := func(c *result.Case, unit string) float64 { return summary.Medians(c.Metric(unit)).Estimate().Value }
	// The smallest set is one line, of which only the first link is cold.
	for _, c := range run.Measured(catalog.SeriesLatency, catalog.ArmConstant)[1:] {
		assert.InEpsilon(t, ptx.ClockKHz/1e6, median(c, catalog.UnitCycles)/median(c, catalog.UnitLoadTime), 0.01, c.Name)
		assert.GreaterOrEqual(t, median(c, catalog.UnitColdCycles), 0.9*ptx.L2Cycles, c.Name)
	}
	assert.InDelta(t, ptx.ClockCycles, median(run.Measured(catalog.SeriesClock, catalog.ArmClock)[0], catalog.UnitClockCost), 2)
}

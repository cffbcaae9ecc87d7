package readcost

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
)

var update = flag.Bool("update", false, "write shipped.json from the recorded run")

func recorded(t *testing.T, name string) *result.Run {
	run, err := result.Load(testenv.H100(t, name))
	require.NoError(t, err)
	return run
}

func TestTheShippedModelIsThatOfARecordedRun(t *testing.T) {
	model, err := Of(recorded(t, "costs"))
	require.NoError(t, err)
	if *update {
		text, err := json.MarshalIndent([]*Model{model}, "", "\t")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile("shipped.json", append(text, '\n'), 0o666))
		return
	}
	assert.Equal(t, model, Shipped(90))
	assert.Equal(t, []int{8, 1}, []int{model.Cache.Sets(), model.UniformCache.Sets()})
	assert.Nil(t, Shipped(80))
}

func TestARunThatLacksAMeasurementGivesNoModel(t *testing.T) {
	_, err := Of(recorded(t, "native"))
	require.ErrorContains(t, err, "gpubench run --only Read")

	run := recorded(t, "costs")
	run.Emulated = true
	_, err = Of(run)
	require.ErrorContains(t, err, "emulated")

	run.Emulated = false
	run.Cases[slices.IndexFunc(run.Cases, func(c result.Case) bool { return c.Series == catalog.SeriesCost })].Status = result.Failed
	_, err = Of(run)
	require.ErrorContains(t, err, "gpubench run --only Read")
}

// kernel reads one table, with an instruction of other work for each load.
func kernel(instruction Instruction, loads, stride, addresses int) []Warp {
	warp := Warp{Work: Work{Issue: float64(2 * loads)}}
	for i := range loads {
		load := Load{Instruction: instruction, Bytes: 4, Times: 1}
		if instruction == Uniform {
			load.Base = 64 + i*stride/64*64
		}
		for lane := range addresses {
			load.Addresses = append(load.Addresses, i*stride+4*lane)
		}
		warp.Loads = append(warp.Loads, load)
	}
	return []Warp{warp}
}

func TestEachReasonNamesItsCause(t *testing.T) {
	for reason, test := range map[string]struct {
		warps  []Warp
		advice Advice
	}{
		"64 loads from 4 cache lines. Nothing misses":            {kernel(Uniform, 64, 4, 1), Constant},
		"cache for such loads holds only 4 lines (256 B)":        {kernel(Uniform, 256, 4, 1), Global},
		"16 loads from 16 cache lines, which fall in 2 of the 8": {kernel(Indexed, 16, 256, 1), Global},
		"the constant cache holds 32 (2 KiB)":                    {kernel(Immediate, 128, 64, 1), Global},
		"per-thread addresses (LDC)":                             {kernel(Indexed, 128, 8, 1), Global},
		"at up to 8 addresses each":                              {kernel(Indexed, 16, 32, 8), Global},
	} {
		e := Shipped(90).Estimate(test.warps, 0)
		assert.Contains(t, e.Reason, reason)
		assert.Equal(t, test.advice, e.Advice, reason)
		assert.Equal(t, test.advice == Global, e.Ratio < 1, reason)
	}
}

// Both were measured. It is the reach of the offsets that counts, and not where the lines begin.
func TestALoopWithAShortReachLosesWhereverItsTableStarts(t *testing.T) {
	for reach, want := range map[int]Advice{64: Global, 128: Constant} {
		warp := Warp{Work: Work{Issue: 300, Double: 128}}
		for at := 0; at < 1024; at += 8 {
			const start = 48
			warp.Loads = append(warp.Loads, Load{Instruction: Uniform, Bytes: 8, Times: 1, Addresses: []int{start + at}, Base: start + at/reach*reach})
		}
		assert.Equal(t, want, Shipped(90).Estimate([]Warp{warp}, 0).Advice, reach)
	}
}

func TestOtherWorkMakesASlowReadNotMatter(t *testing.T) {
	warps := kernel(Indexed, 1, 4, 32)
	warps[0].Work[Issue] = 10_000
	assert.Equal(t, Either, Shipped(90).Estimate(warps, 0).Advice)
}

func TestSpillsCountAgainstConstantMemory(t *testing.T) {
	warps := kernel(Immediate, 64, 4, 1)
	warps[0].Spills = map[int]int{0: 1024}
	e := Shipped(90).Estimate(warps, 0)
	assert.Equal(t, Global, e.Advice)
	assert.Contains(t, e.Reason, "local memory")
}

func TestTheAdviceFollowsTheMeasuredCache(t *testing.T) {
	roomy := *Shipped(90)
	roomy.UniformCache = roomy.Cache
	assert.Equal(t, Constant, roomy.Estimate(kernel(Uniform, 256, 4, 1), 0).Advice)
}

package answer

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
)

func naivePrograms(symbolFirst, symbolSecond, memcpyFirst, memcpySecond float64) *hostRun {
	run := newHostRun(6)
	run.add(catalog.SeriesSymbolFirst, "", catalog.ArmFirst, 0, symbolFirst)
	run.add(catalog.SeriesSymbolFirst, "", catalog.ArmSecond, 0, memcpySecond)
	run.add(catalog.SeriesSymbolFirst, "", catalog.ArmSteady, 0, 5000)
	run.add(catalog.SeriesMemcpyFirst, "", catalog.ArmFirst, 0, memcpyFirst)
	run.add(catalog.SeriesMemcpyFirst, "", catalog.ArmSecond, 0, symbolSecond)
	return run
}

func TestFirstCallShowsThatWhicheverComesFirstPays(t *testing.T) {
	a := sole(t, coldStartAnswers(&naivePrograms(80e6+5000, 9e3, 81e6, 8e3).Run))
	assert.Equal(t, stat.Slower, a.Verdict)
	assert.Equal(t, 80e6, *a.Value)
	assert.Contains(t, a.Finding, "is slower than a later call (5 µs) by 80 ms.")
	assert.Contains(t, a.Text, "Whichever call comes first pays this: first takes 81 ms, and second takes 9 µs.")
}

func TestFirstCallDoesNotBlameTheOrderForASlowSymbolCall(t *testing.T) {
	a := sole(t, coldStartAnswers(&naivePrograms(80e6, 80e6, 8e3, 8e3).Run))
	assert.NotContains(t, a.Text, "Whichever")
	assert.Contains(t, a.Text, "For comparison: first takes 8 µs, and second takes 80 ms.")
}

func TestFirstCallSaysWhereCopiesSettle(t *testing.T) {
	for slow, reply := range map[int]string{
		0:   "It takes 80 ms longer than a later call.",
		48:  "It takes 80 ms longer than a later call. The next 48 copies of 64 KiB are also 35% slower than later ones.",
		200: "It takes 80 ms longer than a later call. The next 200 copies of 64 KiB are also 35% slower than later ones.",
	} {
		run := naivePrograms(80e6+5000, 9e3, 81e6, 8e3)
		c := run.add(catalog.SeriesSymbolFirst, "", catalog.ArmSettling, 0, 0)
		for i := range c.Metrics[0].Processes {
			samples := slices.Concat(slices.Repeat([]float64{27e3}, slow), slices.Repeat([]float64{20e3}, 512-slow))
			copy(samples[220+30*i:], slices.Repeat([]float64{40e3}, 25)) // each process has a slow spell of its own
			c.Metrics[0].Processes[i].Warmup, c.Metrics[0].Processes[i].Steady = samples[:5], samples[5:]
		}
		a := sole(t, All(&run.Run))
		assert.Equal(t, reply, a.Reply)
		assert.Greater(t, a.Display.Pictures[1].Calls, slow)
	}
}

func TestAnEmulatedRunAdvisesNothing(t *testing.T) {
	run := naivePrograms(80e6+5000, 9e3, 81e6, 7e3)
	run.add(catalog.SeriesUpdate, "", catalog.ArmByParams, 16, 5000)
	run.add(catalog.SeriesUpdate, "", catalog.ArmBySymbol, 16, 100)
	run.Environment.Backend = origin.CUDA
	advised := All(&run.Run)
	run.Emulated = true
	for i, a := range All(&run.Run) {
		assert.NotEmpty(t, advised[i].Advice)
		assert.Empty(t, a.Advice+a.Condition+a.Code)
		assert.Empty(t, a.Choices)
		assert.NotContains(t, a.Text, advised[i].Advice)
		assert.Contains(t, a.Text, advised[i].Finding)
	}
}

func TestFirstCallDetails(t *testing.T) {
	run := naivePrograms(80e6, 9e3, 80e6, 8e3)
	for i, arm := range startArms {
		run.add(catalog.SeriesPhases, "", arm, 0, 1e6)
		// Eager loading moves 0.5 ms from the second phase to the first.
		run.add(catalog.SeriesEager, "", arm, 0, 1e6+map[int]float64{0: 5e5, 1: -5e5}[i])
		run.add(catalog.SeriesJITCold, "", arm, 0, 11e6)
	}
	run.add(catalog.SeriesJITWarm, "", catalog.ArmContext, 0, 1e6) // no whole start
	for arm, ns := range []float64{500e6, 100e6, 200e6} {
		run.add(catalog.SeriesContexts, "", string(rune('a'+arm)), 0, ns)
	}
	details := sole(t, coldStartAnswers(&run.Run)).Details
	if assert.Len(t, details, 4) {
		assert.Contains(t, details[0], "take these times: library 1 ms, register 1 ms, driver 1 ms, context 1 ms")
		assert.Contains(t, details[1], "Each further device's context adds 150 ms")
		assert.Contains(t, details[2], "eager loading is as fast as one with lazy loading")
		assert.Regexp(t, `takes 22 ms when the driver compiles it with an empty JIT cache and 2 ms in an ordinary start`, details[3])
	}
}

package answer

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
)

// readDevice is a made-up device: cycles in and past a 2 KiB constant cache, for
// each further address, and for any global read.
type readDevice struct{ near, far, perAddress, global float64 }

func (d readDevice) run() *result.Run {
	const processes = 6
	run := &result.Run{}
	add := func(series, arm string, x int, cycles float64) {
		m := result.Metric{Unit: catalog.UnitCycles}
		for p := range processes {
			m.Processes = append(m.Processes, result.Samples{Process: p, Steady: []float64{cycles}})
		}
		run.Cases = append(run.Cases, result.Case{
			Name: fmt.Sprint("Read/", series, "/", arm, "/", x), Series: series, Arm: arm, Label: arm,
			X: result.Sweep{Value: x}, Status: result.OK, Metrics: []result.Metric{m},
		})
	}
	for octave := 512; octave <= 4096; octave *= 2 {
		add(catalog.SeriesLatency, catalog.ArmGlobal, octave, d.global)
		for size := octave; size < 2*octave; size += octave / 8 {
			add(catalog.SeriesLatency, catalog.ArmConstant, size, map[bool]float64{true: d.near, false: d.far}[size <= 2048])
		}
	}
	for n := 1; n <= 32; n *= 2 {
		add(catalog.SeriesDivergence, catalog.ArmConstant, n, d.near+float64(n-1)*d.perAddress)
		add(catalog.SeriesDivergence, catalog.ArmGlobal, n, d.global)
	}
	return run
}

func TestReadAnswersKeepTheirFigures(t *testing.T) {
	for device, verdict := range map[readDevice]stat.Verdict{{26, 90, 4, 33}: stat.Faster, {28, 90, 20, 28}: stat.Same, {40, 90, 20, 30}: stat.Slower} {
		latency, answers := sole(t, readLatency(device.run())), readAnswers(device.run())
		require.Len(t, answers, 3)
		assert.Equal(t, verdict, latency.Verdict)
		assert.InDelta(t, device.near/device.global, *latency.Value, 1e-9)
		assert.Empty(t, answers[0].Advice, "latency alone supports no rule")
		assert.Nil(t, answers[0].Value)
		assert.Equal(t, []float64{2048, 2048, 2048}, []float64{*answers[1].Low, *answers[1].Value, *answers[1].High})
		assert.InDelta(t, 1+31*device.perAddress/device.near, *answers[2].Value, 1e-9)
	}
}

func TestConstCacheClaimsNoSizeThatWasNotSeen(t *testing.T) {
	flat := constCache(readDevice{30, 30, 4, 33}.run())[0]
	assert.Nil(t, flat.Value)
	assert.Contains(t, flat.Finding, "30 cycles at every size from 512 B to 7.5 KiB")

	run := readDevice{30, 90, 4, 33}.run()
	run.Cases = slices.DeleteFunc(run.Cases, func(c result.Case) bool { return c.X.Value > 1024 && c.X.Value < 4096 })
	sparse := constCache(run)[0]
	assert.Nil(t, sparse.Value)
	assert.Contains(t, sparse.Finding, "at least 1 KiB and less than 4 KiB")
}

func TestReadAnswersUseNoFailedCase(t *testing.T) {
	assert.Empty(t, readAnswers(&result.Run{}))

	run := readDevice{26, 90, 4, 33}.run()
	for i := range run.Cases {
		if run.Cases[i].Arm == catalog.ArmConstant {
			run.Cases[i].Status = result.Failed
		}
	}
	answers := slices.Concat(constCache(run), divergence(run), readLatency(run))
	require.Len(t, answers, 3)
	for _, a := range answers {
		assert.Nil(t, a.Value)
		assert.Contains(t, a.Finding, "failed")
	}
}

func TestReadMentionsThrottling(t *testing.T) {
	run := readDevice{26, 90, 4, 33}.run()
	run.Cases[0].Metrics[0].Processes[1].Throttled = 3
	assert.Contains(t, fmt.Sprint(readLatency(run)[0].Details), "throttled in 3 of")
}

package answer

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/stat"
)

// readDevice is a made-up device: cycles in and past a 2 KiB constant cache, for
// each further address, and for any global read.
type readDevice struct{ near, far, perAddress, global float64 }

func (d readDevice) run(processes int) *result.Run {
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

func TestReadRule(t *testing.T) {
	for _, test := range []struct {
		device  readDevice
		verdict stat.Verdict
		rule    string
	}{
		{readDevice{26, 90, 4, 33}, stat.Faster, "Rule: use constant memory up to 2 KiB and 2 addresses per warp."},
		{readDevice{28, 90, 20, 28}, stat.Same, "Rule: use constant memory up to 2 KiB and 1 address per warp."},
		{readDevice{25, 90, 20, 200}, stat.Faster, "Rule: use constant memory up to 7.5 KiB and 8 addresses per warp."},
		{readDevice{40, 90, 20, 30}, stat.Slower, "global memory is faster here. If you use constant memory, use it up to 2 KiB and 1 address"},
	} {
		answers := readAnswers(test.device.run(6))
		require.Len(t, answers, 3)
		assert.Equal(t, test.verdict, answers[0].Verdict)
		assert.Contains(t, answers[0].Text, test.rule)
		assert.InDelta(t, test.device.near/test.device.global, *answers[0].Value, 1e-9)
		assert.Equal(t, []float64{2048, 2048, 2048}, []float64{*answers[1].Low, *answers[1].Value, *answers[1].High})
		assert.InDelta(t, 1+31*test.device.perAddress/test.device.near, *answers[2].Value, 1e-9)
	}
}

func TestReadRuleIsProvisionalWithoutAnInterval(t *testing.T) {
	a := constVsGlobal(readDevice{26, 90, 4, 33}.run(2))[0]
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Contains(t, a.Text, "Provisional rule, from the medians alone: use constant memory up to 2 KiB and 2 addresses per warp.")
	assert.Contains(t, a.Text, "--processes 6")

	a = constVsGlobal(readDevice{40, 90, 20, 30}.run(2))[0]
	assert.Contains(t, a.Text, "medians alone: for indexed reads global memory is faster")
}

func TestReadQuotesNoEmulatedThroughput(t *testing.T) {
	run := readDevice{26, 90, 4, 33}.run(6)
	for arm, rate := range map[string]float64{catalog.ArmConstant: 300, catalog.ArmGlobal: 100} {
		m := result.Metric{Unit: catalog.UnitReadRate}
		for p := range 6 {
			m.Processes = append(m.Processes, result.Samples{Process: p, Steady: []float64{rate}})
		}
		run.Cases = append(run.Cases, result.Case{
			Series: catalog.SeriesCoefficients, Arm: arm, Label: arm, Status: result.OK, Metrics: []result.Metric{m},
		})
	}
	assert.Regexp(t, `against plain global memory is 3\S*× for constant`, fmt.Sprint(constVsGlobal(run)[0].Details))

	run.Emulated = true
	details := fmt.Sprint(constVsGlobal(run)[0].Details)
	assert.NotContains(t, details, "against plain global memory")
	assert.Contains(t, details, "interpreter")
}

func TestConstCacheClaimsNoSizeThatWasNotSeen(t *testing.T) {
	flat := constCache(readDevice{30, 30, 4, 33}.run(6))[0]
	assert.Nil(t, flat.Value)
	assert.Contains(t, flat.Text, "no cache edge from 512 B to 7.5 KiB")

	run := readDevice{30, 90, 4, 33}.run(6)
	run.Cases = slices.DeleteFunc(run.Cases, func(c result.Case) bool { return c.X.Value > 1024 && c.X.Value < 4096 })
	sparse := constCache(run)[0]
	assert.Nil(t, sparse.Value)
	assert.Contains(t, sparse.Text, "at least 1 KiB and less than 4 KiB")
}

func TestReadAnswersUseNoFailedCase(t *testing.T) {
	assert.Empty(t, readAnswers(&result.Run{}))

	run := readDevice{26, 90, 4, 33}.run(6)
	for i := range run.Cases {
		if run.Cases[i].Arm == catalog.ArmConstant {
			run.Cases[i].Status = result.Failed
		}
	}
	answers := readAnswers(run)
	require.Len(t, answers, 3)
	for _, a := range answers {
		assert.Nil(t, a.Value)
		assert.Contains(t, a.Text, "failed")
	}
}

func TestReadMentionsThrottling(t *testing.T) {
	run := readDevice{26, 90, 4, 33}.run(6)
	run.Cases[0].Metrics[0].Processes[1].Throttled = 3
	assert.Contains(t, fmt.Sprint(constVsGlobal(run)[0].Details), "throttled in 3 of")
}

package answer

import (
	"fmt"
	"slices"
	"strings"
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

// withTables adds, for each panel, constant memory's time over global memory's at
// 64 B, 128 B and so on.
func withTables(run *result.Run, processes int, panels map[string][]float64) *result.Run {
	for panel, ratios := range panels {
		for i, ratio := range ratios {
			for arm, rate := range map[string]float64{catalog.ArmConstant: 1000 / ratio, catalog.ArmGlobal: 1000} {
				m := result.Metric{Unit: catalog.UnitReadRate, Better: result.Higher}
				for p := range processes {
					m.Processes = append(m.Processes, result.Samples{Process: p, Steady: []float64{rate}})
				}
				run.Cases = append(run.Cases, result.Case{
					Series: catalog.SeriesTable, Panel: panel, Arm: arm, Label: arm,
					X: result.Sweep{Value: 64 << i}, Status: result.OK, Metrics: []result.Metric{m},
				})
			}
		}
	}
	return run
}

func TestReadAnswersKeepTheirFigures(t *testing.T) {
	for device, verdict := range map[readDevice]stat.Verdict{{26, 90, 4, 33}: stat.Faster, {28, 90, 20, 28}: stat.Same, {40, 90, 20, 30}: stat.Slower} {
		answers := readAnswers(device.run())
		require.Len(t, answers, 3)
		assert.Equal(t, verdict, answers[0].Verdict)
		assert.Empty(t, answers[0].Advice, "latency alone supports no rule")
		assert.InDelta(t, device.near/device.global, *answers[0].Value, 1e-9)
		assert.Equal(t, []float64{2048, 2048, 2048}, []float64{*answers[1].Low, *answers[1].Value, *answers[1].High})
		assert.InDelta(t, 1+31*device.perAddress/device.near, *answers[2].Value, 1e-9)
	}
}

func TestRulesFollowThroughput(t *testing.T) {
	for _, test := range []struct {
		ratios      []float64
		upTo, from  int
		cells, lead string
	}{
		{[]float64{1, 0.5, 1.04, 3, 8}, 256, 512, "up to 256 B|0.5× to 1.04×|3× to 8×, from 512 B", "Use constant memory for a table read at fixed offsets up to 256 B. Use global"},
		{[]float64{0.8, 0.8}, 128, 0, "up to 128 B|0.8×|not measured", "Use constant memory for a table read at fixed offsets up to 128 B. With"},
		{[]float64{2, 0.5}, 0, 64, "never||0.5× to 2×, from 64 B", "Use global memory for a table read at fixed offsets. With"},
		{[]float64{1, 0.98}, 0, 64, "never||0.98× to 1×, from 64 B", "Use global memory for a table read at fixed offsets. With the device full, a kernel is no faster"},
	} {
		// Latency says the opposite at every size.
		a := sole(t, constVsGlobal(withTables(readDevice{40, 90, 4, 30}.run(), 6, map[string][]float64{catalog.PanelFixed: test.ratios})))
		require.Len(t, a.Rules, 1)
		r := a.Rules[0]
		assert.Equal(t, []int{test.upTo, test.from}, []int{r.ConstantUpTo, r.GlobalFrom})
		assert.Equal(t, test.cells, strings.Join(r.Cells()[1:], "|"))
		assert.Regexp(t, "^"+test.lead, a.Text)
	}
}

func TestRulesFromFewProcessesAreInconclusive(t *testing.T) {
	a := sole(t, constVsGlobal(withTables(&result.Run{}, 2, map[string][]float64{catalog.PanelLoop: {0.5, 4}})))
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Equal(t, 64, a.Rules[0].ConstantUpTo)
	assert.Contains(t, a.Condition, "--processes 6")
}

func TestNoRuleFollowsFromEmulatedThroughput(t *testing.T) {
	run := withTables(readDevice{26, 90, 4, 33}.run(), 6, map[string][]float64{catalog.PanelLoop: {0.5}})
	assert.Contains(t, fmt.Sprint(constVsGlobal(run)[0].Details), "plain global memory is 0.5× for constant")

	run.Emulated = true
	a := sole(t, constVsGlobal(run))
	assert.Empty(t, a.Rules)
	assert.Empty(t, a.Advice)
	assert.NotContains(t, fmt.Sprint(a.Details), "plain global memory")
}

func TestConstCacheClaimsNoSizeThatWasNotSeen(t *testing.T) {
	flat := constCache(readDevice{30, 30, 4, 33}.run())[0]
	assert.Nil(t, flat.Value)
	assert.Contains(t, flat.Finding, "no cache edge from 512 B to 7.5 KiB")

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
	answers := readAnswers(run)
	require.Len(t, answers, 3)
	for _, a := range answers {
		assert.Nil(t, a.Value)
		assert.Contains(t, a.Finding, "failed")
	}
}

func TestReadMentionsThrottling(t *testing.T) {
	run := readDevice{26, 90, 4, 33}.run()
	run.Cases[0].Metrics[0].Processes[1].Throttled = 3
	assert.Contains(t, fmt.Sprint(constVsGlobal(run)[0].Details), "throttled in 3 of")
}

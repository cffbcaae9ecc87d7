package answer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/readcost"
	"gpubench/internal/stat"
	"gpubench/internal/testing/testenv"
)

// changedRule answers a recorded run after a change to each of its cases.
func changedRule(t *testing.T, change func(*result.Run, *result.Case)) Answer {
	run, err := result.Load(testenv.H100(t, "costs"))
	require.NoError(t, err)
	for i := range run.Cases {
		change(run, &run.Cases[i])
	}
	return sole(t, constVsGlobal(run))
}

func speedUp(c *result.Case, by float64) {
	for _, p := range c.Metrics[0].Processes {
		for i := range p.Steady {
			p.Steady[i] *= by
		}
	}
}

func TestTheRuleOfAnH100(t *testing.T) {
	a := changedRule(t, func(*result.Run, *result.Case) {})
	assert.Equal(t, Measured, a.Verdict)
	assert.Equal(t, []float64{256, 256, 256}, []float64{*a.Low, *a.Value, *a.High})
	for i := range a.Rules {
		a.Rules[i].Label, a.Rules[i].Ratios = "", ""
	}
	assert.Equal(t, []Rule{
		{Indexing: "uniform", Advice: readcost.Constant, MaxBytes: 256},
		{Indexing: "uniform", Advice: readcost.Unknown, MinBytes: 257},
		{Indexing: "uniform", Advice: readcost.Global, MinBytes: 2049, MinStride: 256},
		{Indexing: "per-thread", Advice: readcost.Global, MinAddresses: 4},
	}, a.Rules)
	assert.Contains(t, a.Condition, "gpubench inspect")
}

func TestTheRuleFollowsTheRun(t *testing.T) {
	loop := func(c *result.Case) bool { return c.Panel == catalog.PanelLoop && c.Arm == catalog.ArmConstant }
	a := changedRule(t, func(_ *result.Run, c *result.Case) {
		if loop(c) && c.X.Value <= 1024 || c.Arm == catalog.Strided(catalog.InstructionIndexed, catalog.RuleStride).Arm() {
			speedUp(c, 100)
		}
	})
	assert.Equal(t, "Use constant memory for a table of up to 1 KiB if all threads of a warp read the same address. "+
		"Use global memory if a warp reads 4 or more different addresses at once.", a.Advice)

	a = changedRule(t, func(_ *result.Run, c *result.Case) {
		if loop(c) {
			speedUp(c, 0.1)
		}
	})
	assert.NotContains(t, a.Advice, "Use constant")
	assert.Zero(t, *a.Value)
}

func TestTheRuleFromFewProcessesIsInconclusive(t *testing.T) {
	a := changedRule(t, func(_ *result.Run, c *result.Case) {
		if c.Series == catalog.SeriesTable {
			c.Metrics[0].Processes = c.Metrics[0].Processes[:2]
		}
	})
	assert.Equal(t, stat.Inconclusive, a.Verdict)
	assert.Contains(t, a.Condition, "--processes 6")
}

func TestNoRuleFollowsWithoutRealCosts(t *testing.T) {
	for want, change := range map[string]func(*result.Run, *result.Case){
		"emulator's": func(run *result.Run, _ *result.Case) { run.Emulated = true },
		"failed": func(_ *result.Run, c *result.Case) {
			if c.Series == catalog.SeriesCost {
				c.Status = result.Failed
			}
		},
	} {
		a := changedRule(t, change)
		assert.Contains(t, a.Finding, want)
		assert.Empty(t, a.Rules)
		assert.Empty(t, a.Advice)
	}
}

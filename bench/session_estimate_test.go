package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/machine/probe"
	"gpubench/internal/text/units"
)

func TestTheEstimateFollowsWhatARunWillDo(t *testing.T) {
	machine := &probe.Report{Devices: make([]cuda.Device, 2), ContextTime: time.Second}
	seconds := func(budget time.Duration, line outlined) float64 {
		line.Record.Status = result.OK
		s := Session{
			config: Config{Processes: 10, Budget: budget}, machine: machine, scope: Scope{Devices: machine.Devices},
			outline: outline{Cases: []outlined{line}}, workerStart: workerStart(machine, 8*time.Second),
		}
		return s.Estimate().Seconds()
	}
	assert.InDelta(t, 40, seconds(defaultBudget, outlined{}), 0.1, "a start of 3 s and a context in each process")
	assert.InDelta(t, 50, seconds(defaultBudget, outlined{Apart: "broadcast"}), 0.1, "a worker apart has every context")
	assert.InDelta(t, 41, seconds(time.Hour, outlined{}), 0.1, "the cap on samples comes before such a budget")
	assert.InDelta(t, 48, seconds(defaultBudget, outlined{Record: result.Case{Bytes: 256 * units.MiB}}), 1, "a large copy overruns its budget")
	assert.InDelta(t, 41, seconds(defaultBudget, outlined{Script: 1, Startup: cuda.Startup{JIT: cuda.ColdCache}}), 0.1, "a process that compiles")
}

func TestTheDefaultsAreBudgetedForTwoMinutesOnOneGPU(t *testing.T) {
	config, err := Config{}.settled()
	require.NoError(t, err)
	devices := []cuda.Device{{Capability: 90, Multiprocessors: 132, CacheBytes: 50 * units.MiB}}
	cases, _, err := Scope{Devices: devices}.Plan(BuiltIn, control)
	require.NoError(t, err)
	s := Session{
		config: config, scope: Scope{Devices: devices}, machine: &probe.Report{Devices: devices, ContextTime: 500 * time.Millisecond},
		outline: outline{Cases: outlineCases(cases)}, workerStart: minWorkerStart,
	}
	require.Greater(t, len(s.pending(0)), 200)
	t.Log(s.Estimate())
	assert.Less(t, s.Estimate(), 2*time.Minute)
}

package answer

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
)

func TestContextsNeverPassForDevices(t *testing.T) {
	run := newHostRun(10)
	run.addBroadcast(catalog.ArmSerial, 4096, 1, 8e3, 0)
	for n, ns := range []float64{8e3, 280e3, 420e3, 560e3} {
		run.add(catalog.SeriesBroadcastContexts, "4 KiB", catalog.ArmSerial, n+1, ns).Bytes = 4096 * (n + 1)
		run.add(catalog.SeriesBroadcastContexts, "4 KiB", catalog.ArmFanOut, n+1, ns/2).Bytes = 4096 * (n + 1)
	}
	assert.Nil(t, sole(t, broadcastAnswers(&run.Run)).Value)

	a := sole(t, contextAnswers(&run.Run))
	assert.Equal(t, Measured, a.Verdict)
	assert.InDelta(t, 140e3, *a.Value, 1e-6, "one context waits for no turn, and is left out of the line")
	assert.Contains(t, a.Text, "not the cost of further GPUs. The fastest way to reach 4 contexts is fan-out")
	assert.Contains(t, a.Text, "from pinned memory in every context")
	assert.NotContains(t, a.Text, "further device")
}

// Plain CUDA C++ on the same H100 took 288, 432 and 577 µs for 2, 3 and 4 contexts.
func TestContextsOnAnH100(t *testing.T) {
	run, err := result.Load(testenv.H100(t, "contexts"))
	require.NoError(t, err)
	a := sole(t, All(run))
	assert.Equal(t, catalog.AnswerBroadcastContexts, a.ID)
	assert.Equal(t, Measured, a.Verdict)
	assert.InEpsilon(t, 144.5e3, *a.Value, 0.03)
	assert.Equal(t, catalog.ArmPeer, a.Choices[0].Arm)
	assert.Contains(t, a.Details, "A peer copy may target a constant's address in another context: a kernel there read what it delivered.")

	// From one context to two is twice the step from there on.
	run, err = result.Load(testenv.H100(t, "contexts"))
	require.NoError(t, err)
	run.Cases = slices.DeleteFunc(run.Cases, func(c result.Case) bool { return c.X.Value == 2 || c.X.Value == 3 })
	a = sole(t, contextAnswers(run))
	assert.Nil(t, a.Value)
	assert.Regexp(t, "to 4 contexts takes 5.. µs .* not the cost of further GPUs.* --contexts 4", a.Text)
}

func TestEachNUMANodeGetsItsOwnSlope(t *testing.T) {
	const near, far = 10e3, 25e3
	for _, c := range []struct {
		nodes []int
		value float64
		text  string
	}{
		{[]int{0, 0, 0, 0, 1, 1, 1, 1}, near, `on the first one's NUMA node adds 10 µs .* and each on another node 25 µs`},
		{[]int{1, 0, 1, 0}, near, `on the first one's NUMA node adds 10 µs .* and each on another node 25 µs`},
		{[]int{0, 1}, far, `Each further device on another NUMA node than the first adds 25 µs`},
		{[]int{3, 3, 3}, near, `Each further device adds 10 µs`},
	} {
		run := newHostRun(10)
		run.Environment.Devices = nil
		total := 0.0
		for i, node := range c.nodes {
			run.Environment.Devices = append(run.Environment.Devices, result.Device{Ordinal: i, NUMANode: &node})
			total += map[bool]float64{true: near, false: far}[node == c.nodes[0]]
			run.add(catalog.SeriesBroadcast, "4 KiB", catalog.ArmSerial, i+1, total).Bytes = 4096 * (i + 1)
		}
		a := sole(t, broadcastAnswers(&run.Run))
		assert.InDelta(t, c.value, *a.Value, 1e-6, "%v", c.nodes)
		assert.Regexp(t, c.text, a.Text)
	}
}

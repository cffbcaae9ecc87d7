package summary

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
)

func TestPairingCancelsWhatAProcessShares(t *testing.T) {
	slow, fast := PerProcess{}, PerProcess{}
	for process := range 8 {
		fast[process] = 1000 * float64(process)
		slow[process+1] = 1000*float64(process+1) + 30
	}
	e := slow.Minus(fast).Estimate()
	assert.Equal(t, []float64{30, 30, 30}, []float64{e.Low, e.Value, e.High})
	assert.Equal(t, 7, e.N, "a process that only one side has is left out")
	assert.Equal(t, PerProcess{1: 2}, PerProcess{0: 1, 1: 4}.Over(PerProcess{0: 0, 1: 2}))
}

func TestDescribeGivesEachProcessOneVote(t *testing.T) {
	c := result.Case{Bytes: 4000, Metrics: []result.Metric{{Unit: result.TimeUnit, Processes: []result.Samples{
		{Process: 0, Warmup: []float64{9e6}, Steady: append(slices.Repeat([]float64{1000}, 97), 50000), Throttled: 2},
		{Process: 1, Steady: []float64{2000}, Unsettled: true},
		{Process: 2, Steady: []float64{3000}},
	}}}}
	s := Describe(&c, &c.Metrics[0])
	assert.InDelta(t, 2000, s.Value, 0)
	assert.InDelta(t, 2e9, s.BytesPerSecond, 1)
	assert.InDelta(t, 1000, s.P95, 1e-6)
	assert.Equal(t, []int{3, 100, 1, 1, 2, 1}, []int{s.N, s.Samples, s.Warmup, s.Outliers, s.Throttled, s.Unsettled})
	assert.False(t, s.Bounded())
	assert.False(t, s.TwoModes)
}

package calibrate

import (
	"math"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/internal/answer"
	"gpubench/internal/stat"
)

// symbolVsMemcpy returns that answer from one default run of its two cases,
// with these delays planted in them.
func symbolVsMemcpy(b *testing.B, seed int, toSymbol, memcpy string) answer.Answer {
	run, err := bench.Run(b.Context(), bench.Config{
		Backend: "emu", Seed: uint64(seed), Sizes: []int{4096},
		Only: "^Copy/.*/from=pageable/to=(constant|buffer)/mode=sync/until=done/size=",
		Emu:  []string{"delay.MemcpyToSymbol=" + toSymbol, "delay.Memcpy=" + memcpy},
	})
	require.NoError(b, err)
	a := answer.All(run)[0]
	require.Equal(b, "symbol-vs-memcpy", a.ID)
	return a
}

// occupyOtherCores keeps every processor but one busy until the benchmark ends.
func occupyOtherCores(b *testing.B) {
	var stop atomic.Bool
	b.Cleanup(func() { stop.Store(true) })
	for range runtime.NumCPU() - 1 {
		go func() {
			for !stop.Load() { //nolint:revive // spinning is the point
			}
		}()
	}
}

// BenchmarkCalibratePlanted plants a difference of 10% in a call of 3 µs, and
// then none, and counts the runs that get each right.
func BenchmarkCalibratePlanted(b *testing.B) {
	const runs, planted = 20, 300.0
	for _, load := range []string{"idle", "busy"} {
		b.Run(load, func(b *testing.B) {
			if load == "busy" {
				occupyOtherCores(b)
			}
			var recovered, falseAlarms, worst float64
			for seed := range runs {
				a := symbolVsMemcpy(b, seed, "3300ns", "3us")
				miss := math.Abs(*a.Value - planted)
				worst = max(worst, miss)
				if a.Verdict == stat.Slower && miss <= planted/10 {
					recovered++
				}
				if v := symbolVsMemcpy(b, seed, "3us", "3us").Verdict; v == stat.Slower || v == stat.Faster {
					falseAlarms++
				}
			}
			b.ReportMetric(recovered, "recovered/20")
			b.ReportMetric(worst, "worst-miss-ns")
			b.ReportMetric(falseAlarms, "false-alarms/20")
			if recovered < runs-1 || falseAlarms > 1 {
				b.Errorf("%g runs recovered the difference and %g saw one that was not there: the targets are 19 and 1", recovered, falseAlarms)
			}
		})
	}
}

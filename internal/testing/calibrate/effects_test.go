package calibrate

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
)

// plantedRun measures the selected cases on the emulator, and returns the answer with this id.
func plantedRun(b *testing.B, id, only string, planted ...string) (*result.Run, answer.Answer) {
	run, err := bench.Run(b.Context(), bench.Config{Backend: "emu", Seed: 1, Only: only, Emu: planted})
	require.NoError(b, err)
	answers := answer.All(run)
	i := slices.IndexFunc(answers, func(a answer.Answer) bool { return a.ID == id })
	require.GreaterOrEqual(b, i, 0, "no %s answer", id)
	return run, answers[i]
}

// recovers reports a figure, and fails unless it is within a tenth of what was planted.
func recovers(b *testing.B, unit string, got, planted float64) {
	b.ReportMetric(got, unit)
	if math.Abs(got-planted) > planted/10 {
		b.Errorf("%g %s: the target is within 10%% of %g", got, unit, planted)
	}
}

func BenchmarkCalibrateSymbolDelay(b *testing.B) {
	_, a := plantedRun(b, "symbol-vs-memcpy", "^Copy/.*/size=4KiB", "delay.MemcpyToSymbol=2us")
	recovers(b, "symbol-vs-memcpy-us", *a.Value/1e3, 2)
	require.Equal(b, stat.Slower, a.Verdict)
}

// BenchmarkCalibrateFirstCall plants a slow context, which must show in the
// first call of either order and in no steady copy.
func BenchmarkCalibrateFirstCall(b *testing.B) {
	const only = "^ColdStart/first=|^Copy/.*from=pageable/to=(constant|buffer)/mode=sync/until=done/size=4KiB"
	steady := func(run *result.Run) float64 {
		return summary.Main(run.Measured(catalog.SeriesUpload, catalog.ArmToConstant)[0]).Estimate().Value
	}
	plain, _ := plantedRun(b, "first-call", only)
	slow, a := plantedRun(b, "first-call", only, "context=80ms")
	recovers(b, "first-call-ms", *a.Value/1e6, 80)
	require.Contains(b, a.Text, "Whichever call comes first pays")
	moved := steady(slow) - steady(plain)
	b.ReportMetric(moved, "steady-moved-ns")
	if math.Abs(moved) > 500 {
		b.Errorf("the steady copy moved by %g ns: the target is at most 500", moved)
	}
}

func BenchmarkCalibrateBroadcast(b *testing.B) {
	run, a := plantedRun(b, "broadcast", "^Broadcast/", "devices=8", "transfer=50us")
	recovers(b, "us/device", *a.Value/1e3, 50)
	onEight := func(arm string) summary.PerProcess {
		return summary.Main(run.Measured(catalog.SeriesBroadcast, arm)[7])
	}
	share := onEight(catalog.ArmFanOut).Over(onEight(catalog.ArmSerial)).Estimate().Value
	b.ReportMetric(share, "fan-out/serial")
	require.Equal(b, catalog.ArmFanOut, a.Choices[0].Arm, a.Text)
	require.Less(b, share, 1.0/3)
}

// BenchmarkCalibrateUpdate makes every copy slow, so that kernel parameters
// must win wherever they fit.
func BenchmarkCalibrateUpdate(b *testing.B) {
	run, a := plantedRun(b, "update", "^Update/.*size=(16B|256B|1KiB)", "transfer=50us")
	for _, choice := range a.Choices {
		require.Contains(b, []string{catalog.ArmByParams, catalog.ArmByGraphParams}, choice.Arm)
	}
	require.NotEmpty(b, a.Choices)
	smallest := func(arm string) summary.PerProcess { return summary.Main(run.Measured(catalog.SeriesUpdate, arm)[0]) }
	recovers(b, "copy-over-params-us", smallest(catalog.ArmBySymbol).Minus(smallest(catalog.ArmByParams)).Estimate().Value/1e3, 50)
}

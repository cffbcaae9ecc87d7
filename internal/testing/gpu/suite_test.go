package gpu

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func TestTheWarmJITCacheIsUsed(t *testing.T) {
	testenv.GPU(t)
	run := e2e.Measure(t, 0, "--only", "load=jit-.*/phase=first-symbol", "--processes", "1").Run
	load := func(series string) float64 {
		cases := run.Measured(series, catalog.ArmFirstSymbol)
		if len(cases) == 0 {
			testenv.Skip(t, "this driver cannot compile the kernels' PTX")
		}
		return stat.Median(cases[0].Metric(result.TimeUnit).Processes[0].Steady)
	}
	cold, warm := load(catalog.SeriesJITCold), load(catalog.SeriesJITWarm)
	t.Logf("cold %v, warm %v", time.Duration(cold), time.Duration(warm))
	assert.Less(t, warm, cold/10)
}

// BenchmarkEmptyProgram times a process that only makes a context, which is the least that a cold start can take.
func BenchmarkEmptyProgram(b *testing.B) {
	testenv.GPU(b)
	program := compile(b, "empty.cu")
	for b.Loop() {
		output(b, program)
	}
}

// BenchmarkRunTime holds whole runs, with their reports, to their targets.
func BenchmarkRunTime(b *testing.B) {
	testenv.GPU(b)
	for _, job := range []struct {
		name, flag string
		target     time.Duration
	}{{"default", "--quick=false", 30 * time.Second}, {"quick", "--quick", 10 * time.Second}} {
		b.Run(job.name, func(b *testing.B) {
			out, start := resultsFolder(b), time.Now()
			outcome := e2e.Gpubench(b, "run", job.flag, "--out", out)
			took := time.Since(start)
			require.Zero(b, outcome.Status, outcome.Stderr)
			run, err := result.Load(filepath.Join(out, "results.json"))
			require.NoError(b, err)
			require.Equal(b, result.NativeTiming, run.Environment.Timing)
			report(b, map[string]float64{"s": took.Seconds(), "cases": float64(len(run.Cases))})
			assert.Less(b, took, job.target)
		})
	}
}

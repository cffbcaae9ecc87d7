package calibrate

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/testing/synthetic"
)

// BenchmarkCalibrateHistoryShow shows 1,000 runs of the default size, in which
// every tenth series shifts.
func BenchmarkCalibrateHistoryShow(b *testing.B) {
	program, dir := buildProgram(b, "./cmd/gpubench"), b.TempDir()
	base, random := dataset.FromRun(synthetic.Full(1), "run"), rand.New(rand.NewPCG(1, 1))
	for run := range 1000 {
		set := *base
		set.ID, set.Time, set.Series = fmt.Sprintf("%016x", run), base.Time.Add(time.Duration(run)*time.Hour), slices.Clone(base.Series)
		for i := range set.Series {
			factor, values := 1+0.02*random.NormFloat64(), slices.Clone(set.Series[i].Values)
			if i%10 == 0 && run > 300+i {
				factor *= 1.2
			}
			for j := range values {
				values[j] *= factor
			}
			set.Series[i].Values = values
		}
		_, _, err := history.Add(dir, &set, fmt.Sprint("run ", run), time.Time{})
		require.NoError(b, err)
	}
	b.ReportMetric(float64(len(base.Series)), "series")
	for _, format := range []string{"text", "json", "html"} {
		cmd := exec.CommandContext(b.Context(), program, "history", "show", "--dir", dir, "--format", format)
		start := time.Now()
		require.NoError(b, cmd.Run())
		seconds, megabytes := time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6
		b.ReportMetric(seconds, format+"-s")
		b.ReportMetric(megabytes, format+"-MB")
		assert.LessOrEqual(b, seconds, 10.0)
		assert.LessOrEqual(b, megabytes, 500.0)
	}
}

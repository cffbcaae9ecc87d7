package calibrate

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/synthetic"
	"gpubench/internal/testing/testenv"
)

// BenchmarkCalibrateFleetReport reports 1,000 results on two cores: copies of
// an H200's default run, and of a synthetic one with three times its samples.
func BenchmarkCalibrateFleetReport(b *testing.B) {
	const results = 1000
	for name, source := range map[string]func(b *testing.B) string{
		"h200":      func(b *testing.B) string { return testenv.H100(b, "h200") },
		"synthetic": func(b *testing.B) string { return saved(b, synthetic.Full(1)) },
	} {
		b.Run(name, func(b *testing.B) {
			dir, file := b.TempDir(), source(b)
			args := []string{"report", "--out", dir}
			for i := range results {
				args = append(args, filepath.Join(dir, fmt.Sprintf("node%04d.json", i)))
				require.NoError(b, os.Link(file, args[len(args)-1]))
			}
			for b.Loop() {
				cmd, started := e2e.Command(b, args...), time.Now()
				cmd.Env = append(cmd.Env, "GOMAXPROCS=2")
				outcome := e2e.Finish(b, cmd)
				seconds := time.Since(started).Seconds()
				require.Contains(b, outcome.Stdout, "1000 nodes: 1000 ok", outcome.Stderr)
				page, err := os.Stat(filepath.Join(dir, "report.html"))
				require.NoError(b, err)
				peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024
				cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				b.ReportMetric(seconds, "wall-s")
				b.ReportMetric(cpu.Seconds(), "cpu-s")
				b.ReportMetric(peak/1e6, "peak-MB")
				b.ReportMetric(float64(page.Size())/1e6, "page-MB")
				assert.Less(b, seconds, 60.0, "with %v of CPU time and %.0f MB", cpu, peak/1e6)
				assert.Less(b, peak, 500e6)
				assert.Less(b, page.Size(), int64(5e6))
			}
		})
	}
}

func saved(b *testing.B, run *result.Run) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "results.json"))
	require.NoError(b, err)
	require.NoError(b, run.WriteJSON(file))
	require.NoError(b, file.Close())
	return file.Name()
}

package calibrate

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
)

// timeRun returns the seconds and the peak memory of a whole `gpubench run`, and
// the size of its results.
func timeRun(b *testing.B, flags ...string) (seconds, peakMB, resultsMB float64) {
	cmd := e2e.Command(b, append([]string{"run", "--backend", "emu", "--out", "."}, flags...)...)
	start := time.Now()
	o := e2e.Finish(b, cmd)
	seconds = time.Since(start).Seconds()
	require.Zero(b, o.Status, o.Stderr)
	info, err := os.Stat(filepath.Join(cmd.Dir, "results.json"))
	require.NoError(b, err)
	// Maxrss is in KiB, and is that of the largest process, workers included.
	return seconds, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6, float64(info.Size()) / 1e6
}

// BenchmarkCalibrateSuite measures what a whole run costs. The last run gives
// the emulator one GPU's context and call times.
func BenchmarkCalibrateSuite(b *testing.B) {
	slow := []string{"--emu", "devices=1", "--emu", "context=500ms"}
	for _, call := range []string{
		"Memcpy", "MemcpyAsync", "MemcpyToSymbol", "MemcpyToSymbolAsync", "MemcpyFromSymbol", "GetSymbolAddress",
		"LaunchKernel", "GraphLaunch", "DeviceSynchronize", "StreamSynchronize", "EventRecord",
	} {
		slow = append(slow, "--emu", "delay."+call+"=10us")
	}
	for _, c := range []struct {
		name    string
		flags   []string
		seconds float64
	}{{"default", nil, 30}, {"quick", []string{"--quick"}, 8}, {"slow-calls", slow, 120}} {
		b.Run(c.name, func(b *testing.B) {
			seconds, peak, results := timeRun(b, c.flags...)
			b.ReportMetric(seconds, "s")
			b.ReportMetric(peak, "peak-MB")
			b.ReportMetric(results, "results-MB")
			if seconds > c.seconds || peak > 300 || results >= 10 {
				b.Errorf("took %.1f s, %.0f MB and a file of %.1f MB: the targets are %g s, 300 MB and 10 MB", seconds, peak, results, c.seconds)
			}
		})
	}
}

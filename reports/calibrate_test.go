package reports

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/synthetic"
)

// cost is what a report takes, from the bytes of its files to the page and the plots on disk.
type cost struct{ seconds, memoryMB, pageMB, plotsMB float64 }

func reportCost(b *testing.B, files [][]byte) cost {
	dir := b.TempDir()
	start := time.Now()
	var runs []*result.Run
	for _, file := range files {
		run, err := result.Read(bytes.NewReader(file), "results.json")
		require.NoError(b, err)
		runs = append(runs, run)
	}
	require.NoError(b, Write(dir, runs...))
	seconds := time.Since(start).Seconds()

	// Sys never falls, so it bounds the peak. It includes the files and their making.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	weigh := func(pattern string) (megabytes float64) {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(b, err)
		for _, path := range paths {
			info, err := os.Stat(path)
			require.NoError(b, err)
			megabytes += float64(info.Size()) / 1e6
		}
		return megabytes
	}
	return cost{seconds, float64(memory.Sys) / 1e6, weigh("report.html"), weigh("plots/*.png")}
}

func fullFile(b *testing.B, seed uint64) []byte {
	var file bytes.Buffer
	require.NoError(b, synthetic.Full(seed).WriteJSON(&file))
	return file.Bytes()
}

// BenchmarkCalibrateReport holds a default run's report to 1 s, 300 MB of memory and
// a page of 2 MB, and one of ten files to ten times what one takes.
func BenchmarkCalibrateReport(b *testing.B) {
	files := [][]byte{fullFile(b, 0)}
	one := reportCost(b, files)
	for seed := range uint64(9) {
		files = append(files, fullFile(b, seed+1))
	}
	ten := reportCost(b, files)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one.seconds, "s")
	b.ReportMetric(one.memoryMB, "memory-MB")
	b.ReportMetric(one.pageMB, "page-MB")
	b.ReportMetric(one.plotsMB, "plots-MB")
	b.ReportMetric(ten.seconds/one.seconds, "ten-files-time-ratio")
	b.ReportMetric(ten.memoryMB/one.memoryMB, "ten-files-memory-ratio")
	b.ReportMetric((ten.pageMB+ten.plotsMB)/(one.pageMB+one.plotsMB), "ten-files-weight-ratio")

	assert.LessOrEqual(b, one.seconds, 1.0, "seconds")
	assert.LessOrEqual(b, one.memoryMB, 300.0, "memory")
	assert.LessOrEqual(b, one.pageMB, 2.0, "weight")
	assert.LessOrEqual(b, ten.seconds, 10*one.seconds, "seconds for ten")
	assert.LessOrEqual(b, ten.memoryMB, 10*one.memoryMB, "memory for ten")
	assert.LessOrEqual(b, ten.pageMB+ten.plotsMB, 10*(one.pageMB+one.plotsMB), "weight of ten")
}

package calibrate

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/synthetic"
	"gpubench/internal/testing/testenv"
)

const (
	gateTrials = 20
	usualDelay = "delay.MemcpyToSymbol=3us"
	// slowDelay is 10% more.
	slowDelay = "delay.MemcpyToSymbol=3300ns"
	// delayedCall is in the name of each case that has the delay.
	delayedCall = "call=cudaMemcpyToSymbol/"
)

// copyAt4KiB is every arm of Copy at one size, with the default processes.
var copyAt4KiB = []string{"--backend", "emu", "--only", "^Copy/", "--sizes", "4KiB"}

// regressions runs a gate and counts its regressed rows, with and without the delay.
// A gate that could not decide is red too, so that counts as one of the others.
func regressions(b *testing.B, args ...string) (delayed, others int) {
	b.Helper()
	outcome := e2e.Gpubench(b, append(args, "--format", "json")...)
	var c regress.Comparison
	require.NoError(b, json.Unmarshal([]byte(outcome.Stdout), &c), outcome.Stderr)
	require.Zero(b, c.Count(regress.Failed), outcome.Stdout)
	for _, row := range c.Rows {
		if row.Verdict == regress.Regressed && strings.Contains(row.Name, delayedCall) {
			delayed++
		} else if row.Verdict == regress.Regressed {
			others++
		}
	}
	if delayed+others == 0 && c.Undecided != "" {
		b.Log(c.Undecided)
		require.Equal(b, 2, outcome.Status)
		return 0, 1
	}
	require.Equal(b, min(delayed+others, 1), outcome.Status)
	return delayed, others
}

// BenchmarkCalibrateABFalseAlarms compares the whole Copy experiment with itself.
func BenchmarkCalibrateABFalseAlarms(b *testing.B) {
	red := 0
	for range gateTrials {
		delayed, others := regressions(b, "ab", "--a", "", "--b", "", "--backend", "emu", "--only", "^Copy/")
		red += min(delayed+others, 1)
	}
	b.ReportMetric(float64(red), "red-of-20")
	assert.LessOrEqual(b, red, 1)
}

func BenchmarkCalibrateABPower(b *testing.B) {
	red := 0
	for range gateTrials {
		delayed, _ := regressions(b, append([]string{"ab", "--a", "--emu " + usualDelay, "--b", "--emu " + slowDelay}, copyAt4KiB...)...)
		red += min(delayed, 1)
	}
	b.ReportMetric(float64(red), "red-of-20")
	assert.GreaterOrEqual(b, red, gateTrials-1)
}

// BenchmarkCalibrateCompareSeparateRuns compares each run with the one before
// it, as a nightly job would. The history holds only the runs before the new one.
func BenchmarkCalibrateCompareSeparateRuns(b *testing.B) {
	const warmHistory = 10
	measure := func(delay string) string { return e2e.Measure(b, 0, append(copyAt4KiB, "--emu", delay)...).Path }
	past, previous := b.TempDir(), ""
	record := func(path string) {
		require.Zero(b, e2e.Gpubench(b, "history", "add", path, "--dir", past).Status)
		previous = path
	}
	for range warmHistory {
		record(measure(usualDelay))
	}
	var delayedRed, allRed, allRedWithHistory, caught, caughtWithHistory int
	for range gateTrials {
		same, slow := measure(usualDelay), measure(slowDelay)
		delayed, others := regressions(b, "compare", previous, same)
		delayedRed, allRed = delayedRed+min(delayed, 1), allRed+min(delayed+others, 1)
		delayed, others = regressions(b, "compare", previous, same, "--history", past)
		allRedWithHistory += min(delayed+others, 1)
		delayed, _ = regressions(b, "compare", previous, slow)
		caught += min(delayed, 1)
		delayed, _ = regressions(b, "compare", previous, slow, "--history", past)
		caughtWithHistory += min(delayed, 1)
		record(same)
	}
	b.ReportMetric(float64(delayedRed), "delayed-rows-red-of-20")
	b.ReportMetric(float64(allRed), "all-rows-red-of-20")
	b.ReportMetric(float64(allRedWithHistory), "all-rows-red-with-history-of-20")
	b.ReportMetric(float64(caught), "caught-of-20")
	b.ReportMetric(float64(caughtWithHistory), "caught-with-history-of-20")
	// A benchmark that fails prints none of its metrics.
	b.Logf("of 20: %d red on delayed rows, %d on all rows, %d with a history; %d caught, %d with a history",
		delayedRed, allRed, allRedWithHistory, caught, caughtWithHistory)
	assert.LessOrEqual(b, delayedRed, 1)
	assert.GreaterOrEqual(b, caught, gateTrials-1)
	assert.GreaterOrEqual(b, caughtWithHistory, gateTrials-1)
}

// buildProgram builds a package, so that what is timed is the program and not a test binary.
func buildProgram(b *testing.B, pkg string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "program.exe")
	build := exec.CommandContext(b.Context(), testenv.Program(b, "go"), "build", "-o", path, pkg)
	build.Dir = testenv.Root()
	output, err := build.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return path
}

// BenchmarkCalibrateCompareSpeed times both programs in turns, start-up
// included, and takes the median of each.
func BenchmarkCalibrateCompareSpeed(b *testing.B) {
	ours, theirs := buildProgram(b, "./cmd/gpubench"), buildProgram(b, "golang.org/x/perf/cmd/benchstat")
	race := func(b *testing.B, before, after string) {
		var times [2][]float64
		for range 21 {
			for i, args := range [][]string{{ours, "compare", before, after}, {theirs, "-ignore", "note", before, after}} {
				start := time.Now()
				outcome := e2e.Finish(b, exec.CommandContext(b.Context(), args[0], args[1:]...))
				times[i] = append(times[i], time.Since(start).Seconds()*1e3)
				require.LessOrEqual(b, outcome.Status, 1, outcome.Stderr)
			}
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		b.ReportMetric(times[0][10], "compare-ms")
		b.ReportMetric(times[1][10], "benchstat-ms")
		assert.LessOrEqual(b, times[0][10], times[1][10])
	}
	b.Run("crc", func(b *testing.B) {
		race(b, testenv.FieldData(b, "x-perf", "crc-old.txt"), testenv.FieldData(b, "x-perf", "crc-new.txt"))
	})
	b.Run("default-run", func(b *testing.B) {
		var paths []string
		for seed := range uint64(2) {
			var text strings.Builder
			require.NoError(b, synthetic.Full(seed).WriteBenchmarks(&text))
			paths = append(paths, filepath.Join(b.TempDir(), "bench.txt"))
			require.NoError(b, os.WriteFile(paths[seed], []byte(text.String()), 0o644))
		}
		race(b, paths[0], paths[1])
	})
}

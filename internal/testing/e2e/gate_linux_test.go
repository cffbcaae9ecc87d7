package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

// benchmarkFile writes n equal results of one benchmark.
func benchmarkFile(t *testing.T, name string, n, value int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.txt")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("Benchmark%s\t1\t%d ns/op\n", name, value), n)), 0o600))
	return path
}

func TestWhatCannotBeJudgedEndsWith2AndItsRows(t *testing.T) {
	for want, outcome := range map[string]Outcome{
		"measure 6 times on each side": Gpubench(t, "compare", benchmarkFile(t, "A", 1, 1), benchmarkFile(t, "A", 1, 10)),
		"nothing was compared":         Gpubench(t, "compare", benchmarkFile(t, "A", 8, 1), benchmarkFile(t, "B", 8, 1)),
		"pass --record":                Gpubench(t, "gate", benchmarkFile(t, "A", 8, 1), "--dir", "state"),
		"too few values": Gpubench(t, append([]string{"ab", "--backend", "emu", "--b", "--emu delay.MemcpyToSymbol=500us", "--processes", "2"},
			oneCopy...)...),
	} {
		assert.Equal(t, 2, outcome.Status, want)
		assert.Contains(t, outcome.Stderr, want)
		assert.Contains(t, outcome.Stdout, "s/op", want)
	}
}

func TestADisturbedRunEndsWith2AndIsNotRecorded(t *testing.T) {
	quiet, busy, dir := testenv.H100(t, "repeat-1"), testenv.H100(t, "busy-neighbour"), t.TempDir()
	for _, args := range [][]string{{"compare", quiet, busy}, {"gate", busy, "--dir", dir, "--accept"}, {"history", "add", busy, "--dir", filepath.Join(dir, "history")}} {
		outcome := Gpubench(t, args...)
		assert.Equal(t, 2, outcome.Status, args)
		assert.Contains(t, outcome.Stderr, "in use by 1 other process")
	}
	written, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestGateNeverFallsBackOnAnotherBackEnd(t *testing.T) {
	dir := t.TempDir()
	cmd := Command(t, append([]string{"gate", "--dir", dir, "--record", "--cudart", standin.Runtime(t)}, oneCopy...)...)
	cmd.Env = append(cmd.Environ(), "STANDIN_DEVICES=0")
	outcome := Finish(t, cmd)
	assert.Equal(t, 2, outcome.Status)
	assert.Contains(t, outcome.Stderr, "no CUDA device is visible")
	assert.NoDirExists(t, filepath.Join(dir, "baselines"))

	require.Zero(t, Gpubench(t, "gate", testenv.H100(t, "repeat-1"), "--dir", dir, "--record").Status)
	outcome = Gpubench(t, append([]string{"gate", "--dir", dir, "--record", "--backend", "emu"}, oneCopy...)...)
	assert.Equal(t, 2, outcome.Status)
	assert.Contains(t, outcome.Stderr, "give it a baseline with --accept")
}

func TestGateMeasuresADoubtfulRowAgain(t *testing.T) {
	dir, out := t.TempDir(), t.TempDir()
	gate := append([]string{"gate", "--dir", dir, "--backend", "emu", "--emu", "delay.MemcpyToSymbol=50us"}, oneCopy...)
	require.Zero(t, Gpubench(t, append(gate, "--record", "--out", out)...).Status)
	// A baseline that is far faster, and too noisy to prove it.
	run, err := result.Load(filepath.Join(out, "results.json"))
	require.NoError(t, err)
	for _, c := range run.Cases {
		for i, p := range c.Metrics[0].Processes {
			for j := range p.Steady {
				if c.Experiment == "Copy" {
					p.Steady[j] *= []float64{0.1, 2}[i%2]
				}
			}
		}
	}
	noisy := filepath.Join(t.TempDir(), "results.json")
	var text bytes.Buffer
	require.NoError(t, run.WriteJSON(&text))
	require.NoError(t, os.WriteFile(noisy, text.Bytes(), 0o600))
	require.Zero(t, Gpubench(t, "gate", noisy, "--dir", dir, "--accept").Status)

	outcome := Gpubench(t, gate...)
	assert.Equal(t, 2, outcome.Status)
	assert.Equal(t, 2, strings.Count(outcome.Stderr, "Measuring again"), outcome.Stderr)
	assert.Contains(t, outcome.Stdout, "measured up to 3 times")
}

func TestAGateFolderOfVersion1OpensWhole(t *testing.T) {
	old, dir, out := testenv.Root("internal", "testing", "e2e", "testdata", "version1"), t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(old)))
	require.NoError(t, os.Rename(filepath.Join(dir, "results.json"), filepath.Join(dir, "baseline.json")))
	c := comparisonIn(t, Gpubench(t, "gate", old, "--dir", dir, "--record", "--out", out, "--format", "json"), 0)
	assert.Equal(t, 3631.5, *copyRow(t, c).Old)
	assert.Contains(t, textOf(t, out, "history.html"), "8 runs")
}

func TestNamesAreNoCommandsInALog(t *testing.T) {
	name, dir := "A/::error::x/##[error]y/##vso[task.complete]", t.TempDir()
	before, after := benchmarkFile(t, name, 6, 1), benchmarkFile(t, name, 6, 2)
	for _, args := range [][]string{
		{"compare", before, after}, {"compare", before, after, "--format", "json"}, {"compare", before, after, "--format", "markdown"},
		{"compare", before, benchmarkFile(t, "B", 6, 1)}, {"gate", before, "--dir", dir, "--record", "--label", "::error::z"},
		{"history", "show", "--dir", filepath.Join(dir, "history")}, {"history", "show", "--dir", filepath.Join(dir, "history"), "--format", "json"},
	} {
		outcome := Gpubench(t, args...)
		assert.Contains(t, outcome.Stdout, "task.complete", args)
		assert.NotRegexp(t, `::error::|##\[|##vso\[`, outcome.Stdout+outcome.Stderr, args)
	}
}

func TestHistoryStoresEveryRunThoughNobodyReadsItsOutput(t *testing.T) {
	dir := t.TempDir()
	cmd := Command(t, "history", "add", "--dir", dir)
	for value := range 4 {
		cmd.Args = append(cmd.Args, benchmarkFile(t, "A", 1, value))
	}
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	cmd.Stdout = writer
	assert.ErrorContains(t, cmd.Run(), "141")
	require.NoError(t, writer.Close())
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 4)
}

func TestOutputThatCannotBeWrittenIsNoSuccess(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer func() { assert.NoError(t, full.Close()) }()
	file, dir := benchmarkFile(t, "A", 6, 1), t.TempDir()
	for _, args := range [][]string{
		{"check", "--backend", "emu"}, {"list", "--backend", "emu"}, {"doctor"}, {"version"}, {"compare", file, file},
		{"gate", file, "--dir", dir, "--record"}, {"history", "add", file, "--dir", dir}, {"history", "show", "--dir", dir},
	} {
		cmd := Command(t, args...)
		cmd.Stdout = full
		assert.ErrorContains(t, cmd.Run(), "exit status 2", args)
	}
}

func TestASignalLeavesNoTemporaryFile(t *testing.T) {
	dir := t.TempDir()
	cmd := Command(t, "history", "add", "--dir", dir)
	for value := range 100 {
		cmd.Args = append(cmd.Args, benchmarkFile(t, "A", 1, value))
	}
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool {
		begun, err := os.ReadDir(dir)
		return err == nil && len(begun) > 0
	}, time.Minute, 100*time.Microsecond)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait() // the signal may also come after the last write
	entries, err := filepath.Glob(filepath.Join(dir, "*.json"))
	require.NoError(t, err)
	assert.Len(t, entries, 100)
	all, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, all, 100)
}

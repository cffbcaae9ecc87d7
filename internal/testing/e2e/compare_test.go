package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/testenv"
)

// oneCopy selects a single case, so that a planted delay is all that a gate sees.
var oneCopy = []string{"--quick", "--sizes", "4", "--only", "ToSymbol/from=pageable/to=constant/mode=sync/until=done/size"}

func comparisonIn(t *testing.T, outcome Outcome, status int) *regress.Comparison {
	t.Helper()
	require.Equal(t, status, outcome.Status, outcome.Stdout+outcome.Stderr)
	c := new(regress.Comparison)
	require.NoError(t, json.Unmarshal([]byte(outcome.Stdout), c))
	return c
}

func TestCompareTakesEveryFormOfARun(t *testing.T) {
	fast := Measure(t, 0, append(oneCopy, "--backend", "emu", "--emu", "delay.MemcpyToSymbol=10us")...)
	slow := Measure(t, 0, append(oneCopy, "--backend", "emu", "--emu", "delay.MemcpyToSymbol=500us")...)
	for _, before := range []string{fast.Dir, fast.Path, filepath.Join(fast.Dir, "bench.txt")} {
		for _, name := range []string{"results.json", "bench.txt"} {
			text, err := os.ReadFile(filepath.Join(slow.Dir, name))
			require.NoError(t, err)
			cmd := Command(t, "compare", before, "-", "--format", "json")
			cmd.Stdin = strings.NewReader(string(text))
			c := comparisonIn(t, Finish(t, cmd), 1)
			assert.True(t, c.Emulated)
			assert.NotNil(t, c.ControlChange)
			assert.InDelta(t, max(summary.Floor(fast.Run), summary.Floor(slow.Run)), c.Floor, 0.01)
			assert.Equal(t, regress.Regressed, copyRow(t, c).Verdict)
		}
	}
	assert.Equal(t, regress.Improved, copyRow(t, comparisonIn(t, Gpubench(t, "compare", slow.Dir, fast.Dir, "--format", "json"), 0)).Verdict)
	assert.Zero(t, Gpubench(t, "compare", fast.Dir, slow.Dir, "--threshold", "Symbol=100000%").Status)
}

func copyRow(t *testing.T, c *regress.Comparison) regress.Row {
	t.Helper()
	i := slices.IndexFunc(c.Rows, func(r regress.Row) bool { return strings.HasPrefix(r.Name, "Copy/") && r.Unit == result.TimeUnit })
	require.GreaterOrEqual(t, i, 0)
	return c.Rows[i]
}

func TestABMeasuresEachSideAsItIsTold(t *testing.T) {
	out := t.TempDir()
	binary, err := os.Executable()
	require.NoError(t, err)
	c := comparisonIn(t, Gpubench(t, append([]string{"ab", "--backend", "emu", "--format", "json", "--out", out, "--emu", "delay.MemcpyToSymbol=10us",
		"--b", "--emu delay.MemcpyToSymbol=500us --env 'SOME=two words' --binary '" + binary + "'"}, oneCopy...)...), 1)
	assert.Equal(t, regress.Regressed, copyRow(t, c).Verdict)
	for side, has := range map[string]bool{"a": false, "b": true} {
		run, err := result.Load(filepath.Join(out, side, "results.json"))
		require.NoError(t, err)
		assert.Equal(t, has, slices.Contains(run.Environment.Variables, "SOME=<hidden>"))
		assert.False(t, run.Partial)
	}

	c = comparisonIn(t, Gpubench(t, append([]string{"ab", "--backend", "emu", "--format", "json",
		"--a", "--emu corrupt.MemcpyToSymbol=1", "--processes", "1"}, oneCopy...)...), 1)
	assert.Equal(t, regress.Failed, copyRow(t, c).Verdict)
	assert.Contains(t, copyRow(t, c).Note, "A: ")
}

func TestGatesRefuseBadUsageInOneLine(t *testing.T) {
	dir := t.TempDir()
	measured, emulated := filepath.Join(dir, "measured.txt"), filepath.Join(dir, "emulated.txt")
	require.NoError(t, os.WriteFile(measured, []byte("backend: cuda\nBenchmarkA\t1\t1 ns/op\n"), 0o600))
	require.NoError(t, os.WriteFile(emulated, []byte("backend: emu\nBenchmarkA\t1\t1 ns/op\n"), 0o600))
	for want, args := range map[string][]string{
		"takes two inputs":         {"compare", measured},
		"absent.txt: ":             {"compare", measured, "absent.txt"},
		"standard input: is empty": {"compare", measured, "-"},
		"the second is emulated":   {"compare", measured, emulated},
		"is not a percentage":      {"compare", measured, measured, "--threshold", "5"},
		`--format "csv"`:           {"compare", measured, measured, "--format", "csv"},
		"--history absent: ":       {"compare", measured, measured, "--history", "absent"},
		"is a run flag":            {"gate", measured, "--dir", dir, "--quick"},
		"gate takes one FILE":      {"gate", measured, measured, "--dir", dir},
		"the history with --dir":   {"gate", measured},
		"not a directory":          {"gate", measured, "--dir", measured, "--record"},
		"say what differs":         {"ab"},
		"--b takes run flags":      {"ab", "--b", "--threshold 5%"},
		"quote any of":             {"ab", "--b", "--only Copy|Read"},
		"no-such-program":          {"ab", "--a", "--binary ./no-such-program"},
		"add or show":              {"history"},
		"--dir DIR":                {"history", "add", measured},
		"holds no runs":            {"history", "show", "--dir", dir},
	} {
		outcome := Gpubench(t, args...)
		assert.Equal(t, 2, outcome.Status, args)
		assert.Contains(t, outcome.Stderr, want)
		assert.Equal(t, 1, strings.Count(outcome.Stderr, "\n"), outcome.Stderr)
		assert.Empty(t, outcome.Stdout, args)
	}
	assert.Zero(t, Gpubench(t, "compare", measured, emulated, "--force").Status)
}

// The files under testdata/version1 were written by gpubench itself. They are
// never made again: every later release must read them.
func TestVersion1FilesOpen(t *testing.T) {
	dir := testenv.Root("internal", "testing", "e2e", "testdata", "version1")
	results := filepath.Join(dir, "results.json")
	report := Gpubench(t, "report", results)
	assert.Zero(t, report.Status, report.Stderr)
	assert.Contains(t, report.Stdout, "emulated")

	c := comparisonIn(t, Gpubench(t, "compare", results, results, "--history", filepath.Join(dir, "history"), "--format", "json"), 0)
	assert.Equal(t, 6, copyRow(t, c).OldCount)
	assert.Equal(t, 3631.5, *copyRow(t, c).Old)

	show := Gpubench(t, "history", "show", "--dir", filepath.Join(dir, "history"), "--only", "^Copy/", "--format", "json")
	var past history.History
	require.NoError(t, json.Unmarshal([]byte(show.Stdout), &past), show.Stderr)
	assert.Len(t, past.Runs, 8)
	require.Len(t, past.Series[0].Shifts, 1)
	assert.Equal(t, "night 5", past.Series[0].Shifts[0].Label)

	// A run keeps its identity, or a later release would add it a second time.
	clone := t.TempDir()
	require.NoError(t, os.CopyFS(clone, os.DirFS(filepath.Join(dir, "history"))))
	assert.Contains(t, Gpubench(t, "history", "add", results, "--dir", clone).Stdout, "is in the history already")
}

package dataset

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/testing/synthetic"
)

// folderOf writes texts by their paths into a new folder.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func joined(t *testing.T, files map[string]string) *Set {
	t.Helper()
	set, err := Load(folderOf(t, files))
	require.NoError(t, err)
	require.NoError(t, set.Check())
	return set
}

func TestEachFileOfAFolderIsOneProcess(t *testing.T) {
	set := joined(t, map[string]string{
		"1.json":    google(`{"name": "A", "real_time": 10}`, `{"name": "A", "real_time": 90}`, `{"name": "A", "real_time": 11}`),
		"2.txt":     "date: 2026-03-04T09:00:00Z\nBenchmarkA 1 12 ns/op\nBenchmarkA 1 14 ns/op\nBenchmarkB 1 5 ns/op\n",
		"3.txt":     "BenchmarkA 1 15 ns/op\n",
		".DS_Store": "no results",
	})
	assert.Equal(t, []string{"A ns/op [11 13 15]", "B ns/op [5]"}, brief(set))
	assert.True(t, set.Independent)
	assert.Equal(t, 9, set.Time.Hour())
	assert.Empty(t, set.Warnings)
}

func TestAFoldersIDDependsOnlyOnWhatItsFilesHold(t *testing.T) {
	const a, b = "BenchmarkA 1 1 ns/op\n", "BenchmarkA 1 2 ns/op\n"
	id := joined(t, map[string]string{"1": a, "2": b}).ID
	assert.Equal(t, id, joined(t, map[string]string{"x": b, "y": a}).ID)
	assert.NotEqual(t, id, joined(t, map[string]string{"1": a}).ID)

	copied := joined(t, map[string]string{"1": a, "2": b, "latest": b})
	assert.Equal(t, id, copied.ID)
	assert.Equal(t, []string{"A ns/op [1 2]"}, brief(copied))
	require.Len(t, copied.Warnings, 1)
	assert.Contains(t, copied.Warnings[0], "latest: is left out: it is a copy of")
}

func TestARowOfAFolderHasPacesOnlyIfEveryValueHasOne(t *testing.T) {
	set := joined(t, map[string]string{
		"1.json": nvbench(clocked("N=1", "1", "1e9"), clocked("N=2", "1", "1e9")),
		"2.json": nvbench(clocked("N=1", "2", "2e9"), clocked("N=2", "2", "0")),
		"3.json": nvbench(clocked("N=1", "3", "2e9"), clocked("N=2", "3", "2e9")),
	})
	assert.Equal(t, []float64{1, 0.5, 0.5}, set.Series[0].Paces)
	assert.Nil(t, set.Series[1].Paces)
	assert.Equal(t, "1995 MHz", set.Facts[smClockFact])
	assert.Equal(t, "Used GPU", set.Target.Device)
	assert.Empty(t, set.Warnings)
}

func traced(device string, ns int) string {
	return fmt.Sprintf(`{"exit_status": 0, "devices": [%q], "kernels": [{"name": "k", "launches": 10, "device_ns": %d, "stdev_ns": 1}]}`, device, ns)
}

func TestASubfolderOfResultsIsOneProcess(t *testing.T) {
	files := map[string]string{"1/trace.json": traced("G", 100), "1/trace.html": "<p>", "logs/1.txt": "no results"}
	assert.Equal(t, &Spread{0.1, 10}, joined(t, files).Series[0].Spread)

	files["2/trace.json"] = traced("G", 200)
	set := joined(t, files)
	assert.Equal(t, []string{"Kernel/k gpu-ns/op [10 20]", "Kernel/k gpu-ns/run [100 200]"}, brief(set))
	assert.Nil(t, set.Series[0].Spread)
	require.Len(t, set.Warnings, 1)
	assert.Contains(t, set.Warnings[0], "logs: is left out")

	files["trace.json"] = traced("G", 300)
	assert.Equal(t, []string{"Kernel/k gpu-ns/op [30]", "Kernel/k gpu-ns/run [300]"}, brief(joined(t, files)))
}

func TestAFileOfSeveralProcessesKeepsItsValues(t *testing.T) {
	files := map[string]string{}
	var parts []*Set
	for i, run := range []*result.Run{synthetic.Small(1), synthetic.Small(2)} {
		text, err := json.Marshal(run)
		require.NoError(t, err)
		files[strconv.Itoa(i)+".json"] = string(text)
		parts = append(parts, read(t, string(text)))
	}
	set := joined(t, files)
	assert.Equal(t, parts[0].Target, set.Target)
	require.Equal(t, parts[0].Keys(), set.Keys())
	for i, s := range set.Series {
		a, b := parts[0].Series[i], parts[1].Series[i]
		assert.Equal(t, slices.Concat(a.Values, b.Values), s.Values)
		assert.Equal(t, slices.Concat(a.Paces, b.Paces), s.Paces)
		assert.Equal(t, a.Role, s.Role)
		if a.Pairing != nil {
			assert.Equal(t, slices.Concat(a.Pairing.Paces, b.Pairing.Paces), s.Pairing.Paces)
			assert.InDelta(t, (a.Pairing.BaseTime+b.Pairing.BaseTime)/2, s.Pairing.BaseTime, 1e-6)
		}
	}
}

func TestAFoldersFailuresAndWarningsNameTheirFiles(t *testing.T) {
	const skipped = `{"name": "S", "skipped": true, "skip_message": "too large"}`
	set := joined(t, map[string]string{
		"1.json": google(`{"name": "A", "real_time": 1}`, `{"name": "B", "real_time": NaN, "cpu_time": 1}`, skipped),
		"2.json": google(`{"name": "A", "error_occurred": true, "error_message": "no device"}`, skipped),
	})
	assert.Equal(t, []Failure{{Name: "A", Cause: filepath.Join(set.Name, "2.json") + ": no device"}}, set.Failures)
	assert.Equal(t, []Skip{{"S", "too large"}}, set.Skips)
	require.Len(t, set.Warnings, 1)
	assert.Contains(t, set.Warnings[0], filepath.Join(set.Name, "1.json"))
}

func TestAFolderWarnsOfFilesFromDifferentSetups(t *testing.T) {
	files := map[string]string{}
	for i, cpu := range []string{"Rare", "Usual", "Usual"} {
		files[strconv.Itoa(i)] = fmt.Sprintf("cpu: %s\nhost: runner%d\nBenchmarkA 1 1 ns/op\n", cpu, i)
	}
	set := joined(t, files)
	assert.Equal(t, "Usual", set.Facts[facts.CPU])
	assert.Equal(t, []string{set.Name + `: its files differ in CPU: "Usual" and "Rare"`}, set.Warnings)
}

func TestFaultsInAFolderAreNamed(t *testing.T) {
	const line = "BenchmarkA 1 1 ns/op\n"
	many := map[string]string{}
	for i := range maxFolderEntries + 1 {
		many[strconv.Itoa(i)] = line
	}
	for want, files := range map[string]map[string]string{
		"is a folder with no results":          {".hidden": line, "sub/1.txt": line},
		"more than the limit of 1000 files":    many,
		"notes.md: holds no benchmark results": {"1": line, "notes.md": "Some words."},
		"2: is empty":                          {"1": line, "2": ""},
		"the file is truncated":                {"1": line, "2": strings.TrimSuffix(traced("G", 1), "]}")},
		"one run: the devices differ: G and H": {"0": line, "1": traced("G", 1), "2": traced("H", 1)},
		"measured and the second is emulated":  {"1": line, "2": "emulated: true\n" + line},
		"different hosts, \"a\" and \"b\"":     {"a/results.json": "host: a\n" + line, "b/results.json": "host: b\n" + line},
		"one run: the timing methods differ: ": {"1": line, "2": "timing: another\n" + line},
	} {
		dir := folderOf(t, files)
		_, err := Load(dir)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, dir)
	}
}

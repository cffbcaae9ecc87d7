package regress

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/testing/testenv"
)

func load(t *testing.T, path string) *dataset.Set {
	t.Helper()
	set, err := dataset.Load(path)
	require.NoError(t, err)
	return set
}

func TestFilesThatBrokeOtherTools(t *testing.T) {
	dir := testenv.FieldData(t, "..", "cases")
	if _, err := os.Stat(dir); err != nil {
		testenv.Skip(t, "missing data: "+dir)
	}
	file := func(name string) *dataset.Set { return load(t, filepath.Join(dir, name)) }
	pair := func(name string, options Options) *Comparison {
		return compare(t, file(name+"/old.txt"), file(name+"/new.txt"), options)
	}
	assert.Equal(t, []Verdict{Improved, Improved, Improved}, verdictsOf(pair("higher-better", Options{})))
	assert.Equal(t, 3, compare(t, file("higher-better/new.txt"), file("higher-better/old.txt"), Options{}).Count(Regressed))
	assert.Equal(t, []Verdict{Same, Same, Same, Regressed, Regressed}, verdictsOf(pair("zero", Options{})))
	ties := pair("all-ties", Options{}).Rows[0]
	assert.Equal(t, Regressed, ties.Verdict)
	assert.InDelta(t, 0.5, *ties.Change, 1e-12)
	assert.Equal(t, 3, pair("block-drift", Options{Control: regexp.MustCompile("Control")}).Count(Inconclusive))

	assert.Contains(t, pair("nothing-compared", Options{}).Undecided, "example.com/g/v2/bench")
	var lenient Options
	require.NoError(t, lenient.Thresholds.Set("ns/op=50%"))
	assert.Equal(t, []Verdict{Same, Regressed}, verdictsOf(pair("unit-threshold", lenient)))
	echo := pair("gotestsum-echo", Options{})
	assert.Equal(t, []Verdict{Inconclusive}, verdictsOf(echo))
	assert.Equal(t, [2]int{3, 3}, [2]int{echo.Rows[0].OldCount, echo.Rows[0].NewCount})
	assert.Contains(t, pair("other-cpu", Options{}).Headline(), "the CPU model changed")
	for _, tool := range []string{"gbench", "nvbench"} {
		row := compare(t, file("foreign-json/"+tool+"-old.json"), file("foreign-json/"+tool+"-new.json"), Options{}).Rows[0]
		assert.Equal(t, Regressed, row.Verdict, tool)
		assert.InDelta(t, 0.5, *row.Change, 0.01, tool)
	}

	json := func(name string) *Comparison {
		return compare(t, file(name+"/old.json"), file(name+"/new.json"), Options{Strict: true})
	}
	assert.Equal(t, []Verdict{Regressed, Regressed}, verdictsOf(json("trace-varied")))
	assert.Equal(t, []Verdict{Regressed, Inconclusive}, verdictsOf(json("nvbench-outliers")))
	clock := json("nvbench-clock")
	assert.True(t, clock.Passed)
	assert.Equal(t, MachineMoved, clock.Rows[0].Reason)
	assert.Equal(t, []dataset.Change{{What: "SM clock", Old: "1980 MHz", New: "1800 MHz"}}, clock.Changes)
	assert.Equal(t, []Verdict{Improved, Improved, Inconclusive}, verdictsOf(json("gbench-counters")))
	folders := compare(t, file("file-per-process/old"), file("file-per-process/new"), Options{}).Rows[0]
	assert.Equal(t, Regressed, folders.Verdict)
	assert.InDelta(t, 0.3, *folders.Change, 0.01)

	procs := file("procs-suffix/new.txt")
	for i, row := range compare(t, procs, procs, Options{}).Rows {
		assert.Equal(t, "Copy/dev-1", row.Benchmark)
		assert.Equal(t, 1<<i, row.Procs)
	}
	assert.Len(t, procs.Series, 3)
	for name, want := range map[string][]float64{"log-interleaved/new.txt": {1000, 1002, 1001}, "json/new.jsonl": {1000, 1002},
		"verbose/new.txt": {1000, 1002, 999, 1001, 998, 1003, 997, 1004}} {
		set := file(name)
		require.Len(t, set.Series, 1, name)
		assert.Equal(t, want, set.Series[0].Values, name)
		assert.Empty(t, set.Warnings, name)
	}
}

func TestMediansAndChangesAreBenchstats(t *testing.T) {
	before, after := testenv.FieldData(t, "x-perf", "crc-old.txt"), testenv.FieldData(t, "x-perf", "crc-new.txt")
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "tool", "benchstat", "-ignore", "note", "-format", "csv", before, after).Output()
	require.NoError(t, err)
	c := compare(t, load(t, before), load(t, after), Options{})
	checked := 0
	for _, row := range c.Rows {
		// benchstat has a table of seconds and then one of bytes a second.
		lines := regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(row.Name)+`,.*`).FindAllString(string(output), -1)
		require.Len(t, lines, 2)
		cells, factor := strings.Split(lines[0], ","), 1e-9
		if row.Unit == "MB/s" {
			cells, factor = strings.Split(lines[1], ","), 1e6
		}
		for column, ours := range map[int]float64{1: *row.Old, 3: *row.New} {
			theirs, err := strconv.ParseFloat(cells[column], 64)
			require.NoError(t, err)
			assert.InEpsilon(t, theirs, ours*factor, 1e-9, row.Name)
		}
		if cells[5] != "~" {
			assert.Equal(t, cells[5], fmt.Sprintf("%+.2f%%", 100**row.Change), row.Name)
			checked++
		}
	}
	assert.Len(t, c.Rows, 72)
	assert.Greater(t, checked, 20)
}

// nights returns eight nights of one Go toolchain, with at most runs values a row.
func nights(t testing.TB, runs int) []*dataset.Set {
	t.Helper()
	text, err := os.ReadFile(testenv.FieldData(t, "x-perf", "eight-nights.csv"))
	require.NoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	lines := map[string][]string{}
	for _, r := range records[1:] {
		values := strings.Fields(r[3])
		for _, v := range values[:min(runs, len(values))] {
			lines[r[0]] = append(lines[r[0]], "pkg: "+r[1]+"\n"+r[2]+"\t1\t"+v+" ns/op\n")
		}
	}
	var sets []*dataset.Set
	for _, night := range slices.Sorted(maps.Keys(lines)) {
		set, err := dataset.Read(strings.NewReader(strings.Join(lines[night], "")), night)
		require.NoError(t, err)
		sets = append(sets, set)
	}
	require.Len(t, sets, 8)
	return sets
}

// nightScore is how a gate did from each night to the next. A slowdown of 10% is
// planted in one row at a time.
type nightScore struct{ red, caught float64 }

func scoreNights(t testing.TB, runs int) nightScore {
	t.Helper()
	var score nightScore
	sets, planted := nights(t, runs), 0.0
	for night := 1; night < len(sets); night++ {
		before, after := sets[night-1], sets[night]
		if !compare(t, before, after, Options{}).Passed {
			score.red++
		}
		for i, s := range after.Series {
			after.Series[i].Values = scaled(s.Values, 1.1)
			if planted++; compare(t, before, after, Options{}).Rows[i].Verdict == Regressed {
				score.caught++
			}
			after.Series[i] = s
		}
	}
	score.caught *= 100 / planted
	return score
}

func TestRealNightsStayGreenAndSlowdownsAreCaught(t *testing.T) {
	score := scoreNights(t, 10)
	assert.Zero(t, score.red)
	assert.GreaterOrEqual(t, score.caught, 95.0)
}

// BenchmarkCalibrateNights scores the gate on all 25 runs of each night, and on
// as few as gpubench takes by default and with --quick.
func BenchmarkCalibrateNights(b *testing.B) {
	for _, runs := range []int{25, 10, 6} {
		b.Run("runs="+strconv.Itoa(runs), func(b *testing.B) {
			score := scoreNights(b, runs)
			b.ReportMetric(score.red, "red-of-7")
			b.ReportMetric(score.caught, "caught-%")
			assert.Zero(b, score.red)
			assert.True(b, runs < 10 || score.caught >= 95, "caught %.1f%%", score.caught)
		})
	}
}

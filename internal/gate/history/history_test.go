package history

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/facts"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/testenv"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func parse(t testing.TB, text string) *dataset.Set {
	t.Helper()
	set, err := dataset.Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	return set
}

// folderOf makes a history of n runs, labelled "r0" and so on, from benchmark text.
func folderOf(t testing.TB, n int, text func(run int) string) string {
	t.Helper()
	dir := t.TempDir()
	for run := range n {
		_, added, err := Add(dir, parse(t, fmt.Sprintf("commit: %d\n%s", run, text(run))), "r"+strconv.Itoa(run), epoch.Add(time.Duration(run)))
		require.NoError(t, err)
		require.True(t, added)
	}
	return dir
}

func analyse(t testing.TB, dir string) *History {
	t.Helper()
	h, err := Open(dir, nil)
	require.NoError(t, err)
	h.FindShifts(new(regress.Thresholds))
	return h
}

// shiftsIn returns the index at which each reported shift of values begins.
func shiftsIn(values []float64) []int {
	h := &History{Runs: make([]Run, len(values)), Series: []*Series{{Values: values, spans: slices.Repeat([]span{{processes: 1}}, len(values))}}}
	for i := range values {
		h.Runs[i], h.Series[0].Runs = Run{Index: i, entry: new(entry)}, append(h.Series[0].Runs, i)
	}
	h.FindShifts(new(regress.Thresholds))
	var runs []int
	for _, shift := range h.Series[0].Shifts {
		runs = append(runs, shift.Run)
	}
	return runs
}

func TestShiftsAreFoundWhereTheyBegin(t *testing.T) {
	type step struct {
		from  int
		level float64
	}
	for name, test := range map[string]struct {
		runs  int
		steps []step
		want  []int
	}{
		"up":                     {60, []step{{25, 110}}, []int{25}},
		"short history":          {8, []step{{4, 120}}, []int{4}},
		"shortest history":       {6, []step{{3, 120}}, []int{3}},
		"the last three of many": {1000, []step{{997, 110}}, []int{997}},
		"and back":               {300, []step{{150, 112}, {155, 100}}, []int{150, 155}},
		"stairs":                 {90, []step{{30, 90}, {60, 80}}, []int{30, 60}},
		"below the threshold":    {100, []step{{50, 103}}, nil},
		"lone outlier":           {40, []step{{20, 300}, {21, 100}}, nil},
		"two outliers":           {40, []step{{20, 50}, {22, 100}}, nil},
		"first and last":         {40, []step{{0, 200}, {1, 100}, {39, 200}}, nil},
		"outlier before a shift": {40, []step{{16, 300}, {17, 100}, {20, 115}}, []int{20}},
		"from zero":              {20, []step{{0, 0}, {12, 2}}, []int{12}},
	} {
		for seed := range uint64(10) {
			random, values := rand.New(rand.NewPCG(seed, 1)), slices.Repeat([]float64{100}, test.runs)
			for i := range values {
				for _, s := range test.steps {
					if i >= s.from {
						values[i] = s.level
					}
				}
				values[i] *= 1 + 0.008*float64(seed%2)*random.NormFloat64()
			}
			assert.Equal(t, test.want, shiftsIn(values), "%s, seed %d", name, seed)
		}
	}
}

func TestNoiseSeldomLooksLikeAShift(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for name, draw := range map[string]func() float64{
		"normal":      func() float64 { return math.Exp(0.06 * random.NormFloat64()) },
		"two modes":   func() float64 { return 1 + 0.2*float64(random.IntN(2)) + 0.005*random.NormFloat64() },
		"rare spikes": func() float64 { return 1 + float64(random.IntN(40)/39) + 0.01*random.NormFloat64() },
	} {
		for _, runs := range []int{12, 30, 300} {
			alarms := 0
			for range 200 {
				values := make([]float64, runs)
				for i := range values {
					values[i] = draw()
				}
				alarms += min(1, len(shiftsIn(values)))
			}
			// In a dozen runs, a few in a row in one mode cannot be told from a shift.
			most := 10
			if name == "two modes" && runs == 12 {
				most = 30
			}
			assert.LessOrEqual(t, alarms, most, "%s, %d runs", name, runs)
		}
	}
}

func TestOtherPeoplesHistories(t *testing.T) {
	text, err := os.ReadFile(testenv.FieldData(t, "otava", "tigerbeetle.json"))
	require.NoError(t, err)
	var otava struct{ Series []float64 }
	require.NoError(t, json.Unmarshal(text, &otava))
	assert.Equal(t, []int{15, 71}, shiftsIn(otava.Series))

	text, err = os.ReadFile(testenv.FieldData(t, "github-action-benchmark", "fib20-history.csv"))
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	require.NoError(t, err)
	h := analyse(t, folderOf(t, len(rows)-1, func(run int) string {
		procs, _, _ := strings.Cut(rows[run+1][4], " ")
		return strings.TrimSuffix("BenchmarkFib20-"+procs, "-") + "\t1\t" + rows[run+1][3] + " ns/op\n"
	}))
	require.Len(t, h.Series, 1)
	assert.Len(t, h.Series[0].Values, 279)
	require.NotEmpty(t, h.Series[0].Shifts)
	last := h.Series[0].Shifts[len(h.Series[0].Shifts)-1]
	assert.Equal(t, "r231", last.Label)
	assert.Equal(t, []dataset.Change{{What: "GOMAXPROCS", Old: "2", New: "4"}}, last.Changes)
	assert.LessOrEqual(t, len(h.Series[0].Shifts), 2, "%+v", h.Series[0].Shifts)
}

func TestAddingARunTwiceChangesNothing(t *testing.T) {
	const text = "BenchmarkA\t1\t5 ns/op\n"
	dir := filepath.Join(t.TempDir(), "new", "folder")
	path, added, err := Add(dir, parse(t, text), "first", epoch)
	require.NoError(t, err)
	assert.True(t, added)
	again, added, err := Add(dir, parse(t, strings.ReplaceAll(text, "\n", "\r\n")), "second", epoch.Add(time.Hour))
	require.NoError(t, err)
	assert.False(t, added)
	assert.Equal(t, path, again)

	// Another clone adds the same run, and git merges the two folders.
	theirs, _, err := Add(t.TempDir(), parse(t, text), "theirs", epoch.Add(time.Millisecond))
	require.NoError(t, err)
	assert.NotEqual(t, filepath.Base(path), filepath.Base(theirs))
	require.NoError(t, os.Rename(theirs, filepath.Join(dir, filepath.Base(theirs))))
	h := analyse(t, dir)
	require.Len(t, h.Runs, 1)
	assert.Equal(t, "first", h.Runs[0].Label)
}

func TestConcurrentJobsLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for job := range 16 {
		set := parse(t, fmt.Sprintf("BenchmarkA\t1\t%d ns/op\n", job/2))
		group.Go(func() {
			_, _, err := Add(dir, set, "", epoch.Add(time.Duration(job)))
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, []float64{0, 1, 2, 3, 4, 5, 6, 7}, analyse(t, dir).Series[0].Values)
}

func TestADamagedEntryIsAnErrorAndAStrangerAWarning(t *testing.T) {
	dir := t.TempDir()
	path, _, err := Add(dir, parse(t, "BenchmarkA\t1\t5 ns/op\n"), "", epoch)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("notes"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other.json"), []byte("{}"), 0o644))
	h := analyse(t, dir)
	require.Len(t, h.Warnings, 1)
	assert.Contains(t, h.Warnings[0], "other.json: not a gpubench history entry")

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, test := range [][3]string{
		{"]}]}", "", "the file is truncated"}, {`"version":1`, `"version":2`, "use a newer gpubench"},
		{"[5]", "[]", "series[0]: needs"}, {"[5]", "[1e99]", "series[0].values[0]"}, {"lower", "down", "series[0].better"},
		{"[5]", "[6]", "was changed after it was written"},
	} {
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), test[0], test[1], 1)), 0o644))
		_, err := Open(dir, nil)
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, test[2])

		again, added, err := Add(dir, parse(t, "BenchmarkA\t1\t5 ns/op\n"), "", epoch.Add(time.Hour))
		require.NoError(t, err)
		assert.True(t, added)
		assert.Equal(t, path, again)
		assert.Equal(t, []float64{5}, analyse(t, dir).Series[0].Values)
	}

	var indented bytes.Buffer
	require.NoError(t, json.Indent(&indented, text, "", "\t"))
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n")), 0o644))
	assert.Len(t, analyse(t, dir).Runs, 1, "a formatter changes no content")
}

func TestNoiseReadsOnlyTheEntriesThatItUses(t *testing.T) {
	dir, text := t.TempDir(), "date: %s\ncpu: %d\nBenchmarkA\t1\t%d ns/op\n"
	for run := range 100 {
		path, _, err := Add(dir, parse(t, fmt.Sprintf(text, epoch.AddDate(0, 0, run).Format(time.RFC3339), run%2, 100+run%4)), "", epoch)
		require.NoError(t, err)
		if run < 100-2*recentRuns {
			require.NoError(t, os.Truncate(path, 10))
		}
	}
	next := parse(t, fmt.Sprintf(text, "", 0, 100))
	h, err := OpenRecent(dir, next)
	require.NoError(t, err)
	noise, runs := h.Noise(next)
	assert.Equal(t, recentRuns, runs)
	assert.Equal(t, recentRuns, noise[dataset.Key{Name: "A", Unit: "ns/op"}].Runs)
}

func TestOnlySoundRunsShowNoise(t *testing.T) {
	noiseOf := func(mark func(*dataset.Set), values ...int) float64 {
		dir := t.TempDir()
		for run, v := range values {
			set := parse(t, fmt.Sprintf("commit: %d\nBenchmarkA\t1\t%d ns/op\n", run, v))
			if v > 100 {
				mark(set)
			}
			_, _, err := Add(dir, set, "", epoch.Add(time.Duration(run)))
			require.NoError(t, err)
		}
		noise, _ := analyse(t, dir).Noise(parse(t, "BenchmarkA\t1\t1 ns/op\n"))
		return noise[dataset.Key{Name: "A", Unit: "ns/op"}].Deviation
	}
	sound, swinging := func(*dataset.Set) {}, []int{100, 110, 100, 105, 100, 108, 103}
	assert.Positive(t, noiseOf(sound, swinging...))
	for name, mark := range map[string]func(*dataset.Set){
		"rejected":  func(s *dataset.Set) { s.Rejected = true },
		"failed":    func(s *dataset.Set) { s.Failures = []dataset.Failure{{Cause: "x"}} },
		"disturbed": func(s *dataset.Set) { s.Disturbed = "x" },
		"disturbed, as the first histories say it": func(s *dataset.Set) { s.Facts["other programs on the device"] = "1" },
		"another CPU": func(s *dataset.Set) { s.Facts[facts.CPU] = "x" },
	} {
		assert.Zero(t, noiseOf(mark, swinging...), name)
	}
	for _, values := range [][]int{{100, 200, 400, 800}, {100, 100, 150, 150}, {100, 100, 100, 200, 100}, {100, 115, 100}, {100, 88, 100, 88, 100, 100}} {
		assert.InDelta(t, 0, noiseOf(sound, values...), 1e-9, values)
	}
}

func TestAChangeOfTimingMethodIsNoShiftOfTheCode(t *testing.T) {
	h := analyse(t, folderOf(t, 12, func(run int) string {
		if run < 6 {
			return []string{"", "timing: go\n"}[run/3] + "BenchmarkA\t1\t100 ns/op\t10 B/op\n"
		}
		return "timing: native\nBenchmarkA\t1\t70 ns/op\t20 B/op\n"
	}))
	for i, want := range []regress.Verdict{regress.Inconclusive, regress.Regressed} {
		require.Len(t, h.Series[i].Shifts, 1)
		assert.Equal(t, want, h.Series[i].Shifts[0].Verdict)
		assert.Equal(t, []dataset.Change{{What: "timing", Old: "go", New: "native"}}, h.Series[i].Shifts[0].Changes)
	}
	assert.Empty(t, h.Runs[3].Changes)
}

func TestTargetsKeepApartAndChangesOfSetupAreMarked(t *testing.T) {
	h := analyse(t, folderOf(t, 24, func(run int) string {
		if run%2 == 1 {
			return "backend: emu\nBenchmarkA\t1\t5 ns/op\n"
		}
		return fmt.Sprintf("backend: cuda\nhost: job%d\ndriver: %d\nBenchmarkA\t1\t%d ns/op\t%[3]d MB/s\n", run, 12+run/12, 100+run/12*20)
	}))
	require.Len(t, h.Series, 3)
	driver := []dataset.Change{{What: "driver", Old: "12", New: "13"}}
	assert.Equal(t, []Shift{{Run: 12, Label: "r12", Time: epoch.Add(12), Before: 100, After: 120, Change: new(120.0/h.Series[0].Values[0] - 1),
		Verdict: regress.Regressed, Changes: driver}}, h.Series[0].Shifts)
	assert.Equal(t, regress.Improved, h.Series[1].Shifts[0].Verdict)
	assert.True(t, h.Series[2].Emulated)
	assert.Empty(t, h.Series[2].Shifts)
	for _, run := range h.Runs[2:] {
		assert.Equal(t, run.Index == 12, len(run.Changes) > 0, run.Index)
	}
}

func TestNoiseIsEachSeriesOwnAndNearerItsUnitsUsualAsFarAsChanceAllows(t *testing.T) {
	wobble := []float64{0, 2, 1, 3, 0, 3, 1, 2}
	text := func(run int) string {
		var lines strings.Builder
		for name, size := range map[string]float64{"Jumpy": 2, "Jumpy2": 2, "Usual": 1, "Usual2": 1, "Lucky": 0.5, "Steady": 0.01} {
			fmt.Fprintf(&lines, "Benchmark%s-2\t1\t%g ns/op\t7 B/op\n", name, 100+size*wobble[run])
		}
		return strings.Join(slices.Sorted(strings.Lines(lines.String())), "")
	}
	h, next := analyse(t, folderOf(t, 8, text)), parse(t, "commit: 7\n"+text(7))
	noise, runs := h.Noise(next)
	of := func(name string) float64 { return noise[dataset.Key{Name: name, Unit: "ns/op"}].Deviation }
	assert.Equal(t, 7, runs)
	assert.InDelta(t, 0.017, of("Usual"), 0.002)
	assert.InEpsilon(t, 2*of("Usual"), of("Jumpy"), 0.05)
	assert.Equal(t, of("Usual"), of("Lucky"))
	assert.Less(t, of("Steady"), of("Usual")/10)
	assert.Zero(t, noise[dataset.Key{Name: "Lucky", Unit: "B/op"}].Deviation)

	for i := range next.Series {
		next.Series[i].Paces = []float64{1}
	}
	noise, _ = h.Noise(next)
	assert.InEpsilon(t, of("Usual")/2, of("Lucky"), 0.05, "the others may only have followed the pace")

	noise, runs = h.Noise(parse(t, "backend: emu\n"+text(7)))
	assert.Zero(t, runs)
	assert.Empty(t, noise)
}

var writers = map[string]func(*History, io.Writer) error{"text": (*History).Text, "json": (*History).JSON, "html": (*History).HTML}

func TestEveryFormatIsLabelledAndKeepsTextAsText(t *testing.T) {
	h := analyse(t, folderOf(t, 10, func(run int) string {
		return fmt.Sprintf("backend: emu\ncpu: <i>%d\nBenchmark<i>\a\t1\t0 <i>/op\t%[1]d allocs/op\n", run/5)
	}))
	h.Runs[5].Label = "<i>\a"
	for format, write := range writers {
		var out strings.Builder
		require.NoError(t, write(h, &out))
		body, _, _ := strings.Cut(out.String(), "</main>")
		assert.Contains(t, body, "emulated", format)
		assert.NotRegexp(t, `\a|NaN|\bInf\b`, body, format)
		assert.Equal(t, format == "text", strings.Contains(body, "<i>"), format)
		assert.Equal(t, format != "json", strings.Contains(body, "+1 allocs/op"), format)
		if format == "html" {
			assert.Equal(t, 2, strings.Count(body, ">emulated</text>"))
		}
	}
}

func FuzzEntry(f *testing.F) {
	seed, err := entry{entryFile.Format, 1, "id", "label", *parse(f, "date: 2026-01-01T00:00:00Z\nBenchmarkA\t1\t5 ns/op\t0 B/op\n")}.encode()
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := parseEntry(data, "f"); err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f:"), err)
			return
		}
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "entry.json"), data, 0o644))
		if h := analyse(t, dir); len(h.Runs) > 0 {
			for _, write := range writers {
				require.NoError(t, write(h, io.Discard))
			}
		}
	})
}

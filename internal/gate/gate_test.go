package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/testenv"
)

// project is a gate that records, and counts its jobs so that each run is another.
type project struct {
	Gate
	t    testing.TB
	jobs int
	last *regress.Comparison
}

func newProject(t testing.TB) *project {
	return &project{Gate: Gate{Dir: t.TempDir(), Record: true}, t: t}
}

// rows writes n lines for each name, with values that scatter by a share.
func rows(n int, scatter, value float64, names ...string) string {
	var text strings.Builder
	for _, name := range names {
		for i := range n {
			fmt.Fprintf(&text, "Benchmark%s\t1\t%g ns/op\n", name, value*(1+scatter*float64(i%5-2)))
		}
	}
	return text.String()
}

func steady(value float64, names ...string) string { return rows(8, 0.001, value, names...) }

// status judges benchmark text, and returns the exit status that the outcome has.
func (p *project) status(text string) int {
	p.t.Helper()
	return p.judgeText(fmt.Sprintf("commit: %d\n%s", p.jobs, text))
}

func (p *project) judgeText(text string) int {
	p.t.Helper()
	run, err := dataset.Read(strings.NewReader(text), "run")
	require.NoError(p.t, err)
	return p.judge(run)
}

func (p *project) judge(run *dataset.Set) int {
	p.jobs++
	var err error
	switch p.last, err = p.Judge(p.t.Context(), run, time.Date(2026, 1, p.jobs, 0, 0, 0, 0, time.UTC)); {
	case err != nil || p.last.Undecided != "":
		return 2
	case !p.last.Passed:
		return 1
	}
	return 0
}

func (p *project) statuses(values ...float64) []int {
	var all []int
	for _, v := range values {
		all = append(all, p.status(steady(v, "A")))
	}
	return all
}

func (p *project) recorded() []history.Run {
	past, err := history.Open(HistoryDir(p.Dir), nil)
	if err != nil {
		require.ErrorIs(p.t, err, os.ErrNotExist)
		return nil
	}
	return past.Runs
}

func h100(t *testing.T, name string) *dataset.Set {
	t.Helper()
	set, err := dataset.Load(testenv.H100(t, name))
	require.NoError(t, err)
	return set
}

func TestARegressionThatReturnsIsNotLearntAsNoise(t *testing.T) {
	for _, slow := range []float64{6000, 3300} {
		p := newProject(t)
		assert.Equal(t, []int{0, 0, 0, 1, 0, 1, 0, 1, 0, 1}, p.statuses(3000, 3000, 3000, slow, 3000, slow, 3000, slow, 3000, slow))
		assert.True(t, p.recorded()[3].Rejected)
		assert.InDelta(t, regress.DefaultThreshold, p.last.Rows[0].Threshold, 1e-9)
	}
}

func TestTooFewRunsNeverPass(t *testing.T) {
	p := newProject(t)
	assert.Equal(t, 2, p.status(rows(1, 0, 100, "A")))
	assert.Empty(t, p.recorded())
	require.Zero(t, p.status(steady(100, "A")))
	assert.Equal(t, 2, p.status(rows(1, 0, 1000, "A")))
	assert.Equal(t, 2, p.status(rows(1, 0, 100, "A")))

	p, names := newProject(t), strings.Fields("A B C D E F G H I J K L")
	require.Zero(t, p.status(rows(5, 0.001, 100, names...)))
	assert.Equal(t, 2, p.status(rows(5, 0.001, 1000, names...)))
	assert.Contains(t, p.last.Undecided, "too few values")
	assert.Len(t, p.recorded(), 1)
}

func TestARunWithNothingToJudgeNeverPasses(t *testing.T) {
	p := newProject(t)
	p.Options.AllowMissing = true
	assert.Equal(t, 2, p.status(steady(100, "Control/work=host")))
	require.Zero(t, p.status(steady(100, "A", "Control/work=host")))
	assert.Equal(t, 2, p.status(steady(100, "B")))
	assert.Equal(t, 2, p.status(steady(100, "Control/work=host")+"--- SKIP: BenchmarkA\n    no device\n"))
	p.Accept = true
	assert.Equal(t, 2, p.status(steady(100, "Control/work=host")))
	assert.Len(t, p.recorded(), 1)
}

func TestAMissingRowFailsAndKeepsItsBaseline(t *testing.T) {
	p := newProject(t)
	require.Zero(t, p.status(steady(100, "A", "B")))
	assert.Equal(t, 1, p.status(steady(100, "A")))
	assert.Contains(t, p.last.Headline(), "missing")
	p.Options.AllowMissing = true
	assert.Zero(t, p.status(steady(50, "A")))
	assert.Equal(t, 1, p.status(steady(50, "A")+steady(30_000, "B")))
	assert.Equal(t, 1, p.last.Count(regress.Regressed))

	p.Options.AllowMissing, p.Accept = false, true
	assert.Zero(t, p.status(steady(900, "A")))
	p.Accept = false
	assert.Zero(t, p.status(steady(900, "A")), "accepting retires a row")
}

func TestAGainMovesTheBaselineOnceItHasLasted(t *testing.T) {
	for name, c := range map[string]struct {
		values []float64
		last   int
	}{
		"three passes":            {[]float64{100, 90, 90, 90, 100}, 1},
		"three large ones":        {[]float64{100, 10, 10, 10, 100}, 1},
		"two and two":             {[]float64{100, 90, 90, 100, 90, 90, 100}, 0},
		"one run 17% fast":        {[]float64{100, 83, 100, 100, 100}, 0},
		"two large ones":          {[]float64{100, 10, 10, 100}, 0},
		"a lucky third":           {[]float64{100, 90, 90, 80, 90}, 0},
		"gains are not its noise": {[]float64{1000, 880, 1000, 880, 1000, 1000, 1220}, 1},
	} {
		want := make([]int, len(c.values))
		want[len(want)-1] = c.last
		assert.Equal(t, want, newProject(t).statuses(c.values...), name)
	}
}

func TestOneRunCountsOnceAndOnlyItsOwnRowsMove(t *testing.T) {
	p := newProject(t)
	require.Zero(t, p.status(steady(100, "A-8", "B-8")))
	run, err := dataset.Read(strings.NewReader(steady(50, "A-8", "B-8")), "run")
	require.NoError(t, err)
	for range lastingPasses {
		require.Zero(t, p.judge(run))
	}
	for range lastingPasses {
		require.Zero(t, p.status(steady(50, "A-16")+steady(100, "B-16")+steady(7, "New-16")))
	}
	p.status(steady(100, "A-4", "B-4", "New-4"))
	var verdicts []regress.Verdict
	for _, row := range p.last.Rows {
		verdicts = append(verdicts, row.Verdict)
	}
	assert.Equal(t, []regress.Verdict{regress.Regressed, regress.Same, regress.Regressed}, verdicts)
}

func TestARowThatImprovedOnFastDaysIsJudgedAgainstThoseDays(t *testing.T) {
	p := newProject(t)
	day := func(machine, cost float64) int {
		return p.status(steady(1000*machine, "Control/work=host") + steady(cost*machine, "A"))
	}
	assert.Equal(t, []int{0, 0, 0, 0, 0, 1}, []int{day(1, 100), day(0.9, 50), day(0.9, 50), day(0.9, 50), day(1, 50), day(1, 60)})
}

func TestASlowMachineNeitherHidesALargeLossNorBecomesTheBaseline(t *testing.T) {
	p := newProject(t)
	day := func(machine, cost float64) int {
		return p.status(steady(1000*machine, "Control/work=host") + steady(cost, "A"))
	}
	assert.Equal(t, []int{0, 2}, []int{day(1, 100), day(1.45, 145)})
	assert.Contains(t, p.last.Undecided, "the host's speed or the GPU's clock changed")
	assert.Equal(t, []int{0, 0, 0, 0, 1}, []int{day(1.2, 120), day(1.2, 120), day(1.2, 120), day(1.2, 120), day(1, 110)})
}

func TestEveryKindOfRowIsHeldToTheSameLimit(t *testing.T) {
	lines := func(unit string, values ...int) (text string) {
		for _, v := range values {
			text += fmt.Sprintf("BenchmarkA 1 %d %s\n", v, unit)
		}
		return text
	}
	p := newProject(t)
	require.Zero(t, p.status(lines("allocs/op", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)))
	assert.Equal(t, 2, p.status(lines("allocs/op", 0, 0, 0, 0, 0, 0, 90, 90, 90, 90)))

	p = newProject(t)
	require.NoError(t, p.Options.Thresholds.Set("100%"))
	require.Zero(t, p.status(lines("MB/s", 100, 101, 102, 100, 101, 102)))
	p.Record = false
	assert.Zero(t, p.status(lines("MB/s", 60, 61, 62, 60, 61, 62)))
	assert.Equal(t, 1, p.status(lines("MB/s", 40, 41, 42, 40, 41, 42)))
}

func TestNothingIsWrittenUnlessAsked(t *testing.T) {
	p := newProject(t)
	p.Record = false
	assert.Equal(t, 2, p.status(steady(100, "A")))
	assert.Contains(t, p.last.Undecided, "--record")
	left, err := os.ReadDir(p.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	p.Record = true
	require.Zero(t, p.status(steady(100, "A")))
	p.Record = false
	assert.Equal(t, []int{0, 0}, p.statuses(50, 100))
	assert.Len(t, p.recorded(), 1)
}

func TestAnotherSetupWaitsToBeAccepted(t *testing.T) {
	const first = "backend: cuda\ndevice: P\ncpu: X\n"
	for _, setup := range []string{"backend: cuda\ndevice: P\ncpu: Y\n", "backend: cuda\ndevice: Q\ncpu: X\n", "backend: cuda\ndevice: p\ncpu: X\n",
		"backend: driver\ndevice: P\ncpu: X\n", "backend: emu\n", first + "timing: native\n"} {
		p := newProject(t)
		p.Options.AllowMissing = true
		require.Zero(t, p.status(first+steady(100, "A")))
		for _, value := range []float64{300, 145, 100} {
			assert.Equal(t, 2, p.status(setup+steady(value, "A")), setup)
		}
		assert.Contains(t, p.last.Undecided, "--accept")
		assert.Len(t, p.recorded(), 1)
		p.Accept = true
		require.Zero(t, p.status(setup+steady(300, "A")))
		p.Accept = false
		assert.Equal(t, []int{0, 1, 0, 1}, []int{p.status(setup + steady(300, "A")), p.status(setup + steady(600, "A")),
			p.status(first + steady(100, "A")), p.status(first + steady(300, "A"))}, setup)
	}
}

func TestATraceFailsOnItsTotalTimeAndOnANewFinding(t *testing.T) {
	p := newProject(t)
	trace := func(launches int, each, deviation float64, findings string) int {
		return p.judgeText(fmt.Sprintf(`{"started": "2026-01-01T00:00:%02dZ", "exit_status": 0, "findings": [%s],
			"kernels": [{"name": "k", "launches": %d, "device_ns": %g, "stdev_ns": %g}]}`, p.jobs, findings, launches, float64(launches)*each, deviation*each))
	}
	const race, waste = `{"id": "stream-race", "symbol": "table"}`, `{"id": "unchanged-copy", "symbol": "table"}`
	require.Zero(t, trace(100, 3000, 0.01, ""))
	p.Record = false
	assert.Zero(t, trace(100, 3210, 0.01, waste), "7% from one process a side")
	assert.Equal(t, 1, trace(1000, 3000, 0.01, ""), "ten times the launches")
	assert.Equal(t, 1, trace(100, 6000, 1, ""), "launches that vary")
	assert.Equal(t, 2, trace(100, 6000, 9, ""), "launches that vary wildly")
	assert.Equal(t, 1, trace(100, 3000, 0.01, `{"id": "from-a-later-release"}`), "an unknown kind may break the program")
	assert.Equal(t, 1, trace(100, 3000, 0.01, race))
	assert.Equal(t, "stream-race: table", p.last.Rows[2].Name)

	p.Accept = true
	require.Zero(t, trace(100, 3000, 0.01, race))
	p.Accept, p.Record = false, true
	assert.Equal(t, 1, trace(100, 3000, 0.01, race+`, {"id": "stream-race", "symbol": "table", "kernel": "other"}`))
	assert.Equal(t, []int{0, 0, 1}, []int{trace(100, 3000, 0.01, race), trace(100, 3000, 0.01, ""), trace(100, 3000, 0.01, race)}, "one that returns is new")
}

func TestARowThatIsMuchWorseButNoisyIsMeasuredAgain(t *testing.T) {
	noisy := func(value float64) string { return rows(6, 0.3, value, "A") + steady(100, "B") }
	for later, want := range map[float64]int{100: 0, 140: 2} {
		p, calls := newProject(t), 0
		require.Zero(t, p.status(noisy(100)))
		p.MeasureAgain = func(rows []regress.Row) (*dataset.Set, error) {
			calls++
			require.Len(t, rows, 1)
			assert.Equal(t, "A", rows[0].Name)
			return dataset.Read(strings.NewReader(noisy(later)), "again")
		}
		assert.Equal(t, want, p.status(noisy(170)), later)
		assert.Equal(t, 2, calls)
		assert.Zero(t, p.status(noisy(110)))
		assert.Equal(t, 2, calls)
	}
}

func TestJobsAtOneTimeLoseNothing(t *testing.T) {
	together := func(p *project, jobs map[string]Gate) {
		var group sync.WaitGroup
		for text, job := range jobs {
			run, err := dataset.Read(strings.NewReader(text), "run")
			require.NoError(t, err)
			group.Go(func() {
				_, err := job.Judge(t.Context(), run, time.Now())
				assert.NoError(t, err)
			})
		}
		group.Wait()
		p.Record = false
	}
	for range 10 {
		p := newProject(t)
		p.Options.AllowMissing = true
		require.Zero(t, p.status(steady(100, "A")))
		together(p, map[string]Gate{steady(100, "A", "B"): p.Gate, steady(100, "A", "C"): p.Gate})
		p.status(steady(100, "A") + steady(200, "B", "C"))
		assert.Equal(t, 2, p.last.Count(regress.Regressed), "each job's row is in the baseline")

		p.Record = true
		together(p, map[string]Gate{steady(100, "A", "D"): p.Gate, steady(300, "A"): {Dir: p.Dir, Accept: true}})
		assert.Zero(t, p.status(steady(300, "A")), "the accepted run stays")
	}
}

func TestACrashIsRedAndNoBaseline(t *testing.T) {
	p := newProject(t)
	require.Zero(t, p.status(steady(100, "A")))
	for _, p.Accept = range []bool{false, true} {
		for _, end := range []string{"panic: no\n", "signal: killed\n", "make[1]: *** [Makefile:3: bench] Killed\n"} {
			assert.Equal(t, 1, p.status(steady(10, "A")+end))
		}
	}
	p.Accept = false
	assert.Zero(t, p.status(steady(100, "A")))
}

func TestRealRunsWithABusyNeighbourFirst(t *testing.T) {
	p, busy := newProject(t), h100(t, "busy-neighbour")
	for _, p.Accept = range []bool{true, false} {
		assert.Equal(t, 2, p.judge(busy))
	}
	assert.Empty(t, p.recorded())
	for _, name := range []string{"repeat-1", "repeat-2", "repeat-3"} {
		assert.Zero(t, p.judge(h100(t, name)), name)
	}
	assert.Equal(t, 2, p.judge(busy))
	assert.Equal(t, 1, p.judge(h100(t, "symbol-plus-1000ns")))
	assert.Len(t, p.recorded(), 4)
}

func TestTheFirstScriptsBaselineServesUnlessItWasDisturbed(t *testing.T) {
	for name, want := range map[string]int{"repeat-1": 1, "busy-neighbour": 0} {
		p := newProject(t)
		results, err := os.ReadFile(testenv.H100(t, name))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(p.Dir, firstBaseline), results, 0o600))
		assert.Equal(t, want, p.judge(h100(t, "symbol-plus-1000ns")), name)
		assert.Equal(t, want == 0, strings.Contains(strings.Join(p.last.Notes, ""), "is not used, since its run was disturbed"), name)
	}
}

func TestADamagedBaselineIsNamedAndNotReplacedUnasked(t *testing.T) {
	p := newProject(t)
	require.Zero(t, p.status(steady(100, "A")))
	files, err := filepath.Glob(filepath.Join(p.Dir, baselinesDir, "*"))
	require.NoError(t, err)
	require.NoError(t, os.Truncate(files[0], 80))
	_, err = loadBaselines(p.Dir)
	assert.ErrorContains(t, err, files[0])
	assert.Equal(t, []int{2, 2}, p.statuses(100, 100))
	p.Accept = true
	require.Zero(t, p.status(steady(100, "A")))
	p.Accept = false
	assert.Equal(t, []int{0, 1}, p.statuses(100, 200))
}

package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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
	run, err := dataset.Read(strings.NewReader(fmt.Sprintf("commit: %d\n%s", p.jobs, text)), "run")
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

func TestCreepAddsUp(t *testing.T) {
	p, value := newProject(t), 1000.0
	for run := range 30 {
		assert.Equal(t, min(run/3, 1), p.status(steady(value, "A")), run)
		value *= 1.02
	}
}

func TestNoiseOfPassingRunsWidensTheThreshold(t *testing.T) {
	assert.Equal(t, []int{0, 0, 0, 0, 0, 0, 1}, newProject(t).statuses(100, 104, 100, 104, 100, 108, 130))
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
	assert.Contains(t, p.last.Undecided, "too few runs")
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

func TestOnlyARowThatClearlyImprovedMovesItsBaseline(t *testing.T) {
	p := newProject(t)
	require.Zero(t, p.status(steady(100, "A-8", "B-8", "Lucky-8")))
	require.Zero(t, p.status(steady(50, "A-16")+steady(104, "B-16")+steady(94, "Lucky-16")+steady(7, "New-16")))
	p.status(steady(100, "A-4", "Lucky-4", "New-4") + steady(108, "B-4"))
	var verdicts []regress.Verdict
	for _, row := range p.last.Rows {
		verdicts = append(verdicts, row.Verdict)
	}
	assert.Equal(t, []regress.Verdict{regress.Regressed, regress.Same, regress.Regressed, regress.Regressed}, verdicts)
}

func TestARowThatImprovedOnAFastDayIsJudgedAgainstThatDay(t *testing.T) {
	p := newProject(t)
	day := func(machine, cost float64) int {
		return p.status(steady(1000*machine, "Control/work=host") + steady(cost*machine, "A"))
	}
	assert.Equal(t, []int{0, 0, 0, 1}, []int{day(1, 100), day(0.9, 50), day(1, 50), day(1, 60)})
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

func TestEachDeviceAndCPUModelHasItsBaseline(t *testing.T) {
	p, setups := newProject(t), []string{"device: P\ncpu: X\n", "device: P\ncpu: Y\n", "device: Q\ncpu: X\n", "device: q\ncpu: X\n"}
	for round, want := range []int{0, 0, 1} {
		for i, setup := range setups {
			assert.Equal(t, want, p.status(setup+steady(float64(100*(i+1)*(1+round/2)), "A")), setup)
		}
	}
	assert.Equal(t, 2, p.status("backend: emu\n"+steady(100, "A")), "a runner that lost its GPU")
	p.Record, p.Options.AllowMissing = false, true
	assert.Equal(t, 2, p.status("device: P\ncpu: Z\n"+steady(100, "A")))
}

func TestANewTimingMethodStartsABaselineButHidesNoSlowdown(t *testing.T) {
	p, native := newProject(t), "timing: native\n"
	require.Zero(t, p.status(steady(100, "A")))
	assert.Equal(t, 2, p.status(native+steady(200, "A")))
	assert.Zero(t, p.status(native+steady(80, "A")))
	assert.Zero(t, p.last.Count(regress.Improved))
	assert.Contains(t, p.last.Headline(), "the timing method changed")
	assert.Equal(t, 1, p.status(native+steady(100, "A")))
	assert.Zero(t, p.status(steady(100, "A")))
}

func TestAMissingRowKeepsItsBaselineAcrossTimingMethods(t *testing.T) {
	p, native := newProject(t), "timing: native\n"+steady(80, "A")
	p.Options.AllowMissing = true
	require.Zero(t, p.status(steady(100, "A", "B")))
	require.Zero(t, p.status(native))
	assert.Equal(t, 2, p.status(native+steady(30_000, "B")))
	assert.Zero(t, p.status(native+steady(80, "B")))
	assert.Zero(t, p.last.Count(regress.Improved))
	assert.Equal(t, 1, p.status(native+steady(100, "B")))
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
		assert.Equal(t, want == 0, strings.Contains(strings.Join(p.last.Notes, ""), "is set aside"), name)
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

package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/render/document"
	"gpubench/internal/testing/testenv"
)

// noisy is a history whose series have 2% of noise about a level, and intervals of that size.
func noisy(series, runs int, level func(run int) float64) *History {
	random, h := rand.New(rand.NewPCG(1, 2)), &History{Runs: make([]Run, runs)}
	for i := range h.Runs {
		h.Runs[i] = Run{Index: i, Label: fmt.Sprintf("%040x", i), Time: epoch, entry: new(entry)}
	}
	for n := range series {
		s := &Series{Name: fmt.Sprint("Copy/call=cudaMemcpyToSymbol/from=pageable/to=constant/mode=sync/until=done/size=", n), Unit: result.TimeUnit, Better: result.Lower}
		for run := range runs {
			v := 8000 * level(run) * (1 + 0.02*random.NormFloat64())
			s.Runs, s.Values, s.spans = append(s.Runs, run), append(s.Values, v), append(s.spans, span{float32(0.98 * v), float32(1.02 * v), float32(0.03 * v), 10})
		}
		h.Series = append(h.Series, s)
	}
	h.FindShifts(new(regress.Thresholds))
	return h
}

func countOf(h *History, has func(*Series) bool) (n int) {
	for _, s := range h.Series {
		if has(s) {
			n++
		}
	}
	return n
}

func stepFrom(first int) func(int) float64 {
	return func(run int) float64 { return 1 + 0.25*float64(min(max(run-first+1, 0), 1)) }
}

func TestAStepIsUnconfirmedUntilItLasts(t *testing.T) {
	for _, first := range []int{39, 38} {
		h := noisy(20, 40, stepFrom(first))
		assert.Equal(t, 20, countOf(h, func(s *Series) bool { return s.Unconfirmed != nil && s.Unconfirmed.Run == first || len(s.Shifts) > 0 }))
		assert.Contains(t, h.headline(), "an unconfirmed step in 20 measurements")
	}
	h := noisy(20, 40, stepFrom(35))
	assert.Equal(t, 20, countOf(h, func(s *Series) bool { return s.Unconfirmed == nil && len(s.Shifts) == 1 && s.Creep == nil }))
}

func TestAStepAmongTheFirstRunsIsUnconfirmedAndNotDrift(t *testing.T) {
	for _, first := range []int{1, 2} {
		for _, runs := range []int{4, 6, 40} {
			h := noisy(20, runs, func(run int) float64 { return math.Pow(stepFrom(first)(run), 3) })
			assert.Equal(t, 20, countOf(h, func(s *Series) bool {
				return s.Unconfirmed != nil && s.Unconfirmed.Run == first && s.Creep == nil && len(s.Shifts) == 0
			}), "step at %d of %d", first, runs)
		}
	}
	both := noisy(20, 40, func(run int) float64 { return math.Pow(stepFrom(1)(run)*stepFrom(39)(run), 3) })
	assert.Equal(t, 20, countOf(both, func(s *Series) bool { return s.Unconfirmed != nil && s.Unconfirmed.Run == 39 }))
}

func TestNoiseIsNeitherAStepNorCreep(t *testing.T) {
	for _, runs := range []int{15, 60} {
		assert.LessOrEqual(t, countOf(noisy(200, runs, stepFrom(runs)), func(s *Series) bool { return s.news() > 0 }), 2, runs)
	}
}

func TestCreepIsShown(t *testing.T) {
	h := noisy(20, 200, func(run int) float64 { return math.Pow(1.15, float64(run)/200) })
	assert.Equal(t, 20, countOf(h, func(s *Series) bool {
		return s.Creep != nil && s.Creep.Verdict == regress.Regressed || len(s.Shifts) > 0
	}))
	require.Greater(t, countOf(h, func(s *Series) bool { return s.Creep != nil }), 10)
	var page strings.Builder
	require.NoError(t, h.HTML(&page))
	assert.Regexp(t, `(?s)There is drift in \d+ measurements.*<span>Drift</span>.*>drift of \+1\d(\.\d)?% from run 0`, page.String())
}

func TestASlopeBlamesNoRun(t *testing.T) {
	slope := func(run int) float64 { return 1 + 0.005*float64(run) }
	h := noisy(100, 60, slope)
	assert.Equal(t, 100, countOf(h, func(s *Series) bool { return s.Creep != nil || len(s.Shifts) > 0 }))
	assert.LessOrEqual(t, countOf(h, func(s *Series) bool { return len(s.Shifts) > 0 }), 15)

	h = noisy(100, 60, func(run int) float64 { return slope(run) * stepFrom(30)(run) })
	assert.Equal(t, 100, countOf(h, func(s *Series) bool {
		return slices.ContainsFunc(s.Shifts, func(shift Shift) bool { return shift.Run == 30 })
	}), "a step on a slope is still a shift")

	h = noisy(100, 120, func(run int) float64 { return slope(min(run, 120-run)) })
	assert.Equal(t, 100, countOf(h, func(s *Series) bool { return s.news() > 0 }), "up and down again is no steady series")
}

func TestOnlyThePlantedStepShowsOnAnH100(t *testing.T) {
	dir := t.TempDir()
	stepped := func(name string) (names []string) {
		set, err := dataset.Load(testenv.H100(t, name))
		require.NoError(t, err)
		_, _, err = Add(dir, set, name, epoch)
		require.NoError(t, err)
		for _, s := range analyse(t, dir).Series {
			if s.Unconfirmed != nil {
				names = append(names, s.Name)
			}
		}
		return names
	}
	for _, name := range []string{"repeat-1", "repeat-2", "repeat-3"} {
		assert.Empty(t, stepped(name), name)
	}
	names := stepped("symbol-plus-1000ns")
	assert.Greater(t, len(names), 15)
	for _, name := range names {
		assert.Regexp(t, `call=cudaMemcpyToSymbol/|Answer/symbol`, name)
	}
}

// Runs 1 to 6 are real and unchanged. Run 7 adds 500 ns to cudaMemcpyToSymbol, and later runs add 1,000.
func TestTwoStepsInARowAreEachDatedToTheirRun(t *testing.T) {
	dir := t.TempDir()
	for run := 1; run <= 11; run++ {
		set, err := dataset.Load(testenv.H100(t, fmt.Sprint("repeat-", 1+run%3)))
		require.NoError(t, err)
		for _, s := range set.Series {
			if strings.Contains(s.Name, "call=cudaMemcpyToSymbol/") || strings.HasPrefix(s.Name, "Answer/symbol-vs-memcpy") {
				for i := range s.Values {
					s.Values[i] += 500 * float64(min(max(run-6, 0), 2))
				}
			}
		}
		set.ID, set.Time = fmt.Sprintf("%016x", run), epoch.AddDate(0, 0, run)
		_, _, err = Add(dir, set, fmt.Sprint(run), epoch)
		require.NoError(t, err)
	}
	firsts := map[string]int{}
	for _, s := range analyse(t, dir).Series {
		if len(s.Shifts) > 0 {
			firsts[s.Shifts[0].Label]++
			assert.Regexp(t, `call=cudaMemcpyToSymbol/|Answer/symbol`, s.Name)
		}
	}
	assert.GreaterOrEqual(t, firsts["7"], 19)
	assert.Len(t, firsts, 1)
}

func TestPointsAreJoinedOnlyWithinALevel(t *testing.T) {
	h := noisy(1, 1000, stepFrom(333))
	s := h.Series[0]
	points := s.line(40).Points
	assert.InDelta(t, 41, len(points), 1)
	for _, p := range points {
		assert.InEpsilon(t, 8000*stepFrom(333)(int(p.X)), p.Y, 0.06)
		assert.True(t, p.Low < p.Y && p.Y < p.High)
	}

	h = noisy(1, 1000, stepFrom(999))
	s = h.Series[0]
	points = s.line(40).Points
	assert.InDelta(t, s.Values[999], points[len(points)-1].Y, 0, "a step in the latest run stands alone")
}

// BenchmarkCalibrateHistoryPage holds the page of ten years of nights to 5 MB, however many series it has.
func BenchmarkCalibrateHistoryPage(b *testing.B) {
	for _, series := range []int{120, 1500} {
		var page strings.Builder
		require.NoError(b, noisy(series, 3650, stepFrom(2000)).HTML(&page))
		b.ReportMetric(float64(page.Len())/1e6, fmt.Sprintf("page-MB-of-%d-series", series))
		assert.Less(b, page.Len(), 5_000_000)
	}
	b.ReportMetric(0, "ns/op")
}

func TestPlotsStopWhereThePageIsFull(t *testing.T) {
	h := noisy(30, 100, stepFrom(100))
	page := h.page().Render(document.HTML, document.Limit{Bytes: 90_000})
	assert.InDelta(t, 86_000, len(page), 4000)
	drawn := strings.Count(page, `<figure class="plot"`)
	assert.Contains(t, page, fmt.Sprintf("%d more plots, left out to fit. See --format json, or choose benchmarks with --only", 30-drawn))
	assert.Equal(t, drawn, strings.Count(page, `href="#series-`), "the index links to the plots that are there")
	assert.Equal(t, 30, strings.Count(page, ">no change found</td>"))
}

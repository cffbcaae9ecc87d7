package gpu

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// BenchmarkTenRuns requires that unchanged runs end in time, and agree on every verdict and piece of advice.
func BenchmarkTenRuns(b *testing.B) {
	testenv.GPU(b)
	for name, seconds := range map[string]float64{"default": 22, "quick": 8} {
		b.Run(name, func(b *testing.B) {
			var times []float64
			said := map[string]int{}
			for i := range 10 {
				m := e2e.Measured{Dir: filepath.Join(resultsFolder(b), strconv.Itoa(i))}
				m.Path = filepath.Join(m.Dir, "results.json")
				start := time.Now()
				m.Outcome = e2e.Gpubench(b, "run", "--backend", "cuda", "--devices", "0", "--quick="+strconv.FormatBool(name == "quick"), "--out", m.Dir)
				times = append(times, time.Since(start).Seconds())
				require.Zero(b, m.Status, m.Stderr)
				answers := m.Answers(b)
				require.Len(b, answers, 7)
				for id, a := range answers {
					assert.NotNil(b, a.Low, "%s has no interval", id)
					said[fmt.Sprintf("%s: %s. %s", id, a.Verdict, a.Advice)]++
				}
			}
			for _, words := range slices.Sorted(maps.Keys(said)) {
				fmt.Printf("%2d of 10: %s\n", said[words], words) // not the benchmark's log, which is cut to ten lines
			}
			report(b, map[string]float64{"seconds": stat.Median(times), "max-seconds": slices.Max(times), "wordings-of-7-answers": float64(len(said))})
			assert.Len(b, said, 7)
			assert.LessOrEqual(b, stat.Median(times), seconds)
		})
	}
}

// plainCurve runs testdata/settling.cu, and returns the time of each copy.
func plainCurve(t testing.TB, program string, args ...string) (times []float64) {
	for _, field := range strings.Fields(output(t, program, args...)) {
		ns, err := strconv.ParseFloat(field, 64)
		require.NoError(t, err)
		times = append(times, ns)
	}
	return times
}

// BenchmarkSettling sets the curve of each call against plain C++, with their processes in turns.
func BenchmarkSettling(b *testing.B) {
	testenv.GPU(b)
	const turns, stretch = 24, 16
	program := compile(b, "settling.cu")
	session, err := bench.Start(b.Context(), bench.Config{Backend: "cuda", Only: "^ColdStart/.*step=settling", Processes: turns})
	require.NoError(b, err)
	plain := map[string][][]float64{}
	for range turns {
		for _, series := range []string{catalog.SeriesSymbolFirst, catalog.SeriesMemcpyFirst} {
			plain[series] = append(plain[series], plainCurve(b, program, series))
		}
		session.Next(b.Context())
	}
	run := session.Finish(b.Context())
	figures := map[string]float64{}
	for series, processes := range plain {
		var ours, theirs []float64
		for call, samples := range summary.InOrder(&run.Measured(series, catalog.ArmSettling)[0].Metrics[0]) {
			ours = append(ours, stat.Median(samples))
			theirs = append(theirs, medianAt(processes, call))
		}
		var ratios []float64
		for from := 0; from < len(ours); from += stretch {
			ratios = append(ratios, stat.Median(ours[from:from+stretch])/stat.Median(theirs[from:from+stretch]))
		}
		fmt.Printf("%s over C++, by %d calls: %.3f\n", series, stretch, ratios)
		worst := max(slices.Max(ratios)-1, 1-slices.Min(ratios))
		edge, plainEdge := float64(stat.SlowStart(ours)), float64(stat.SlowStart(theirs))
		figures[series+"-worst-%"], figures[series+"-edge"], figures[series+"-c++-edge"] = 100*worst, edge, plainEdge
		assert.LessOrEqual(b, worst, 0.05, series)
		assert.InDelta(b, plainEdge, edge, 0.05*plainEdge, series)
	}
	report(b, figures)
}

func medianAt(series [][]float64, i int) float64 {
	var values []float64
	for _, s := range series {
		values = append(values, s[i])
	}
	return stat.Median(values)
}

// BenchmarkSettlingAfterTraffic reports how many slow copies plain C++ has left after other work.
func BenchmarkSettlingAfterTraffic(b *testing.B) {
	testenv.GPU(b)
	program, figures := compile(b, "settling.cu"), map[string]float64{}
	for _, traffic := range []string{
		"waiting", "small-uploads", "one-large-upload", "pinned-uploads", "another-stream", "downloads", "memsets", "4000-launches", "20000-launches",
	} {
		var edges []float64
		for range 3 {
			edges = append(edges, float64(stat.SlowStart(plainCurve(b, program, catalog.SeriesSymbolFirst, traffic))))
		}
		figures[traffic] = stat.Median(edges)
	}
	report(b, figures)
	assert.Less(b, figures["small-uploads"], figures["waiting"], "the warm-up relies on this")
}

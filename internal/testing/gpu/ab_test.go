package gpu

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/gate/regress"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// BenchmarkAB holds `ab --threshold 1%` to its targets, on Copy at three sizes.
func BenchmarkAB(b *testing.B) {
	testenv.GPU(b)
	library := cudart(b)
	unchanged := slowedRuntime(b, library, 0)
	verdicts := func(b *testing.B, out, changed string, rows *regexp.Regexp) (counts map[regress.Verdict]float64, total float64) {
		outcome := e2e.Gpubench(b, "ab", "--threshold", "1%", "--format", "json", "--only", "^Copy/", "--sizes", "4B,4KiB,64KiB",
			"--a", "--cudart "+unchanged, "--b", "--cudart "+changed, "--out", out)
		var comparison struct{ Rows []regress.Row }
		require.NoError(b, json.Unmarshal([]byte(outcome.Stdout), &comparison), outcome.Stderr)
		counts = map[regress.Verdict]float64{}
		for _, row := range comparison.Rows {
			if rows.MatchString(row.Name) && row.Unit != "MB/s" {
				counts[row.Verdict]++
				total++
			}
		}
		require.NotZero(b, total)
		return counts, total
	}
	b.Run("200ns", func(b *testing.B) {
		counts, total := verdicts(b, resultsFolder(b), slowedRuntime(b, library, 200), regexp.MustCompile(`call=cudaMemcpyToSymbol/.*size=4(B|KiB)$`))
		report(b, map[string]float64{"rows": total, "found": counts[regress.Regressed]})
		assert.GreaterOrEqual(b, counts[regress.Regressed], 0.8*total)
	})
	b.Run("unchanged", func(b *testing.B) {
		out := resultsFolder(b)
		counts, total := verdicts(b, out, unchanged, regexp.MustCompile(`^(Copy|Control)/`))
		held := coverage(b, filepath.Join(out, "a", "results.json"), filepath.Join(out, "b", "results.json"))
		report(b, map[string]float64{
			"rows": total, "inconclusive": counts[regress.Inconclusive], "regressed": counts[regress.Regressed], "intervals-held-%": 100 * held,
		})
		assert.LessOrEqual(b, counts[regress.Inconclusive], 20.0)
		assert.Zero(b, counts[regress.Regressed])
		assert.GreaterOrEqual(b, held, 0.9)
	})
}

// coverage cuts runs of one configuration into runs of ten processes. It returns
// how often a case's 95% interval in one holds its median in all the others.
func coverage(b *testing.B, paths ...string) float64 {
	const processes = 10
	medians := map[string][]float64{}
	for _, path := range paths {
		run, err := result.Load(path)
		require.NoError(b, err)
		for _, c := range run.Cases {
			if m := c.Metric(result.TimeUnit); m != nil {
				medians[c.Name] = append(medians[c.Name], summary.Medians(m).Values()...)
			}
		}
	}
	var held, total float64
	for _, all := range medians {
		for from := 0; from+processes <= len(all); from += processes {
			own := stat.EstimateMedian(all[from : from+processes])
			others := stat.Median(slices.Concat(all[:from], all[from+processes:]))
			if total++; own.Low <= others && others <= own.High {
				held++
			}
		}
	}
	return held / total
}

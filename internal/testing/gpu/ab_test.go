package gpu

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/gate/regress"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// BenchmarkAB holds `ab --threshold 1%` to its targets, on Copy at three sizes.
// GPUBENCH_TEST_KEEP names a folder that gets the runs.
func BenchmarkAB(b *testing.B) {
	testenv.GPU(b)
	library := cudart(b)
	unchanged := slowedRuntime(b, library, 0)
	verdicts := func(b *testing.B, changed string, rows *regexp.Regexp) (counts map[regress.Verdict]float64, total float64) {
		args := []string{"ab", "--threshold", "1%", "--format", "json", "--only", "^Copy/", "--sizes", "4B,4KiB,64KiB",
			"--a", "--cudart " + unchanged, "--b", "--cudart " + changed}
		if keep := os.Getenv("GPUBENCH_TEST_KEEP"); keep != "" {
			args = append(args, "--out", filepath.Join(keep, b.Name()))
		}
		outcome := e2e.Gpubench(b, args...)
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
		counts, total := verdicts(b, slowedRuntime(b, library, 200), regexp.MustCompile(`call=cudaMemcpyToSymbol/.*size=4(B|KiB)$`))
		report(b, map[string]float64{"rows": total, "found": counts[regress.Regressed]})
		assert.GreaterOrEqual(b, counts[regress.Regressed], 0.8*total)
	})
	b.Run("unchanged", func(b *testing.B) {
		counts, total := verdicts(b, unchanged, regexp.MustCompile(`^(Copy|Control)/`))
		report(b, map[string]float64{"rows": total, "inconclusive": counts[regress.Inconclusive], "regressed": counts[regress.Regressed]})
		assert.LessOrEqual(b, counts[regress.Inconclusive], 20.0)
		assert.Zero(b, counts[regress.Regressed])
	})
}

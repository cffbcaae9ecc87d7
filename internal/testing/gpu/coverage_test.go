package gpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/stat"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// BenchmarkCoverage repeats a run, and counts how often a case's 95% interval
// holds the median of the other runs' processes.
func BenchmarkCoverage(b *testing.B) {
	testenv.GPU(b)
	const runs = 6
	medians := map[string]*[runs][]float64{}
	for i := range runs {
		for _, c := range e2e.Measure(b, 0, "--only", "^Copy/.*/to=constant/.*/until=done/size", "--sizes", "4B,4KiB").Run.Cases {
			if m := c.Metric(result.TimeUnit); m != nil {
				if medians[c.Name] == nil {
					medians[c.Name] = new([runs][]float64)
				}
				for _, p := range m.Processes {
					medians[c.Name][i] = append(medians[c.Name][i], stat.Median(p.Steady))
				}
			}
		}
	}
	var held, total float64
	for _, byRun := range medians {
		for i, own := range byRun {
			var others []float64
			for j, values := range byRun {
				if j != i {
					others = append(others, values...)
				}
			}
			total++
			if e, truth := stat.EstimateMedian(own), stat.Median(others); e.Low <= truth && truth <= e.High {
				held++
			}
		}
	}
	report(b, map[string]float64{"held-%": 100 * held / total, "intervals": total})
	assert.GreaterOrEqual(b, held/total, 0.9)
}

package regress

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
	"gonum.org/v1/gonum/stat/combin"
)

// leastRankP is the smallest p-value that rankP can give for these sizes.
func leastRankP(n, m int) float64 {
	return math.Exp(-combin.LogGeneralizedBinomial(float64(n+m), float64(n)))
}

// rankP is the one-sided Mann-Whitney p-value for "high tends to exceed low".
// It is exact, ties included, unless the samples are large.
func rankP(low, high []float64) float64 {
	if slices.Max(low) < slices.Min(high) {
		return leastRankP(len(low), len(high))
	}
	test, err := stats.MannWhitneyUTest(low, high, stats.LocationLess)
	if err != nil {
		return 1 // all values are equal
	}
	return test.P
}

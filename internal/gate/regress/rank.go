package regress

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// exactWork is the most steps spent on an exact p-value.
const exactWork = 2_000_000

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
	pooled := slices.Concat(low, high)
	slices.Sort(pooled)
	// A doubled mid-rank is a whole number.
	rank := func(v float64) int {
		return sort.SearchFloat64s(pooled, v) + sort.Search(len(pooled), func(i int) bool { return pooled[i] > v }) + 1
	}
	ranks := make([]int, len(pooled))
	for i, v := range pooled {
		ranks[i] = rank(v)
	}
	sum := 0
	for _, v := range low {
		sum += rank(v)
	}
	if float64(len(ranks))*float64(len(low))*float64(sum) <= exactWork {
		return exactAtMost(ranks, len(low), sum)
	}
	return normalAtMost(ranks, len(low), sum)
}

// exactAtMost returns the share of all choices of n ranks that add up to at most limit.
func exactAtMost(ranks []int, n, limit int) float64 {
	// ways[k*width+s] counts the choices of k ranks with the sum s.
	width := limit + 1
	ways := make([]float64, (n+1)*width)
	ways[0] = 1
	for i, r := range ranks {
		for k := min(n, i+1); k > 0 && r < width; k-- {
			to := ways[k*width+r : (k+1)*width]
			for s, count := range ways[(k-1)*width : k*width-r] {
				to[s] += count
			}
		}
	}
	total := 0.0
	for _, count := range ways[n*width:] {
		total += count
	}
	return min(1, total*leastRankP(n, len(ranks)-n))
}

func normalAtMost(ranks []int, n, limit int) float64 {
	all, chosen := float64(len(ranks)), float64(n)
	squares := 0.0
	for _, r := range ranks {
		squares += (float64(r) - all - 1) * (float64(r) - all - 1)
	}
	if squares == 0 {
		return 1
	}
	return distuv.UnitNormal.CDF((float64(limit) + 1 - chosen*(all+1)) / math.Sqrt(squares*chosen*(all-chosen)/(all*(all-1))))
}

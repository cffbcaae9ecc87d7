package stat

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func noisy(seed uint64, n int, level func(i int) float64, noise float64) []float64 {
	r := rand.New(rand.NewPCG(seed, 0))
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = level(i) + noise*r.NormFloat64()
	}
	return xs
}

func flat(int) float64 { return 1000 }

func TestDescriptions(t *testing.T) {
	xs := []float64{9, 1, 4, 2}
	assert.InDelta(t, 3, Median(xs), 0)
	assert.InDelta(t, 1.5, MAD(xs), 0)
	assert.Equal(t, []float64{9, 1, 4, 2}, xs, "the caller's slice keeps its order")
	assert.InDelta(t, 8.25, Percentile([]float64{1, 2, 4, 9}, 95), 1e-12)
	assert.InDelta(t, 9, Percentile([]float64{1, 2, 4, 9}, 100), 0)
	assert.True(t, math.IsNaN(Median(nil)))
	assert.True(t, math.IsNaN(MAD(nil)))
}

func TestMedianIntervalMatchesTheSignTestTable(t *testing.T) {
	for n, low := range map[int]float64{6: 1, 8: 1, 9: 2, 10: 2, 12: 3, 20: 6, 100: 40} {
		ranks := make([]float64, n)
		for i := range ranks {
			ranks[i] = float64(n - i)
		}
		e := EstimateMedian(ranks)
		assert.Equal(t, Estimate{Value: float64(n+1) / 2, Low: low, High: float64(n+1) - low, N: n}, e)
	}
	assert.False(t, EstimateMedian(make([]float64, MinForInterval-1)).Bounded())
}

func TestWarmup(t *testing.T) {
	for name, c := range map[string]struct {
		level       func(i int) float64
		least, most int
		settled     bool
	}{
		"none":        {flat, 0, 2, true},
		"first call":  {func(i int) float64 { return 1000 + 8e7*float64(1-min(i, 1)) }, 1, 3, true},
		"decay":       {func(i int) float64 { return 1000 + 2000*math.Exp(-float64(i)/6) }, 20, 36, true},
		"clock step":  {func(i int) float64 { return 1300 - 300*float64(min(i/40, 1)) }, 40, 42, true},
		"late spike":  {func(i int) float64 { return map[bool]float64{true: 9000, false: 1000}[i == 50] }, 0, 2, true},
		"drift":       {func(i int) float64 { return 2000 - 8*float64(i) }, 0, 64, false},
		"a late step": {func(i int) float64 { return 1300 - 300*float64(min(i/90, 1)) }, 0, 64, false},
	} {
		for seed := range uint64(20) {
			count, settled := Warmup(noisy(seed, 128, c.level, 10))
			assert.Equal(t, c.settled, settled, "%s, seed %d", name, seed)
			assert.True(t, c.least <= count && count <= c.most, "%s, seed %d: %d", name, seed, count)
		}
	}
}

func TestAStationarySeriesIsSeldomCalledUnsettled(t *testing.T) {
	const series = 300
	r := rand.New(rand.NewPCG(1, 2))
	for name, next := range map[string]func(previous float64) float64{
		"skewed":     func(float64) float64 { return 1000 * math.Exp(0.5*r.NormFloat64()) },
		"two modes":  func(float64) float64 { return float64(1+r.IntN(2)) * (1000 + 20*r.NormFloat64()) },
		"correlated": func(previous float64) float64 { return 500 + previous/2 + 87*r.NormFloat64() },
	} {
		for n, most := range map[int]float64{12: 0.1, 16: 0.15, 65: 0.08, 250: 0.01} {
			unsettled := 0.0
			for range series {
				xs := []float64{next(1000)}
				for len(xs) < n {
					xs = append(xs, next(xs[len(xs)-1]))
				}
				if _, settled := Warmup(xs); !settled {
					unsettled++
				}
			}
			assert.LessOrEqual(t, unsettled/series, most, "%s, %d samples", name, n)
		}
	}
}

func TestDriftShowsInSixteenSamples(t *testing.T) {
	_, settled := Warmup(noisy(1, 16, func(i int) float64 { return 2000 - 50*float64(i) }, 5))
	assert.False(t, settled)
}

func TestSlowStartFindsThePlateauAmongBlips(t *testing.T) {
	for _, length := range []int{0, 12, 60, 250} {
		level := func(i int) float64 {
			quickBlip, slowSpell := i == 3, i >= 300 && i < 380
			if i < length && !quickBlip || slowSpell || i == 0 {
				return 24
			}
			return 17
		}
		assert.Equal(t, length, SlowStart(noisy(1, 512, level, 0.01)))
	}
	assert.Zero(t, SlowStart([]float64{9, 1}))
}

func TestWarmupLeavesAtLeastHalf(t *testing.T) {
	for n := range 40 {
		count, _ := Warmup(noisy(1, n, func(i int) float64 { return 1e6 / float64(1+i*i) }, 1))
		assert.LessOrEqual(t, count, n/2)
	}
}

func TestOutliers(t *testing.T) {
	xs := noisy(1, 200, flat, 10)
	require.Zero(t, Outliers(xs))
	assert.Equal(t, 2, Outliers(append(xs, 5000, 10)))
	assert.Zero(t, Outliers(append(slices.Repeat([]float64{1024}, 50), 1025)), "one step of a timer among ties")
}

func TestTwoModes(t *testing.T) {
	for seed := range uint64(20) {
		assert.True(t, TwoModes(noisy(seed, 100, func(i int) float64 { return 1000 + 500*float64(i%4/3) }, 20)))
		assert.False(t, TwoModes(noisy(seed, 100, flat, 200)), "wide")
		assert.False(t, TwoModes(noisy(seed, 100, func(i int) float64 { return 1000 + 5000*float64(i%20/19) }, 20)), "a few outliers")
		assert.False(t, TwoModes(noisy(seed, 100, func(i int) float64 { return 1000 + 32*float64(i%2) }, 0)), "a timer's steps")
		skewed := noisy(seed, 200, func(int) float64 { return 0 }, 0.5)
		for i, x := range skewed {
			skewed[i] = math.Exp(x)
		}
		assert.False(t, TwoModes(skewed), "skewed")
	}
}

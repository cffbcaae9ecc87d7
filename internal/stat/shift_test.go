package stat

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	gonumstat "gonum.org/v1/gonum/stat"
)

func TestPairsGiveStudentsInterval(t *testing.T) {
	// The mean is 3.5 and its standard error 0.7638. With 5 degrees of freedom, t is 2.571.
	e := Differences([]float64{1, 2, 3, 4, 5, 6}).Estimate()
	assert.InDeltaSlice(t, []float64{3.5, 1.537, 5.463}, []float64{e.Value, e.Low, e.High}, 0.001)
	assert.False(t, Differences([]float64{1, 2, 3, 4, 5}).Estimate().Bounded())
	assert.InDelta(t, 1, Ratios([]float64{2, 2, 2, 2, 2, 900}).Amount(), 1e-9, "one slow process does not move it")
}

func TestJudge(t *testing.T) {
	around := func(centre, reach float64) Shift {
		return Differences(slices.Repeat([]float64{centre - reach, centre + reach}, 3))
	}
	for _, c := range []struct {
		shift Shift
		rule  Rule
		want  Verdict
	}{
		{around(20, 10), Rule{Tolerance: 50}, Same},
		{around(45, 10), Rule{Tolerance: 50}, Slower},
		{around(45, 10), Rule{Threshold: 50, Tolerance: 50}, Inconclusive},
		{around(-90, 50), Rule{Threshold: 50, Tolerance: 50}, Faster},
		{around(-90, 50), Rule{Threshold: 50, Tolerance: 50, Tests: 100}, Inconclusive},
		{around(20, 100), Rule{Tolerance: 50}, Inconclusive},
		{Differences([]float64{0}), Rule{Tolerance: 50}, Inconclusive},
		{Exact(1, 2), Rule{Tests: 1000}, Slower},
	} {
		_, verdict := c.shift.Judge(c.rule)
		assert.Equal(t, c.want, verdict, "%+v", c)
	}
}

// simulated makes runs of ten processes, which follow a share of a pace that differs among runs and processes.
func simulated(random *rand.Rand, runs int, cost, runNoise, share float64) []Run {
	all := make([]Run, runs)
	for i := range all {
		level, day := cost*math.Exp(runNoise*random.NormFloat64()), 0.2*random.NormFloat64()
		for range 10 {
			pace := math.Exp(day + 0.1*random.NormFloat64())
			all[i].Paces = append(all[i].Paces, pace)
			all[i].Values = append(all[i].Values, level*math.Pow(pace, share)*math.Exp(0.02*random.NormFloat64()))
		}
	}
	return all
}

func TestIntervalsHoldTheTrueShift(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 6))
	for _, c := range []struct {
		runs            int
		runNoise, share float64
	}{{1, 0.01, 0}, {1, 0.02, 0.5}, {1, 0.04, 1}, {5, 0.01, 0}, {30, 0.06, 0.5}} {
		held := 0
		for range 500 {
			shift := Comparison{Before: simulated(random, c.runs, 100, c.runNoise, c.share), After: simulated(random, 1, 110, c.runNoise, c.share)}.Shift()
			e, truth := shift.Estimate(), shift.amount(math.Log(1.1))
			if e.Low < truth && truth < e.High {
				held++
			}
		}
		assert.GreaterOrEqual(t, held, 455, "of 500, for %+v", c)
	}
}

func TestAnUnknownShareOfThePaceProvesNothing(t *testing.T) {
	run := func(value, pace float64) []Run {
		return []Run{{Values: slices.Repeat([]float64{value}, 8), Paces: slices.Repeat([]float64{pace}, 8)}}
	}
	for value, want := range map[float64]bool{90: true, 100: false, 110: false, 120: false, 135: true} {
		assert.Equal(t, want, Comparison{Before: run(100, 1), After: run(value, 1.2)}.Shift().Proves(Rule{Threshold: 5}), value)
	}
}

func TestNoiseIsMeasuredThroughARealChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 6))
	for _, runs := range []int{10, 11, 30} {
		var among, stepped []float64
		for range 500 {
			places := make([]float64, runs)
			for i := range places {
				places[i] = random.NormFloat64()
			}
			among = append(among, NoiseAmong(places).Deviation)
			for i := runs / 2; i < runs; i++ {
				places[i] += 100
			}
			stepped = append(stepped, NoiseAlong(places).Deviation)
		}
		assert.InDelta(t, 1, gonumstat.Mean(among, nil), 0.15, runs)
		assert.InDelta(t, 1, gonumstat.Mean(stepped, nil), 0.3, runs)
	}
}

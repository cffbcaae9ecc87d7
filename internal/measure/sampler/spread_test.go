package sampler

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/stat"
)

const testVisits = 20

// spread samples the arms in visits, with a millisecond of other work before each.
func (r *rig) spread(arms ...Arm) []Outcome {
	s := r.Open(arms, testVisits)
	for range testVisits {
		r.now += time.Millisecond
		s.Visit()
	}
	return s.Close()
}

// noisy never settles to within the rig's precision, so it takes every sample allowed.
func noisy(ns float64) func(int) float64 {
	return func(n int) float64 { return ns * (1 + float64(n*7%11-5)/20) }
}

func TestASpreadComparisonMeetsTheHostsEverySpeed(t *testing.T) {
	// The host is twice as slow for its first 4 ms, which one burst never outlasts.
	measure := func(sample func(*rig, Arm) []Outcome) (median, pace float64) {
		r := newRig(1)
		slowed := func(ns float64) float64 {
			if r.now < 4*time.Millisecond {
				return 2 * ns
			}
			return ns
		}
		r.Pace = func() { r.now += time.Duration(slowed(500)) }
		samples := sample(r, r.arm(func(n int) float64 { return slowed(noisy(1000)(n)) }))[0].Metrics[0]
		return stat.Median(samples.Steady), samples.Pace
	}
	median, pace := measure(func(r *rig, a Arm) []Outcome { return r.Sample([]Arm{a}) })
	assert.InEpsilon(t, 2000, median, 0.1)
	assert.InDelta(t, 1000, pace, 0)
	median, pace = measure(func(r *rig, a Arm) []Outcome { return r.spread(a) })
	assert.InEpsilon(t, 1000, median, 0.1)
	assert.InEpsilon(t, 500, pace, 0.1)
}

func TestAVisitKeepsNoSampleFromColdCaches(t *testing.T) {
	r := newRig(1)
	var last time.Duration
	o := r.spread(r.arm(func(n int) float64 {
		away := n == 0 || r.now-last >= time.Millisecond
		last = r.now
		if away {
			return 9000
		}
		return noisy(1000)(n)
	}))[0]
	assert.Equal(t, []float64{9000}, o.Metrics[0].Warmup)
	assert.Len(t, o.Metrics[0].Steady, r.Limit)
	assert.Less(t, slices.Max(o.Metrics[0].Steady), 2000.0)
}

func TestASlowComparisonIsSpreadWithinItsBudget(t *testing.T) {
	r := newRig(1)
	r.Budget = 4 * time.Millisecond
	var latest time.Duration
	arm := r.arm(func(int) float64 { return 500e3 })
	arm.After = func() error { latest = r.now; return nil }
	s := r.Open([]Arm{arm}, testVisits)
	opened := r.now
	var visited []int
	for visit := range testVisits {
		before := latest
		s.Visit()
		if latest != before {
			visited = append(visited, visit)
		}
	}
	assert.LessOrEqual(t, r.now-opened, r.Budget+time.Millisecond)
	assert.GreaterOrEqual(t, len(s.Close()[0].Metrics[0].Steady), minRounds)
	assert.GreaterOrEqual(t, visited[len(visited)-1], 3*testVisits/4)
}

func TestAQuietComparisonTakesFewerSamples(t *testing.T) {
	r := newRig(1)
	assert.Len(t, r.spread(r.arm(constant(1000)))[0].Metrics[0].Steady, firstLook)
}

func TestASpreadArmIsVerifiedAtItsEndAndFailsAlone(t *testing.T) {
	r := newRig(1)
	wrong, checks := r.arm(constant(5)), 0
	wrong.Verify = func() error {
		checks++
		if checks > 1 {
			return errors.New("wrong data")
		}
		return nil
	}
	outcomes := r.spread(wrong, r.arm(constant(5)))
	require.EqualError(t, outcomes[0].Err, "wrong data")
	assert.NotEmpty(t, outcomes[1].Metrics[0].Steady)
}

func TestTimedTakesThePlaceOfTheClock(t *testing.T) {
	r := newRig(1)
	arm := r.arm(constant(1000))
	arm.Timed = func() (time.Duration, error) { r.now += time.Microsecond; return 7, nil }
	assert.Equal(t, []float64{7}, slices.Compact(r.Sample([]Arm{arm})[0].Metrics[0].Steady))
}

package sampler

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/stat"
)

// rig is a sampler on a clock that moves only when an arm says so.
type rig struct {
	Sampler
	now time.Duration
}

func newRig(seed uint64) *rig {
	r := &rig{}
	r.Sampler = Sampler{
		Now: func() time.Duration { return r.now }, Rand: rand.New(rand.NewPCG(seed, 0)),
		Precision: 0.01, Budget: time.Second, Limit: 256,
		Enter: func(int) {}, Recover: func(error) bool { return true },
	}
	return r
}

func (r *rig) spend(d time.Duration) func() error {
	return func() error { r.now += d; return nil }
}

// arm takes cost(n) on its nth run.
func (r *rig) arm(cost func(n int) float64) Arm {
	n := 0
	return Arm{Verify: r.spend(0), Run: func() error { r.now += time.Duration(cost(n)); n++; return nil }}
}

func constant(ns float64) func(int) float64 { return func(int) float64 { return ns } }

func taken(o Outcome) int { return len(o.Metrics[0].Warmup) + len(o.Metrics[0].Steady) }

func TestTheFirstCallIsWarmupWhicheverArmMakesIt(t *testing.T) {
	for seed := range uint64(8) {
		r := newRig(seed)
		context := 80e6
		cost := func(int) float64 { ns := 3000 + context; context = 0; return ns }
		var warmup []float64
		for _, o := range r.Sample([]Arm{r.arm(cost), r.arm(cost)}) {
			assert.InDelta(t, 3000, slices.Max(o.Metrics[0].Steady), 0)
			warmup = append(warmup, o.Metrics[0].Warmup...)
		}
		assert.Equal(t, []float64{80e6 + 3000}, warmup)
	}
}

func TestOnlyRunIsTimed(t *testing.T) {
	r := newRig(1)
	r.Enter = func(int) { r.now += time.Microsecond }
	slow := r.spend(time.Microsecond)
	o := r.Sample([]Arm{{Before: slow, After: slow, Renew: slow, Verify: slow, Run: r.spend(7)}})[0]
	assert.Empty(t, o.Metrics[0].Warmup)
	assert.Equal(t, []float64{7}, slices.Compact(o.Metrics[0].Steady))
}

func order(seed uint64) string {
	r := newRig(seed)
	var log strings.Builder
	r.Enter = func(arm int) { log.WriteByte("abc"[arm]) }
	r.Sample([]Arm{r.arm(constant(5)), r.arm(constant(5)), r.arm(constant(5))})
	return log.String()
}

func TestEachRoundRunsEveryArmInSeededOrder(t *testing.T) {
	assert.Equal(t, order(1), order(1))
	assert.NotEqual(t, order(1), order(2))
	rounds := map[string]bool{}
	for round := range slices.Chunk([]byte(order(1)), 3) {
		assert.ElementsMatch(t, []byte("abc"), round)
		rounds[string(round)] = true
	}
	assert.Len(t, rounds, 6)
}

func TestDriftHitsArmsAlikeAndIsFlagged(t *testing.T) {
	r := newRig(1)
	drifting := func(int) float64 { return 3000 + float64(r.now)/500 }
	o := r.Sample([]Arm{r.arm(drifting), r.arm(drifting)})
	assert.InEpsilon(t, stat.Median(o[0].Metrics[0].Steady), stat.Median(o[1].Metrics[0].Steady), 0.01)
	assert.True(t, o[0].Metrics[0].Unsettled)
	assert.Equal(t, r.Limit, taken(o[0]), "an unsettled arm gets every sample allowed")
}

func TestStopping(t *testing.T) {
	r := newRig(1)
	assert.Equal(t, firstLook+1, taken(r.Sample([]Arm{r.arm(constant(1000))})[0]), "precise at the first look")

	noise := func(int) float64 { return 1000 + 500*r.Rand.Float64() }
	for _, o := range r.Sample([]Arm{r.arm(constant(1000)), r.arm(noise)}) {
		assert.Equal(t, r.Limit, taken(o), "arms stop together")
	}

	r.Budget = 20 * time.Microsecond
	assert.Equal(t, 21, taken(r.Sample([]Arm{r.arm(constant(1000))})[0]), "the budget is spent")
	assert.Equal(t, minRounds+1, taken(r.Sample([]Arm{r.arm(constant(1e9))})[0]), "slower than the budget")
}

func TestVerifyFollowsItsOwnRunOnNewData(t *testing.T) {
	r := newRig(3)
	destination, verified := 0, 0
	arm := func(id int) Arm {
		source := id
		return Arm{
			Renew: func() error { source += 10; return nil },
			Run:   func() error { destination = source; return nil },
			Verify: func() error {
				verified++
				assert.Equal(t, source, destination)
				assert.Greater(t, source, 10)
				return nil
			},
		}
	}
	r.Sample([]Arm{arm(1), arm(2), arm(3)})
	assert.Equal(t, 6, verified)
}

func TestAFailureCostsOneArmUnlessItPoisonsTheProcess(t *testing.T) {
	broken := errors.New("broken")
	for _, survives := range []bool{true, false} {
		r := newRig(1)
		r.Recover = func(error) bool { return survives }
		bad, checks := r.arm(constant(5)), 0
		bad.Verify = func() error {
			checks++
			if checks == 2 {
				return broken
			}
			return nil
		}
		o := r.Sample([]Arm{bad, r.arm(constant(5))})
		assert.Equal(t, Outcome{Err: broken}, o[0])
		require.NoError(t, o[1].Err)
		assert.Equal(t, survives, o[1].Metrics != nil)
	}
}

func TestAnArmThatMeasuresItself(t *testing.T) {
	r, n := newRig(1), 0
	o := r.Sample([]Arm{{Metrics: 2, Limit: 4, Verify: r.spend(0), Measure: func(values []float64) (bool, error) {
		n++
		values[0], values[1] = 100.0/3, math.NaN()
		if n == 1 {
			values[1] = 500
		}
		return n == 2, nil
	}}})[0]
	assert.Equal(t, slices.Repeat([]float64{33.3333}, 4), o.Metrics[0].Steady)
	assert.Equal(t, []float64{500}, o.Metrics[1].Steady)
	assert.Equal(t, 1, o.Metrics[0].Throttled)
}

func TestSamplingAllocatesNothingAndPausesCollection(t *testing.T) {
	r := newRig(1)
	g := group{Sampler: &r.Sampler, order: []*track{newTrack(0, r.arm(constant(5)), r.Limit)}}
	step := func(t *track) error { return t.sample(r.Now, true) }
	assert.Zero(t, testing.AllocsPerRun(100, func() { g.round(step) }))

	defer debug.SetGCPercent(debug.SetGCPercent(80))
	r.Sample([]Arm{{Limit: 1, Verify: r.spend(0), Run: func() error {
		assert.Equal(t, -1, debug.SetGCPercent(-1))
		return nil
	}}})
	assert.Equal(t, 80, debug.SetGCPercent(80))
}

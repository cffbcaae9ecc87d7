// Package sampler times the arms of one comparison within one process. It owns
// the clock, the order, the end of warm-up and when to stop.
package sampler

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/stat"
)

const (
	// minRounds are taken however short the budget.
	minRounds = 4
	// firstLook is the round at which precision is first judged. Fewer samples
	// could pass a slow warm-up off as a steady state.
	firstLook = 64
)

// Arm is one of the operations compared. Its functions are those of a bench.Trial.
type Arm struct {
	Before, Run, After func() error
	Renew, Verify      func() error
	// Timed, if set, takes the place of Run and of the sampler's clock.
	Timed func() (time.Duration, error)
	// Measure, if set, takes the place of Run. It fills in Metrics values, with
	// NaN for one that this sample does not give.
	Measure func(values []float64) (throttled bool, err error)
	Metrics int
	// Limit, if not 0, caps the arm's samples.
	Limit int
}

// Outcome is what became of an arm: its samples for each metric, or an error.
type Outcome struct {
	Metrics []result.Samples
	Err     error
}

// Sampler holds the rules of sampling.
type Sampler struct {
	Now  func() time.Duration
	Rand *rand.Rand
	// Sampling ends when every arm has settled and the interval of its median is
	// within ±Precision of it, when Budget for each arm is spent, or at Limit samples.
	Precision float64
	Budget    time.Duration
	Limit     int
	// Pace, if set, is timed once in each round, to tell the host's speed.
	Pace func()
	// Enter is told, outside the timed region, whose code is about to run.
	Enter func(arm int)
	// Recover is called when an arm fails, and says whether the others can go on.
	Recover func(err error) bool
}

// Sample measures the arms in rounds: each round runs every arm once, in a new
// random order, so that drift hits them alike. Every arm is verified at the
// start and at the end. The caller's goroutine must be locked to its thread.
//
// If an arm fails beyond recovery, the other outcomes are empty.
func (s *Sampler) Sample(arms []Arm) []Outcome {
	defer PauseGC()()
	g := s.start(arms)
	g.sampleUntil(g.budget(), g.needsSamples)
	return g.finish()
}

// group is the state of one comparison.
type group struct {
	*Sampler
	tracks    []*track
	order     []*track
	paces     []float64
	abandoned bool
}

// start takes each arm's first sample, and verifies it.
func (s *Sampler) start(arms []Arm) *group {
	g := &group{Sampler: s, tracks: make([]*track, len(arms)), paces: make([]float64, 0, 2*s.Limit)}
	for i, arm := range arms {
		g.tracks[i] = newTrack(i, arm, s.Limit)
	}
	g.order = slices.Clone(g.tracks)
	g.round(func(t *track) error { return t.verified(s.Now, true) })
	return g
}

func (g *group) finish() []Outcome {
	g.round(func(t *track) error { return t.close(g.Now) })
	pace := trimmedMean(g.paces)
	outcomes := make([]Outcome, len(g.tracks))
	for i, t := range g.tracks {
		outcomes[i].Err = t.err
		if t.err == nil && !g.abandoned {
			outcomes[i].Metrics = t.split()
			outcomes[i].Metrics[0].Pace = pace
		}
	}
	return outcomes
}

func (g *group) budget() time.Duration { return g.Budget * time.Duration(len(g.tracks)) }

// any reports whether sampling can go on, and some arm meets the condition.
func (g *group) any(condition func(*track) bool) bool {
	return !g.abandoned && slices.ContainsFunc(g.tracks, condition)
}

// round does step for each arm that has not failed, in a new random order.
func (g *group) round(step func(*track) error) {
	for i := len(g.order) - 1; i > 0; i-- {
		j := g.Rand.IntN(i + 1)
		g.order[i], g.order[j] = g.order[j], g.order[i]
	}
	for _, t := range g.order {
		if t.err != nil || g.abandoned {
			continue
		}
		g.Enter(t.index)
		t.err = step(t)
		if t.err != nil {
			g.abandoned = !g.Recover(t.err)
		}
	}
}

// sampleRound times the pace, and takes a sample of each arm that is due.
func (g *group) sampleRound(due func(*track) bool) {
	if g.Pace != nil {
		start := g.Now()
		g.Pace()
		g.paces = append(g.paces, float64(g.Now()-start))
	}
	g.round(func(t *track) error {
		if !due(t) {
			return nil
		}
		return t.sample(g.Now, true)
	})
}

// sampleUntil takes rounds until the budget is spent, or no arm wants more.
func (g *group) sampleUntil(budget time.Duration, needsSamples func(*track) bool) {
	deadline := g.Now() + budget
	for rounds, look := 1, firstLook; g.any((*track).hasRoom); rounds++ {
		g.sampleRound((*track).hasRoom)
		if rounds >= minRounds && g.Now() >= deadline {
			return
		}
		if rounds == look {
			if !g.any(needsSamples) {
				return
			}
			look *= 2
		}
	}
}

func (g *group) needsSamples(t *track) bool {
	if !t.hasRoom() {
		return false
	}
	main := Split(t.values[0])
	e := stat.EstimateMedian(main.Steady)
	return main.Unsettled || (e.High-e.Low)/2 > g.Precision*math.Abs(e.Value)
}

// Split sets the warm-up of a series apart from its steady state.
func Split(samples []float64) result.Samples {
	count, settled := stat.Warmup(samples)
	return result.Samples{Warmup: samples[:count], Steady: samples[count:], Unsettled: !settled}
}

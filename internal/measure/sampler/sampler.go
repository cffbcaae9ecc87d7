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
	// fewestRounds are taken however short the budget.
	fewestRounds = 4
	// firstLook is the round at which precision is first judged. Fewer samples
	// could pass a slow warm-up off as a steady state.
	firstLook = 64
)

// Arm is one of the operations compared. Its functions are those of a bench.Trial.
type Arm struct {
	Before, Run, After func() error
	Renew, Verify      func() error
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
	g := group{Sampler: s, tracks: make([]*track, len(arms))}
	for i, arm := range arms {
		g.tracks[i] = newTrack(i, arm, s.Limit)
	}
	g.order = slices.Clone(g.tracks)

	g.round(func(t *track) error { return t.verified(s.Now, true) })
	g.sampleUntilDone()
	g.round(func(t *track) error { return t.close(s.Now) })

	outcomes := make([]Outcome, len(arms))
	for i, t := range g.tracks {
		if outcomes[i].Err = t.err; t.err == nil && !g.abandoned {
			outcomes[i].Metrics = t.split()
		}
	}
	return outcomes
}

// group is the state of one call of Sample.
type group struct {
	*Sampler
	tracks    []*track
	order     []*track
	abandoned bool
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
		if t.err = step(t); t.err != nil {
			g.abandoned = !g.Recover(t.err)
		}
	}
}

func (g *group) sampleUntilDone() {
	deadline := g.Now() + g.Budget*time.Duration(len(g.tracks))
	step := func(t *track) error {
		if !t.hasRoom() {
			return nil
		}
		return t.sample(g.Now, true)
	}
	for rounds, look := 1, firstLook; !g.abandoned && slices.ContainsFunc(g.tracks, (*track).hasRoom); rounds++ {
		g.round(step)
		if rounds >= fewestRounds && g.Now() >= deadline {
			return
		}
		if rounds == look {
			if !slices.ContainsFunc(g.tracks, g.wantsMore) {
				return
			}
			look *= 2
		}
	}
}

func (g *group) wantsMore(t *track) bool {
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

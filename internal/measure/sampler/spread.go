package sampler

import (
	"math"
	"time"

	"gpubench/internal/stat"
)

const (
	// perVisit is about how many samples of an arm one visit takes.
	perVisit  = 12
	maxVisits = 32
	// A visit starts with rounds that are not kept, since other work has had the
	// processor's caches: warmRounds of them, or as many as pass warmFor.
	warmRounds = 3
	warmFor    = 300 * time.Microsecond
	// openingShare is the part of the budget, beyond it, that warm-up may take.
	openingShare = 4
)

// Visits returns how many visits suit a limit on an arm's samples.
func Visits(limit int) int { return min(max(limit/perVisit, 1), maxVisits) }

// Spread is a comparison that is sampled in short visits, with other work in
// between. The host's speed drifts over tenths of a second, so one burst would
// take on whatever speed it had just then.
type Spread struct {
	*group
	visits, made int
	spent        time.Duration
}

// Open verifies the arms and warms them up. Call Visit as often as visits says,
// and then Close, all on one locked thread and with garbage collection paused.
func (s *Sampler) Open(arms []Arm, visits int) *Spread {
	g := s.start(arms)
	g.sampleUntil(g.budget()/openingShare, func(t *track) bool { return t.hasRoom() && Split(t.values[0]).Unsettled })
	wanted := firstLook
	for _, t := range g.tracks {
		wanted = max(wanted, g.needs(t))
	}
	for _, t := range g.tracks {
		t.Limit = min(t.Limit, wanted)
		t.settle(t.Limit / visits)
	}
	g.paces = g.paces[len(g.paces)-min(len(g.paces), perVisit):]
	return &Spread{group: g, visits: visits}
}

// needs estimates how many samples give the arm's median to the precision asked.
func (g *group) needs(t *track) int {
	steady := Split(t.values[0]).Steady
	if len(steady) < stat.MinForInterval {
		return g.Limit
	}
	e := stat.EstimateMedian(steady)
	shortfall := (e.High - e.Low) / 2 / (g.Precision * math.Abs(e.Value))
	if needed := float64(len(steady)) * shortfall * shortfall; needed < float64(g.Limit) {
		return int(needed)
	}
	return g.Limit
}

// Visit takes the next share of the samples. A comparison that is ahead of its
// budget sits visits out, so that a slow one is spread too.
func (s *Spread) Visit() {
	s.made++
	allowed := s.budget() * time.Duration(s.made) / time.Duration(s.visits)
	due := func(t *track) bool {
		return t.hasRoom() && t.taken*s.visits < t.Limit*s.made &&
			(s.spent < allowed || t.taken*s.visits < minRounds*s.made)
	}
	if !s.any(due) {
		return
	}
	start, before := s.Now(), s.spent
	for range warmRounds {
		s.round(func(t *track) error { return t.sample(s.Now, false) })
		if s.Now()-start >= warmFor {
			break
		}
	}
	for more := true; more; more = s.any(due) {
		s.sampleRound(due)
		s.spent = before + s.Now() - start
	}
}

// Err returns the error that has ended an arm, or nil.
func (s *Spread) Err(arm int) error { return s.tracks[arm].err }

// Close verifies the arms again, and returns what Sample does.
func (s *Spread) Close() []Outcome { return s.finish() }

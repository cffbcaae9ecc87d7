// Package sharing generates CUDA programs whose files, libraries, threads, streams and graphs share
// symbols. A seed gives a correct program, and the same with one ordering or write removed. The truth
// about both comes from a model of CUDA's documented rules, which shares no code with trace.
package sharing

import (
	"maps"
	"math/rand/v2"
	"slices"

	"gpubench/internal/program/finding"
)

// Program is the two variants of one seed.
type Program struct {
	Seed uint64
	// Want is the fault of the broken variant.
	Want            Fault
	Correct, Broken Truth
	// Features names the idioms, routes and means of ordering that the correct variant uses.
	Features []string

	source source
}

// Fault is the right finding for a broken variant.
type Fault struct {
	ID finding.ID
	// Symbol has its namespace, as in "seed_7::table2".
	Symbol string
}

// Truth is what the model knows of one variant.
type Truth struct {
	// Unchanged counts, by symbol, the uploads outside graphs that change nothing. A header's copies are
	// counted together. Operations that race are taken in the order of their calls.
	Unchanged map[string]int
}

// maxSteps keeps a run short.
const maxSteps = 70

// otherFaults share the half of the seeds that are not races.
var otherFaults = []finding.ID{
	finding.DuplicateSymbol, finding.NeverWritten, finding.HostShadow, finding.LostInReset, finding.Overwritten, finding.StaleGraph,
}

// Generate draws schedules until the model confirms both variants of one.
func Generate(seed uint64) Program {
	random := rand.New(rand.NewPCG(seed, 0))
	fault := finding.StreamRace
	if random.IntN(2) == 0 {
		fault = pick(random, otherFaults)
	}
	for {
		s := newSchedule(random, seed, fault)
		s.draw()
		if len(s.steps) > maxSteps || !s.model.correct() || !s.confirmFault() {
			continue
		}
		return Program{
			Seed:     seed,
			Want:     s.want,
			Correct:  Truth{Unchanged: s.model.unchanged},
			Broken:   Truth{Unchanged: s.runBroken(promised).unchanged},
			Features: slices.Sorted(maps.Keys(s.features)),
			source:   s.finishSource(),
		}
	}
}

// confirmFault reports whether the broken variant has the wanted fault and no other.
func (s *schedule) confirmFault() bool {
	if s.want.ID == finding.StreamRace {
		return s.removeOrdering()
	}
	broken := s.runBroken(promised)
	return len(broken.races) == 0 && !slices.Equal(broken.results, s.model.results)
}

// removeOrdering looks for an ordering whose removal leaves a harmful race even if every call that may wait
// does so, and leaves races on only one symbol even if none does.
func (s *schedule) removeOrdering() bool {
	for _, i := range s.random.Perm(len(s.steps)) {
		step := s.steps[i]
		if !step.orders {
			continue
		}
		step.runs = ifCorrect
		symbols := slices.Collect(maps.Keys(s.runBroken(promised).races))
		if len(symbols) == 1 && s.runBroken(possible).races[symbols[0]] {
			s.want.Symbol = symbols[0]
			return true
		}
		step.runs = always
	}
	return false
}

func (s *schedule) runBroken(waits waits) *model {
	m := newModel(waits)
	for _, step := range s.steps {
		if step.runs != ifCorrect {
			step.effect(m)
		}
	}
	return m
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

package sharing

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"gpubench/internal/program/finding"
)

// condition says in which variants a step runs. It is the start of the step's line.
type condition string

const (
	always    condition = ""
	ifCorrect condition = "if (!r.broken) "
	ifBroken  condition = "if (r.broken) "
)

// step is one statement of a program, and its meaning.
type step struct {
	thread int
	code   string
	// invocation is the code of an access.
	invocation invocation
	effect     func(*model)
	runs       condition
	// orders marks a step that only orders others, and whose removal leaves every call legal.
	orders bool
}

func noEffect(*model) {}

// schedule draws one program. Its model follows the correct variant.
type schedule struct {
	random   *rand.Rand
	want     Fault
	model    *model
	source   source
	steps    []*step
	features map[string]bool
	symbols  []*symbol
	// workers are the threads that may still make calls.
	workers []int
	// These are the latest of their kinds to be handed out.
	lastThread, lastEvent, lastGraph, lastValue int
	// results have been handed out, and verified of them have been compared.
	results, verified int
}

func newSchedule(random *rand.Rand, seed uint64, fault finding.ID) *schedule {
	return &schedule{
		random: random, want: Fault{ID: fault}, model: newModel(promised), source: newSource(seed),
		features: map[string]bool{}, lastEvent: reusedEvents - 1,
	}
}

// draw interleaves free accesses to a few symbols with some idioms, on one or both sides of a reset.
func (s *schedule) draw() {
	var shared []*symbol
	for range s.between(2, 3) {
		v := s.newSymbol(scalar, array, structure)
		v.initialised = s.oneIn(3)
		shared = append(shared, v)
	}
	phases := [][]tasks{{s.freeAccesses(shared)}}
	if s.want.ID == finding.LostInReset || s.oneIn(8) {
		before, after := s.setAgainAfterReset(s.want.ID == finding.LostInReset)
		phases = [][]tasks{{s.freeAccesses(shared), before}, {s.freeAccesses(shared), after}}
	}
	chosen := s.random.Perm(len(idioms))[:s.between(1, 2)]
	for i, idiom := range idioms {
		faulty := idiom.fault == s.want.ID
		if faulty || slices.Contains(chosen, i) {
			s.features[idiom.name] = true
			phase := s.random.IntN(len(phases))
			phases[phase] = append(phases[phase], idiom.draw(s, faulty))
		}
	}
	for i, phase := range phases {
		if i > 0 {
			s.add(mainThread, (*model).reset, "r.reset()")
		}
		s.interleave(phase)
		s.verify()
	}
}

// tasks add steps. They run in order, with other lists' tasks between them.
type tasks []func()

func (s *schedule) interleave(lists []tasks) {
	for len(lists) > 0 {
		i := s.random.IntN(len(lists))
		lists[i][0]()
		lists[i] = lists[i][1:]
		if len(lists[i]) == 0 {
			lists = slices.Delete(lists, i, i+1)
		}
	}
}

func (s *schedule) verify() {
	for len(s.workers) > 0 {
		s.join(s.workers[0])
	}
	s.add(mainThread, (*model).waitForDevice, "r.verify(%d, %s)", s.verified, braced(s.model.results[s.verified:]))
	s.verified = len(s.model.results)
}

func (s *schedule) freeAccesses(shared []*symbol) tasks {
	list := slices.Repeat(tasks{func() {
		part := s.somePart(pick(s.random, shared))
		p := s.placeFor(part)
		s.call(s.newAccess(part, in(p), s.someAction(part)), p)
	}}, s.between(5, 11))
	if s.oneIn(3) {
		return list
	}
	return slices.Insert(list, s.between(2, len(list)), s.freeGraph(shared)...)
}

// someAction reads only what has a value.
func (s *schedule) someAction(p part) action {
	switch {
	case s.model.defined(p) && !s.oneIn(3):
		return pick(s.random, []action{load, load, load, download})
	case p.symbol.constant:
		return pick(s.random, []action{upload, upload, upload, memset})
	default:
		return pick(s.random, []action{upload, upload, store, store, memset})
	}
}

func (s *schedule) newSymbol(shapes ...shape) *symbol {
	v := &symbol{
		namespace: s.source.namespace, shape: pick(s.random, shapes), index: len(s.symbols),
		file: s.random.IntN(len(files)), constant: s.oneIn(2),
	}
	v.name = fmt.Sprint(v.shape, v.index)
	v.words = map[shape]int{scalar: 1, array: s.between(4, maxWords), structure: structureWords}[v.shape]
	s.symbols = append(s.symbols, v)
	return v
}

func (s *schedule) somePart(v *symbol) part {
	if s.oneIn(2) {
		return v.whole()
	}
	first := s.random.IntN(v.words)
	return part{v, first, s.between(1, v.words-first)}
}

// in allows the routes that can use a place's stream.
func in(p place) func(*route) bool {
	return func(r *route) bool { return !r.synchronous || p.stream == legacy }
}

func inGraph(r *route) bool { return r.node != "" }

// newAccess draws a route. A write gets values that are new, and a read gets results of its own.
func (s *schedule) newAccess(p part, allowed func(*route) bool, action action) access {
	choices := slices.DeleteFunc(slices.Clone(routes), func(r *route) bool { return r.action != action || !allowed(r) })
	a := access{part: p, route: pick(s.random, choices)}
	if a.writes() {
		a.at = s.lastValue + 1
		s.lastValue += p.count
	} else {
		a.at = s.results
		s.results += p.count
	}
	return a
}

func (s *schedule) newWorker() int {
	s.lastThread++
	s.workers = append(s.workers, s.lastThread)
	return s.lastThread
}

func (s *schedule) someThread() int {
	switch {
	case !s.oneIn(3):
		return mainThread
	case len(s.workers) == 0 || len(s.workers) == 1 && s.oneIn(2):
		return s.newWorker()
	default:
		return pick(s.random, s.workers)
	}
}

func (s *schedule) placeOn(thread int) place {
	return place{thread, pick(s.random, append([]stream{legacy, legacy, legacy, perThread(thread), perThread(thread)}, created...))}
}

func (s *schedule) somePlace() place { return s.placeOn(s.someThread()) }

// placeFor sometimes stays where the part was last used, so that the stream alone orders the two.
func (s *schedule) placeFor(p part) place {
	for _, op := range slices.Backward(s.model.operations) {
		if op.overlaps(p) && (op.thread == mainThread || slices.Contains(s.workers, op.thread)) && s.oneIn(8) {
			return op.place
		}
	}
	return s.somePlace()
}

// call orders an access after all that conflicts with it, and makes it.
func (s *schedule) call(a access, p place) *step {
	s.order(p, a)
	queue := func(m *model) { m.queue(p.stream, 0) }
	switch {
	case a.route.staged:
		s.add(p.thread, queue, "r.stage(%s, %d, %d, %d)", p.stream.name, a.staging(), a.at, a.count)
	case s.oneIn(8):
		// A delay lets the hardware show an ordering that the model wrongly counts on.
		s.add(p.thread, queue, "r.linger(%s)", p.stream.name)
	}
	name := p.stream.name
	if p.stream == legacy && s.oneIn(3) {
		name = "cudaStreamLegacy"
	}
	s.features[a.route.name] = true
	made := s.invoke(p.thread, func(m *model) { m.call(a, p) }, s.source.call(a, a.route.call, name))
	if s.oneIn(8) {
		s.record(p, s.random.IntN(reusedEvents))
	}
	return made
}

func (s *schedule) invoke(thread int, effect func(*model), call invocation) *step {
	made := s.add(thread, effect, "%s", call)
	made.invocation = call
	return made
}

// add appends a step to both variants.
func (s *schedule) add(thread int, effect func(*model), format string, arguments ...any) *step {
	added := &step{thread: thread, code: fmt.Sprintf(format, arguments...), effect: effect}
	s.steps = append(s.steps, added)
	effect(s.model)
	return added
}

func (s *schedule) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *schedule) between(low, high int) int { return low + s.random.IntN(high-low+1) }

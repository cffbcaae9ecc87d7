package sharing

import (
	"slices"

	"gpubench/internal/program/finding"
)

// idiom is a correct use of a symbol of its own that resembles a fault. The schedule draws its places,
// routes and orderings. An idiom with a fault makes the broken variant when it is drawn as faulty.
type idiom struct {
	name  string
	fault finding.ID
	draw  func(s *schedule, faulty bool) tasks
}

var idioms = []idiom{
	{"header copies", finding.DuplicateSymbol, (*schedule).headerCopies},
	{"set in parts", finding.NeverWritten, (*schedule).setInParts},
	{"assigned on the host too", finding.HostShadow, (*schedule).assignedOnHost},
	{"set and launch under a lock", finding.Overwritten, (*schedule).underLock},
	{"layer run eagerly and captured", finding.StaleGraph, (*schedule).capturedLayer},
	{"a slot for each stream", "", (*schedule).slots},
	{"default zero", "", (*schedule).defaultZero},
	{"filled up to a count", "", (*schedule).filledToCount},
	{"updated between replays", "", (*schedule).updatedBetweenReplays},
	{"default that a worker overrides", "", (*schedule).overriddenDefault},
	{"redundant uploads", "", (*schedule).redundantUploads},
	{"uploads that undo a change", "", (*schedule).restoringUploads},
	{"uploads from a late source", "", (*schedule).lateUploads},
}

const setAfterReset = "set again after a reset"

func (s *schedule) callAt(p place, part part, action action) *step {
	return s.call(s.newAccess(part, in(p), action), p)
}

func (s *schedule) callAnywhere(part part, action action) *step {
	return s.callAt(s.placeFor(part), part, action)
}

func (s *schedule) task(part part, action action) func() {
	return func() { s.callAnywhere(part, action) }
}

// remove takes a step out of the broken variant, whose fault is then on v.
func (s *schedule) remove(step *step, v *symbol) {
	step.runs = ifCorrect
	s.want.Symbol = v.qualifiedName()
}

func (s *schedule) uploadTask(part part, faulty bool) func() {
	return func() {
		step := s.callAnywhere(part, upload)
		if faulty {
			s.remove(step, part.symbol)
		}
	}
}

func (s *schedule) setAgainAfterReset(faulty bool) (before, after tasks) {
	s.features[setAfterReset] = true
	v := s.newSymbol(scalar, array, structure)
	v.initialised = s.oneIn(4)
	set := s.repeatableUpload(v)
	again := func() {
		step := set()
		if faulty {
			s.remove(step, v)
		}
	}
	return tasks{func() { set() }, s.task(v.whole(), load)}, tasks{again, s.task(v.whole(), load)}
}

// repeatableUpload returns a function that uploads the same values by the same route each time.
func (s *schedule) repeatableUpload(v *symbol) func() *step {
	a := s.newAccess(v.whole(), func(*route) bool { return true }, upload)
	return func() *step {
		p := s.placeFor(a.part)
		if a.route.synchronous {
			p.stream = legacy
		}
		return s.call(a, p)
	}
}

func (s *schedule) headerCopies(faulty bool) tasks {
	first := s.newSymbol(scalar, array, structure)
	first.inHeader = true
	copies := []*symbol{first}
	for i := range s.between(1, 2) {
		twin := *first
		twin.index, twin.file = len(s.symbols), (first.file+1+i)%len(files)
		s.symbols = append(s.symbols, &twin)
		copies = append(copies, &twin)
	}
	unset, uploadsFirst := pick(s.random, copies), s.oneIn(2)
	var list, last tasks
	for _, v := range copies {
		list = append(list, s.uploadTask(v.whole(), faulty && v == unset))
		if uploadsFirst {
			last = append(last, s.task(v.whole(), load))
		} else {
			list = append(list, s.task(v.whole(), load))
		}
	}
	return append(list, last...)
}

func (s *schedule) setInParts(faulty bool) tasks {
	v := s.newSymbol(array, structure)
	count := s.between(2, 3)
	unset := s.random.IntN(count)
	var list tasks
	for _, i := range s.random.Perm(count) {
		first, end := v.words*i/count, v.words*(i+1)/count
		list = append(list, s.uploadTask(part{v, first, end - first}, faulty && i == unset))
	}
	return append(list, s.task(v.whole(), load))
}

func (s *schedule) assignedOnHost(faulty bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	v.initialised = s.oneIn(4)
	// nvcc refuses host code that assigns to a constant scalar, though not to a constant's element.
	v.constant = v.constant && v.shape != scalar
	set := func() {
		p := s.somePlace()
		a := s.newAccess(v.whole(), in(p), upload)
		s.add(p.thread, noEffect, "%s", s.source.assignOnHost(a))
		step := s.call(a, p)
		if faulty {
			s.remove(step, v)
		}
	}
	return tasks{set, s.task(v.whole(), load)}
}

// underLock has two workers set a symbol and launch in one stream. Without the lock, the first launch
// comes after the second upload.
func (s *schedule) underLock(faulty bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	return tasks{func() {
		shared := pick(s.random, []stream{legacy, pick(s.random, created)})
		route := s.newAccess(v.whole(), in(place{stream: shared}), upload).route
		var locks, uploads, launches []*step
		for range 2 {
			p := place{s.newWorker(), shared}
			locks = append(locks, s.add(p.thread, noEffect, "r.lock()"))
			uploads = append(uploads, s.call(s.newAccess(v.whole(), only(route), upload), p))
			launches = append(launches, s.callAt(p, v.whole(), load))
			locks = append(locks, s.add(p.thread, noEffect, "r.unlock()"))
		}
		if !faulty {
			return
		}
		late := *launches[0]
		late.runs = ifBroken
		s.steps = slices.Insert(s.steps, slices.Index(s.steps, uploads[1])+1, &late)
		for _, step := range append(locks, launches[0]) {
			s.remove(step, v)
		}
	}}
}

func only(wanted *route) func(*route) bool { return func(r *route) bool { return r == wanted } }

// capturedLayer uploads and launches for one layer, captures that, and runs another layer between replays.
func (s *schedule) capturedLayer(faulty bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	own := s.newAccess(v.whole(), inGraph, upload)
	other := s.newAccess(v.whole(), only(own.route), upload)
	layer := func(set access) func() {
		return func() {
			p := s.placeFor(v.whole())
			upload := s.call(set, p)
			s.inLayer(v, upload, s.callAt(p, v.whole(), load), "true")
		}
	}
	var id int
	capture := func() {
		var steps []*step
		id, steps = s.capture([]access{own, s.newAccess(v.whole(), inGraph, load)}, 1)
		condition := "true"
		if faulty {
			s.remove(steps[0], v)
			condition = "!r.broken"
		}
		s.inLayer(v, steps[0], steps[1], condition)
	}
	replay := func() { s.launch(id, s.placeFor(v.whole())) }
	return append(slices.Repeat(tasks{layer(own)}, s.between(1, 3)), capture, replay, layer(other), replay)
}

// inLayer makes one statement of an upload and the launch after it. It stands where the upload
// did, since what lies between the two only delays the stream or records an event in it.
func (s *schedule) inLayer(v *symbol, upload, launch *step, condition string) {
	layer := &step{thread: upload.thread, effect: noEffect, code: s.source.layer(v.file, upload.invocation, launch.invocation, condition)}
	s.steps = slices.Insert(s.steps, slices.Index(s.steps, upload), layer)
	upload.code, launch.code = "(void)0", "(void)0"
}

func (s *schedule) loadByArgument(p place, part part, indexing indexing) {
	a := s.newAccess(part, in(p), load)
	a.indexing = indexing
	s.call(a, p)
}

func (s *schedule) slots(bool) tasks {
	v := s.newSymbol(array)
	var uploads, launches tasks
	for slot, i := range s.random.Perm(len(created))[:s.between(2, 3)] {
		p, own := place{mainThread, created[i]}, part{v, slot, 1}
		uploads = append(uploads, func() { s.callAt(p, own, upload) })
		launches = append(launches, func() { s.loadByArgument(p, own, slotArgument) })
	}
	return slices.Repeat(append(uploads, launches...), s.between(1, 2))
}

func (s *schedule) defaultZero(bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	v.staysZero = true
	return slices.Repeat(tasks{s.task(v.whole(), load)}, s.between(1, 2))
}

func (s *schedule) filledToCount(bool) tasks {
	v := s.newSymbol(array)
	filled := part{v, 0, s.between(1, v.words-1)}
	return tasks{s.task(filled, upload), func() { s.loadByArgument(s.placeFor(filled), filled, countArgument) }}
}

func (s *schedule) updatedBetweenReplays(bool) tasks {
	all := s.newSymbol(scalar, array, structure).whole()
	var id int
	var warmUp tasks
	if s.oneIn(2) {
		warmUp = tasks{s.task(all, upload), s.task(all, load)}
	}
	capture := func() { id, _ = s.capture([]access{s.newAccess(all, inGraph, load)}, 1) }
	replay := func() { s.launch(id, s.placeFor(all)) }
	round := tasks{s.task(all, upload), replay}
	if s.oneIn(2) {
		round = tasks{s.task(all, upload), s.task(all, load), replay}
	}
	return slices.Concat(warmUp, tasks{capture}, slices.Repeat(round, s.between(2, 3)))
}

// overriddenDefault starts its worker after the default is set, and joins it before the main thread reads.
func (s *schedule) overriddenDefault(bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	v.overridden = true
	onMain := func(action action) func() { return func() { s.callAt(s.placeOn(mainThread), v.whole(), action) } }
	override := func() {
		p := s.placeOn(s.newWorker())
		s.callAt(p, v.whole(), upload)
		s.callAt(p, v.whole(), load)
		s.join(p.thread)
	}
	return tasks{onMain(upload), override, onMain(load)}[:s.between(2, 3)]
}

func (s *schedule) redundantUploads(bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	set := s.repeatableUpload(v)
	return slices.Repeat(tasks{func() { set() }, s.task(v.whole(), load)}, s.between(3, 4))
}

func (s *schedule) restoringUploads(bool) tasks {
	v := s.newSymbol(scalar, array, structure)
	set := s.repeatableUpload(v)
	change := store
	if v.constant || s.oneIn(3) {
		change = memset
	}
	round := tasks{func() { set() }, s.task(s.somePart(v), change), s.task(v.whole(), load)}
	return slices.Repeat(round, s.between(3, 4))
}

func (s *schedule) lateUploads(bool) tasks {
	all := s.newSymbol(scalar, array, structure).whole()
	p := s.placeOn(mainThread)
	round := func() {
		s.call(s.newAccess(all, only(stagedUpload), upload), p)
		s.callAt(p, all, load)
	}
	return slices.Repeat(tasks{round}, s.between(3, 4))
}

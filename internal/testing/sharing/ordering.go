package sharing

import "slices"

// reusedEvents are recorded again and again, and differ in their flags. Every later event is recorded once.
const reusedEvents = 4

// means is a way to make the next work at one place wait for an earlier operation.
type means struct {
	name string
	// apply adds steps and returns true, or adds none where the means does not fit. The earlier operation's
	// thread is one that can name its stream.
	apply func(s *schedule, from operation, to place) bool
}

// These order two accesses with no step of their own, or inside a graph.
const (
	sameStream   = "same stream"
	legacyRule   = "legacy stream's rule"
	graphEdge    = "graph edge"
	capturedWait = "captured event"
)

var allMeans = []means{
	{"event", func(s *schedule, from operation, to place) bool {
		s.waitInStream(to, s.record(from.place, s.random.IntN(reusedEvents)))
		return true
	}},
	{"event recorded earlier", func(s *schedule, from operation, to place) bool {
		for event := range reusedEvents {
			if s.model.events[event]&from.bit != 0 {
				s.waitInStream(to, event)
				return true
			}
		}
		return false
	}},
	{"third stream", func(s *schedule, from operation, to place) bool {
		third := place{to.thread, pick(s.random, created)}
		if third.stream == from.stream || third.stream == to.stream {
			return false
		}
		s.waitInStream(third, s.record(from.place, s.random.IntN(reusedEvents)))
		s.waitInStream(to, s.record(third, s.random.IntN(reusedEvents)))
		return true
	}},
	{"event record node", func(s *schedule, from operation, to place) bool {
		event := s.newEvent()
		s.add(from.thread, recording(from.stream, event), "r.record_by_node(%s, %d)", from.stream.name, event)
		s.waitInStream(to, event)
		return true
	}},
	{"event wait node", func(s *schedule, from operation, to place) bool {
		event := s.record(from.place, s.newEvent())
		s.addOrdering(to.thread, waiting(to.stream, event), "r.wait_by_node(%s, %d)", to.stream.name, event)
		return true
	}},
	{"context's event", func(s *schedule, _ operation, to place) bool {
		event := s.newEvent()
		s.add(to.thread, func(m *model) { m.events[event] = m.everything() }, "r.record_context(%d)", event)
		s.waitInStream(to, event)
		return true
	}},
	{"kernel in the legacy stream", func(s *schedule, from operation, to place) bool {
		if !from.stream.blocking || !to.stream.blocking {
			return false
		}
		s.addOrdering(to.thread, func(m *model) { m.queue(legacy, 0) }, "r.linger(0)")
		return true
	}},
	{"blocking download", func(s *schedule, from operation, to place) bool {
		if !from.stream.blocking {
			return false
		}
		s.addOrdering(to.thread, func(m *model) { m.host |= m.queue(legacy, 0) }, "r.download_a_word()")
		return true
	}},
	{"stream synchronize", hostWaitsForStream(synchronizeStream)},
	{"stream poll", hostWaitsForStream("POLL(cudaStreamQuery(%s))")},
	{"event synchronize", hostWaitsForEvent("CHECK(cudaEventSynchronize(r.event(%d)))")},
	{"event poll", hostWaitsForEvent("POLL(cudaEventQuery(r.event(%d)))")},
	{"device synchronize", func(s *schedule, _ operation, to place) bool {
		s.addOrdering(to.thread, (*model).waitForDevice, "CHECK(cudaDeviceSynchronize())")
		return true
	}},
	{"thread join", func(s *schedule, from operation, to place) bool {
		if from.thread == mainThread || from.thread == to.thread {
			return false
		}
		if !from.stream.isPerThread() {
			s.waitOnHost(from.place, synchronizeStream)
		}
		s.join(from.thread)
		return true
	}},
}

const synchronizeStream = "CHECK(cudaStreamSynchronize(%s))"

func hostWaitsForStream(format string) func(*schedule, operation, place) bool {
	return func(s *schedule, from operation, _ place) bool {
		s.waitOnHost(from.place, format)
		return true
	}
}

func hostWaitsForEvent(format string) func(*schedule, operation, place) bool {
	return func(s *schedule, from operation, to place) bool {
		event := s.record(from.place, s.random.IntN(reusedEvents))
		s.addOrdering(to.thread, func(m *model) { m.host |= m.events[event] }, format, event)
		return true
	}
}

// order makes the next work at a place wait for every operation that conflicts with one of the accesses.
func (s *schedule) order(to place, accesses ...access) {
	for _, from := range slices.Backward(s.model.operations) {
		switch {
		case !slices.ContainsFunc(accesses, from.conflicts) || s.model.host&from.bit != 0:
		case from.stream == to.stream:
			s.features[sameStream] = true
		case from.stream.followsLegacyRule(to.stream):
			s.features[legacyRule] = true
		case s.model.before(to.stream)&from.bit == 0:
			s.orderPair(from, to)
		}
	}
}

func (s *schedule) orderPair(from operation, to place) {
	// A worker that has ended left nothing in its per-thread stream, and any thread can name the others.
	if !slices.Contains(s.workers, from.thread) {
		from.thread = mainThread
	}
	for {
		means := pick(s.random, allMeans)
		if means.apply(s, from, to) {
			s.features[means.name] = true
			return
		}
	}
}

func (s *schedule) addOrdering(thread int, effect func(*model), format string, arguments ...any) {
	s.add(thread, effect, format, arguments...).orders = true
}

func (s *schedule) newEvent() int {
	s.lastEvent++
	return s.lastEvent
}

func recording(in stream, event int) func(*model) {
	return func(m *model) { m.events[event] = m.queue(in, 0) }
}

func waiting(in stream, event int) func(*model) {
	return func(m *model) { m.queue(in, m.events[event]) }
}

func (s *schedule) record(p place, event int) int {
	s.add(p.thread, recording(p.stream, event), "CHECK(cudaEventRecord(r.event(%d), %s))", event, p.stream.name)
	return event
}

func (s *schedule) waitInStream(p place, event int) {
	s.addOrdering(p.thread, waiting(p.stream, event), "CHECK(cudaStreamWaitEvent(%s, r.event(%d)))", p.stream.name, event)
}

func (s *schedule) waitOnHost(p place, format string) {
	s.addOrdering(p.thread, func(m *model) { m.waitForStream(p.stream) }, format, p.stream.name)
}

// join ends a worker, which first waits for any work in its per-thread stream.
func (s *schedule) join(worker int) {
	own := perThread(worker)
	if _, used := s.model.streams[own]; used {
		s.add(worker, func(m *model) { m.waitForStream(own) }, synchronizeStream, own.name)
	}
	s.add(mainThread, noEffect, "r.join(%d)", worker)
	s.workers = slices.DeleteFunc(s.workers, func(thread int) bool { return thread == worker })
}

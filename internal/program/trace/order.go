package trace

import "maps"

// order knows which work in one process must finish before which, by CUDA's
// rules for streams and events. It goes by those rules and not by the clock, so
// it finds a race that this run happened to win.
type order struct {
	// now counts the operations, and numbers each.
	now     int64
	streams map[streamKey]*stream
	// busy has the streams with work that the host has not waited for.
	busy  map[*stream]bool
	marks map[uint64]frontier
}

// frontier holds, for some streams, the last operation that is sure to have finished.
type frontier map[*stream]int64

// streamKey has a context only for a default stream, whose handle is the same in all.
type streamKey struct{ context, handle uint64 }

// legacyHandle is the default stream's. A thread's own default stream has ownBit.
const legacyHandle, ownBit = 1, 2

// maxBusy bounds the streams that a program has ended and never waited for.
const maxBusy = 256

type stream struct {
	// context is 0 for a green context's stream, which a wait for any context is taken to cover.
	context uint64
	// blocking says that it takes turns with the legacy stream.
	legacy, blocking bool
	// last is its latest operation, lastKernel its latest kernel, and done the latest that the host knows to have finished.
	last, lastKernel, done int64
	// after is what its next operation waits for in other streams.
	after frontier
}

// step is an operation in a stream.
type step struct {
	stream *stream
	at     int64
}

func (s step) finished() bool { return s.at <= s.stream.done }

// beside reports whether the step can run at the same time as the latest operation of a stream, or after it.
func (s step) beside(other *stream) bool {
	return s.stream != other && !s.finished() && s.at > other.after[s.stream]
}

func newOrder() *order {
	return &order{streams: map[streamKey]*stream{}, busy: map[*stream]bool{}, marks: map[uint64]frontier{}}
}

func keyOf(context, handle uint64) streamKey {
	if handle != legacyHandle && handle&ownBit == 0 {
		context = 0
	}
	return streamKey{context, handle}
}

func (o *order) stream(context, handle uint64) *stream {
	key := keyOf(context, handle)
	s := o.streams[key]
	if s == nil {
		s = &stream{context: context, legacy: handle == legacyHandle, blocking: true, after: frontier{}}
		o.streams[key] = s
	}
	return s
}

// enqueue adds an operation to a stream.
func (o *order) enqueue(s *stream) step {
	switch {
	case s.legacy:
		for other := range o.busy {
			if other.blocking && other.context == s.context {
				o.follow(s, other)
			}
		}
	case s.blocking:
		if legacy := o.streams[streamKey{s.context, legacyHandle}]; o.busy[legacy] {
			o.follow(s, legacy)
		}
	}
	o.now++
	s.last, o.busy[s] = o.now, true
	return step{s, s.last}
}

// follow makes a stream wait for all that another has been given so far.
func (o *order) follow(s, other *stream) {
	if other != s {
		o.await(s, other.after)
		s.after[other] = other.last
	}
}

func (o *order) await(s *stream, f frontier) {
	for other, at := range f {
		if at > other.done && at > s.after[other] {
			s.after[other] = at
		}
	}
	if len(s.after) > 2*len(o.busy) {
		maps.DeleteFunc(s.after, func(other *stream, at int64) bool { return at <= other.done })
	}
}

// frontier returns what has finished once the stream's latest operation has.
func (s *stream) frontier() frontier {
	f := maps.Clone(s.after)
	f[s] = s.last
	return f
}

// finish records that the host has waited for all of a stream.
func (o *order) finish(s *stream) {
	o.reach(s.after)
	clear(s.after)
	o.finishUpTo(s, s.last)
}

func (o *order) reach(f frontier) {
	for s, at := range f {
		o.finishUpTo(s, at)
	}
}

func (o *order) finishUpTo(s *stream, at int64) {
	s.done = max(s.done, at)
	if s.done == s.last {
		delete(o.busy, s)
	}
}

// workOf returns what has finished once all the work of a context has, or for 0 of every context.
func (o *order) workOf(context uint64) frontier {
	all := &stream{after: frontier{}}
	for s := range o.busy {
		if context == 0 || s.context == 0 || s.context == context {
			o.follow(all, s)
		}
	}
	return all.after
}

// followsKernel reports whether the latest operation of s may have had to wait for a kernel.
func (s *stream) followsKernel() bool {
	for other := range s.after {
		if other.lastKernel > other.done {
			return true
		}
	}
	return s.lastKernel > s.done
}

func (o *order) endStream(key streamKey) {
	if s := o.streams[key]; s != nil && len(o.busy) > maxBusy {
		o.finish(s)
	}
	delete(o.streams, key)
}

// endThread forgets a thread's own default streams.
func (o *order) endThread(thread uint64) {
	for key := range o.streams {
		if key.handle == thread<<2|ownBit {
			o.endStream(key)
		}
	}
}

// handle takes the events that order work, and are in no stream.
func (o *order) handle(e *event) {
	switch e.Kind {
	case streamMade:
		o.stream(e.Context, e.Stream).blocking = !e.has(nonBlocking)
	case streamEnded:
		o.endStream(keyOf(e.Context, e.Stream))
	case contextDone:
		o.reach(o.workOf(e.Context))
	case contextEnded:
		o.reach(o.workOf(e.Context))
		maps.DeleteFunc(o.streams, func(_ streamKey, s *stream) bool { return s.context == e.Context })
	case contextMarked:
		o.marks[e.Object] = o.workOf(e.Context)
	case markDone:
		o.reach(o.marks[e.Object])
	case markEnded:
		delete(o.marks, e.Object)
	}
}

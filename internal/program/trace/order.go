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

type stream struct {
	context uint64
	// blocking says that it takes turns with the legacy stream.
	legacy, blocking bool
	// last is its latest operation, and done the latest that the host knows to have finished.
	last, done int64
	// after is what its next operation waits for in other streams.
	after frontier
	// Its unfinished work, each piece with its latest operation.
	kernels  map[*kernel]int64
	writes   map[span]int64
	download int64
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
		s = &stream{context: context, legacy: handle == legacyHandle, blocking: true,
			after: frontier{}, kernels: map[*kernel]int64{}, writes: map[span]int64{}}
		o.streams[key] = s
	}
	return s
}

// enqueue adds an operation to an event's stream.
func (o *order) enqueue(e *event) *stream {
	s := o.stream(e.Context, e.Stream)
	for other := range o.busy {
		if other != s && other.context == s.context && (s.legacy && other.blocking || s.blocking && other.legacy) {
			o.await(s, other.after)
			s.after[other] = other.last
		}
	}
	o.now++
	s.last, o.busy[s] = o.now, true
	return s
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

// overlaps reports whether the latest operation of s can run beside an operation of other.
func (s *stream) overlaps(other *stream, at int64) bool {
	return other != s && at > other.done && at > s.after[other]
}

// finish records that the host has waited for all of a stream.
func (o *order) finish(s *stream) {
	for other, at := range s.after {
		o.finishUpTo(other, at)
	}
	clear(s.after)
	o.finishUpTo(s, s.last)
}

func (o *order) finishUpTo(s *stream, at int64) {
	s.done = max(s.done, at)
	if s.done == s.last {
		delete(o.busy, s)
		clear(s.kernels)
		clear(s.writes)
	}
}

func (o *order) finishContext(context uint64) {
	for s := range o.busy {
		if s.context == context {
			o.finish(s)
		}
	}
}

// followsKernel reports whether the latest operation of s may have had to wait for a kernel.
func (s *stream) followsKernel() bool {
	for other := range s.after {
		if len(other.kernels) > 0 {
			return true
		}
	}
	return len(s.kernels) > 0
}

// downloads reports whether the device may yet write to pinned host memory before the latest operation of s.
func (s *stream) downloads() bool {
	for other := range s.after {
		if other.download > other.done {
			return true
		}
	}
	return s.download > s.done
}

// handle takes the events that only order work. Where it cannot tell what a
// call waits for, it assumes more and not less, so as to find no false race.
func (o *order) handle(e *event) {
	if e.has(captured) {
		return
	}
	switch e.Kind {
	case streamMade:
		o.stream(e.Context, e.Stream).blocking = !e.has(nonBlocking)
	case streamEnded:
		o.finish(o.stream(e.Context, e.Stream))
		delete(o.streams, keyOf(e.Context, e.Stream))
	case downloading:
		s := o.enqueue(e)
		s.download = s.last
	case barrier:
		o.enqueue(e)
	case streamDone:
		o.finish(o.enqueue(e))
	case contextDone:
		o.finishContext(e.Context)
	case contextEnded:
		o.finishContext(e.Context)
		maps.DeleteFunc(o.streams, func(_ streamKey, s *stream) bool { return s.context == e.Context })
	case marked:
		s := o.enqueue(e)
		f := maps.Clone(s.after)
		f[s] = s.last
		o.marks[e.Object] = f
	case markAwaited:
		o.await(o.enqueue(e), o.marks[e.Object])
	case markDone:
		for s, at := range o.marks[e.Object] {
			o.finishUpTo(s, at)
		}
	case markEnded:
		delete(o.marks, e.Object)
	}
}

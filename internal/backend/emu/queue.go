package emu

import (
	"sync"
	"sync/atomic"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
)

// queueDepth is how much work can wait before a launch blocks, as it does in CUDA.
const queueDepth = 256

// work is a kernel on a device, or else a copy.
type work struct {
	call   cuda.Call // that submitted it
	stream *stream
	device *device
	kernel ptx.Launch
	copy   transfer
}

// queue holds the kernels that nobody has waited for yet, and the copies behind
// them. One queue serves all streams: the order of submission satisfies every
// dependency between them.
type queue struct {
	busy   atomic.Bool // work is not empty
	mu     sync.Mutex  // guards the fields below and the devices' machines
	work   []work
	params []byte // of the kernels in work
}

// submitCopy starts an asynchronous copy, or records it in the stream's capture.
func (e *emulator) submitCopy(c cuda.Call, t transfer, s *stream) error {
	g := s.capture.Load()
	if g == nil && (!e.queue.busy.Load() || e.memory.pageable(t.src) || e.memory.pageable(t.dst)) {
		// Nothing is ahead of it, or the caller may reuse the memory at once.
		_, err := e.copyNow(c, t, s)
		return err
	}
	if _, _, _, err := e.resolve(c, t); err != nil {
		return err
	}
	if g != nil {
		g.add(work{copy: t})
		return nil
	}
	return e.enqueue(work{call: c, stream: s, copy: t})
}

func (e *emulator) enqueue(w work) error {
	e.queue.mu.Lock()
	defer e.queue.mu.Unlock()
	return e.enqueueLocked(w)
}

func (e *emulator) enqueueLocked(w work) error {
	e.queue.work = append(e.queue.work, w)
	e.queue.busy.Store(true)
	if len(e.queue.work) < queueDepth {
		return nil
	}
	return e.drainLocked(w.call)
}

// drain carries out all queued work for the call c, which reports a kernel's fault.
func (e *emulator) drain(c cuda.Call) error {
	if !e.queue.busy.Load() {
		return nil
	}
	e.queue.mu.Lock()
	defer e.queue.mu.Unlock()
	return e.drainLocked(c)
}

func (e *emulator) drainLocked(c cuda.Call) (err error) {
	q := &e.queue
	for i := 0; i < len(q.work) && err == nil; i++ {
		if w := &q.work[i]; w.device != nil {
			e.run(w)
			err = e.poisoned(c)
		} else {
			_, err = e.copy(w.call, w.copy, w.stream)
		}
	}
	q.work, q.params = q.work[:0], q.params[:0]
	q.busy.Store(false)
	return err
}

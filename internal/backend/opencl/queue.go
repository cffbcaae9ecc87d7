package opencl

import (
	"errors"
	"slices"

	"gpubench/cuda"
)

// queue is an in-order command queue.
//
// From the recording of an event until the next wait, a queue is timed: it asks
// for each command's profiling event. Other commands are spared that cost.
type queue struct {
	device *device
	handle uintptr

	timed bool
	// opener, if not nil, was recorded after the latest command.
	opener *event
	// latest is the latest timed command.
	latest command
}

func (d *device) newQueue() (*queue, error) {
	handle, err := d.cl.CreateCommandQueue.create(d.scratch, d.context, d.id, queueProfilingEnable)
	if err != nil {
		return nil, err
	}
	q := &queue{device: d, handle: handle}
	d.queues = append(d.queues, q)
	return q, nil
}

// enqueue calls a clEnqueue… function, and supplies the first parameter and the
// last three, which are the queue and the events.
func (q *queue) enqueue(f *function, args ...uintptr) error {
	var profile uintptr
	if q.timed {
		profile = q.device.scratch.event.address()
	}
	all := [9]uintptr{q.handle}
	if err := f.call(append(append(all[:1], args...), 0, 0, profile)...); err != nil || !q.timed {
		return err
	}
	return q.note(q.device.scratch.event.get())
}

// flush sends the queue's commands on their way. A GPU's driver may otherwise
// hold them until the next wait, and devices would not overlap.
func (q *queue) flush() error { return q.device.cl.Flush.call(q.handle) }

func (q *queue) finish() error {
	if err := q.device.cl.Finish.call(q.handle); err != nil {
		return err
	}
	return q.stopTiming()
}

// enterStream begins a call on a stream, whose device the caller must unlock.
func (b *backend) enterStream(call cuda.Call, s cuda.Stream) (*queue, error) {
	if s == cuda.DefaultStream {
		d, err := b.enter(call)
		if err != nil {
			return nil, err
		}
		return d.queues[0], nil
	}
	b.trace.Enter(call)
	q := b.streams.Get(s)
	if q == nil {
		return nil, b.refuse(call, invalidCommandQueue, "no such stream")
	}
	q.device.Lock()
	return q, nil
}

func (b *backend) StreamCreate() (cuda.Stream, error) {
	d, err := b.enter(cuda.CallStreamCreate)
	if err != nil {
		return 0, err
	}
	defer d.Unlock()
	q, err := d.newQueue()
	if err != nil {
		return 0, err
	}
	return b.streams.Add(q), nil
}

// StreamDestroy waits first, as DeviceSynchronize can no longer do so afterwards.
func (b *backend) StreamDestroy(s cuda.Stream) error {
	b.trace.Enter(cuda.CallStreamDestroy)
	q := b.streams.Remove(s)
	if q == nil {
		return b.refuse(cuda.CallStreamDestroy, invalidCommandQueue, "no such stream")
	}
	d := q.device
	d.Lock()
	defer d.Unlock()
	d.queues = slices.DeleteFunc(d.queues, func(other *queue) bool { return other == q })
	return errors.Join(q.finish(), b.cl.ReleaseCommandQueue.call(q.handle))
}

func (b *backend) StreamSynchronize(s cuda.Stream) error {
	q, err := b.enterStream(cuda.CallStreamSynchronize, s)
	if err != nil {
		return err
	}
	defer q.device.Unlock()
	return q.finish()
}

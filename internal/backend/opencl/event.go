package opencl

import (
	"errors"
	"time"

	"gpubench/cuda"
)

// event is a marker in a queue. It also keeps the commands on either side,
// since their profiles leave out the host's time between two enqueues, and
// since not every driver profiles a marker.
type event struct {
	device *device
	// queue is nil until the event is recorded.
	queue                 *queue
	marker, before, after command
}

// command holds a reference to a cl_event, or none.
type command struct {
	handle uintptr
	// number counts the timed commands of a queue.
	number uint64
}

// hold replaces *c with a new reference to other.
func (c *command) hold(cl *loader, other command) error {
	if other.handle != 0 {
		if err := cl.RetainEvent.call(other.handle); err != nil {
			return err
		}
	}
	err := c.drop(cl)
	*c = other
	return err
}

func (c *command) drop(cl *loader) error {
	handle := c.handle
	if handle == 0 {
		return nil
	}
	c.handle = 0
	return cl.ReleaseEvent.call(handle)
}

// note takes over the event of the command just enqueued.
func (q *queue) note(handle uintptr) error {
	cl := q.device.cl
	err := q.latest.drop(cl)
	q.latest = command{handle, q.latest.number + 1}
	if q.opener != nil {
		err = errors.Join(err, q.opener.after.hold(cl, q.latest))
		q.opener = nil
	}
	return err
}

func (q *queue) stopTiming() error {
	q.timed, q.opener = false, nil
	return q.latest.drop(q.device.cl)
}

// clear returns the event to its state before any recording.
func (e *event) clear() error {
	if e.queue != nil && e.queue.opener == e {
		e.queue.opener = nil
	}
	e.queue = nil
	cl := e.device.cl
	return errors.Join(e.marker.drop(cl), e.before.drop(cl), e.after.drop(cl))
}

func (e *event) wait() error {
	if e.queue == nil {
		return nil
	}
	d := e.device
	if err := d.cl.WaitForEvents.call(1, d.scratch.event.holding(e.marker.handle)); err != nil {
		return err
	}
	return e.queue.stopTiming()
}

// enterEvent begins a call on an event, whose device the caller must unlock.
func (b *backend) enterEvent(call cuda.Call, handle cuda.Event) (*event, error) {
	b.trace.Enter(call)
	e := b.events.Get(handle)
	if e == nil {
		return nil, b.refuse(call, invalidEvent, "no such event")
	}
	e.device.Lock()
	return e, nil
}

func (b *backend) EventCreate() (cuda.Event, error) {
	d, err := b.enter(cuda.CallEventCreate)
	if err != nil {
		return 0, err
	}
	defer d.Unlock()
	return b.events.Add(&event{device: d}), nil
}

func (b *backend) EventDestroy(handle cuda.Event) error {
	e, err := b.enterEvent(cuda.CallEventDestroy, handle)
	if err != nil {
		return err
	}
	defer e.device.Unlock()
	b.events.Remove(handle)
	return e.clear()
}

func (b *backend) EventRecord(handle cuda.Event, s cuda.Stream) error {
	q, err := b.enterStream(cuda.CallEventRecord, s)
	if err != nil {
		return err
	}
	d := q.device
	defer d.Unlock()
	e := b.events.Get(handle)
	if e == nil || e.device != d {
		return b.refuse(cuda.CallEventRecord, invalidEvent, "no such event on the stream's device")
	}
	if err := e.clear(); err != nil {
		return err
	}
	if err := b.cl.EnqueueMarkerWithWaitList.call(q.handle, 0, 0, d.scratch.event.address()); err != nil {
		return err
	}
	e.queue, e.marker.handle = q, d.scratch.event.get()
	q.timed, q.opener = true, e
	return errors.Join(e.before.hold(b.cl, q.latest), q.flush())
}

func (b *backend) EventSynchronize(handle cuda.Event) error {
	e, err := b.enterEvent(cuda.CallEventSynchronize, handle)
	if err != nil {
		return err
	}
	defer e.device.Unlock()
	return e.wait()
}

// StreamWaitEvent waits on the host for an event of another device, which the
// stream's context cannot see.
func (b *backend) StreamWaitEvent(s cuda.Stream, handle cuda.Event) error {
	q, err := b.enterStream(cuda.CallStreamWaitEvent, s)
	if err != nil {
		return err
	}
	q.device.Unlock()
	e, err := b.enterEvent(cuda.CallStreamWaitEvent, handle)
	if err != nil {
		return err
	}
	d := e.device
	defer d.Unlock()
	if d != q.device || e.queue == nil {
		return e.wait()
	}
	return b.cl.EnqueueBarrierWithWaitList.call(q.handle, 1, d.scratch.event.holding(e.marker.handle), 0)
}

// EventElapsedTime is the time from the start of the first command between the
// events to the end of the last. Where those are not known, it is the time
// between the markers.
func (b *backend) EventElapsedTime(start, end cuda.Event) (time.Duration, error) {
	first, err := b.enterEvent(cuda.CallEventElapsedTime, start)
	if err != nil {
		return 0, err
	}
	d := first.device
	defer d.Unlock()
	last := b.events.Get(end)
	if last == nil || last.device != d || first.queue == nil || last.queue == nil {
		return 0, b.refuse(cuda.CallEventElapsedTime, invalidEvent, "both events must be recorded on one device")
	}
	from, edge, to := first.marker, uintptr(profilingCommandEnd), last.marker
	if first.queue == last.queue && first.after.handle != 0 && last.before.handle != 0 &&
		first.after.number <= last.before.number {
		from, edge, to = first.after, profilingCommandStart, last.before
	}
	began, err := d.timestamp(from, edge)
	if err != nil {
		return 0, err
	}
	ended, err := d.timestamp(to, profilingCommandEnd)
	return ended - began, err
}

func (d *device) timestamp(c command, edge uintptr) (time.Duration, error) {
	err := d.cl.GetEventProfilingInfo.call(c.handle, edge, wordBytes, d.scratch.value.address(), 0)
	return time.Duration(d.scratch.value.get()), err
}

// EventCreateUntimed makes an ordinary event, since every queue has profiling on.
func (b *backend) EventCreateUntimed() (cuda.Event, error) { return b.EventCreate() }

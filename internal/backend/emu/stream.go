package emu

import (
	"sync/atomic"
	"time"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// stream is a queue's timeline. Without a planted transfer time work is
// complete once it is carried out, and done stays 0.
type stream struct {
	device  *device
	done    time.Duration
	capture atomic.Pointer[graph]
}

type event struct {
	device   *device
	recorded bool
	at       time.Duration
}

// occupy queues work that was submitted at now and takes length.
func (s *stream) occupy(now, length time.Duration) {
	d := s.device
	d.mu.Lock()
	defer d.mu.Unlock()
	s.done = max(s.done, now) + length
	d.allDone = max(d.allDone, s.done)
}

// queueCopy queues a copy behind the stream's work and carrier's other copies,
// and returns its completion.
func (s *stream) queueCopy(carrier *device, now, length time.Duration) time.Duration {
	start := max(now, s.device.when(&s.done))
	carrier.mu.Lock()
	done := max(start, carrier.copiesDone) + length
	carrier.copiesDone = done
	carrier.mu.Unlock()
	s.occupy(done, 0)
	return done
}

// beginOn enters a call on a stream, and returns the current device too.
func (e *emulator) beginOn(c cuda.Call, h cuda.Stream) (*device, *stream, error) {
	d, err := e.begin(c)
	if err != nil {
		return nil, nil, err
	}
	if h == cuda.DefaultStream {
		return d, &d.defaultStream, nil
	}
	s := e.streams.Get(h)
	if s == nil {
		return nil, nil, refuse(c, cudaerr.InvalidResourceHandle, "%#x is no stream", h)
	}
	return d, s, nil
}

// beginLive enters a call on a stream that cannot be recorded in a graph.
func (e *emulator) beginLive(c cuda.Call, h cuda.Stream) (*stream, error) {
	_, s, err := e.beginOn(c, h)
	if err != nil {
		return nil, err
	}
	if g := s.capture.Load(); g != nil {
		g.invalid.Store(true)
		return nil, refuse(c, cudaerr.StreamCaptureUnsupported, "the stream is being captured")
	}
	return s, nil
}

func (e *emulator) StreamCreate() (cuda.Stream, error) {
	d, err := e.begin(cuda.CallStreamCreate)
	if err != nil {
		return 0, err
	}
	return e.streams.Add(&stream{device: d}), nil
}

func (e *emulator) StreamDestroy(h cuda.Stream) error {
	const c = cuda.CallStreamDestroy
	if _, err := e.begin(c); err != nil {
		return err
	}
	s := e.streams.Remove(h)
	if s == nil {
		return refuse(c, cudaerr.InvalidResourceHandle, "%#x is no stream", h)
	}
	s.endCapture()
	return nil
}

func (e *emulator) StreamSynchronize(h cuda.Stream) error {
	const c = cuda.CallStreamSynchronize
	s, err := e.beginLive(c, h)
	if err != nil {
		return err
	}
	return e.finish(c, s.device, &s.done)
}

func (e *emulator) StreamWaitEvent(sh cuda.Stream, h cuda.Event) error {
	const c = cuda.CallStreamWaitEvent
	s, err := e.beginLive(c, sh)
	if err != nil {
		return err
	}
	ev, err := e.event(c, h)
	if err != nil {
		return err
	}
	if e.transfer > 0 {
		s.occupy(ev.at, 0)
	}
	return nil
}

// event returns h's event as it stands.
func (e *emulator) event(c cuda.Call, h cuda.Event) (event, error) {
	ev := e.events.Get(h)
	if ev == nil {
		return event{}, refuse(c, cudaerr.InvalidResourceHandle, "%#x is no event", h)
	}
	ev.device.mu.Lock()
	defer ev.device.mu.Unlock()
	return *ev, nil
}

func (e *emulator) EventCreate() (cuda.Event, error) {
	d, err := e.begin(cuda.CallEventCreate)
	if err != nil {
		return 0, err
	}
	return e.events.Add(&event{device: d}), nil
}

func (e *emulator) EventCreateUntimed() (cuda.Event, error) { return e.EventCreate() }

func (e *emulator) EventDestroy(h cuda.Event) error {
	const c = cuda.CallEventDestroy
	if _, err := e.begin(c); err != nil {
		return err
	}
	if e.events.Remove(h) == nil {
		return refuse(c, cudaerr.InvalidResourceHandle, "%#x is no event", h)
	}
	return nil
}

func (e *emulator) EventRecord(h cuda.Event, sh cuda.Stream) error {
	const c = cuda.CallEventRecord
	s, err := e.beginLive(c, sh)
	if err != nil {
		return err
	}
	ev := e.events.Get(h)
	if ev == nil || ev.device != s.device {
		return refuse(c, cudaerr.InvalidResourceHandle, "%#x is no event of device %d", h, s.device.ordinal)
	}
	if err := e.drain(c); err != nil {
		return err
	}
	s.device.mu.Lock()
	defer s.device.mu.Unlock()
	ev.recorded, ev.at = true, max(e.timer.now(), s.done)
	return nil
}

func (e *emulator) EventSynchronize(h cuda.Event) error {
	const c = cuda.CallEventSynchronize
	if _, err := e.begin(c); err != nil {
		return err
	}
	ev, err := e.event(c, h)
	e.timer.await(ev.at)
	return err
}

func (e *emulator) EventElapsedTime(start, end cuda.Event) (time.Duration, error) {
	const c = cuda.CallEventElapsedTime
	if _, err := e.begin(c); err != nil {
		return 0, err
	}
	first, err := e.event(c, start)
	if err != nil {
		return 0, err
	}
	second, err := e.event(c, end)
	switch {
	case err != nil:
		return 0, err
	case !first.recorded || !second.recorded:
		return 0, refuse(c, cudaerr.InvalidResourceHandle, "an event was never recorded")
	case first.device != second.device:
		return 0, refuse(c, cudaerr.InvalidResourceHandle, "the events belong to different devices")
	case max(first.at, second.at) > e.timer.now():
		return 0, refuse(c, cudaerr.NotReady, "an event has not happened yet")
	}
	return second.at - first.at, nil
}

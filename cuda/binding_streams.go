package cuda

import (
	"math"
	"time"

	"gpubench/internal/ffi"
)

const (
	// streamNonBlocking is cudaStreamNonBlocking and CU_STREAM_NON_BLOCKING.
	streamNonBlocking = 1
	// captureRelaxed is cudaStreamCaptureModeRelaxed and its driver twin. Under
	// it, a module's first use and other threads' calls cannot spoil a capture.
	captureRelaxed = 2
	// eventUntimed is cudaEventDisableTiming and CU_EVENT_DISABLE_TIMING.
	eventUntimed = 2
)

func (b *binding) StreamCreate() (Stream, error) {
	s, err := b.create(CallStreamCreate, &b.streamCreate, streamNonBlocking)
	return Stream(s), err
}

func (b *binding) StreamDestroy(s Stream) error {
	return b.call(CallStreamDestroy, &b.streamDestroy, uintptr(s))
}

func (b *binding) StreamSynchronize(s Stream) error {
	return b.call(CallStreamSynchronize, &b.streamSynchronize, uintptr(s))
}

func (b *binding) StreamWaitEvent(s Stream, e Event) error {
	return b.call(CallStreamWaitEvent, &b.streamWaitEvent, uintptr(s), uintptr(e), 0)
}

func (b *binding) EventCreate() (Event, error) {
	e, err := b.create(CallEventCreate, &b.eventCreate, 0)
	return Event(e), err
}

func (b *binding) EventCreateUntimed() (Event, error) {
	e, err := b.create(CallEventCreate, &b.eventCreate, eventUntimed)
	return Event(e), err
}

func (b *binding) EventDestroy(e Event) error {
	return b.call(CallEventDestroy, &b.eventDestroy, uintptr(e))
}

func (b *binding) EventRecord(e Event, s Stream) error {
	return b.call(CallEventRecord, &b.eventRecord, uintptr(e), uintptr(s))
}

func (b *binding) EventSynchronize(e Event) error {
	return b.call(CallEventSynchronize, &b.eventSynchronize, uintptr(e))
}

func (b *binding) EventElapsedTime(start, end Event) (time.Duration, error) {
	bits, err := b.create(CallEventElapsedTime, &b.eventElapsed, uintptr(start), uintptr(end))
	milliseconds := float64(math.Float32frombits(uint32(bits)))
	return time.Duration(math.Round(milliseconds * float64(time.Millisecond))), err
}

func (b *binding) StreamBeginCapture(s Stream) error {
	return b.call(CallStreamBeginCapture, &b.beginCapture, uintptr(s), captureRelaxed)
}

func (b *binding) StreamEndCapture(s Stream) (Graph, error) {
	out := ffi.Borrow()
	err := b.call(CallStreamEndCapture, &b.endCapture, uintptr(s), out.Addr(0))
	recorded := uintptr(out.Return())
	if err != nil {
		return 0, err
	}
	instance, err := b.create(CallStreamEndCapture, &b.instantiate, recorded, 0)
	if released := b.call(CallStreamEndCapture, &b.graphDestroy, recorded); err == nil && released != nil {
		return 0, released
	}
	return Graph(instance), err
}

func (b *binding) GraphLaunch(g Graph, s Stream) error {
	return b.call(CallGraphLaunch, &b.graphLaunch, uintptr(g), uintptr(s))
}

func (b *binding) GraphDestroy(g Graph) error {
	err := b.call(CallGraphDestroy, &b.graphExecDestroy, uintptr(g))
	if source, ok := b.graphSources.LoadAndDelete(g); ok && err == nil {
		address, _ := source.(uintptr)
		return b.call(CallGraphDestroy, &b.graphDestroy, address)
	}
	return err
}

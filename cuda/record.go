package cuda

import (
	"sync/atomic"
	"time"

	"gpubench/internal/ffi"
)

// Recorder is a Runtime that can time calls with nothing else between the two
// clock reads. API.Replays says whether it can on this platform.
type Recorder interface {
	// Record runs calls, and returns a function that makes the same calls into
	// the library, with the same arguments, and times them. It must be called on
	// the same thread, while all that the calls use still exists. No other
	// goroutine may use a Runtime while calls runs.
	Record(calls func() error) (replay func() (time.Duration, error), err error)
}

func (b *binding) Record(calls func() error) (func() (time.Duration, error), error) {
	trace := b.trace
	if trace == nil {
		trace = new(Trace)
	}
	recording, err := ffi.Record((*atomic.Uint32)(trace), calls)
	if err != nil {
		return nil, err
	}
	return func() (time.Duration, error) {
		elapsed, failed, status := recording.Replay()
		if failed != 0 {
			return 0, b.dialect.describe(b.names[failed], Code(status))
		}
		return elapsed, nil
	}, nil
}

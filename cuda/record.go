package cuda

import (
	"sync/atomic"
	"time"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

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
			return 0, b.dialect.describe(b.names[failed], cudaerr.Code(status))
		}
		return elapsed, nil
	}, nil
}

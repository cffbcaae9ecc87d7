package bench

import (
	"cmp"
	"errors"

	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/worker"
	"gpubench/internal/stat"
)

// warming is the step of a worker that is warming a stream. No case has it.
const warming = -1

// warmer warms the streams of one process. Small uploads are slower until some
// megabytes of them have gone through their stream. Waiting does not end that, and
// a short series cannot tell it from a steady state.
type warmer struct {
	// edge is the copies after which a stream settled, or 0 until one was seen to.
	edge int
}

// warm sends catalog.SettlingCopies through each stream until one shows an edge, and from
// then on twice the edge. A stream may show none because it is warm already.
func (w *warmer) warm(rt cuda.Runtime, stream cuda.Stream) error {
	e := Env{Runtime: rt}
	source, err := e.Host(catalog.SettlingBytes, cuda.Pageable)
	if err != nil {
		return err
	}
	buffer, err := e.Malloc(catalog.SettlingBytes)
	times := make([]float64, cmp.Or(2*w.edge, catalog.SettlingCopies))
	for i := 0; err == nil && i < len(times); i++ {
		start := clock.Now()
		err = cmp.Or(rt.MemcpyAsync(buffer, source.Ptr, catalog.SettlingBytes, cuda.HostToDevice, stream), rt.StreamSynchronize(stream))
		times[i] = float64(clock.Now() - start)
	}
	if err == nil && w.edge == 0 {
		w.edge = stat.SlowStart(times)
	}
	return cmp.Or(err, e.Release())
}

// warmer returns a worker's Env.warmer, or nil. If it fails, the worker dies.
func (j job) warmer(link *worker.Link[outcome]) func(cuda.Runtime, cuda.Stream) {
	if !j.Warm {
		return nil
	}
	w := new(warmer)
	return func(rt cuda.Runtime, stream cuda.Stream) {
		link.Must(warming, func() error { return w.warm(rt, stream) })
	}
}

// stopWarming reports whether err is a worker's death in warming a stream. Then the
// session warms no more, so that only the cases which need the call at fault fail.
func (s *Session) stopWarming(err error) bool {
	death, died := errors.AsType[*worker.Death](err)
	if !died || death.Step != warming {
		return false
	}
	s.unwarmed = "streams could not be warmed, so small copies may read a few percent slow: " + cmp.Or(death.Cause, fault.Describe(err, s.scope.API, "").Message)
	return true
}

package bench

import (
	"cmp"
	"errors"

	"gpubench/cuda"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/worker"
	"gpubench/internal/text/units"
)

// On an H100, work is slower until 4 MiB have gone through its stream: copies of
// 4 KiB by 6%, and of 64 KiB by 46%. Waiting does not end that, and a short series
// cannot tell it from a steady state.
const (
	warmBytes = 8 * units.MiB
	warmCopy  = 64 * units.KiB
)

// warming is the step of a worker that is warming a stream. No case has it.
const warming = -1

func warmStream(rt cuda.Runtime, stream cuda.Stream) error {
	e := Env{Runtime: rt}
	source, err := e.Host(warmCopy, cuda.Pageable)
	if err != nil {
		return err
	}
	buffer, err := e.Malloc(warmCopy)
	for sent := 0; err == nil && sent < warmBytes; sent += warmCopy {
		err = cmp.Or(rt.MemcpyAsync(buffer, source.Ptr, warmCopy, cuda.HostToDevice, stream), rt.StreamSynchronize(stream))
	}
	return cmp.Or(err, e.Release())
}

// warmer returns a worker's Env.warmer, or nil. If it fails, the worker dies.
func (j job) warmer(link *worker.Link[outcome]) func(cuda.Runtime, cuda.Stream) {
	if !j.Warm {
		return nil
	}
	return func(rt cuda.Runtime, stream cuda.Stream) {
		link.Must(warming, func() error { return warmStream(rt, stream) })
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

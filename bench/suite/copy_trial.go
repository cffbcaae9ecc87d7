package suite

import (
	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/verify"
)

// plainUpload is the copy that most programs make.
var plainUpload = copyStyle{kind: cuda.HostToDevice, until: untilDone}

func (s copyStyle) waitCall() cuda.Call {
	if s.async {
		return cuda.CallStreamSynchronize
	}
	return cuda.CallDeviceSynchronize
}

// followsKernel reports whether a running kernel is ahead of the copy. Events
// need one too: an idle device passes the first at once, and would then count
// the host's time in the copy call.
func (s copyStyle) followsKernel() bool { return s.busy || s.until == untilEvent }

// queue returns the stream that the style's copies go to, and the call that
// waits for them. Synchronous copies go to the legacy default stream.
func (s copyStyle) queue(e *bench.Env) (stream cuda.Stream, wait func() error, err error) {
	rt := e.Runtime
	if !s.async {
		return cuda.DefaultStream, rt.DeviceSynchronize, nil
	}
	stream, err = bench.Shared(e, "copy stream", warmStream)
	return stream, func() error { return rt.StreamSynchronize(stream) }, err
}

func warmStream(e *bench.Env) (cuda.Stream, error) {
	stream, err := e.Stream()
	if err == nil {
		e.WarmStream(stream)
	}
	return stream, err
}

func prepareCopy(e *bench.Env, s copyStyle, at place, size int) (bench.Trial, error) {
	memory, err := copyPlace(e, "place", at, s.offset+size)
	if err != nil {
		return bench.Trial{}, err
	}
	other, trial, err := copyEnds(e, s, memory, size)
	if err != nil {
		return bench.Trial{}, err
	}
	stream, wait, err := s.queue(e)
	if err != nil {
		return bench.Trial{}, err
	}
	call := memory.copier(s, other, size, stream)
	trial.Replay = true
	switch s.until {
	case untilDone:
		trial.Run = inTurn(call, wait)
	case untilReturn:
		trial.Run, trial.After = call, wait
	case untilEvent:
		trial.Measure, err = betweenEvents(e, stream, call, wait)
	}
	if err == nil && s.followsKernel() {
		kernel, err := busyKernel(e)
		if err != nil {
			return bench.Trial{}, err
		}
		trial.Before, trial.Verify = kernel.starter(stream), inTurn(trial.Verify, kernel.verify)
	}
	return trial, err
}

// copyEnds returns the copy's other end, and a Trial that can Renew and Verify its data.
func copyEnds(e *bench.Env, s copyStyle, memory deviceMemory, size int) (cuda.Ptr, bench.Trial, error) {
	host, err := copyHost(e, "end", size, s.host)
	if err != nil {
		return 0, bench.Trial{}, err
	}
	arrived := func() error { return memory.expect(s.offset, host.Bytes) }
	switch s.kind {
	case cuda.DeviceToDevice:
		source, err := copyPlace(e, "source", inBuffer, size)
		return source.ptr, bench.Trial{Renew: source.seeder(0, host), Verify: arrived}, err
	case cuda.DeviceToHost:
		want, err := copyHost(e, "wanted", size, cuda.Pageable)
		return host.Ptr, bench.Trial{
			Renew:  inTurn(memory.seeder(s.offset, want), func() error { verify.Spoil(host.Bytes, want.Bytes); return nil }),
			Verify: func() error { return verify.Equal(host.Bytes, want.Bytes) },
		}, err
	}
	return host.Ptr, bench.Trial{Renew: refill(host), Verify: arrived}, nil
}

// seeder returns a function that puts a new pattern in h and in the memory, for
// a copy that starts on the device. It uses the asynchronous calls, so that no
// synchronous one is checked against itself, and a kernel checks it in turn.
func (m deviceMemory) seeder(offset int, h cuda.Host) func() error {
	rt, s := m.env.Runtime, copyStyle{kind: cuda.HostToDevice, async: true, offset: offset}
	return inTurn(refill(h), m.copier(s, h.Ptr, len(h.Bytes), cuda.DefaultStream), rt.DeviceSynchronize, func() error {
		return blame(m.expect(offset, h.Bytes), rt.API().Name(m.call(s)))
	})
}

// betweenEvents returns a Trial.Measure that times call by the device's clock.
func betweenEvents(e *bench.Env, stream cuda.Stream, call, wait func() error) (func(*bench.Reading) error, error) {
	rt := e.Runtime
	start, err := e.Event()
	if err != nil {
		return nil, err
	}
	end, err := e.Event()
	run := inTurn(
		func() error { return rt.EventRecord(start, stream) },
		call,
		func() error { return rt.EventRecord(end, stream) },
		wait,
	)
	return func(r *bench.Reading) error {
		if err := run(); err != nil {
			return err
		}
		elapsed, err := rt.EventElapsedTime(start, end)
		r.Values[0] = float64(elapsed)
		return err
	}, err
}

func prepareKernelAlone(e *bench.Env, s copyStyle) (bench.Trial, error) {
	stream, wait, err := s.queue(e)
	if err != nil {
		return bench.Trial{}, err
	}
	kernel, err := busyKernel(e)
	if err != nil {
		return bench.Trial{}, err
	}
	return bench.Trial{Before: kernel.starter(stream), Run: wait, Replay: true, Verify: kernel.verify}, nil
}

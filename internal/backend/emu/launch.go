package emu

import (
	"errors"
	"math"
	"slices"
	"time"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/cudaerr"
)

// launch is a kernel with its shape and arguments.
type launch struct {
	kernel *kernel
	shape  cuda.Shape
	args   []cuda.Arg
}

func (e *emulator) Bind(h cuda.Kernel, shape cuda.Shape, args ...cuda.Arg) (cuda.Launch, error) {
	const c = cuda.CallLaunchKernel
	k := e.kernels.Get(h)
	if k == nil {
		return 0, refuse(c, cudaerr.InvalidDeviceFunction, "%#x is no registered kernel", h)
	}
	spec := k.module.handles.Image.Kernels[k.index]
	if len(args) != len(spec.Params) {
		return 0, refuse(c, cudaerr.InvalidValue, "%s takes %d arguments, not %d", spec.Name, len(spec.Params), len(args))
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if len(arg.Value) != spec.Params[i] {
			return 0, refuse(c, cudaerr.InvalidValue, "argument %d of %s has %d bytes, not %d", i, spec.Name, spec.Params[i], len(arg.Value))
		}
		if arg.At == 0 {
			args[i].Value = slices.Clone(arg.Value)
		}
	}
	return e.launches.Add(&launch{k, shape, args}), nil
}

func (e *emulator) Unbind(l cuda.Launch) { e.launches.Remove(l) }

func (e *emulator) LaunchKernel(h cuda.Launch, sh cuda.Stream) error {
	const c = cuda.CallLaunchKernel
	d, s, err := e.beginOn(c, sh)
	if err != nil {
		return err
	}
	if s.device != d {
		return refuse(c, cudaerr.InvalidResourceHandle, "the stream belongs to device %d, and device %d is current", s.device.ordinal, d.ordinal)
	}
	l := e.launches.Get(h)
	if l == nil {
		return refuse(c, cudaerr.InvalidDeviceFunction, "%#x is no bound kernel", h)
	}
	w := work{call: c, stream: s, device: d}
	w.kernel, err = e.prepare(l, d)
	if err != nil {
		return err
	}
	if g := s.capture.Load(); g != nil {
		l.pack(&w.kernel, nil, false)
		g.add(w)
		return nil
	}
	e.queue.mu.Lock()
	defer e.queue.mu.Unlock()
	e.queue.params = l.pack(&w.kernel, e.queue.params, e.plants[c].corrupt)
	return e.enqueueLocked(w)
}

// prepare checks l for device d, and returns it without its parameters.
func (e *emulator) prepare(l *launch, d *device) (ptx.Launch, error) {
	const c = cuda.CallLaunchKernel
	in, err := e.load(c, l.kernel.module, d)
	if err != nil {
		return ptx.Launch{}, err
	}
	k := in.kernels[l.kernel.index]
	if err := k.Decode(); err != nil {
		return ptx.Launch{}, refuse(c, cudaerr.InvalidPtx, "%v", err)
	}
	blocks, threads := l.shape.Blocks, l.shape.Threads
	if blocks < 1 || blocks > math.MaxInt32 || threads < 1 || threads > k.MaxThreads {
		return ptx.Launch{}, refuse(c, cudaerr.InvalidConfiguration, "%s cannot run as %d blocks of %d threads", k.Name, blocks, threads)
	}
	for i, arg := range l.args {
		if arg.At != 0 && e.memory.find(arg.At) == nil {
			return ptx.Launch{}, refuse(c, cudaerr.InvalidValue, "argument %d of %s lies in no host memory", i, k.Name)
		}
	}
	return ptx.Launch{Kernel: k, Instance: &in.Instance, Blocks: blocks, Threads: threads}, nil
}

// pack appends the arguments to buffer and makes them k's parameters. corrupt
// spoils the first byte passed from host memory, and leaves pointers and sizes alone.
func (l *launch) pack(k *ptx.Launch, buffer []byte, corrupt bool) []byte {
	start := len(buffer)
	buffer = slices.Grow(buffer, k.Kernel.ParamBytes)[:start+k.Kernel.ParamBytes]
	k.Params = buffer[start:]
	for i, arg := range l.args {
		offset := k.Kernel.Params[i].Offset
		copy(k.Params[offset:], arg.Value)
		if corrupt && arg.At != 0 {
			k.Params[offset] ^= wrongBits
			corrupt = false
		}
	}
	return buffer
}

// run runs a queued kernel. A fault poisons the process.
func (e *emulator) run(w *work) {
	var start time.Duration
	if e.transfer > 0 {
		start = e.timer.now()
	}
	if fault, ok := errors.AsType[*ptx.Fault](w.device.machine.Run(w.kernel)); ok {
		e.poison.CompareAndSwap(nil, refuse(cuda.CallLaunchKernel, fault.Code, "%v", fault))
	}
	if e.transfer > 0 {
		w.stream.occupy(start, e.timer.now()-start)
	}
}

func (e *emulator) BindGrid(k cuda.Kernel, grid cuda.Grid, args ...cuda.Arg) (cuda.Launch, error) {
	shape, err := grid.Shape()
	if err != nil {
		return 0, err
	}
	return e.Bind(k, shape, args...)
}

// Package opencl implements cuda.Runtime on the system's OpenCL loader, with
// the calls of OpenCL 1.2.
//
// Each device has a context of its own. A stream is an in-order command queue,
// a __constant__ variable is a read-only buffer on each device, and a device
// address is a number that stands for a buffer and an offset into it. Calls on
// one device take turns; calls on different devices run side by side.
package opencl

import (
	"slices"
	"sync"

	"gpubench/cuda"
	"gpubench/internal/ffi/handle"
	"gpubench/internal/ffi/threadlocal"
)

// backend is a loaded OpenCL.
type backend struct {
	cl      *loader
	trace   *cuda.Trace
	current *threadlocal.Int
	// devices finds the devices at its first call.
	devices func() ([]*device, error)

	// mu guards the two fields below it. No device is locked under it.
	mu      sync.Mutex
	modules map[*cuda.Image]*cuda.Module
	hosts   map[cuda.Ptr]*hostBlock

	buffers  handle.Table[uint64, buffer]
	symbols  handle.Table[cuda.Symbol, symbol]
	kernels  handle.Table[cuda.Kernel, kernel]
	launches handle.Table[cuda.Launch, launch]
	streams  handle.Table[cuda.Stream, queue]
	events   handle.Table[cuda.Event, event]
}

// Open loads the system's OpenCL loader and calls nothing in it.
//
// The devices of all platforms are numbered together, GPUs first and CPUs last.
// If visible is not empty, the Runtime has only the devices with those numbers,
// renumbered from 0 in that order.
func Open(visible []int, trace *cuda.Trace) (cuda.Runtime, error) {
	return open(systemLoader(), visible, trace)
}

func open(path string, visible []int, trace *cuda.Trace) (cuda.Runtime, error) {
	cl, err := load(path)
	if err != nil {
		return nil, err
	}
	b := &backend{cl: cl, trace: trace, modules: map[*cuda.Image]*cuda.Module{}, hosts: map[cuda.Ptr]*hostBlock{}}
	b.current, err = threadlocal.New()
	if err != nil {
		return nil, err
	}
	visible = slices.Clone(visible)
	b.devices = sync.OnceValues(func() ([]*device, error) { return discover(cl, visible) })
	return b, nil
}

// Nop asks for a null event to be retained, which the loader itself refuses
// without waking a driver.
func (b *backend) Nop() { b.cl.RetainEvent.status(0) }

package emu

import (
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// maxContexts is how many contexts fit beside those that the devices start with.
// Each is a device of its own here, so that none waits for another.
const maxContexts = 64

func (e *emulator) ContextCreate(ordinal int) (int, error) {
	const c = cuda.CallCtxCreate
	if err := e.enter(c); err != nil {
		return 0, err
	}
	if ordinal < 0 || ordinal >= len(e.devices) {
		return 0, refuse(c, cudaerr.InvalidDevice, "no device %d among %d", ordinal, len(e.devices))
	}
	i := int(e.contextsMade.Add(1)) - 1
	if i >= maxContexts {
		return 0, refuse(c, cudaerr.MemoryAllocation, "the emulator has room for %d further contexts", maxContexts)
	}
	d := newDevice(len(e.devices)+i, e.devices[ordinal].index, &e.memory)
	e.contexts[i].Store(d)
	e.current.Set(d.ordinal)
	e.activate(d)
	return d.ordinal, nil
}

// added returns the context from ContextCreate that ordinal stands for, or nil.
func (e *emulator) added(ordinal int) *device {
	if i := ordinal - len(e.devices); i >= 0 && i < maxContexts {
		return e.contexts[i].Load()
	}
	return nil
}

// DeviceReset unloads the device's modules. It leaves allocations as they are.
func (e *emulator) DeviceReset() error {
	const c = cuda.CallDeviceReset
	d, err := e.begin(c)
	if err != nil {
		return err
	}
	if err := e.drain(c); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range e.modules {
		m.instances[d.ordinal] = instance{}
	}
	d.symbols.Store(new([]located))
	d.peers.Store(0)
	return nil
}

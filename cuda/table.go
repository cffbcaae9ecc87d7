package cuda

import (
	"slices"
	"sync"
	"sync/atomic"

	"gpubench/internal/ffi/handle"
)

type table[T any] = handle.Table[uint64, T]

// perDevice caches one address or handle for each device. Reading takes no lock.
type perDevice struct {
	filling sync.Mutex
	values  atomic.Pointer[[]uintptr]
}

// get returns zero for a device that has no value yet.
func (p *perDevice) get(ordinal int) uintptr {
	if values := p.values.Load(); values != nil && uint(ordinal) < uint(len(*values)) {
		return (*values)[ordinal]
	}
	return 0
}

// fill returns the device's value, which find supplies unless it has before.
func (p *perDevice) fill(ordinal int, find func() (uint64, error)) (uintptr, error) {
	p.filling.Lock()
	defer p.filling.Unlock()
	if value := p.get(ordinal); value != 0 {
		return value, nil
	}
	value, err := find()
	if err != nil {
		return 0, err
	}
	var old []uintptr
	if values := p.values.Load(); values != nil {
		old = *values
	}
	values := make([]uintptr, max(len(old), ordinal+1))
	copy(values, old)
	values[ordinal] = uintptr(value)
	p.values.Store(&values)
	return uintptr(value), nil
}

// forget drops the device's value, if it has one.
func (p *perDevice) forget(ordinal int) {
	p.filling.Lock()
	defer p.filling.Unlock()
	if p.get(ordinal) != 0 {
		values := slices.Clone(*p.values.Load())
		values[ordinal] = 0
		p.values.Store(&values)
	}
}

package opencl

import "sync"

// table issues handles for values. A handle is never zero and never reused.
type table[H ~uint64, V any] struct {
	mu     sync.RWMutex
	last   H
	values map[H]*V
}

func (t *table[H, V]) add(value *V) H {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[H]*V{}
	}
	t.last++
	t.values[t.last] = value
	return t.last
}

// get returns nil for a handle that was never issued or has been removed.
func (t *table[H, V]) get(handle H) *V {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.values[handle]
}

// remove returns what get would have.
func (t *table[H, V]) remove(handle H) *V {
	t.mu.Lock()
	defer t.mu.Unlock()
	value := t.values[handle]
	delete(t.values, handle)
	return value
}

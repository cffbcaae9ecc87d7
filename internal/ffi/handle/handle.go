// Package handle gives a back end's objects the numbers that callers know them by.
package handle

import (
	"sync"
	"sync/atomic"
)

// Table issues handles of type H, from 1 and never twice. Reading takes no lock, so that
// threads that are being timed do not meet in it.
type Table[H ~uint64, T any] struct {
	adding sync.Mutex
	slots  atomic.Pointer[[]*atomic.Pointer[T]]
}

// Add returns a new handle for value.
func (t *Table[H, T]) Add(value *T) H {
	t.adding.Lock()
	defer t.adding.Unlock()
	var slots []*atomic.Pointer[T]
	if old := t.slots.Load(); old != nil {
		slots = *old
	}
	slot := new(atomic.Pointer[T])
	slot.Store(value)
	slots = append(slots, slot)
	t.slots.Store(&slots)
	return H(len(slots))
}

// Get returns nil for a handle that was never issued or was removed.
func (t *Table[H, T]) Get(handle H) *T {
	slots := t.slots.Load()
	if slots == nil || handle-1 >= H(len(*slots)) {
		return nil
	}
	return (*slots)[handle-1].Load()
}

// Remove forgets handle, and returns what Get would have.
func (t *Table[H, T]) Remove(handle H) *T {
	if t.Get(handle) == nil {
		return nil
	}
	return (*t.slots.Load())[handle-1].Swap(nil)
}

// All yields every value that has not been removed.
func (t *Table[H, T]) All(yield func(*T) bool) {
	if slots := t.slots.Load(); slots != nil {
		for _, slot := range *slots {
			if value := slot.Load(); value != nil && !yield(value) {
				return
			}
		}
	}
}

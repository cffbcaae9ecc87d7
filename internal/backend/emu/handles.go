package emu

import (
	"sync"
	"sync/atomic"
)

// lastHandle is shared by every table, so that no handle is ever valid twice
// or for two kinds of thing.
var lastHandle atomic.Uint64

// handles maps handles of type H to objects. The zero value is empty.
type handles[H ~uint64, T any] struct {
	mu      sync.RWMutex
	objects map[H]*T
}

func (t *handles[H, T]) add(object *T) H {
	h := H(lastHandle.Add(1))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects == nil {
		t.objects = map[H]*T{}
	}
	t.objects[h] = object
	return h
}

// get returns h's object, or nil.
func (t *handles[H, T]) get(h H) *T {
	t.mu.RLock()
	object := t.objects[h]
	t.mu.RUnlock()
	return object
}

// remove forgets h and returns its object, or nil.
func (t *handles[H, T]) remove(h H) *T {
	t.mu.Lock()
	defer t.mu.Unlock()
	object := t.objects[h]
	delete(t.objects, h)
	return object
}

package ffi

import (
	"sync"
	"unsafe"
)

// Scratch is a few words that C may read and write during one Call: a place for
// results that costs no allocation. It is 16-aligned and never moves.
type Scratch [4]uint64

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow returns a zeroed Scratch, to be given back with Return.
func Borrow() *Scratch {
	s := scratches.Get().(*Scratch)
	*s = Scratch{}
	return s
}

// Addr returns the address of a word, which is valid until Return.
func (s *Scratch) Addr(word int) uintptr { return uintptr(unsafe.Pointer(&s[word])) }

// Return gives s back, and returns its first word.
func (s *Scratch) Return() uint64 {
	first := s[0]
	if r := recording.Load(); r != nil {
		r.scratches = append(r.scratches, s)
	} else {
		scratches.Put(s)
	}
	return first
}

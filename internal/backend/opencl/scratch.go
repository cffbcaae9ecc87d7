package opencl

import (
	"unsafe"
)

// wordBytes is the size of a handle, a size_t and a cl_ulong.
const wordBytes = 8

// scratch holds what calls take by address. Like an ffi.Scratch it lies in the
// heap and never moves. Its device's lock guards it.
type scratch struct {
	status, value, event word
	list                 [3]word
}

// word is one element of a scratch. A narrower integer lies in its low bytes.
type word uintptr

func (w *word) get() uintptr { return uintptr(*w) }

func (w *word) address() uintptr { return uintptr(unsafe.Pointer(w)) }

// holding stores value and returns the word's address.
func (w *word) holding(value uintptr) uintptr {
	*w = word(value)
	return w.address()
}

package opencl

import (
	"errors"
	"unsafe"

	"gpubench/internal/ffi"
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

// lend gives use the address of a copy of data outside Go's heap, which a NUL
// byte follows. What C writes there is copied back.
func lend(data []byte, use func(address uintptr) error) error {
	block, err := ffi.Alloc(len(data) + 1)
	if err != nil {
		return err
	}
	copy(block, data)
	err = use(ffi.Addr(block))
	copy(data, block)
	return errors.Join(err, ffi.Free(block))
}

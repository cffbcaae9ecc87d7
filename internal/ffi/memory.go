package ffi

import (
	"cmp"
	"fmt"
	"sync"
	"unsafe"
)

// Alloc returns zeroed, page-aligned, pageable memory outside Go's heap.
func Alloc(bytes int) ([]byte, error) {
	if bytes < 0 {
		return nil, fmt.Errorf("cannot allocate %d bytes of host memory", bytes)
	}
	size := max(bytes, 1) // so that an empty block has an address too
	start, err := reserve(size)
	if err != nil {
		return nil, fmt.Errorf("cannot allocate %d bytes of host memory: %w", bytes, err)
	}
	return unsafe.Slice((*byte)(start), size)[:bytes], nil
}

// Free releases a block from Alloc.
func Free(block []byte) error {
	if err := release(unsafe.Pointer(unsafe.SliceData(block)), cap(block)); err != nil {
		return fmt.Errorf("cannot free host memory: %w", err)
	}
	return nil
}

// Lend gives use the address of a copy of data outside Go's heap, which a NUL
// byte follows. What C writes there is copied back.
func Lend(data []byte, use func(address uintptr) error) error {
	block, err := Alloc(len(data) + 1)
	if err != nil {
		return err
	}
	copy(block, data)
	err = use(Addr(block))
	copy(data, block)
	return cmp.Or(err, Free(block))
}

// Addr returns the address of a block that lies outside Go's heap.
func Addr(block []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

// Bytes returns the memory at addr, which lies outside Go's heap.
func Bytes(addr uintptr, bytes int) []byte { return unsafe.Slice(At[byte](addr), bytes) }

// At returns the T at addr, which lies outside Go's heap.
func At[T any](addr uintptr) *T { return *(**T)(unsafe.Pointer(&addr)) }

// GoString copies the C string at addr. A null pointer is the empty string.
func GoString(addr uintptr) string {
	if addr == 0 {
		return ""
	}
	n := 0
	for *At[byte](addr + uintptr(n)) != 0 {
		n++
	}
	return string(Bytes(addr, n))
}

// kept is the unused end of the latest chunk that Keep took from Alloc.
var kept struct {
	sync.Mutex
	spare []byte
}

// Keep copies data to 16-aligned memory outside Go's heap that is never freed,
// for a library that holds on to its arguments. A NUL byte follows the copy.
func Keep(data []byte) (uintptr, error) {
	const alignment, chunk = 16, 64 << 10
	size := (len(data) + alignment) / alignment * alignment
	kept.Lock()
	defer kept.Unlock()
	if size > len(kept.spare) {
		fresh, err := Alloc(max(size, chunk))
		if err != nil {
			return 0, err
		}
		kept.spare = fresh
	}
	block := kept.spare[:size]
	kept.spare = kept.spare[size:]
	copy(block, data)
	return Addr(block), nil
}

// CString returns s as a C string that is never freed.
func CString(s string) (uintptr, error) { return Keep([]byte(s)) }

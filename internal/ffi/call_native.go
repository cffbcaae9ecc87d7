//go:build linux && (amd64 || arm64)

package ffi

import (
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The addresses of the routines in native_*.s, which follow C's convention.
var callRoutine, replayRoutine uintptr

// cgocall is how the runtime enters C, with or without cgo. purego.SyscallN
// reaches it too, but takes longer to fill its frame than the call itself takes,
// and that would be timed with every call that is not replayed.
//
//go:linkname cgocall runtime.cgocall
//go:noescape
func cgocall(fn uintptr, arg unsafe.Pointer) int32

// call keeps its step on the goroutine's stack, which stays where it is while
// the goroutine is in C.
func call(f uintptr, args []uintptr) uintptr {
	s := step{function: f}
	copy(s.args[:len(args)], args)
	cgocall(callRoutine, unsafe.Pointer(&s))
	return s.args[0]
}

// clockRoutine is the function behind C++'s steady_clock.
var clockRoutine = sync.OnceValue(func() uintptr { return lookup(purego.RTLD_DEFAULT, "clock_gettime") })

func replay(t *tape) { cgocall(replayRoutine, unsafe.Pointer(t)) }

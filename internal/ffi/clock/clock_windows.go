// Package clock reads the finest monotonic clock that the system has.
package clock

import (
	"math/bits"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Go's own clock on Windows moves in steps of up to 15 ms.
var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
	epoch     = query(counter)
)

func query(function uintptr) (value uint64) {
	// Neither function can fail on any Windows that Go runs on.
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}

// Now returns the time since the process started.
func Now() time.Duration {
	hi, lo := bits.Mul64(query(counter)-epoch, uint64(time.Second))
	ns, _ := bits.Div64(hi, lo, frequency)
	return time.Duration(ns)
}

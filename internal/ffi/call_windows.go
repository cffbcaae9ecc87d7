package ffi

import "syscall"

func call(f uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(f, args...)
	return result
}

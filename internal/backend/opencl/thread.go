package opencl

import (
	"errors"
	"runtime"

	"gpubench/internal/ffi"
)

// threadLocal is an integer of which each OS thread has its own, at first zero.
type threadLocal struct {
	key         uintptr
	load, store ffi.Func
}

func newThreadLocal(s *scratch) (threadLocal, error) {
	exhausted := errors.New("the process has no thread-local storage left")
	if runtime.GOOS == "windows" {
		system, err := ffi.Open("kernel32.dll")
		if err != nil {
			return threadLocal{}, err
		}
		key := int32(system.Lookup("TlsAlloc").Call())
		if key < 0 {
			return threadLocal{}, exhausted
		}
		return threadLocal{uintptr(key), system.Lookup("TlsGetValue"), system.Lookup("TlsSetValue")}, nil
	}
	name := "libpthread.so.0"
	if runtime.GOOS == "darwin" {
		name = "/usr/lib/libSystem.B.dylib"
	}
	system, err := ffi.Open(name)
	if err != nil {
		return threadLocal{}, err
	}
	if int32(system.Lookup("pthread_key_create").Call(s.value.holding(0), 0)) != 0 {
		return threadLocal{}, exhausted
	}
	return threadLocal{s.value.get(), system.Lookup("pthread_getspecific"), system.Lookup("pthread_setspecific")}, nil
}

func (t threadLocal) get() int { return int(t.load.Call(t.key)) }

func (t threadLocal) set(value int) { t.store.Call(t.key, uintptr(value)) }

// Package threadlocal keeps a value for each OS thread, as CUDA keeps the current device.
package threadlocal

import (
	"errors"
	"runtime"
	"sync/atomic"

	"gpubench/internal/ffi"
)

// Int is a number for each OS thread, 0 at first. Go has no such thing,
// so it lives in the system's thread-local storage, where it ends with its
// thread and costs less than asking the kernel which thread is running.
type Int struct {
	key         uintptr
	load, store ffi.Func
	// used says that some thread has had a number other than 0.
	used atomic.Bool
}

// New takes a slot of the storage, until the Int is collected.
func New() (*Int, error) {
	// In every glibc, libpthread has the functions or loads the library that does.
	library, names := "libpthread.so.0", [4]string{"pthread_key_create", "pthread_key_delete", "pthread_getspecific", "pthread_setspecific"}
	switch runtime.GOOS {
	case "windows":
		library, names = "kernel32.dll", [4]string{"TlsAlloc", "TlsFree", "TlsGetValue", "TlsSetValue"}
	case "darwin":
		library = "/usr/lib/libSystem.B.dylib"
	}
	system, err := ffi.Open(library)
	if err != nil {
		return nil, err
	}
	key, ok := newKey(system.Lookup(names[0]))
	if !ok {
		return nil, errors.New("the system has no thread-local storage left")
	}
	t := &Int{key: key, load: system.Lookup(names[2]), store: system.Lookup(names[3])}
	free := system.Lookup(names[1])
	runtime.AddCleanup(t, func(key uintptr) { free.Call(key) }, key)
	return t, nil
}

func newKey(create ffi.Func) (key uintptr, ok bool) {
	if runtime.GOOS == "windows" {
		index := int32(create.Call())
		return uintptr(index), index >= 0
	}
	out := ffi.Borrow()
	ok = int32(create.Call(out.Addr(0), 0)) == 0
	return uintptr(out.Return()), ok
}

// Get returns the calling thread's number.
func (t *Int) Get() int {
	if !t.used.Load() {
		return 0
	}
	return t.Ask()
}

// Ask is Get by a foreign call, whether or not one is needed.
func (t *Int) Ask() int { return int(t.load.Call(t.key)) }

// Set changes the calling thread's number.
func (t *Int) Set(n int) {
	if n != 0 && !t.used.Load() {
		t.used.Store(true)
	}
	t.store.Call(t.key, uintptr(n))
}

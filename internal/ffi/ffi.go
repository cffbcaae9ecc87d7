// Package ffi calls C libraries that are loaded at run time, without cgo.
//
// Arguments and results are integers and pointers, one machine word each. A
// library stays loaded until the process ends, since GPU libraries start
// threads and do not survive being unloaded.
package ffi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
)

// Library is a loaded shared library.
type Library struct {
	handle uintptr
	path   string
}

// Open loads a library. A name without a folder is left to the loader's search
// path, which on Windows is the system folder alone and never the current one.
func Open(path string) (*Library, error) {
	if path == "" {
		return nil, errors.New("cannot load a library: no path given")
	}
	if strings.ContainsRune(path, 0) {
		return nil, fmt.Errorf("cannot load %q: the path holds a NUL byte", path)
	}
	handle, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	return &Library{handle: handle, path: path}, nil
}

// Lookup returns the exported function with this name, or zero if there is none.
func (l *Library) Lookup(name string) Func { return Func(lookup(l.handle, name)) }

// Path returns the file that the loader chose, or else the name given to Open.
func (l *Library) Path() string {
	if file := locate(l.handle); file != "" {
		return file
	}
	return l.path
}

// Func is the address of a C function. Calling the zero Func panics.
type Func uintptr

// Call calls f with at most twelve arguments, and allocates nothing. No argument
// may point into Go's memory, and f must not call back into Go: for either, use
// CallGo. A C function that returns an int leaves the upper half of the result
// undefined, so convert it to int32.
func (f Func) Call(args ...uintptr) uintptr {
	if f == 0 {
		panic("ffi: call of a function that was not found")
	}
	if r := recording.Load(); r != nil {
		r.add(f, args)
	}
	return call(uintptr(f), args)
}

// CallGo is Call for arguments that point into Go's memory, each written as
// uintptr(unsafe.Pointer(&x)) in the call itself. It moves them to the heap and
// keeps them alive until f returns; f must not keep them.
//
//go:uintptrescapes
func (f Func) CallGo(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(f), args...)
	return result
}

package opencl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"gpubench/internal/ffi"
)

// ErrNoLoader is in the chain of Open's error where OpenCL is not installed.
var ErrNoLoader = errors.New("no OpenCL loader is installed")

// loader holds the functions in use, which are all part of OpenCL 1.2. Each
// field has its function's name, less the "cl".
type loader struct {
	path string

	GetPlatformIDs, GetPlatformInfo, GetDeviceIDs, GetDeviceInfo function

	CreateContext, ReleaseContext, CreateCommandQueue, ReleaseCommandQueue, Flush, Finish function

	CreateBuffer, CreateSubBuffer, ReleaseMemObject, EnqueueMapBuffer, EnqueueUnmapMemObject function

	EnqueueWriteBuffer, EnqueueReadBuffer, EnqueueCopyBuffer function

	CreateProgramWithSource, BuildProgram, GetProgramBuildInfo, ReleaseProgram function

	CreateKernel, GetKernelInfo, GetKernelArgInfo, SetKernelArg, ReleaseKernel, EnqueueNDRangeKernel function

	EnqueueMarkerWithWaitList, EnqueueBarrierWithWaitList function

	WaitForEvents, GetEventProfilingInfo, RetainEvent, ReleaseEvent function
}

func (l *loader) functions() map[string]*function {
	all := map[string]*function{}
	for field, value := range reflect.ValueOf(l).Elem().Fields() {
		if field.IsExported() {
			all["cl"+field.Name] = value.Addr().Interface().(*function)
		}
	}
	return all
}

func systemLoader() string {
	switch runtime.GOOS {
	case "windows":
		return "OpenCL.dll"
	case "darwin":
		return "/System/Library/Frameworks/OpenCL.framework/OpenCL"
	}
	return "libOpenCL.so.1"
}

func load(path string) (*loader, error) {
	library, err := ffi.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w (it comes with a vendor's OpenCL driver): %w", ErrNoLoader, err)
	}
	l := &loader{path: library.Path()}
	for name, f := range l.functions() {
		*f = function{name: name, address: library.Lookup(name)}
		if f.address == 0 {
			return nil, fmt.Errorf("%s is no loader for OpenCL 1.2 or later: it lacks %s", l.path, name)
		}
	}
	return l, nil
}

// function is one of the loader's exports. Its methods cover the three forms
// that OpenCL's signatures take. No argument may point into Go's memory.
type function struct {
	name    string
	address ffi.Func
}

func (f *function) status(args ...uintptr) status { return status(f.address.Call(args...)) }

// call calls a function that returns its status.
func (f *function) call(args ...uintptr) error { return f.status(args...).err(f.name) }

// create calls a function that returns an object, and supplies its last
// parameter, which receives the status.
func (f *function) create(s *scratch, args ...uintptr) (uintptr, error) {
	var all [10]uintptr
	object := f.address.Call(append(append(all[:0], args...), s.status.holding(0))...)
	return object, status(s.status.get()).err(f.name)
}

// query calls a clGet…Info function, and supplies its last three parameters.
func (f *function) query(s *scratch, args ...uintptr) (info, error) {
	if err := f.call(append(slices.Clip(args), 0, 0, s.value.address())...); err != nil {
		return nil, err
	}
	value := make(info, s.value.get())
	return value, ffi.Lend(value, func(at uintptr) error { return f.call(append(slices.Clip(args), uintptr(len(value)), at, 0)...) })
}

// info is the answer to a query.
type info []byte

func (i info) text() string {
	text, _, _ := strings.Cut(string(i), "\x00")
	return strings.TrimSpace(text)
}

// number reads an unsigned integer of any width.
func (i info) number() int {
	var wide [8]byte
	copy(wide[:], i)
	return int(binary.LittleEndian.Uint64(wide[:]))
}

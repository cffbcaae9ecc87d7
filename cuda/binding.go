package cuda

import (
	"fmt"
	"sync"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// binding is the part of a back end that NVIDIA's runtime and driver share.
type binding struct {
	common
	dialect dialect
	api     API
	trace   *Trace
	// missing holds, for each Call, the error that it gives for want of an export.
	missing [len(callNames)]error
	// names holds the name of each function that was found.
	names map[ffi.Func]string
	// sink takes the result that Nop discards.
	sink uintptr

	// hosts maps the Ptr of each live Host to its hostBlock.
	hosts sync.Map
	// graphSources maps the Graph of each KernelNode to the graph that it was
	// instantiated from, without which the node cannot be named.
	graphSources sync.Map

	registering sync.Mutex
	onlyPTX     bool
	modules     map[*Image]*Module
	kernels     table[kernel]
	launches    table[launch]
}

// dialect is how the runtime and the driver differ when a call fails.
type dialect interface {
	// failed handles the failure of a call that needs a context.
	failed(f *function, code cudaerr.Code, args arguments) error
	// describe names a failure as the library would.
	describe(name string, code cudaerr.Code) *Error
}

// arguments is a copy of a call's argument list. Passing it by value keeps the
// list itself off the heap.
type arguments struct {
	words [11]uintptr
	count int
}

// load opens the library and resolves its exports, and makes no call into it.
// The library must export mark, or else it is not what kind says.
func (b *binding) load(path, kind, mark string, exports []export) error {
	lib, err := ffi.Open(path)
	if err != nil {
		return err
	}
	if lib.Lookup(mark) == 0 {
		return fmt.Errorf("%s is not %s: it does not export %s", path, kind, mark)
	}
	b.api.Library = lib.Path()
	b.api.Names = map[Call]string{}
	b.api.Replays = ffi.CanReplay()
	b.names = map[ffi.Func]string{}
	b.modules = map[*Image]*Module{}
	var named [len(callNames)]bool
	for _, e := range exports {
		found := e.resolve(lib)
		b.names[e.to.Func] = e.to.name
		for _, c := range e.calls {
			if !named[c] && e.to.name != b.api.Name(c) {
				b.api.Names[c] = e.to.name
			}
			named[c] = true
			if !found {
				b.lack(c, "the library does not export "+e.to.name)
			}
		}
	}
	b.sink, err = ffi.Keep(make([]byte, 8))
	return err
}

func (b *binding) lack(c Call, reason string) {
	if b.api.Missing == nil {
		b.api.Missing = map[Call]string{}
	}
	b.api.Missing[c] = reason
	b.missing[c] = &UnsupportedError{What: b.api.Name(c), Reason: reason}
}

func (b *binding) API() API { return b.api }

// enter starts a call, and fails if the library lacks it.
func (b *binding) enter(c Call) error {
	b.trace.Enter(c)
	return b.missing[c]
}

// call makes the call c, which is one function that needs a context.
func (b *binding) call(c Call, f *function, args ...uintptr) error {
	if err := b.enter(c); err != nil {
		return err
	}
	code := cudaerr.Code(f.Call(args...))
	if code == cudaerr.Success {
		return nil
	}
	var again arguments
	again.count = copy(again.words[:], args)
	return b.dialect.failed(f, code, again)
}

// create is call for a function whose first parameter takes its result.
func (b *binding) create(c Call, f *function, args ...uintptr) (uint64, error) {
	out := ffi.Borrow()
	all := [4]uintptr{out.Addr(0)}
	err := b.call(c, f, all[:1+copy(all[1:], args)]...)
	result := out.Return()
	if err != nil {
		return 0, err
	}
	return result, nil
}

// invoke calls a function that must not bring a context into being.
func (b *binding) invoke(f *function, args ...uintptr) error {
	if f.Func == 0 {
		return &UnsupportedError{What: f.name, Reason: "the library does not export it"}
	}
	if code := cudaerr.Code(f.Call(args...)); code != cudaerr.Success {
		return b.dialect.describe(f.name, code)
	}
	return nil
}

// query is invoke for a function whose first parameter takes its result.
func (b *binding) query(f *function, args ...uintptr) (uint64, error) {
	out := ffi.Borrow()
	all := [4]uintptr{out.Addr(0)}
	err := b.invoke(f, all[:1+copy(all[1:], args)]...)
	result := out.Return()
	if err != nil {
		return 0, err
	}
	return result, nil
}

// queryInt is query for a result that is a C int.
func (b *binding) queryInt(f *function, args ...uintptr) (int, error) {
	word, err := b.query(f, args...)
	return int(int32(word)), err
}

// refuse reports arguments that were not let through to the library.
func (b *binding) refuse(c Call, code cudaerr.Code, format string, args ...any) error {
	b.trace.Enter(c)
	err := b.dialect.describe(b.api.Name(c), code)
	err.Detail = "not called: " + fmt.Sprintf(format, args...)
	return err
}

// negative refuses a size or offset that C would read as a huge one.
func (b *binding) negative(c Call, bytes, offset int) error {
	return b.refuse(c, cudaerr.InvalidValue, "a size or offset of %d", min(bytes, offset))
}

package suite

import (
	"cmp"
	"fmt"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// place is memory on the device, and the way that a copy reaches it.
type place struct {
	name string
	// to and from are its arms as a destination and as a source.
	to, from string
	// symbol is a variable of kernels.Symbols, or empty for allocated memory.
	symbol string
	reach  placeReach
}

type placeReach int

const (
	bySymbolCall placeReach = iota
	lookedUpOnce
	lookedUpEachTime
	byAllocation
)

// inConstant, byAddress and byLookup are the same memory, so they differ in the
// look-up alone. byAddress and inBuffer are the same call, so they differ in the
// memory alone.
var (
	inConstant = place{"constant", catalog.ArmToConstant, catalog.ArmFromConstant, verify.ConstantTable, bySymbolCall}
	inDevice   = place{"device", catalog.ArmToDevice, catalog.ArmFromDevice, verify.DeviceTable, bySymbolCall}
	byAddress  = place{"address", catalog.ArmToAddress, catalog.ArmFromAddress, verify.ConstantTable, lookedUpOnce}
	byLookup   = place{"lookup", catalog.ArmToLookup, catalog.ArmFromLookup, verify.ConstantTable, lookedUpEachTime}
	inBuffer   = place{"buffer", catalog.ArmToMalloc, catalog.ArmFromMalloc, "", byAllocation}

	allPlaces = []place{inConstant, inDevice, byAddress, byLookup, inBuffer}
)

// holds returns why the place has no room for size bytes at offset, or nil.
func (at place) holds(offset, size int) error {
	for _, spec := range kernels.Symbols.Symbols {
		if spec.Name == at.symbol && offset+size > spec.Bytes {
			return &cuda.UnsupportedError{
				What:   "room for " + units.Size(offset+size),
				Reason: fmt.Sprintf("%s holds %s", spec.Name, units.Size(spec.Bytes)),
			}
		}
	}
	return nil
}

// usable returns why a copy cannot use the place, or would repeat another's work.
func (at place) usable(api cuda.API, offset, size int) error {
	var lacking error
	switch at {
	case inDevice, byLookup:
		lacking = api.Offers(cuda.DeviceSymbols)
	case byAddress: // without symbol calls, inConstant is this very copy
		lacking = api.Offers(cuda.SymbolCalls)
	}
	return cmp.Or(lacking, at.holds(offset, size))
}

func (at place) call(s copyStyle) cuda.Call {
	switch symbolic := at.reach == bySymbolCall; {
	case symbolic && s.kind == cuda.DeviceToHost:
		return cuda.CallMemcpyFromSymbol
	case symbolic && s.async:
		return cuda.CallMemcpyToSymbolAsync
	case symbolic:
		return cuda.CallMemcpyToSymbol
	case s.async:
		return cuda.CallMemcpyAsync
	}
	return cuda.CallMemcpy
}

func (at place) label(api cuda.API, s copyStyle) string {
	call := api.CopyName(at.call(s), s.kind) + " to "
	if s.kind == cuda.DeviceToHost {
		call = api.CopyName(at.call(s), s.kind) + " from "
	}
	switch at {
	case inConstant:
		return call + api.Word(cuda.TermConstant)
	case inDevice:
		return call + "__device__"
	case byAddress:
		return call + "the constant's saved address"
	case byLookup:
		return api.Name(cuda.CallGetSymbolAddress) + " + " + api.CopyName(at.call(s), s.kind)
	}
	return call + api.Word(cuda.TermAllocated)
}

// deviceMemory is a place, made ready on the current device.
type deviceMemory struct {
	place
	env    *bench.Env
	handle cuda.Symbol
	ptr    cuda.Ptr
}

// open makes the place ready for bytes bytes. For a place that symbol calls
// reach, it makes no call that needs a context.
func (at place) open(e *bench.Env, bytes int) (m deviceMemory, err error) {
	m = deviceMemory{place: at, env: e}
	if at.reach == byAllocation {
		m.ptr, err = e.Malloc(bytes)
		return m, err
	}
	m.handle, err = e.Symbol(kernels.Symbols, at.symbol)
	if err == nil && at.reach == lookedUpOnce {
		m.ptr, err = e.Runtime.GetSymbolAddress(m.handle)
	}
	return m, err
}

// copier returns the call that copies size bytes between the memory and other.
func (m deviceMemory) copier(s copyStyle, other cuda.Ptr, size int, stream cuda.Stream) func() error {
	rt, symbol, ptr, kind, offset := m.env.Runtime, m.handle, m.ptr, s.kind, s.offset
	switch m.call(s) {
	case cuda.CallMemcpyToSymbol:
		return func() error { return rt.MemcpyToSymbol(symbol, other, size, offset, kind) }
	case cuda.CallMemcpyToSymbolAsync:
		return func() error { return rt.MemcpyToSymbolAsync(symbol, other, size, offset, kind, stream) }
	case cuda.CallMemcpyFromSymbol:
		return func() error { return rt.MemcpyFromSymbol(other, symbol, size, offset, kind) }
	}
	lookUp, async := m.reach == lookedUpEachTime, s.async
	return func() (err error) {
		if lookUp {
			ptr, err = rt.GetSymbolAddress(symbol)
			if err != nil {
				return err
			}
		}
		switch {
		case kind == cuda.DeviceToHost:
			return rt.Memcpy(other, ptr.Add(offset), size, kind)
		case async:
			return rt.MemcpyAsync(ptr.Add(offset), other, size, kind, stream)
		}
		return rt.Memcpy(ptr.Add(offset), other, size, kind)
	}
}

// bindReader binds the kernel that copies size bytes of constant or allocated memory to out.
func (m deviceMemory) bindReader(out cuda.Ptr, size int, shape cuda.Shape) (cuda.Launch, error) {
	offset, bytes := cuda.Uint32Arg(0), cuda.Uint32Arg(uint32(size))
	if m.place == inBuffer {
		return m.env.Bind(kernels.Symbols, "peek_buffer", shape, cuda.PtrArg(out), cuda.PtrArg(m.ptr), offset, bytes)
	}
	return m.env.Bind(kernels.Symbols, "peek_constant", shape, cuda.PtrArg(out), offset, bytes)
}

// expect has a kernel on the current device check that the memory holds want at offset.
func (m deviceMemory) expect(offset int, want []byte) error {
	reader, err := bench.Shared(m.env, "host reader", func(e *bench.Env) (*verify.Reader, error) { return verify.NewReader(e.Runtime) })
	switch {
	case err != nil:
		return err
	case m.symbol == verify.ConstantTable:
		return reader.Constant(offset, want)
	case m.symbol == verify.DeviceTable:
		return reader.Device(offset, want)
	}
	return reader.Buffer(m.ptr, offset, want)
}

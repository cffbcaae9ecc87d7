package cuda

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"gpubench/internal/backend/origin"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// libcudart is the back end on NVIDIA's runtime.
type libcudart struct {
	binding

	lastError, errorName, runtimeVersion, properties, setDevice, enablePeer function
	registerFatbin, registerFunction, registerVar, registerEnd              function
	symbolAddress, launchKernel                                             function
	memcpy, memcpyAsync, toSymbol, toSymbolAsync, fromSymbol, peerAsync     function
	disablePeer, reset, entryPoint                                          function

	// driver finds the driver's own functions at its first call.
	driver func() (*driverCalls, error)
	added  atomic.Pointer[[]addedContext]
}

// OpenRuntime loads NVIDIA's runtime library, libcudart 12 or later, and makes
// no call into it. trace may be nil. A function that the library does not
// export costs only the calls that need it: see API.Missing.
func OpenRuntime(path string, trace *Trace) (Runtime, error) {
	r := &libcudart{}
	r.driver = sync.OnceValues(r.findDriverCalls)
	r.dialect, r.trace, r.api.Backend = r, trace, origin.CUDA
	if err := r.load(path, "a CUDA runtime library", "cudaRuntimeGetVersion", r.exports()); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *libcudart) exports() []export {
	return append([]export{
		need(&r.lastError, "cudaGetLastError"),
		need(&r.errorName, "cudaGetErrorName"),
		need(&r.runtimeVersion, "cudaRuntimeGetVersion", CallGetVersion),
		// CUDA 13 dropped the suffix.
		need(&r.properties, "cudaGetDeviceProperties_v2 cudaGetDeviceProperties", CallGetDeviceProperties),
		need(&r.setDevice, "cudaSetDevice", CallSetDevice),
		need(&r.enablePeer, "cudaDeviceEnablePeerAccess", CallDeviceEnablePeerAccess),
		need(&r.disablePeer, "cudaDeviceDisablePeerAccess", CallDeviceDisablePeerAccess),
		need(&r.reset, "cudaDeviceReset", CallDeviceReset),
		need(&r.entryPoint, "cudaGetDriverEntryPointByVersion cudaGetDriverEntryPoint"),
		need(&r.registerFatbin, "__cudaRegisterFatBinary", CallRegister),
		need(&r.registerFunction, "__cudaRegisterFunction", CallRegister),
		need(&r.registerVar, "__cudaRegisterVar", CallRegister),
		need(&r.registerEnd, "__cudaRegisterFatBinaryEnd", CallRegister),
		need(&r.symbolAddress, "cudaGetSymbolAddress", CallGetSymbolAddress),
		need(&r.launchKernel, "cudaLaunchKernel", CallLaunchKernel),
		need(&r.memcpy, "cudaMemcpy", CallMemcpy),
		need(&r.memcpyAsync, "cudaMemcpyAsync", CallMemcpyAsync),
		need(&r.toSymbol, "cudaMemcpyToSymbol", CallMemcpyToSymbol),
		need(&r.toSymbolAsync, "cudaMemcpyToSymbolAsync", CallMemcpyToSymbolAsync),
		need(&r.fromSymbol, "cudaMemcpyFromSymbol", CallMemcpyFromSymbol),
		need(&r.peerAsync, "cudaMemcpyPeerAsync", CallMemcpyPeerAsync),
	}, r.common.exports(func(symbol, _ string) string { return symbol })...)
}

func (r *libcudart) failed(f *function, code cudaerr.Code, _ arguments) error {
	return r.describe(f.name, code)
}

// describe also clears the thread's last error, which would otherwise wait for
// whoever next asks for it.
func (r *libcudart) describe(name string, code cudaerr.Code) *Error {
	if r.lastError.Func != 0 {
		r.lastError.Call()
	}
	err := &Error{Func: name, Code: code}
	if !code.Known() && r.errorName.Func != 0 {
		err.Native = fmt.Sprintf("%s (%d)", ffi.GoString(r.errorName.Call(uintptr(code))), int32(code))
	}
	return err
}

func (r *libcudart) Nop() {
	r.trace.Enter(CallGetVersion)
	r.runtimeVersion.Call(r.sink)
}

// Versions leaves Driver empty where no driver is installed. If only the
// driver's version cannot be had, the runtime's comes with the error.
func (r *libcudart) Versions() (Versions, error) {
	if err := r.enter(CallGetVersion); err != nil {
		return Versions{}, err
	}
	own, err := r.queryInt(&r.runtimeVersion)
	if err != nil {
		return Versions{}, err
	}
	driver, err := r.queryInt(&r.driverVersion)
	return Versions{Runtime: versionText(own), Driver: versionText(driver)}, err
}

func (r *libcudart) DeviceCount() (int, error) {
	count, err := r.create(CallGetDeviceCount, &r.deviceCount)
	return int(int32(count)), err
}

func (r *libcudart) Device(ordinal int) (Device, error) {
	if err := r.enter(CallGetDeviceProperties); err != nil {
		return Device{}, err
	}
	count, err := r.queryInt(&r.deviceCount)
	if err != nil {
		return Device{}, err
	}
	if ordinal < 0 || ordinal >= count {
		return Device{}, r.noDevice(CallGetDeviceProperties, ordinal)
	}
	// cudaDeviceProp takes about 1 KiB. Only its first two fields, the name and
	// the UUID, lie at the same offsets in every version.
	const propertyBytes, uuidOffset = 16 << 10, 256
	d := Device{Ordinal: ordinal}
	err = withBuffer(propertyBytes, func(properties uintptr) error {
		err := r.invoke(&r.properties, properties, uintptr(ordinal))
		d.Name = ffi.GoString(properties)
		d.UUID = d.uuidText(properties + uuidOffset)
		return err
	})
	if err != nil {
		return Device{}, err
	}
	if d.MIG() {
		// Nothing says whether the runtime gives the instance's UUID or the card's.
		if uuid, err := r.instanceUUID(d); err == nil {
			d.UUID = uuid
		}
	}
	handles := make([]uintptr, count)
	for i := range handles {
		handles[i] = uintptr(i)
	}
	err = r.inspect(&d, handles)
	return d, err
}

func (r *libcudart) Register(image *Image) (*Module, error) { return r.register(image, r.publish) }

// publish makes the calls of nvcc's host stub, which crt/host_runtime.h declares.
// They are the compiler's interface, and report no errors. They differ from
// nvcc's in two ways. An unlinked extern variable is registered as the definition
// that nvcc compiles it to, without the extern flag. An image linked with
// -rdc=true gets the usual wrapper, as from clang, and not nvcc's version 2, which
// lists the parts for a driver to link anew: it runs only where a cubin fits.
func (r *libcudart) publish(module *Module, kept *keptImage) error {
	// A variable's key stands for its shadow on the host, so it gets a block of
	// that size. Nothing touches the block, which therefore takes no memory.
	for _, spec := range module.Image.Symbols {
		shadow, err := ffi.Alloc(spec.Bytes)
		if err != nil {
			return fmt.Errorf("symbol %s: %w", spec.Name, err)
		}
		module.Symbols = append(module.Symbols, Symbol(ffi.Addr(shadow)))
	}
	wrapper, err := ffi.Keep(fatbinWrapper(kept.fatbin))
	if err != nil {
		return err
	}
	handle := r.registerFatbin.Call(wrapper)
	if handle == 0 {
		return &Error{Func: r.registerFatbin.name, Code: cudaerr.InvalidKernelImage, Detail: "no handle for image " + module.Image.Name}
	}
	const noThreadLimit = ^uintptr(0) // -1
	for _, id := range module.Kernels {
		k := r.kernels.Get(uint64(id))
		r.registerFunction.Call(handle, k.key, k.name, k.name, noThreadLimit, 0, 0, 0, 0, 0)
	}
	for i, spec := range module.Image.Symbols {
		var constant uintptr
		if spec.Constant {
			constant = 1
		}
		name := kept.symbols[i]
		r.registerVar.Call(handle, uintptr(module.Symbols[i]), name, name, 0, uintptr(spec.Bytes), constant, 0)
	}
	r.registerEnd.Call(handle)
	return nil
}

// fatbinWrapper returns a __fatBinC_Wrapper_t, as in fatbinary_section.h.
func fatbinWrapper(fatbin uintptr) []byte {
	const magic, version = 0x466243B1, 1
	wrapper := make([]byte, 24)
	binary.NativeEndian.PutUint32(wrapper, magic)
	binary.NativeEndian.PutUint32(wrapper[4:], version)
	binary.NativeEndian.PutUint64(wrapper[8:], uint64(fatbin))
	return wrapper
}

func (r *libcudart) GetSymbolAddress(s Symbol) (Ptr, error) {
	p, err := r.create(CallGetSymbolAddress, &r.symbolAddress, uintptr(s))
	return Ptr(p), err
}

// LaunchKernel passes each dim3 by value. In the System V and Arm conventions
// that is two words, x|y<<32 and z. On Windows x64 it is a pointer to a
// 16-aligned copy that the callee may overwrite.
func (r *libcudart) LaunchKernel(handle Launch, s Stream) error {
	l := r.launches.Get(uint64(handle))
	if l == nil {
		return r.unbound(handle)
	}
	blocks, blocksZ := l.grid.Blocks.words()
	threads, threadsZ := l.grid.Threads.words()
	shared := uintptr(l.grid.SharedBytes)
	if runtime.GOOS == "windows" && runtime.GOARCH == "amd64" {
		dims := ffi.Borrow()
		defer dims.Return()
		*dims = ffi.Scratch{uint64(blocks), uint64(blocksZ), uint64(threads), uint64(threadsZ)}
		return r.call(CallLaunchKernel, &r.launchKernel, l.kernel.key, dims.Addr(0), dims.Addr(2), ffi.Addr(l.args), shared, uintptr(s))
	}
	return r.call(CallLaunchKernel, &r.launchKernel, l.kernel.key, blocks, blocksZ, threads, threadsZ, ffi.Addr(l.args), shared, uintptr(s))
}

package cuda

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"gpubench/internal/backend/origin"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// libcuda is the back end on NVIDIA's driver. It does for itself what the
// runtime would: initialisation, contexts, modules and symbols.
type libcuda struct {
	binding

	initialise, errorName, deviceGet, deviceName, deviceUUID function
	retainContext, setContext, getContext, enablePeer        function
	createContext, resetContext, disablePeer                 function
	loadModule, getGlobal, getFunction, launchKernel         function
	// copies and asyncCopies are indexed by Kind.
	copies, asyncCopies [Inferred + 1]function
	peerAsync           function

	// devices holds each ordinal's CUdevice, once the driver is initialised.
	devices atomic.Pointer[[]uintptr]
	// contexts holds the primary contexts, and after them those from ContextCreate.
	contexts perDevice
	added    atomic.Int32
	// onlyFirst says that device 0 has a context and that no other does.
	onlyFirst atomic.Bool
	symbols   table[symbol]
}

// OpenDriver loads NVIDIA's driver library, libcuda, and makes no call into it.
// trace may be nil. The driver has no symbol copies, so those of the Runtime
// are plain copies to an address that was looked up once: see API.Names.
func OpenDriver(path string, trace *Trace) (Runtime, error) {
	d := &libcuda{}
	d.dialect, d.trace, d.api.Backend = d, trace, origin.Driver
	if err := d.load(path, "NVIDIA's driver library", "cuInit", d.exports()); err != nil {
		return nil, err
	}
	d.api.Directed = d.directed()
	d.api.Terms = map[Term]string{TermAllocated: "cuMemAlloc memory"}
	d.api.Lacks = map[Feature]string{SymbolCalls: "the driver API copies to a symbol's address, and has no call that takes the symbol"}
	return d, nil
}

func (d *libcuda) exports() []export {
	symbolCopies := []Call{CallMemcpyToSymbol, CallMemcpyToSymbolAsync, CallMemcpyFromSymbol}
	return append([]export{
		need(&d.initialise, "cuInit"),
		need(&d.errorName, "cuGetErrorName"),
		need(&d.deviceName, "cuDeviceGetName", CallGetDeviceProperties),
		need(&d.deviceUUID, "cuDeviceGetUuid_v2 cuDeviceGetUuid"),
		need(&d.setContext, "cuCtxSetCurrent", CallSetDevice),
		need(&d.retainContext, "cuDevicePrimaryCtxRetain", CallSetDevice),
		need(&d.getContext, "cuCtxGetCurrent", CallSetDevice),
		need(&d.deviceGet, "cuDeviceGet", CallGetDeviceProperties, CallSetDevice),
		need(&d.enablePeer, "cuCtxEnablePeerAccess", CallDeviceEnablePeerAccess),
		need(&d.disablePeer, "cuCtxDisablePeerAccess", CallDeviceDisablePeerAccess),
		need(&d.createContext, "cuCtxCreate_v2", CallCtxCreate),
		need(&d.resetContext, "cuDevicePrimaryCtxReset_v2", CallDeviceReset),
		need(&d.copies[HostToDevice], "cuMemcpyHtoD_v2", CallMemcpy, CallMemcpyToSymbol),
		need(&d.copies[DeviceToHost], "cuMemcpyDtoH_v2", CallMemcpy, CallMemcpyFromSymbol),
		need(&d.copies[DeviceToDevice], "cuMemcpyDtoD_v2", CallMemcpy, CallMemcpyToSymbol, CallMemcpyFromSymbol),
		need(&d.copies[Inferred], "cuMemcpy", CallMemcpy, CallMemcpyToSymbol, CallMemcpyFromSymbol),
		need(&d.copies[HostToHost], "cuMemcpy", CallMemcpy),
		need(&d.asyncCopies[HostToDevice], "cuMemcpyHtoDAsync_v2", CallMemcpyAsync, CallMemcpyToSymbolAsync),
		need(&d.asyncCopies[DeviceToHost], "cuMemcpyDtoHAsync_v2", CallMemcpyAsync),
		need(&d.asyncCopies[DeviceToDevice], "cuMemcpyDtoDAsync_v2", CallMemcpyAsync, CallMemcpyToSymbolAsync),
		need(&d.asyncCopies[Inferred], "cuMemcpyAsync", CallMemcpyAsync, CallMemcpyToSymbolAsync),
		need(&d.asyncCopies[HostToHost], "cuMemcpyAsync", CallMemcpyAsync),
		need(&d.peerAsync, "cuMemcpyPeerAsync", CallMemcpyPeerAsync),
		need(&d.launchKernel, "cuLaunchKernel", CallLaunchKernel),
		need(&d.getFunction, "cuModuleGetFunction", CallLaunchKernel),
		need(&d.getGlobal, "cuModuleGetGlobal_v2", append(symbolCopies, CallGetSymbolAddress)...),
		need(&d.loadModule, "cuModuleLoadData", CallRegister),
	}, d.common.exports(func(_, symbol string) string { return symbol })...)
}

// directed names the copies that do not go from host to device.
func (d *libcuda) directed() map[Kind]map[Call]string {
	names := map[Kind]map[Call]string{}
	for _, kind := range []Kind{HostToHost, DeviceToHost, DeviceToDevice, Inferred} {
		names[kind] = map[Call]string{CallMemcpy: d.copies[kind].name, CallMemcpyAsync: d.asyncCopies[kind].name}
		if kind >= DeviceToDevice {
			names[kind][CallMemcpyToSymbol] = d.copies[kind].name
			names[kind][CallMemcpyFromSymbol] = d.copies[kind].name
			names[kind][CallMemcpyToSymbolAsync] = d.asyncCopies[kind].name
		}
	}
	return names
}

// describe relies on the driver and the runtime giving a failure the same number.
func (d *libcuda) describe(name string, code cudaerr.Code) *Error {
	native := code.DriverName()
	if native == "" && d.errorName.Func != 0 {
		out := ffi.Borrow()
		d.errorName.Call(uintptr(code), out.Addr(0))
		native = ffi.GoString(uintptr(out.Return()))
	}
	return &Error{Func: name, Code: code, Native: fmt.Sprintf("%s (%d)", cmp.Or(native, code.String()), int32(code))}
}

// Nop finds the current device as a copy does, so that the floor includes that.
func (d *libcuda) Nop() {
	d.trace.Enter(CallGetVersion)
	if d.devices.Load() != nil && !d.onlyFirst.Load() {
		_, _ = d.query(&d.getContext)
	}
	if d.driverVersion.Func != 0 {
		d.driverVersion.Call(d.sink)
	}
}

func (d *libcuda) Versions() (Versions, error) {
	if err := d.enter(CallGetVersion); err != nil {
		return Versions{}, err
	}
	version, err := d.queryInt(&d.driverVersion)
	return Versions{Runtime: versionText(version), Driver: versionText(version)}, err
}

func (d *libcuda) DeviceCount() (int, error) {
	if err := d.enter(CallGetDeviceCount); err != nil {
		return 0, err
	}
	devices, err := d.start()
	return len(devices), err
}

func (d *libcuda) Device(ordinal int) (Device, error) {
	if err := d.enter(CallGetDeviceProperties); err != nil {
		return Device{}, err
	}
	devices, err := d.start()
	if err != nil {
		return Device{}, err
	}
	if ordinal < 0 || ordinal >= len(devices) {
		return Device{}, d.noDevice(CallGetDeviceProperties, ordinal)
	}
	const nameBytes = 256
	device := Device{Ordinal: ordinal}
	err = withBuffer(nameBytes, func(buffer uintptr) error {
		if err := d.invoke(&d.deviceName, buffer, nameBytes, devices[ordinal]); err != nil {
			return err
		}
		device.Name = ffi.GoString(buffer)
		if d.invoke(&d.deviceUUID, buffer, devices[ordinal]) == nil {
			device.UUID = device.uuidText(buffer)
		}
		return d.inspect(&device, devices)
	})
	return device, err
}

// Malloc of nothing gives a null pointer, as in the runtime. The driver would refuse it.
func (d *libcuda) Malloc(bytes int) (Ptr, error) {
	if bytes == 0 {
		_, err := d.begin(CallMalloc)
		return 0, err
	}
	return d.binding.Malloc(bytes)
}

func (d *libcuda) Free(p Ptr) error {
	if p == 0 {
		_, err := d.begin(CallFree)
		return err
	}
	return d.binding.Free(p)
}

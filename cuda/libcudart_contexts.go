package cuda

import (
	"slices"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// The runtime cannot make a second context on a device, but its calls use
// whichever context the driver holds current. So these go to the driver, as they
// do in a program that mixes the two.

// driverCalls are the driver's functions that the runtime has no twin for.
type driverCalls struct{ deviceGet, deviceUUID, createContext, setContext function }

// addedContext is a context from ContextCreate.
type addedContext struct {
	ordinal, device int
	handle          uintptr
}

// findDriverCalls asks the runtime for the functions of the driver that it loaded.
func (r *libcudart) findDriverCalls() (*driverCalls, error) {
	// lookUp calls a function that takes a name, a result and then args.
	lookUp := func(by *function, name string, args ...uintptr) (function, error) {
		text, err := ffi.CString(name)
		if err != nil {
			return function{}, err
		}
		out := ffi.Borrow()
		err = r.invoke(by, append([]uintptr{text, out.Addr(0)}, args...)...)
		return function{Func: ffi.Func(out.Return()), name: name}, err
	}
	// A runtime before 12.5 gives only the latest version of each function, so
	// it is asked for the one function that takes a version.
	args := []uintptr{0, 0}
	if r.entryPoint.name == "cudaGetDriverEntryPointByVersion" {
		args = []uintptr{12000, 0, 0}
	}
	procAddress, err := lookUp(&r.entryPoint, "cuGetProcAddress", args...)
	byVersion := func(name string, version uintptr) (f function) {
		if err == nil {
			f, err = lookUp(&procAddress, name, version, 0, 0)
		}
		return f
	}
	return &driverCalls{
		deviceGet: byVersion("cuDeviceGet", 2000), deviceUUID: byVersion("cuDeviceGetUuid", 11040),
		createContext: byVersion("cuCtxCreate", 3020), setContext: byVersion("cuCtxSetCurrent", 4000),
	}, err
}

// driverDevice returns the driver's functions, and its CUdevice for an ordinal.
func (r *libcudart) driverDevice(ordinal int) (*driverCalls, uintptr, error) {
	driver, err := r.driver()
	if err != nil {
		return nil, 0, err
	}
	handle, err := r.queryInt(&driver.deviceGet, uintptr(ordinal))
	return driver, uintptr(handle), err
}

// instanceUUID returns a MIG instance's own UUID, as the driver has it.
func (r *libcudart) instanceUUID(d Device) (uuid string, err error) {
	driver, handle, err := r.driverDevice(d.Ordinal)
	if err != nil {
		return "", err
	}
	err = withBuffer(uuidBytes, func(id uintptr) error {
		err := r.invoke(&driver.deviceUUID, id, handle)
		uuid = d.uuidText(id)
		return err
	})
	return uuid, err
}

func (r *libcudart) ContextCreate(device int) (int, error) {
	if err := r.enter(CallCtxCreate); err != nil {
		return 0, err
	}
	count, err := r.queryInt(&r.deviceCount)
	if err != nil {
		return 0, err
	}
	if device < 0 || device >= count {
		return 0, r.noDevice(CallCtxCreate, device)
	}
	driver, handle, err := r.driverDevice(device)
	if err != nil {
		return 0, err
	}
	context, err := r.query(&driver.createContext, 0, handle)
	if err != nil {
		return 0, err
	}
	r.registering.Lock()
	defer r.registering.Unlock()
	var all []addedContext
	if old := r.added.Load(); old != nil {
		all = slices.Clip(*old)
	}
	all = append(all, addedContext{ordinal: count + len(all), device: device, handle: uintptr(context)})
	r.added.Store(&all)
	return all[len(all)-1].ordinal, nil
}

// addedAs returns the context that ordinal stands for, or nil for a device.
func (r *libcudart) addedAs(ordinal int) *addedContext {
	if all := r.added.Load(); all != nil {
		if i := ordinal - (*all)[0].ordinal; i >= 0 && i < len(*all) {
			return &(*all)[i]
		}
	}
	return nil
}

// deviceOf returns the device that ordinal is, or is a context on.
func (r *libcudart) deviceOf(ordinal int) uintptr {
	if context := r.addedAs(ordinal); context != nil {
		return uintptr(context.device)
	}
	return uintptr(ordinal)
}

func (r *libcudart) SetDevice(ordinal int) error {
	if context := r.addedAs(ordinal); context != nil {
		driver, _ := r.driver() // it made the context
		return r.call(CallSetDevice, &driver.setContext, context.handle)
	}
	if ordinal != int(int32(ordinal)) {
		return r.noDevice(CallSetDevice, ordinal)
	}
	return r.call(CallSetDevice, &r.setDevice, uintptr(ordinal))
}

func (r *libcudart) EnablePeerAccess(peer int) error {
	return ignoreCode(cudaerr.PeerAccessAlreadyEnabled, r.call(CallDeviceEnablePeerAccess, &r.enablePeer, uintptr(peer), 0))
}

func (r *libcudart) DisablePeerAccess(peer int) error {
	return ignoreCode(cudaerr.PeerAccessNotEnabled, r.call(CallDeviceDisablePeerAccess, &r.disablePeer, uintptr(peer)))
}

func (r *libcudart) DeviceReset() error { return r.call(CallDeviceReset, &r.reset) }

package cuda

import (
	"runtime"

	"gpubench/internal/ffi/cudaerr"
)

// The current device is the one whose context the driver holds current on the
// calling thread. A thread with none gets device 0's at first need.

// start initialises the driver, and returns each ordinal's CUdevice. Threads
// may race here, since cuInit can be called again.
func (d *libcuda) start() ([]uintptr, error) {
	if devices := d.devices.Load(); devices != nil {
		return *devices, nil
	}
	if err := d.invoke(&d.initialise, 0); err != nil {
		return nil, err
	}
	count, err := d.queryInt(&d.deviceCount)
	if err != nil {
		return nil, err
	}
	if count < 1 {
		return nil, d.describe(d.deviceCount.name, cudaerr.NoDevice)
	}
	devices := make([]uintptr, count)
	for i := range devices {
		handle, err := d.queryInt(&d.deviceGet, uintptr(i))
		if err != nil {
			return nil, err
		}
		devices[i] = uintptr(handle)
	}
	d.devices.Store(&devices)
	return devices, nil
}

// context returns a device's primary context, which it creates at first need
// and holds until the process ends.
func (d *libcuda) context(c Call, ordinal int) (uintptr, error) {
	if context := d.contexts.get(ordinal); context != 0 {
		return context, nil
	}
	devices, err := d.start()
	if err != nil {
		return 0, err
	}
	if ordinal < 0 || ordinal >= len(devices) {
		return 0, d.noDevice(c, ordinal)
	}
	return d.contexts.fill(ordinal, func() (uint64, error) {
		context, err := d.query(&d.retainContext, devices[ordinal])
		if err == nil {
			d.onlyFirst.Store(ordinal == 0 && d.contexts.values.Load() == nil)
		}
		return context, err
	})
}

func (d *libcuda) SetDevice(ordinal int) error {
	if err := d.enter(CallSetDevice); err != nil {
		return err
	}
	return d.makeCurrent(ordinal)
}

func (d *libcuda) makeCurrent(ordinal int) error {
	context, err := d.context(CallSetDevice, ordinal)
	if err != nil {
		return err
	}
	return d.invoke(&d.setContext, context)
}

// attach returns the thread's current device, and whether it had none until now.
func (d *libcuda) attach() (ordinal int, fresh bool, err error) {
	devices, err := d.start()
	if err != nil {
		return 0, false, err
	}
	current, err := d.query(&d.getContext)
	if err != nil {
		return 0, false, err
	}
	for ordinal := range len(devices) + int(d.added.Load()) {
		if current != 0 && d.contexts.get(ordinal) == uintptr(current) {
			return ordinal, false, nil
		}
	}
	return 0, true, d.makeCurrent(0)
}

// begin enters a call and returns the current device. While device 0 alone has
// a context there is no need to ask the driver: on a thread that lacks the
// context, the call fails and failed repeats it.
func (d *libcuda) begin(c Call) (int, error) {
	if err := d.enter(c); err != nil || d.onlyFirst.Load() {
		return 0, err
	}
	ordinal, _, err := d.attach()
	return ordinal, err
}

// failed gives the driver the runtime's implicit initialisation, at no cost to a
// call that succeeds: one that failed for want of a context is made again with one.
func (d *libcuda) failed(f *function, code cudaerr.Code, args arguments) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	noContext := code == cudaerr.InitializationError || code == cudaerr.DeviceUninitialized
	started := d.devices.Load() != nil
	_, fresh, err := d.attach()
	switch {
	case err != nil && (noContext || !started):
		return err
	case err == nil && (noContext || fresh):
		return d.invoke(f, args.words[:args.count]...)
	}
	return d.describe(f.name, code)
}

func (d *libcuda) EnablePeerAccess(peer int) error {
	if _, err := d.begin(CallDeviceEnablePeerAccess); err != nil {
		return err
	}
	context, err := d.context(CallDeviceEnablePeerAccess, peer)
	if err != nil {
		return err
	}
	return ignoreCode(cudaerr.PeerAccessAlreadyEnabled, d.call(CallDeviceEnablePeerAccess, &d.enablePeer, context, 0))
}

func (d *libcuda) DisablePeerAccess(peer int) error {
	if _, err := d.begin(CallDeviceDisablePeerAccess); err != nil {
		return err
	}
	context, err := d.context(CallDeviceDisablePeerAccess, peer)
	if err != nil {
		return err
	}
	return ignoreCode(cudaerr.PeerAccessNotEnabled, d.call(CallDeviceDisablePeerAccess, &d.disablePeer, context))
}

func (d *libcuda) ContextCreate(device int) (int, error) {
	if err := d.enter(CallCtxCreate); err != nil {
		return 0, err
	}
	devices, err := d.start()
	if err != nil {
		return 0, err
	}
	if device < 0 || device >= len(devices) {
		return 0, d.noDevice(CallCtxCreate, device)
	}
	ordinal := len(devices) + int(d.added.Add(1)) - 1
	_, err = d.contexts.fill(ordinal, func() (uint64, error) {
		d.onlyFirst.Store(false)
		return d.query(&d.createContext, 0, devices[device])
	})
	return ordinal, err
}

// DeviceReset also forgets all that was looked up in the context, as the runtime does.
func (d *libcuda) DeviceReset() error {
	ordinal, err := d.begin(CallDeviceReset)
	if err != nil {
		return err
	}
	devices := *d.devices.Load()
	if ordinal >= len(devices) {
		return d.refuse(CallDeviceReset, cudaerr.InvalidDevice, "the current context is not a device's own")
	}
	if err := d.invoke(&d.resetContext, devices[ordinal]); err != nil {
		return err
	}
	d.contexts.forget(ordinal)
	for s := range d.symbols.All {
		s.address.forget(ordinal)
		s.image.loaded.forget(ordinal)
	}
	for k := range d.kernels.All {
		k.loaded.forget(ordinal)
		k.image.loaded.forget(ordinal)
	}
	return d.makeCurrent(ordinal)
}

package opencl

import (
	"errors"
	"sync"

	"gpubench/cuda"
)

// device is an OpenCL device and all that lives in its context. Its lock guards
// its fields, and those of its queues, buffers, events and kernel instances.
type device struct {
	cl           *loader
	platform, id uintptr
	kind         int

	sync.Mutex
	scratch *scratch
	context uintptr
	// queues begins with the default stream's.
	queues    []*queue
	programs  map[*cuda.Image]uintptr
	constants map[*symbol]*buffer
	instances map[*launch]*instance
}

func newDevice(cl *loader, platform, id uintptr) *device {
	d := &device{
		cl: cl, platform: platform, id: id, scratch: new(scratch),
		programs:  map[*cuda.Image]uintptr{},
		constants: map[*symbol]*buffer{},
		instances: map[*launch]*instance{},
	}
	d.kind = d.property(deviceType).number()
	return d
}

// start creates the context and the default queue, unless they exist.
func (d *device) start() error {
	if d.context != 0 {
		return nil
	}
	s := d.scratch
	s.list = [3]word{contextPlatform, word(d.platform), 0}
	context, err := d.cl.CreateContext.create(s, s.list[0].address(), 1, s.value.holding(d.id), 0, 0)
	if err != nil {
		return err
	}
	d.context = context
	if _, err := d.newQueue(); err != nil {
		d.context = 0
		return errors.Join(err, d.cl.ReleaseContext.call(context))
	}
	return nil
}

func (d *device) finish() error {
	for _, q := range d.queues {
		if err := q.finish(); err != nil {
			return err
		}
	}
	return nil
}

func (b *backend) device(ordinal int) (*device, error) {
	devices, err := b.devices()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= len(devices) {
		return nil, noSuchDevice(b.cl, ordinal, len(devices))
	}
	return devices[ordinal], nil
}

// lockDevice returns a device locked, and with a context.
func (b *backend) lockDevice(ordinal int) (*device, error) {
	d, err := b.device(ordinal)
	if err != nil {
		return nil, err
	}
	d.Lock()
	if err := d.start(); err != nil {
		d.Unlock()
		return nil, err
	}
	return d, nil
}

// enter begins a call on the current device, which the caller must unlock.
func (b *backend) enter(call cuda.Call) (*device, error) {
	b.trace.Enter(call)
	return b.lockDevice(b.current.Get())
}

// Versions gives the first device's OpenCL version, and its platform with the
// driver's version.
func (b *backend) Versions() (cuda.Versions, error) {
	b.trace.Enter(cuda.CallGetVersion)
	d, err := b.device(0)
	if err != nil {
		return cuda.Versions{}, err
	}
	d.Lock()
	defer d.Unlock()
	platform, err := b.cl.GetPlatformInfo.query(d.scratch, d.platform, platformName)
	if err != nil {
		return cuda.Versions{}, err
	}
	return cuda.Versions{Runtime: d.version(), Driver: platform.text() + " " + d.property(driverVersion).text()}, nil
}

func (b *backend) DeviceCount() (int, error) {
	b.trace.Enter(cuda.CallGetDeviceCount)
	devices, err := b.devices()
	return len(devices), err
}

func (b *backend) Device(ordinal int) (cuda.Device, error) {
	b.trace.Enter(cuda.CallGetDeviceProperties)
	d, err := b.device(ordinal)
	if err != nil {
		return cuda.Device{}, err
	}
	d.Lock()
	defer d.Unlock()
	return d.describe(ordinal), nil
}

func (b *backend) SetDevice(ordinal int) error {
	b.trace.Enter(cuda.CallSetDevice)
	d, err := b.lockDevice(ordinal)
	if err != nil {
		return err
	}
	d.Unlock()
	b.current.Set(ordinal)
	return nil
}

func (b *backend) DeviceSynchronize() error {
	d, err := b.enter(cuda.CallDeviceSynchronize)
	if err != nil {
		return err
	}
	defer d.Unlock()
	return d.finish()
}

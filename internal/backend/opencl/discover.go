package opencl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/ffi"
)

// discover lists the usable devices of every platform. A platform that fails
// is an error only where no other has a device.
func discover(cl *loader, visible []int) ([]*device, error) {
	platforms, err := list(&cl.GetPlatformIDs)
	if err != nil {
		return nil, err
	}
	if len(platforms) == 0 {
		return nil, platformNotFoundKhr.explain(cl.GetPlatformIDs.name,
			"the loader found no OpenCL driver; install the device vendor's, or PoCL for the CPU")
	}
	var devices []*device
	var failures []error
	for _, platform := range platforms {
		found, err := platformDevices(cl, platform)
		devices, failures = append(devices, found...), append(failures, err)
	}
	if len(devices) == 0 {
		return nil, cmp.Or(cmp.Or(failures...), deviceNotFound.explain(cl.GetDeviceIDs.name,
			"no OpenCL platform has an available GPU or CPU with OpenCL 1.2 and a compiler"))
	}
	slices.SortStableFunc(devices, func(a, b *device) int { return a.rank() - b.rank() })
	return choose(cl, devices, visible)
}

// list calls clGetPlatformIDs or clGetDeviceIDs, and supplies the last three parameters.
func list(f *function, args ...uintptr) ([]uintptr, error) {
	out := ffi.Borrow()
	outcome := f.status(append(slices.Clip(args), 0, 0, out.Addr(0))...)
	count := uintptr(out.Return())
	if outcome == platformNotFoundKhr || outcome == deviceNotFound {
		return nil, nil
	}
	if outcome != success || count == 0 {
		return nil, outcome.err(f.name)
	}
	block := make([]byte, count*wordBytes)
	err := ffi.Lend(block, func(at uintptr) error { return f.call(append(slices.Clip(args), count, at, 0)...) })
	var ids []uintptr
	for id := range slices.Chunk(block, wordBytes) {
		ids = append(ids, uintptr(info(id).number()))
	}
	return ids, err
}

func platformDevices(cl *loader, platform uintptr) ([]*device, error) {
	ids, err := list(&cl.GetDeviceIDs, platform, deviceTypeAll)
	if err != nil {
		return nil, err
	}
	var devices []*device
	for _, id := range ids {
		if d := newDevice(cl, platform, id); d.usable() {
			devices = append(devices, d)
		}
	}
	return devices, nil
}

func choose(cl *loader, devices []*device, visible []int) ([]*device, error) {
	if len(visible) == 0 {
		return devices, nil
	}
	var chosen []*device
	for _, ordinal := range visible {
		if ordinal < 0 || ordinal >= len(devices) {
			return nil, noSuchDevice(cl, ordinal, len(devices))
		}
		chosen = append(chosen, devices[ordinal])
	}
	return chosen, nil
}

func noSuchDevice(cl *loader, ordinal, count int) error {
	return invalidDevice.explain(cl.GetDeviceIDs.name, fmt.Sprintf("no device %d: OpenCL has %d", ordinal, count))
}

// property returns nothing where the driver does not know the parameter.
func (d *device) property(parameter uintptr) info {
	value, err := d.cl.GetDeviceInfo.query(d.scratch, d.id, parameter)
	if err != nil {
		return nil
	}
	return value
}

// version returns the X.Y of the device's "OpenCL X.Y …".
func (d *device) version() string {
	number, _, _ := strings.Cut(strings.TrimPrefix(d.property(deviceVersion).text(), "OpenCL "), " ")
	return number
}

// usable leaves out accelerators: the common one is an FPGA emulator, whose
// numbers would pass for a GPU's.
func (d *device) usable() bool {
	return d.kind&(deviceTypeGPU|deviceTypeCPU) != 0 && !slices.Contains([]string{"", "1.0", "1.1"}, d.version()) &&
		d.property(deviceAvailable).number() != 0 && d.property(deviceCompilerAvailable).number() != 0
}

// rank orders graphics cards before integrated GPUs, and those before CPUs.
func (d *device) rank() int {
	switch {
	case d.kind&deviceTypeCPU != 0:
		return 2
	case d.property(deviceHostUnifiedMemory).number() != 0:
		return 1
	}
	return 0
}

func (d *device) describe(ordinal int) cuda.Device {
	extensions := strings.Fields(d.property(deviceExtensions).text())
	extended := func(extension string, parameter uintptr) info {
		if !slices.Contains(extensions, extension) {
			return nil
		}
		return d.property(parameter)
	}
	about := cuda.Device{
		Ordinal:         ordinal,
		Name:            d.property(deviceName).text(),
		Multiprocessors: d.property(deviceMaxComputeUnits).number(),
		ClockKHz:        d.property(deviceMaxClockFrequency).number() * 1000,
		CacheBytes:      d.property(deviceGlobalMemCacheSize).number(),
		ParamBytes:      d.property(deviceMaxParameterSize).number(),
		Watchdog:        extended("cl_nv_device_attribute_query", deviceKernelExecTimeoutNV).number() != 0,
		CPU:             d.kind&deviceTypeCPU != 0,
	}
	// AMD gives the architecture, such as gfx1100, as the name.
	if board := extended("cl_amd_device_attribute_query", deviceBoardNameAMD).text(); board != "" {
		about.Name = board + " (" + about.Name + ")"
	}
	if id := []byte(extended("cl_khr_device_uuid", deviceUUIDKhr)); len(id) == 16 && !about.CPU {
		about.UUID = fmt.Sprintf("GPU-%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}
	if bus := extended("cl_khr_pci_bus_info", devicePCIBusInfoKhr); len(bus) == 16 {
		field := func(i int) uint32 { return binary.LittleEndian.Uint32(bus[4*i:]) }
		about.PCI = fmt.Sprintf("%04x:%02x:%02x.%x", field(0), field(1), field(2), field(3))
	}
	return about
}

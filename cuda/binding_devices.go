package cuda

import (
	"fmt"
	"strings"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// The values of cudaDeviceAttr, which CUdevice_attribute shares.
const (
	attributeClockRate       = 13
	attributeMultiprocessors = 16
	attributeWatchdog        = 17
	attributeComputeMode     = 20
	attributeL2CacheSize     = 38
	attributeCapabilityMajor = 75
	attributeCapabilityMinor = 76
)

// The values of cudaComputeMode that allow one context.
const (
	computeExclusiveThread  = 1
	computeExclusiveProcess = 3
)

// A kernel's parameters hold more from sm_70, given a driver for CUDA 12.1.
const (
	smallParamBytes      = 4096
	largeParamBytes      = 32764
	largeParamCapability = 70
	largeParamDriver     = 12010
)

// namesSoftware reports whether a device's name says that it is no GPU. That is
// a stand-in library's only way to say so, since CUDA has no call for it.
func namesSoftware(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "emulated") || strings.Contains(name, "stand-in")
}

// versionText turns 12090 into "12.9", and 0, which is no driver, into "".
func versionText(version int) string {
	if version == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%d", version/1000, version%1000/10)
}

const uuidBytes = 16

// uuidText words the UUID at address as nvidia-smi does for a device of d's name.
func (d Device) uuidText(address uintptr) string {
	id, kind := ffi.Bytes(address, uuidBytes), "GPU"
	if d.MIG() {
		kind = "MIG"
	}
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", kind, id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

// withBuffer lends use a zeroed buffer that C can write, followed by a NUL byte.
func withBuffer(bytes int, use func(addr uintptr) error) error {
	return ffi.Lend(make([]byte, bytes), use)
}

// inspect fills in all of d but its ordinal, name and UUID. handles holds the
// library's handle for each ordinal. Only the capability is essential: any other
// figure that the library will not give stays zero.
func (b *binding) inspect(d *Device, handles []uintptr) error {
	self := handles[d.Ordinal]
	major, err := b.queryInt(&b.attribute, attributeCapabilityMajor, self)
	if err != nil {
		return err
	}
	minor, err := b.queryInt(&b.attribute, attributeCapabilityMinor, self)
	if err != nil {
		return err
	}
	optional := func(f *function, args ...uintptr) int {
		value, _ := b.queryInt(f, args...)
		return value
	}
	d.Software = namesSoftware(d.Name)
	d.Capability = 10*major + minor
	d.Multiprocessors = optional(&b.attribute, attributeMultiprocessors, self)
	d.ClockKHz = optional(&b.attribute, attributeClockRate, self)
	d.CacheBytes = optional(&b.attribute, attributeL2CacheSize, self)
	d.Watchdog = optional(&b.attribute, attributeWatchdog, self) != 0
	mode := optional(&b.attribute, attributeComputeMode, self)
	d.Exclusive = mode == computeExclusiveThread || mode == computeExclusiveProcess
	d.ParamBytes = smallParamBytes
	if d.Capability >= largeParamCapability && optional(&b.driverVersion) >= largeParamDriver {
		d.ParamBytes = largeParamBytes
	}
	for ordinal, peer := range handles {
		if ordinal != d.Ordinal && optional(&b.canAccessPeer, self, peer) != 0 {
			d.Peers = append(d.Peers, ordinal)
		}
	}
	const pciBytes = 32
	return withBuffer(pciBytes, func(text uintptr) error {
		if b.invoke(&b.pciBusID, text, pciBytes, self) == nil {
			d.PCI = strings.ToLower(ffi.GoString(text))
		}
		return nil
	})
}

func (b *binding) DeviceSynchronize() error { return b.call(CallDeviceSynchronize, &b.synchronize) }

// ignoreCode returns err, or nil if that has this code.
func ignoreCode(ignored cudaerr.Code, err error) error {
	if CodeOf(err) == ignored {
		return nil
	}
	return err
}

func (b *binding) noDevice(c Call, ordinal int) error {
	return b.refuse(c, cudaerr.InvalidDevice, "there is no device %d", ordinal)
}

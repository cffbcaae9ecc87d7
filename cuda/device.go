package cuda

import "strings"

// Device describes one device. A figure that the back end cannot give is zero.
type Device struct {
	Ordinal int    `json:"ordinal"`
	Name    string `json:"name"`
	// UUID is in nvidia-smi's form: "GPU-…", or "MIG-…" for a MIG instance.
	UUID string `json:"uuid,omitempty"`
	// PCI is the bus id, "0000:3b:00.0".
	PCI string `json:"pci,omitempty"`
	// Capability is the compute capability: 86 for 8.6.
	Capability      int `json:"capability,omitempty"`
	Multiprocessors int `json:"multiprocessors,omitempty"`
	// ClockKHz is the rated clock, which is not always the running one.
	ClockKHz int `json:"clock_khz,omitempty"`
	// CacheBytes is the size of the last cache before memory: L2 on a GPU.
	CacheBytes int `json:"cache_bytes,omitempty"`
	// ParamBytes is the most that a kernel's parameters can hold in all.
	ParamBytes int `json:"param_bytes,omitempty"`
	// Watchdog says that a display's watchdog limits how long a kernel may run.
	Watchdog bool `json:"watchdog,omitempty"`
	// Exclusive says that the compute mode allows one context at a time.
	Exclusive bool `json:"exclusive,omitempty"`
	// CPU says that the device is a processor of the host.
	CPU bool `json:"cpu,omitempty"`
	// Software is set by the emulator, and for a library that stands in for NVIDIA's.
	Software bool `json:"software,omitempty"`
	// Peers lists the ordinals of the devices whose memory this one can reach.
	Peers []int `json:"peers,omitempty"`
	// ThreadCPUs lists the processors that a thread which serves only this device
	// should keep to, if any. The harness fills it in, and no back end does.
	ThreadCPUs []int `json:"thread_cpus,omitempty"`
}

// Emulated reports whether the device is software in the place of a GPU.
func (d Device) Emulated() bool { return d.Software }

// MIG reports whether the device is a MIG instance, a slice of a GPU. CUDA tells
// that only by the name, as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb".
func (d Device) MIG() bool { return strings.Contains(d.Name, " MIG ") }

// Versions holds version numbers as their makers print them, such as "12.9".
type Versions struct {
	// Runtime is the version of the library that was loaded.
	Runtime string `json:"runtime,omitempty"`
	// Driver is, for CUDA, the newest CUDA version that the driver supports.
	Driver string `json:"driver,omitempty"`
}

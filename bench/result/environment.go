package result

import (
	"cmp"

	"gpubench/internal/backend/origin"
)

// Environment is the machine and software that a run measured.
type Environment struct {
	// Backend is "cuda", "driver", "opencl" or "emu".
	Backend string `json:"backend"`
	Library string `json:"library,omitempty"`
	// Runtime is the library's version. Driver is, for CUDA, the newest CUDA
	// version that the driver supports.
	Runtime string `json:"runtime,omitempty"`
	Driver  string `json:"driver,omitempty"`
	// DriverRelease is the display driver's own version, such as "575.57.08".
	DriverRelease string `json:"driver_release,omitempty"`
	// Devices lists the devices measured. Cases that need one use the first.
	Devices []Device `json:"devices"`

	Host string `json:"host,omitempty"`
	OS   string `json:"os"`
	Arch string `json:"arch"`
	CPU  string `json:"cpu,omitempty"`
	CPUs int    `json:"cpus"`
	// Pinned lists the CPUs that workers were confined to, if they were.
	Pinned []int  `json:"pinned,omitempty"`
	Go     string `json:"go"`
	// Variables holds the environment variables that bear on the measurements,
	// as NAME=value. Any but CUDA's own settings has "<hidden>" for its value.
	Variables []string `json:"variables,omitempty"`
	// Planted holds the emulator's settings, as KEY=VALUE.
	Planted []string `json:"planted,omitempty"`
	// Timing is how the host's clock timed the library's calls. Read it through
	// TimingMethod, since a run may not say.
	Timing Timing `json:"timing,omitempty"`
}

// Timing is a way to time calls by the host's clock. Times from two ways differ
// by what each adds to the calls, so they are not comparable.
type Timing string

// The ways of timing.
const (
	// GoTiming reads the clock in Go, and enters the library once for each call.
	GoTiming Timing = "go"
	// NativeTiming has nothing but the library's calls between the clock reads.
	NativeTiming Timing = "native"
)

// TimingMethod returns how the run was timed. One that does not say was timed from Go.
func (e Environment) TimingMethod() Timing { return cmp.Or(e.Timing, GoTiming) }

// Device is one measured device. A figure that was not known is zero.
type Device struct {
	Ordinal int    `json:"ordinal"`
	Name    string `json:"name"`
	UUID    string `json:"uuid,omitempty"`
	PCI     string `json:"pci,omitempty"`
	// Capability is the compute capability: 86 for 8.6.
	Capability      int  `json:"capability,omitempty"`
	Multiprocessors int  `json:"multiprocessors,omitempty"`
	ClockKHz        int  `json:"clock_khz,omitempty"`
	CacheBytes      int  `json:"cache_bytes,omitempty"`
	CPU             bool `json:"cpu,omitempty"`
	// NUMANode is the node of the host's memory that is nearest, or nil.
	NUMANode *int `json:"numa_node,omitempty"`
	// PathToFirst is what joins the device to the run's first: "NVLink", or else
	// "PIX", "PXB", "PHB", "NODE" or "SYS", as `nvidia-smi topo -m` has them.
	PathToFirst string `json:"path_to_first,omitempty"`
	// ThreadCPUs lists the CPUs that the device's own thread in a broadcast was
	// confined to, if it was.
	ThreadCPUs []int `json:"thread_cpus,omitempty"`
	// Before and After are NVML's view of the device around the run.
	Before *DeviceState `json:"before,omitempty"`
	After  *DeviceState `json:"after,omitempty"`
	// During is the first view between two of the run's processes that showed
	// another program on the device, and is nil if none did.
	During *DeviceState `json:"during,omitempty"`
}

// DeviceState is a device's condition at one moment.
type DeviceState struct {
	SMClockMHz     int `json:"sm_clock_mhz,omitempty"`
	MaxSMClockMHz  int `json:"max_sm_clock_mhz,omitempty"`
	MemoryClockMHz int `json:"memory_clock_mhz,omitempty"`
	// Throttles names the reasons for which the clocks are held down.
	Throttles      []string `json:"throttles,omitempty"`
	PCIeGeneration int      `json:"pcie_generation,omitempty"`
	PCIeWidth      int      `json:"pcie_width,omitempty"`
	// OtherProcesses counts the other programs that use the device.
	OtherProcesses int `json:"other_processes,omitempty"`
	// OthersUnknown says that NVML does not list them, as under MIG, under WSL and
	// in some containers. BusyPercent is then the device's utilisation while
	// nothing of the run used it, if NVML gives that.
	OthersUnknown bool `json:"others_unknown,omitempty"`
	BusyPercent   int  `json:"busy_percent,omitempty"`
}

// Kind says in a word what the run's numbers are: "emulated", "CPU" or "measured".
func (r *Run) Kind() string {
	return string(origin.KindOf(r.Emulated, len(r.Environment.Devices) > 0 && r.Environment.Devices[0].CPU))
}

// DeviceName returns the name of the first device.
func (r *Run) DeviceName() string {
	if len(r.Environment.Devices) == 0 {
		return "no device"
	}
	return r.Environment.Devices[0].Name
}

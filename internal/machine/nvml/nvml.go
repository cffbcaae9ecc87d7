// Package nvml reads the condition of GPUs from NVIDIA's management library.
//
// An open NVML session keeps the driver warm, so call Read only in a process
// that exits before any cold start is timed.
package nvml

import (
	"fmt"
	"math/bits"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi"
)

// Snapshot is NVML's view of some devices at one moment.
type Snapshot struct {
	Library string `json:"library"`
	// Release is the display driver's version, such as "575.57.08".
	Release string `json:"driver_release,omitempty"`
	// GPUs holds those of the devices asked for that NVML knows.
	GPUs []GPU `json:"gpus,omitempty"`
}

// GPU is one device. What the device or the library does not report is zero.
type GPU struct {
	// Ordinal is CUDA's number for the device, which NVML's need not equal.
	Ordinal int `json:"ordinal"`
	result.DeviceState
	MaxPCIeWidth   int  `json:"max_pcie_width,omitempty"`
	PersistenceOff bool `json:"persistence_off,omitempty"`
	Display        bool `json:"display,omitempty"`
	MIG            bool `json:"mig,omitempty"`
	MPSClients     int  `json:"mps_clients,omitempty"`
	// NearCPUs lists the CPUs closest to the device.
	NearCPUs []int `json:"near_cpus,omitempty"`
}

// GPU returns the device with this CUDA ordinal. A nil Snapshot has none.
func (s *Snapshot) GPU(ordinal int) (GPU, bool) {
	if s != nil {
		for _, gpu := range s.GPUs {
			if gpu.Ordinal == ordinal {
				return gpu, true
			}
		}
	}
	return GPU{}, false
}

// Read loads the library at path and describes devices, which it matches by
// UUID or PCI id.
func Read(path string, devices []cuda.Device) (*Snapshot, error) {
	lib, err := ffi.Open(path)
	if err != nil {
		return nil, err
	}
	scratch, err := ffi.Alloc(scratchBytes)
	if err != nil {
		return nil, err
	}
	defer func() { _ = ffi.Free(scratch) }() // a page or two, in a process about to exit
	s := session{lib: lib, scratch: scratch, out: ffi.Addr(scratch)}
	if status := s.call(fnInit); status != success {
		return nil, fmt.Errorf("nvmlInit: %s (%d)", s.explain(status), status)
	}
	defer s.call(fnShutdown)

	snapshot := &Snapshot{Library: path}
	if s.call(fnDriverVersion, s.out, versionBytes) == success {
		snapshot.Release = ffi.GoString(s.out)
	}
	for _, d := range devices {
		if handle, ok := s.find(d); ok {
			snapshot.GPUs = append(snapshot.GPUs, s.describe(handle, d.Ordinal))
		}
	}
	return snapshot, nil
}

// session is an initialised library. Calls write their results to scratch,
// whose address is out.
type session struct {
	lib     *ffi.Library
	scratch []byte
	out     uintptr
}

// call clears the scratch memory, and calls f.
func (s session) call(f function, args ...uintptr) int32 {
	clear(s.scratch)
	return s.invoke(f, args...)
}

func (s session) invoke(f function, args ...uintptr) int32 {
	for _, name := range exports[f] {
		if fn := s.lib.Lookup(name); fn != 0 {
			return int32(fn.Call(args...))
		}
	}
	return functionNotFound
}

func (s session) explain(status int32) string {
	if fn := s.lib.Lookup(exports[fnErrorString][0]); fn != 0 {
		return ffi.GoString(fn.Call(uintptr(status)))
	}
	return "failed"
}

// number calls a function whose last argument receives an unsigned int or an enum.
func (s session) number(f function, args ...uintptr) (int, bool) {
	if s.call(f, append(args, s.out)...) != success {
		return 0, false
	}
	return int(*ffi.At[uint32](s.out)), true
}

// find tries the PCI id after the UUID, since CUDA gives a MIG instance's UUID
// where NVML wants its parent's.
func (s session) find(d cuda.Device) (handle uintptr, ok bool) {
	by := func(f function, id string) bool {
		text, err := ffi.CString(id)
		return id != "" && err == nil && s.call(f, text, s.out) == success
	}
	if by(fnByUUID, d.UUID) || by(fnByPCI, d.PCI) {
		return *ffi.At[uintptr](s.out), true
	}
	return 0, false
}

func (s session) describe(device uintptr, ordinal int) GPU {
	gpu := GPU{Ordinal: ordinal, NearCPUs: s.nearCPUs(device)}
	gpu.SMClockMHz, _ = s.number(fnClock, device, clockSM)
	gpu.MaxSMClockMHz, _ = s.number(fnMaxClock, device, clockSM)
	gpu.MemoryClockMHz, _ = s.number(fnClock, device, clockMemory)
	gpu.PCIeGeneration, _ = s.number(fnLinkGeneration, device)
	gpu.PCIeWidth, _ = s.number(fnLinkWidth, device)
	gpu.MaxPCIeWidth, _ = s.number(fnMaxLinkWidth, device)
	persistence, known := s.number(fnPersistence, device)
	gpu.PersistenceOff = known && persistence != enabled
	display, _ := s.number(fnDisplay, device)
	gpu.Display = display == enabled
	gpu.MIG = s.call(fnMIGMode, device, s.out, s.out+4) == success && *ffi.At[uint32](s.out) == enabled
	if s.call(fnClockReasons, device, s.out) == success {
		gpu.Throttles = throttles(*ffi.At[uint64](s.out))
	}
	gpu.OtherProcesses = s.processes(device, fnComputeProcesses, fnGraphicsProcesses)
	gpu.MPSClients = s.processes(device, fnMPSProcesses)
	return gpu
}

// processes counts the processes on any of lists, each once.
func (s session) processes(device uintptr, lists ...function) int {
	var pids []uint32
	count, infos := ffi.At[uint32](s.out), s.out+8
	for _, list := range lists {
		*count = maxProcesses
		switch s.invoke(list, device, s.out, infos) {
		case insufficientSize:
			return int(*count)
		case success:
			for i := range uintptr(min(*count, maxProcesses)) {
				pids = append(pids, *ffi.At[uint32](infos + i*processBytes))
			}
		}
	}
	slices.Sort(pids)
	return len(slices.Compact(pids))
}

// nearCPUs reads a mask of unsigned longs. Only Linux gives one, so they have 64 bits.
func (s session) nearCPUs(device uintptr) []int {
	if s.call(fnAffinity, device, affinityWords, s.out) != success {
		return nil
	}
	var cpus []int
	for i, word := range ffi.At[[affinityWords]uint64](s.out) {
		for ; word != 0; word &= word - 1 {
			cpus = append(cpus, i*64+bits.TrailingZeros64(word))
		}
	}
	return cpus
}

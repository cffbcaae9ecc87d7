// Package nvml reads the condition of GPUs from NVIDIA's management library.
//
// An open NVML session keeps the driver warm, so call Read only in a process
// that exits before any cold start is timed.
package nvml

import (
	"fmt"
	"strings"
	"time"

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
	// NUMANode and PathToFirst are as in result.Device.
	NUMANode    *int   `json:"numa_node,omitempty"`
	PathToFirst string `json:"path_to_first,omitempty"`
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
	s := session{lib: lib, scratch: scratch, out: ffi.Addr(scratch), opened: time.Now()}
	if status := s.call(fnInit); status != success {
		return nil, fmt.Errorf("nvmlInit: %s (%d)", s.explain(status), status)
	}
	defer s.call(fnShutdown)

	snapshot := &Snapshot{Library: path}
	if s.call(fnDriverVersion, s.out, versionBytes) == success {
		snapshot.Release = ffi.GoString(s.out)
	}
	var first handles
	for i, d := range devices {
		found, ok := s.find(d)
		if !ok {
			continue
		}
		gpu := s.describe(found, d.Ordinal)
		if i == 0 {
			first = found
		} else if first.card != 0 {
			gpu.PathToFirst = s.path(found.card, first.card)
		}
		snapshot.GPUs = append(snapshot.GPUs, gpu)
	}
	return snapshot, nil
}

// session is an initialised library. Calls write their results to scratch,
// whose address is out.
type session struct {
	lib     *ffi.Library
	scratch []byte
	out     uintptr
	opened  time.Time
}

// call clears the scratch memory, and calls f.
func (s session) call(f function, args ...uintptr) int32 {
	clear(s.scratch)
	return s.invoke(f, args...)
}

func (s session) invoke(f function, args ...uintptr) int32 {
	for name := range strings.FieldsSeq(string(f)) {
		if fn := s.lib.Lookup(name); fn != 0 {
			return int32(fn.Call(args...))
		}
	}
	return functionNotFound
}

func (s session) explain(status int32) string {
	if fn := s.lib.Lookup(string(fnErrorString)); fn != 0 {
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

// handles are NVML's for one CUDA device. Clocks, links and places belong to the
// card, and processes to the device, which under MIG is one instance on the card.
type handles struct {
	card uintptr
	// device is 0 for a MIG instance that NVML cannot pick out. The card's
	// processes would then be counted, most of which run on other instances.
	device uintptr
}

// find tries the UUID, then the same as a MIG instance's, in case CUDA did not
// say that it is one, and then the PCI id.
func (s session) find(d cuda.Device) (h handles, ok bool) {
	result := func(status int32) uintptr {
		if status != success {
			return 0
		}
		return *ffi.At[uintptr](s.out)
	}
	by := func(f function, id string) uintptr {
		if text, err := ffi.CString(id); id != "" && err == nil {
			return result(s.call(f, text, s.out))
		}
		return 0
	}
	named := by(fnByUUID, d.UUID)
	if id, plain := strings.CutPrefix(d.UUID, "GPU-"); named == 0 && plain {
		named = by(fnByUUID, "MIG-"+id)
	}
	if named != 0 {
		if card := result(s.call(fnCardOfInstance, named, s.out)); card != 0 {
			return handles{card: card, device: named}, true
		}
		h.card = named
	} else {
		h.card = by(fnByPCI, d.PCI)
	}
	if h.card == 0 {
		return h, false
	}
	if !s.inMIGMode(h.card) {
		h.device = h.card
	}
	return h, true
}

func (s session) inMIGMode(card uintptr) bool {
	return s.call(fnMIGMode, card, s.out, s.out+4) == success && *ffi.At[uint32](s.out) == enabled
}

func (s session) describe(h handles, ordinal int) GPU {
	card := h.card
	gpu := GPU{Ordinal: ordinal, MIG: h.device != h.card, NearCPUs: s.members(fnAffinity, card), NUMANode: s.numaNode(card)}
	gpu.SMClockMHz, _ = s.number(fnClock, card, clockSM)
	gpu.MaxSMClockMHz, _ = s.number(fnMaxClock, card, clockSM)
	gpu.MemoryClockMHz, _ = s.number(fnClock, card, clockMemory)
	gpu.PCIeGeneration, _ = s.number(fnLinkGeneration, card)
	gpu.PCIeWidth, _ = s.number(fnLinkWidth, card)
	gpu.MaxPCIeWidth, _ = s.number(fnMaxLinkWidth, card)
	persistence, known := s.number(fnPersistence, card)
	gpu.PersistenceOff = known && persistence != enabled
	display, _ := s.number(fnDisplay, card)
	gpu.Display = display == enabled
	if s.call(fnClockReasons, card, s.out) == success {
		gpu.Throttles = throttles(*ffi.At[uint64](s.out))
	}
	s.others(h, &gpu)
	return gpu
}

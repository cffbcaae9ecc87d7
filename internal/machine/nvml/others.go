package nvml

import (
	"slices"
	"time"

	"gpubench/bench/result"
	"gpubench/internal/ffi"
	"gpubench/internal/text/units"
)

const (
	// minContextBytes is less than any CUDA context takes, and more than an idle device reports.
	minContextBytes = 64 * units.MiB
	// NVML averages utilisation over as much as a second, so a worker that has just
	// exited shows in it for maxSample.
	maxSample   = 1200 * time.Millisecond
	samplePause = 50 * time.Millisecond
)

// others fills in what other programs are doing on the device. Under MIG and WSL
// NVML may refuse to list them. In a container it may list none, although they
// hold memory. Their count is then unknown, and utilisation stands in for it.
func (s session) others(h handles, gpu *GPU) {
	gpu.OthersUnknown = true
	if h.device == 0 {
		return
	}
	var listed bool
	gpu.OtherProcesses, listed = s.processes(h.device, fnComputeProcesses, fnGraphicsProcesses)
	gpu.MPSClients, _ = s.processes(h.device, fnMPSProcesses)
	used, measured := s.memoryUsed(h.device)
	if gpu.OtherProcesses > 0 || listed && measured && used < minContextBytes {
		gpu.OthersUnknown = false
		return
	}
	gpu.BusyPercent = s.lastingUtilisation(h.device)
	gpu.OthersUnknown = !listed || measured || gpu.Use() != ""
}

// processes counts the processes on any of lists, each once, and reports whether
// NVML gave the first list.
func (s session) processes(device uintptr, lists ...function) (n int, listed bool) {
	var pids []uint32
	count, infos := ffi.At[uint32](s.out), s.out+8
	for _, list := range lists {
		*count = maxProcesses
		switch s.invoke(list, device, s.out, infos) {
		case insufficientSize:
			return int(*count), true
		case success:
			listed = listed || list == lists[0]
			for i := range uintptr(min(*count, maxProcesses)) {
				pids = append(pids, *ffi.At[uint32](infos + i*processBytes))
			}
		}
	}
	slices.Sort(pids)
	return len(slices.Compact(pids)), listed
}

// memoryUsed leaves out what the driver reserves for itself.
func (s session) memoryUsed(device uintptr) (bytes uint64, ok bool) {
	clear(s.scratch)
	*ffi.At[uint32](s.out) = memoryVersion
	ok = s.invoke(fnMemory, device, s.out) == success
	return *ffi.At[uint64](s.out + memoryUsedOffset), ok
}

// lastingUtilisation returns the first reading that is idle, or else the one
// that can hold none of the run's own work. It is 0 where NVML gives none.
func (s session) lastingUtilisation(device uintptr) int {
	for {
		percent, _ := s.number(fnUtilisation, device)
		if state := (result.DeviceState{BusyPercent: percent}); state.Use() == "" || time.Since(s.opened) > maxSample {
			return percent
		}
		time.Sleep(samplePause)
	}
}

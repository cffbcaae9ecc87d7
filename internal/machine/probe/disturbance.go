package probe

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/machine/nvml"
)

// Disturbance is something that will bend measurements.
type Disturbance struct {
	// ID names the kind, for programs.
	ID     string `json:"id"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

// UnlockedClocks is the ID of the one disturbance that can be there unseen.
const UnlockedClocks = "unlocked-clocks"

const stopMPS = "stop MPS with `echo quit | nvidia-cuda-mps-control`, if nobody else needs it"

// settings lists the disturbances that the environment shows.
func (p *Prober) settings() []Disturbance {
	var found []Disturbance
	for _, v := range []struct{ id, name, effect string }{
		{"launch-blocking", "CUDA_LAUNCH_BLOCKING", "every kernel launch blocks until the kernel has finished"},
		{"forced-jit", "CUDA_FORCE_PTX_JIT", "the driver JIT-compiles the kernels from PTX, and does not run the machine code that gpubench was tested with"},
		{"profiler", "CUDA_INJECTION64_PATH", "a tool such as Nsight Systems or compute-sanitizer intercepts every CUDA call"},
	} {
		if value := p.Machine.Getenv(v.name); value != "" && value != "0" {
			found = append(found, Disturbance{v.id, v.name + " is set, so " + v.effect, "unset it"})
		}
	}
	pipes := cmp.Or(p.Machine.Getenv("CUDA_MPS_PIPE_DIRECTORY"), "/tmp/nvidia-mps")
	if _, err := os.Stat(filepath.Join(pipes, "control")); err == nil {
		found = append(found, Disturbance{"mps", "a Multi-Process Service (MPS) daemon has its control pipe in " + pipes + ", so its server may keep the GPU initialized and shorten the start-up times", stopMPS})
	}
	return found
}

// disturbances lists what is amiss with one device. gpu is zero where NVML is silent.
func disturbances(d cuda.Device, gpu nvml.GPU) []Disturbance {
	smi := "sudo nvidia-smi -i " + cmp.Or(d.PCI, d.UUID)
	var found []Disturbance
	add := func(applies bool, id, cause, remedy string) {
		if applies {
			found = append(found, Disturbance{id, fmt.Sprintf("device %d %s", d.Ordinal, cause), remedy})
		}
	}
	add(gpu.OtherProcesses > 0, "other-processes", "is in use by other processes, which compete for GPU time and keep the driver initialized",
		"end the processes that nvidia-smi lists, or choose another GPU with --devices")
	add(gpu.OtherProcesses == 0 && gpu.Use() != "", "other-processes", "is busy with work from a process that NVML does not list, which competes for GPU time",
		"wait until it is idle, or choose another GPU with --devices")
	add(gpu.OthersUnknown && gpu.Use() == "", "others-unknown", "has an unknown number of other processes, since NVML does not list them here",
		"make sure that nothing else uses it")
	add(len(gpu.Throttles) > 0, "throttled", "is throttled ("+strings.Join(gpu.Throttles, ", ")+")",
		"let it cool, check its power supply, or lock its clocks lower")
	// NVML does not say whether clocks are locked, but unlocked ones sink when idle.
	// A common lock is the base clock, which on a T4 is only 585 of 1590 MHz.
	add(gpu.SMClockMHz > 0 && gpu.SMClockMHz < gpu.MaxSMClockMHz/3, UnlockedClocks,
		fmt.Sprintf("is idling far below its maximum SM clock of %d MHz, so its clocks are probably not locked", gpu.MaxSMClockMHz),
		"lock them with `"+smi+" -lgc MHZ`, and undo that with -rgc")
	add(gpu.PersistenceOff, "persistence-off", "has persistence mode off, so the start-up time of each new process includes initializing the GPU",
		"switch it on with `"+smi+" -pm 1`, unless that is what you mean to measure")
	add(gpu.MPSClients > 0, "mps", "is shared through MPS", stopMPS)
	add(gpu.MIG || d.MIG(), "mig", "is in MIG mode, so it is only a part of a GPU, with less L2 cache and no peer access",
		"measure a whole GPU, or switch MIG off with `"+smi+" -mig 0`")
	add(gpu.Display || d.Watchdog, "display", "drives a display or has a time limit on kernels, so drawing the desktop can interrupt its work",
		"choose another GPU with --devices, or leave the desktop idle")
	add(gpu.PCIeWidth > 0 && gpu.PCIeWidth < gpu.MaxPCIeWidth, "narrow-link",
		fmt.Sprintf("has a PCIe link of %d lanes out of %d, which slows large copies", gpu.PCIeWidth, gpu.MaxPCIeWidth),
		"check its slot and riser; a laptop may only be saving power")
	return found
}

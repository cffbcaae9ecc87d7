package suite

import (
	"fmt"
	"math/bits"
	"slices"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/text/units"
)

// The largest chain that each table of kernels/read_latency.cu holds.
const (
	constantChainBytes = 64 * units.KiB
	sharedChainBytes   = 16 * units.KiB
	paramChainBytes    = 3 * units.KiB
)

// The lines of a GPU's constant cache or a CPU's caches, and of a GPU's data
// caches. The kernels sweep a layered chain by the second.
const (
	shortLineBytes  = 64
	globalLineBytes = 128
)

// The largest working sets that each launch laps before it is timed. The first
// is past any GPU's L1. The second is past the caches of a CPU's core, since a
// launch may run on another core than the last.
const (
	longestLap      = 512 * units.KiB
	longestSlopeLap = 2 * units.MiB
)

// readMemory is one way for a kernel to read. Its kernels are named after its
// arm: chase_constant, lookup_constant.
type readMemory struct {
	arm, label string
	// upload is the call that brings it its data.
	upload cuda.Call
	// capacity is the largest working set, or 0 for any.
	capacity int
	// steps and fullSteps are the working sets measured in each octave, by default
	// and in full. With none, there are only spotSizes.
	steps, fullSteps int
	// place puts a chain where the memory's chase kernel finds it.
	place func(*chase) error
	// missing is why the device has no such read, and noChase why it cannot
	// follow a chain there.
	missing, noChase error
}

var spotSizes = []int{512, 2 * units.KiB, paramChainBytes}

func readMemories(p *experiment.Plan) []readMemory {
	device, constant := p.Devices[0], p.API.Word(cuda.TermConstant)
	return []readMemory{
		{
			arm: catalog.ArmConstant, label: constant, upload: cuda.CallMemcpyToSymbol,
			capacity: constantChainBytes, steps: 8, fullSteps: 8, place: (*chase).placeConstant,
		}, {
			arm: catalog.ArmUniform, label: constant + " by uniform load", upload: cuda.CallMemcpyToSymbol,
			capacity: constantChainBytes, steps: 2, fullSteps: 8, place: (*chase).placeConstant,
			missing: needCapability(device, 75, "uniform loads"),
		}, {
			arm: catalog.ArmGlobal, label: "global memory", upload: cuda.CallMemcpy,
			steps: 2, fullSteps: 2, place: (*chase).placeGlobal,
		}, {
			arm: catalog.ArmLDG, label: "global memory by __ldg", upload: cuda.CallMemcpy,
			fullSteps: 2, place: (*chase).placeGlobal,
			missing: needCapability(device, 35, "__ldg"),
		}, {
			arm: catalog.ArmIndirect, label: "global memory by a __device__ pointer", upload: cuda.CallMemcpy,
			fullSteps: 2, place: (*chase).placeIndirect,
			missing: p.API.Offers(cuda.DeviceSymbols),
		}, {
			arm: catalog.ArmShared, label: p.API.Word("shared") + " memory", upload: cuda.CallMemcpy,
			capacity: sharedChainBytes, fullSteps: 2, place: (*chase).placeShared,
		}, {
			arm: catalog.ArmParam, label: "kernel parameters", upload: cuda.CallLaunchKernel,
			capacity: paramChainBytes, fullSteps: 8, place: (*chase).placeParam,
			noChase: needParams(device, 4*units.KiB),
		},
	}
}

// linkBytes is the size of an offset in a table, or of a pointer in global memory.
func (m *readMemory) linkBytes() int {
	if m.capacity == 0 {
		return 8
	}
	return 4
}

// shape returns a chain with one link in each cache line of a working set.
func (m *readMemory) shape(p *experiment.Plan, bytes int) chainShape {
	lap := longestLap
	if p.API.Offers(cuda.CycleCounter) != nil {
		lap = longestSlopeLap
	}
	switch {
	case bytes > lap:
		return workingSet(bytes, globalLineBytes, m.linkBytes()).layered()
	case m.capacity > 0 || p.Devices[0].CPU:
		// A CPU's own caches fill early if a chain skips every other line.
		return workingSet(bytes, shortLineBytes, m.linkBytes())
	}
	return workingSet(bytes, globalLineBytes, m.linkBytes())
}

// measuredAt reports whether the memory's latency is measured at a size of the
// finest grid.
func (m *readMemory) measuredAt(size int, full bool) bool {
	steps := m.steps
	if full {
		steps = m.fullSteps
	}
	if steps == 0 {
		return slices.Contains(spotSizes, size)
	}
	octave := 1 << (bits.Len(uint(size)) - 1)
	return size%(octave/steps) == 0 && (m.capacity == 0 || size <= m.capacity)
}

func needCapability(device cuda.Device, least int, what string) error {
	if device.Capability >= least {
		return nil
	}
	reason := fmt.Sprintf("that takes CUDA on compute capability %d.%d or later", least/10, least%10)
	return &cuda.UnsupportedError{What: what, Reason: reason}
}

func needParams(device cuda.Device, bytes int) error {
	if device.ParamBytes == 0 || device.ParamBytes >= bytes {
		return nil
	}
	return &cuda.UnsupportedError{
		What:   units.Size(bytes) + " of kernel parameters",
		Reason: "the device takes " + units.Size(device.ParamBytes),
	}
}

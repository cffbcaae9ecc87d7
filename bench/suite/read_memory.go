package suite

import (
	"fmt"
	"math/bits"
	"slices"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
)

// The largest chain that each table of kernels/read_latency.cu holds.
const (
	constantChainBytes = 64 * units.KiB
	sharedChainBytes   = 16 * units.KiB
	textureChainBytes  = units.MiB
	paramChainBytes    = 3 * units.KiB
)

// The lines of a GPU's constant cache or a CPU's caches, and of a GPU's data
// caches.
const (
	shortLineBytes  = 64
	globalLineBytes = 128
)

// The largest working sets that each launch laps before it is timed. The first
// is past any GPU's L1. The second is past the caches of a CPU's core, since a
// launch may run on another core than the last.
const (
	maxLap      = 512 * units.KiB
	maxSlopeLap = 2 * units.MiB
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
	// image and kernel, if set, hold and name a chase kernel that is not its own.
	image  *cuda.Image
	kernel string
	// pointers says that its links are addresses, and not offsets.
	pointers bool
	// missing is why the device has no such read, and noChase why it cannot
	// follow a chain there.
	missing, noChase error
}

var spotSizes = []int{512, 2 * units.KiB, paramChainBytes}

func readMemories(p *bench.Plan) []readMemory {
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
			arm: catalog.ArmUniformWords, label: constant + " by uniform loads of consecutive words", upload: cuda.CallMemcpyToSymbol,
			capacity: 4 * units.KiB, steps: 1, fullSteps: 8, place: (*chase).placeConstant, kernel: "chase_uniform",
			missing: needCapability(device, 75, "uniform loads"),
		}, {
			arm: catalog.ArmConstantPointer, label: constant + " through its pointer", upload: cuda.CallMemcpyToSymbol,
			capacity: constantChainBytes, fullSteps: 2, place: (*chase).placeConstantPointer, kernel: "chase_global", pointers: true,
			missing: p.API.Offers(cuda.DeviceSymbols),
		}, {
			arm: catalog.ArmGlobal, label: "global memory", upload: cuda.CallMemcpy,
			steps: 2, fullSteps: 2, place: (*chase).placeGlobal, pointers: true,
		}, {
			arm: catalog.ArmLDG, label: "global memory by __ldg", upload: cuda.CallMemcpy,
			fullSteps: 2, place: (*chase).placeGlobal, pointers: true,
			missing: needCapability(device, 35, "__ldg"),
		}, {
			arm: catalog.ArmIndirect, label: "global memory by a __device__ pointer", upload: cuda.CallMemcpy,
			fullSteps: 2, place: (*chase).placeIndirect, pointers: true,
			missing: p.API.Offers(cuda.DeviceSymbols),
		}, {
			arm: catalog.ArmTexture, label: "a texture", upload: cuda.CallMemcpy,
			capacity: textureChainBytes, fullSteps: 2, place: (*chase).placeTexture,
			missing: p.API.Require(cuda.CallCreateTextureObject, cuda.CallDestroyTextureObject),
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

func memoryNamed(memories []readMemory, arm string) readMemory {
	return memories[slices.IndexFunc(memories, func(m readMemory) bool { return m.arm == arm })]
}

// linkBytes is the size of an offset in a table, or of a pointer in global memory.
func (m *readMemory) linkBytes() int {
	if m.pointers {
		return 8
	}
	return 4
}

// lineBytes is how far apart the links of a chain lie on a GPU.
func (m *readMemory) lineBytes() int {
	if m.pointers || m.arm == catalog.ArmTexture {
		return globalLineBytes
	}
	return shortLineBytes
}

// smallest returns the smallest working set. Only constant memory has a cache below 512 bytes.
func (m *readMemory) smallest() int {
	if m.upload == cuda.CallMemcpyToSymbol && !m.pointers {
		return shortLineBytes
	}
	return 512
}

// spaced returns a random chain through a working set, whose links lie step apart.
func (m *readMemory) spaced(bytes, step int) chainShape {
	shape := workingSet(bytes, step, m.linkBytes())
	if m.capacity == 0 && shape.lines > maxLap/globalLineBytes {
		return shape.layered()
	}
	return shape
}

// shape returns the chain whose latency is measured at a working set. Most have
// one link in each cache line. Within a single line there are two.
func (m *readMemory) shape(p *bench.Plan, bytes int) chainShape {
	step := m.lineBytes()
	switch {
	case m.arm == catalog.ArmUniformWords:
		return workingSet(bytes, 4, 4).inOrder()
	case p.API.Offers(cuda.CycleCounter) == nil || bytes > maxSlopeLap:
		return m.spaced(bytes, min(step, bytes/2))
	case p.Devices[0].CPU:
		// A CPU's own caches fill early if a chain skips every other line.
		step = shortLineBytes
	}
	return workingSet(bytes, min(step, bytes/2), m.linkBytes())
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
	return size >= m.smallest() && size%(octave/steps) == 0 && (m.capacity == 0 || size <= m.capacity)
}

func needCapability(device cuda.Device, minCapability int, what string) error {
	if device.Capability >= minCapability {
		return nil
	}
	reason := fmt.Sprintf("that takes CUDA on compute capability %d.%d or later", minCapability/10, minCapability%10)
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

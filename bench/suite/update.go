package suite

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// The most that a kernel's parameters hold: on every CUDA device, and from sm_70.
const (
	paramBytes      = 4096
	largeParamBytes = 32764
	// pointerBytes of a params kernel's parameters are the address of its output.
	pointerBytes = 8
)

const (
	// pipelinedSteps are queued before the host waits.
	pipelinedSteps = 32
	// These bound the buffers that one comparison holds.
	maxUpdate    = 16 * units.MiB
	maxPipelined = 256 * units.KiB
)

// pinnedUpload is the copy that can run beside the host.
var pinnedUpload = copyStyle{kind: cuda.HostToDevice, host: cuda.Pinned, async: true, until: untilDone}

// updateWay is a way to bring a kernel new values.
type updateWay struct {
	name, arm string
	// The values are copied to at, in this style, unless they are the kernel's parameters.
	at     place
	style  copyStyle
	params bool
	// graph replays each step as one graph.
	graph bool
}

var updateWays = []updateWay{
	{name: "constant", arm: catalog.ArmBySymbol, at: inConstant, style: plainUpload},
	{name: "constant-async", arm: catalog.ArmBySymbolAsync, at: inConstant, style: pinnedUpload},
	{name: "buffer", arm: catalog.ArmByBuffer, at: inBuffer, style: plainUpload},
	{name: "buffer-async", arm: catalog.ArmByBufferAsync, at: inBuffer, style: pinnedUpload},
	{name: "graph", arm: catalog.ArmByGraph, at: inConstant, style: pinnedUpload, graph: true},
	{name: "params", arm: catalog.ArmByParams, params: true},
	{name: "graph-params", arm: catalog.ArmByGraphParams, params: true, graph: true},
}

// updateLoop is a kernel, and how many of its steps the host queues before it waits.
type updateLoop struct {
	series, title string
	fills         bool
	steps         int
	// samples bounds those of each process. A pipelined one is many steps.
	samples int
}

var updateLoops = []updateLoop{
	{catalog.SeriesUpdate, "a kernel that does little work, waiting after each launch", false, 1, 32},
	{catalog.SeriesUpdatePipelined, "a kernel that does little work, queuing many launches", false, pipelinedSteps, 5},
	{catalog.SeriesUpdateFilling, "a kernel that fills the GPU, waiting after each launch", true, 1, 12},
	{catalog.SeriesUpdateFillingPipelined, "a kernel that fills the GPU, queuing many launches", true, pipelinedSteps, 4},
}

func planUpdate(p *bench.Plan) {
	p.Method("Each step writes new values on the host, delivers them, and launches a kernel that reads them, all in the default " + p.API.Word(cuda.TermStream) + ". " +
		fmt.Sprintf("The host waits after each step, or with mode=pipelined after %d steps, and the result is the time of one. ", pipelinedSteps) +
		"The kernel that does little work only stores what it read. " +
		fmt.Sprintf("In the one that fills the GPU, each thread evaluates a polynomial with %d of the values, at fixed offsets spread over them all. ", fillReads) +
		"Every step is checked. Synchronous copies start from pageable memory. The others have a pinned buffer, and a graph, for each step in flight. " +
		"Kernel parameters are padded to the next power of two, and include the 8 bytes of the output's address.")
	for _, loop := range updateLoops {
		p.Series(loop.series, "Deliver values to "+loop.title)
		for _, size := range p.Sizes(loop.sizes(p)...) {
			for _, way := range updateWays {
				p.Add(way.declare(p, loop, size))
			}
		}
	}
}

func (loop updateLoop) sizes(p *bench.Plan) []int {
	sizes := []int{16, 256, units.KiB, paramBytes, largeParamBytes}
	switch {
	case p.Full && loop.fills:
		return append(doublings(16, 16*units.KiB), largeParamBytes)
	case p.Full:
		return []int{16, 64, 256, 512, units.KiB, 2 * units.KiB, paramBytes, 8 * units.KiB, 16 * units.KiB, largeParamBytes, 64 * units.KiB}
	case loop.steps > 1 && p.Devices[0].Emulated():
		return sizes[:3] // software takes seconds over the rest
	}
	return sizes
}

func (way updateWay) declare(p *bench.Plan, loop updateLoop, size int) bench.Case {
	label, calls := way.calls(p.API)
	named := calls[0]
	if way.graph && !way.params {
		named = cuda.CallGraphLaunch
	}
	c := bench.Case{
		Axes:   []bench.Axis{{Key: "way", Value: way.name}, {Key: "call", Value: p.API.Name(named)}},
		Series: loop.series, Arm: way.arm, Label: label,
		X:       bench.BySize("size", size),
		Calls:   calls,
		Samples: loop.samples, FewProcesses: true,
		Prepare: func(e *bench.Env) (bench.Trial, error) { return prepareUpdate(e, loop, way, size) },
	}
	largest := maxUpdate
	if loop.steps > 1 {
		c.Axes = slices.Insert(c.Axes, 0, bench.Axis{Key: "mode", Value: "pipelined"})
		c.Cost, largest = 2*time.Millisecond, maxPipelined
		c.Metrics = []bench.Metric{{Unit: result.TimeUnit, Better: result.Lower}}
	}
	if loop.fills {
		c.Axes = slices.Insert(c.Axes, 0, bench.Axis{Key: "kernel", Value: "filling"})
	}
	switch lacking := p.API.Offers(cuda.SlicedBuffers); {
	case loop.steps > 1 && lacking != nil:
		c.Skip = lacking
	case way.params:
		c.Skip = paramsFit(p.Devices[0], size)
	case loop.fills && size > largeParamBytes:
		c.Skip = &cuda.UnsupportedError{What: "at most " + units.Size(largeParamBytes), Reason: "the kernel that fills the device reads no more than fits in parameters"}
	case size > largest:
		c.Skip = &cuda.UnsupportedError{What: "at most " + units.Size(largest), Reason: "more is bulk data, which Copy measures"}
	default:
		c.Skip = way.at.holds(0, size)
	}
	return c
}

// calls returns the way's label and its calls, first the one that delivers the values.
func (way updateWay) calls(api cuda.API) (label string, calls []cuda.Call) {
	switch {
	case way.params && way.graph:
		return "graph replay with updated kernel parameters",
			[]cuda.Call{cuda.CallGraphExecKernelNodeSetParams, cuda.CallGraphAddKernelNode, cuda.CallGraphLaunch}
	case way.params:
		return "kernel parameters", []cuda.Call{cuda.CallLaunchKernel}
	}
	label, calls = way.at.label(api, way.style), []cuda.Call{way.at.call(way.style), cuda.CallLaunchKernel}
	switch {
	case way.graph:
		return "graph replay of the copy with its launch", append(calls, cuda.CallGraphLaunch, cuda.CallStreamBeginCapture, cuda.CallStreamEndCapture)
	case way.style.async:
		label += " (pinned, async)"
	}
	return label, calls
}

// paddedParams returns the size of the smallest kernel's parameters that hold size bytes, or else the largest's.
func paddedParams(size int) int {
	total := 16
	for total < size {
		total *= 2
	}
	return min(total, largeParamBytes)
}

// paramsImage returns the module of a kernel with so many bytes of parameters: small, unless they need sm_70.
func paramsImage(small *cuda.Image, total int) *cuda.Image {
	if total > paramBytes {
		return kernels.LargeParams
	}
	return small
}

// paramsFit returns why the device cannot take size bytes as parameters, or nil.
func paramsFit(device cuda.Device, size int) error {
	limit, total := min(cmp.Or(device.ParamBytes, paramBytes), largeParamBytes), paddedParams(size)
	if !kernels.LargeParams.Fits(device.Capability) {
		limit = min(limit, paramBytes)
	}
	if max(size, total) <= limit {
		return nil
	}
	return &cuda.UnsupportedError{
		What:   units.Size(max(size, total)) + " of kernel parameters",
		Reason: fmt.Sprintf("%s takes at most %s", device.Name, units.Size(limit)),
	}
}

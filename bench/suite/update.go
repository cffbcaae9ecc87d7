package suite

import (
	"cmp"
	"fmt"
	"strconv"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// The most that a kernel's parameters hold: on every CUDA device, and from sm_70.
const (
	paramBytes      = 4096
	largeParamBytes = 32764
	// pointerBytes of a params kernel's parameters are the address of its output.
	pointerBytes = 8
	// largestUpdate bounds the four buffers that one comparison holds.
	largestUpdate = 16 * units.MiB
)

// pinnedUpload is the copy that can run beside the host.
var pinnedUpload = copyStyle{kind: cuda.HostToDevice, host: cuda.Pinned, async: true, until: untilDone}

// updateByCopy is a way to deliver parameters that copies them and then launches.
type updateByCopy struct {
	name, arm string
	at        place
	style     copyStyle
	// graph replays the copy and the launch as one graph.
	graph bool
}

var updateCopies = []updateByCopy{
	{"constant", catalog.ArmBySymbol, inConstant, plainUpload, false},
	{"constant-async", catalog.ArmBySymbolAsync, inConstant, pinnedUpload, false},
	{"buffer", catalog.ArmByBuffer, inBuffer, plainUpload, false},
	{"buffer-async", catalog.ArmByBufferAsync, inBuffer, pinnedUpload, false},
	{"graph", catalog.ArmByGraph, inConstant, pinnedUpload, true},
}

func planUpdate(p *experiment.Plan) {
	p.Method("Each sample delivers the bytes, launches a kernel that reads every one, and waits for it. " +
		"The kernel reads one address at a time, as parameters are read, and stores what it read so that it can be checked. " +
		"Synchronous copies start from pageable memory, and the others from pinned memory that already holds the data. " +
		"Kernel parameters are padded to the next power of two, and include the 8 bytes of the output's address.")
	p.Series(catalog.SeriesUpdate, "Deliver parameters and run a kernel that reads them")
	sizes := []int{16, 256, units.KiB, paramBytes, largeParamBytes}
	if p.Full {
		sizes = []int{16, 64, 256, 512, units.KiB, 2 * units.KiB, paramBytes, 8 * units.KiB, 16 * units.KiB, largeParamBytes, 64 * units.KiB}
	}
	for _, size := range p.Sizes(sizes...) {
		for _, way := range updateCopies {
			p.Add(way.declare(p.API, size))
		}
		launch := p.API.Name(cuda.CallLaunchKernel)
		p.Add(experiment.Case{
			Axes:   []experiment.Axis{{Key: "way", Value: "params"}, {Key: "call", Value: launch}},
			Series: catalog.SeriesUpdate, Arm: catalog.ArmByParams, Label: "kernel parameters",
			X:       experiment.BySize("size", size),
			Calls:   []cuda.Call{cuda.CallLaunchKernel},
			Skip:    paramsFit(p.Devices[0], size),
			Prepare: func(e *experiment.Env) (experiment.Trial, error) { return prepareParams(e, size) },
		})
	}
}

func (way updateByCopy) declare(api cuda.API, size int) experiment.Case {
	call := way.at.call(way.style)
	name, label := api.Name(call), way.at.label(api, way.style)
	calls := []cuda.Call{call, cuda.CallLaunchKernel}
	switch {
	case way.graph:
		name, label = api.Name(cuda.CallGraphLaunch), "graph replay"
		calls = append(calls, cuda.CallGraphLaunch, cuda.CallStreamBeginCapture, cuda.CallStreamEndCapture)
	case way.style.async:
		label += " (pinned, async)"
	}
	skip := way.at.holds(0, size)
	if size > largestUpdate {
		skip = &cuda.UnsupportedError{What: "at most " + units.Size(largestUpdate), Reason: "more is bulk data, which Copy measures"}
	}
	return experiment.Case{
		Axes:   []experiment.Axis{{Key: "way", Value: way.name}, {Key: "call", Value: name}},
		Series: catalog.SeriesUpdate, Arm: way.arm, Label: label,
		X:       experiment.BySize("size", size),
		Calls:   calls,
		Skip:    skip,
		Prepare: func(e *experiment.Env) (experiment.Trial, error) { return way.prepare(e, size) },
	}
}

// readerShape gives each 64 bytes a block of one thread, so that no warp reads
// two addresses, which constant memory would serve one after the other. Past
// the size of constant memory only buffers are left, and full warps suit them.
func readerShape(size int) cuda.Shape {
	if inConstant.holds(0, size) != nil {
		return cuda.Shape{Blocks: min(size/(4*units.KiB), 1024), Threads: 256}
	}
	return cuda.Shape{Blocks: min(max(size/64, 1), 256), Threads: 1}
}

func (way updateByCopy) prepare(e *experiment.Env, size int) (experiment.Trial, error) {
	rt := e.Runtime
	data, err := e.Host(size, way.style.host)
	if err != nil {
		return experiment.Trial{}, err
	}
	memory, err := way.at.open(e, size)
	if err != nil {
		return experiment.Trial{}, err
	}
	out, err := inBuffer.open(e, size)
	if err != nil {
		return experiment.Trial{}, err
	}
	kernel, err := memory.bindReader(out.ptr, size, readerShape(size))
	if err != nil {
		return experiment.Trial{}, err
	}
	stream, _, err := way.style.queue(e)
	if err != nil {
		return experiment.Trial{}, err
	}
	deliver := inTurn(memory.copier(way.style, data.Ptr, size, stream), func() error { return rt.LaunchKernel(kernel, stream) })
	wait := func() error { return rt.StreamSynchronize(stream) }
	if way.graph {
		deliver, err = captureGraph(e, stream, deliver, wait)
	}
	return experiment.Trial{
		Run:    inTurn(deliver, wait),
		Renew:  refill(data),
		Verify: func() error { return out.expect(0, data.Bytes) },
	}, err
}

// captureGraph records what work puts on stream, and returns its replay. The
// graph's copy reads its host source anew each time.
func captureGraph(e *experiment.Env, stream cuda.Stream, work, wait func() error) (func() error, error) {
	rt := e.Runtime
	// Once for real, so that no module has to load during the capture.
	if err := inTurn(work, wait)(); err != nil {
		return nil, err
	}
	if err := rt.StreamBeginCapture(stream); err != nil {
		return nil, err
	}
	// A capture must end even if it failed: until then, other calls are refused.
	captured := work()
	graph, err := rt.StreamEndCapture(stream)
	graph, err = experiment.Keep(e, graph, err, rt.GraphDestroy)
	return func() error { return rt.GraphLaunch(graph, stream) }, cmp.Or(captured, err)
}

// paramsKernel returns the module and the total parameter size of the smallest
// params kernel of at least size bytes.
func paramsKernel(size int) (image *cuda.Image, total int) {
	total = 16
	for total < size {
		total *= 2
	}
	if total <= paramBytes {
		return kernels.Params, total
	}
	return kernels.LargeParams, min(total, largeParamBytes)
}

// paramsFit returns why the device cannot take size bytes as parameters, or nil.
func paramsFit(device cuda.Device, size int) error {
	limit := min(cmp.Or(device.ParamBytes, paramBytes), largeParamBytes)
	image, total := paramsKernel(size)
	if image == kernels.LargeParams && !image.Fits(device.Capability) {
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

func prepareParams(e *experiment.Env, size int) (experiment.Trial, error) {
	rt := e.Runtime
	image, total := paramsKernel(size)
	data, err := e.Host(total-pointerBytes, cuda.Pageable)
	if err != nil {
		return experiment.Trial{}, err
	}
	out, err := inBuffer.open(e, total)
	if err != nil {
		return experiment.Trial{}, err
	}
	kernel, err := e.Bind(image, "params_"+strconv.Itoa(total), readerShape(size), cuda.PtrArg(out.ptr), cuda.HostArg(data))
	if err != nil {
		return experiment.Trial{}, err
	}
	run := inTurn(
		func() error { return rt.LaunchKernel(kernel, cuda.DefaultStream) },
		func() error { return rt.StreamSynchronize(cuda.DefaultStream) },
	)
	if image == kernels.LargeParams {
		err = skipIfUnloadable(run())
	}
	return experiment.Trial{Run: run, Renew: refill(data), Verify: func() error { return out.expect(0, data.Bytes) }}, err
}

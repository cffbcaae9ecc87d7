package suite

import (
	"cmp"
	"fmt"
	"strconv"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

const (
	// slotAlignment suits any OpenCL device's sub-buffers.
	slotAlignment = 512
	// The values of a step are one of valueSets stretches of a pattern, which
	// start valueShift bytes apart. No two steps of two samples have the same.
	valueSets, valueShift = 2*pipelinedSteps + 1, 8
)

// updateStep is what the host does to start one step.
type updateStep struct {
	// source is where it writes the values, and deliver queues them and the kernel.
	source  []byte
	deliver func() error
}

// update is a loop of steps. Each stores what its kernel read in a slot of its own.
type update struct {
	env   *bench.Env
	steps []updateStep
	// The slots start at out, slotBytes apart, and fetch copies them all to window.
	out       cuda.Ptr
	slotBytes int
	fetch     cuda.Launch
	window    cuda.Host
	// pattern holds the sets of values, of which the latest sample began with first.
	pattern []byte
	first   int
}

func prepareUpdate(e *bench.Env, way updateWay, size, steps int) (bench.Trial, error) {
	bytes := size
	if way.params {
		_, total := paramsKernel(size)
		bytes = total - pointerBytes
	}
	u := &update{env: e, slotBytes: (bytes + slotAlignment - 1) / slotAlignment * slotAlignment, pattern: make([]byte, bytes+valueSets*valueShift)}
	err := u.openSlots(steps)
	switch {
	case err != nil:
	case way.params:
		err = u.byParams(way, size, steps)
	default:
		err = u.byCopy(way, size, steps)
	}
	renew := func() error { verify.Fill(u.pattern); return nil }
	trial := bench.Trial{Run: u.run, After: u.check, Renew: renew, Verify: u.check}
	if steps > 1 {
		trial.Run, trial.Measure = nil, func(r *bench.Reading) error {
			start := clock.Now()
			err := u.run()
			r.Values[0] = float64(clock.Now()-start) / float64(steps)
			return err
		}
	}
	return trial, cmp.Or(err, renew())
}

func (u *update) values(step int) []byte {
	return u.pattern[(u.first+step)%valueSets*valueShift:][:len(u.steps[step].source)]
}

func (u *update) run() error {
	u.first = (u.first + len(u.steps)) % valueSets
	for i, step := range u.steps {
		copy(step.source, u.values(i))
		if err := step.deliver(); err != nil {
			return err
		}
	}
	return u.env.Runtime.StreamSynchronize(cuda.DefaultStream)
}

// check requires that the kernel of each step of the latest sample read that step's values.
func (u *update) check() error {
	rt := u.env.Runtime
	if err := rt.LaunchKernel(u.fetch, cuda.DefaultStream); err != nil {
		return err
	}
	if err := rt.AwaitHost(u.window); err != nil {
		return err
	}
	for i := range u.steps {
		if err := verify.Equal(u.window.Bytes[i*u.slotBytes:], u.values(i)); err != nil {
			return fmt.Errorf("step %d of %d: %w", i+1, len(u.steps), err)
		}
	}
	return nil
}

func (u *update) openSlots(steps int) error {
	bytes := steps * u.slotBytes
	slots, err := inBuffer.open(u.env, bytes)
	if err != nil {
		return err
	}
	u.out = slots.ptr
	// The arms of a comparison take turns, and so can share a window.
	windowBytes := units.MiB
	for windowBytes < bytes {
		windowBytes *= 2
	}
	u.window, err = bench.Shared(u.env, "update window "+strconv.Itoa(windowBytes), func(e *bench.Env) (cuda.Host, error) {
		return e.Host(windowBytes, cuda.Mapped)
	})
	if err != nil {
		return err
	}
	window, err := u.env.Runtime.MapHost(u.window)
	if err != nil {
		return err
	}
	u.fetch, err = slots.bindReader(window, bytes, cuda.Shape{Blocks: 1 + bytes/(4*units.KiB), Threads: warpThreads})
	return err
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

// byCopy makes steps that copy and then launch. A synchronous copy has finished
// with its source when it returns. The others read theirs later, so each step
// has its own.
func (u *update) byCopy(way updateWay, size, steps int) error {
	e, apart := u.env, 0
	if way.style.async {
		apart = u.slotBytes
	}
	sources, err := e.Host(size+(steps-1)*apart, way.style.host)
	if err != nil {
		return err
	}
	memory, err := way.at.open(e, size)
	if err != nil {
		return err
	}
	stream := cuda.DefaultStream
	if way.graph { // which cannot be captured there
		stream, err = e.Stream()
		if err != nil {
			return err
		}
	}
	for i := range steps {
		kernel, err := memory.bindReader(u.out.Add(i*u.slotBytes), size, readerShape(size))
		if err != nil {
			return err
		}
		deliver := inTurn(
			memory.copier(way.style, sources.Ptr.Add(i*apart), size, stream),
			func() error { return e.Runtime.LaunchKernel(kernel, stream) })
		if way.graph {
			deliver, err = captureGraph(e, stream, deliver)
			if err != nil {
				return err
			}
		}
		u.steps = append(u.steps, updateStep{sources.Bytes[i*apart:][:size], deliver})
	}
	return nil
}

// captureGraph records what work puts on stream, and returns its replay on the
// default stream. The graph's copy reads its host source anew each time.
func captureGraph(e *bench.Env, stream cuda.Stream, work func() error) (func() error, error) {
	rt := e.Runtime
	// Once for real, so that no module has to load during the capture.
	if err := inTurn(work, rt.DeviceSynchronize)(); err != nil {
		return nil, err
	}
	if err := rt.StreamBeginCapture(stream); err != nil {
		return nil, err
	}
	// A capture must end even if it failed: until then, other calls are refused.
	captured := work()
	graph, err := rt.StreamEndCapture(stream)
	graph, err = bench.Keep(e, graph, err, rt.GraphDestroy)
	return func() error { return rt.GraphLaunch(graph, cuda.DefaultStream) }, cmp.Or(captured, err)
}

// byParams makes steps that pass the values to the kernel. A launch and an update
// of a graph both copy them at once, so one source and one graph serve all steps.
func (u *update) byParams(way updateWay, size, steps int) error {
	e, rt := u.env, u.env.Runtime
	image, total := paramsKernel(size)
	source, err := e.Host(total-pointerBytes, cuda.Pageable)
	if err != nil {
		return err
	}
	launches := make([]cuda.Launch, steps)
	for i := range launches {
		launches[i], err = e.Bind(image, "params_"+strconv.Itoa(total), readerShape(size), cuda.PtrArg(u.out.Add(i*u.slotBytes)), cuda.HostArg(source))
		if err != nil {
			return err
		}
	}
	launch := func(l cuda.Launch) error { return rt.LaunchKernel(l, cuda.DefaultStream) }
	if image == kernels.LargeParams {
		if err := skipIfUnloadable(cmp.Or(launch(launches[0]), rt.DeviceSynchronize())); err != nil {
			return err
		}
	}
	if way.graph {
		launch, err = launchByGraph(e, launches[0])
		if err != nil {
			return err
		}
	}
	for _, l := range launches {
		u.steps = append(u.steps, updateStep{source.Bytes, func() error { return launch(l) }})
	}
	return nil
}

// launchByGraph makes a graph of first, and returns a function that gives it
// another launch's arguments and replays it.
func launchByGraph(e *bench.Env, first cuda.Launch) (func(cuda.Launch) error, error) {
	node, err := e.Runtime.GraphAddKernelNode(first)
	_, err = bench.Keep(e, node.Graph, err, e.Runtime.GraphDestroy)
	return func(l cuda.Launch) error {
		if err := e.Runtime.GraphExecKernelNodeSetParams(node, l); err != nil {
			return err
		}
		return e.Runtime.GraphLaunch(node.Graph, cuda.DefaultStream)
	}, err
}

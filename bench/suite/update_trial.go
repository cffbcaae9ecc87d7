package suite

import (
	"cmp"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/measure/verify"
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

// updateKernel is the kernel that reads the values, in the form for each way.
type updateKernel interface {
	// open returns the memory in which the kernel looks for values that are copied to at.
	open(at place) (deviceMemory, error)
	bindToMemory(m deviceMemory, step int) (cuda.Launch, error)
	bindToParams(source cuda.Host, step int) (cuda.Launch, error)
	// begin comes before a sample, and check requires that each of its steps read its own values.
	begin() error
	check(steps int, values func(step int) []byte) error
}

// update is a loop of steps.
type update struct {
	env    *bench.Env
	kernel updateKernel
	steps  []updateStep
	// pattern holds the sets of values, of which the latest sample began with first.
	pattern []byte
	first   int
}

func prepareUpdate(e *bench.Env, loop updateLoop, way updateWay, size int) (bench.Trial, error) {
	if loop.fills {
		size = paddedParams(size)
	}
	bytes := size
	if way.params {
		bytes = paddedParams(size) - pointerBytes
	}
	u := &update{env: e, pattern: make([]byte, bytes+valueSets*valueShift)}
	var err error
	if loop.fills {
		u.kernel, err = newFillKernel(e, size)
	} else {
		u.kernel, err = newEchoKernel(e, size, bytes, loop.steps)
	}
	switch {
	case err != nil:
		return bench.Trial{}, err
	case way.params:
		err = u.byParams(way, bytes, loop.steps)
	default:
		err = u.byCopy(way, bytes, loop.steps)
	}
	renew := func() error { verify.Fill(u.pattern); return nil }
	values := u.values
	check := func() error { return u.kernel.check(loop.steps, values) }
	trial := bench.Trial{Before: u.kernel.begin, Run: u.run, After: check, Renew: renew, Verify: check}
	if loop.steps > 1 {
		trial.Run, trial.Measure = nil, func(r *bench.Reading) error {
			start := clock.Now()
			err := u.run()
			r.Values[0] = float64(clock.Now()-start) / float64(loop.steps)
			return err
		}
	}
	return trial, cmp.Or(err, renew())
}

// slotSize rounds bytes up to where the next step's may begin.
func slotSize(bytes int) int { return (bytes + slotAlignment - 1) / slotAlignment * slotAlignment }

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

// byCopy makes steps that copy and then launch. A synchronous copy has finished
// with its source when it returns. The others read theirs later, so each step
// has its own.
func (u *update) byCopy(way updateWay, size, steps int) error {
	e, apart := u.env, 0
	if way.style.async {
		apart = slotSize(size)
	}
	sources, err := e.Host(size+(steps-1)*apart, way.style.host)
	if err != nil {
		return err
	}
	memory, err := u.kernel.open(way.at)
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
		kernel, err := u.kernel.bindToMemory(memory, i)
		if err != nil {
			return err
		}
		deliver := inTurn(
			memory.copier(way.style, sources.Ptr.Add(i*apart), size, stream),
			func() error { return e.Runtime.LaunchKernel(kernel, stream) })
		if way.graph && i == 0 { // once for real, so that no module has to load during a capture
			if err := inTurn(deliver, e.Runtime.DeviceSynchronize)(); err != nil {
				return err
			}
		}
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
func (u *update) byParams(way updateWay, bytes, steps int) error {
	e, rt := u.env, u.env.Runtime
	source, err := e.Host(bytes, cuda.Pageable)
	if err != nil {
		return err
	}
	launches := make([]cuda.Launch, steps)
	for i := range launches {
		launches[i], err = u.kernel.bindToParams(source, i)
		if err != nil {
			return err
		}
	}
	launch := func(l cuda.Launch) error { return rt.LaunchKernel(l, cuda.DefaultStream) }
	if bytes > paramBytes {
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

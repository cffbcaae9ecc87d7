package suite

import (
	"strconv"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

const (
	// coldBytes is the size of every copy in a fresh process.
	coldBytes = 4 * units.KiB
	// steadyRepeats is how often a fresh process repeats a step to see it settle.
	steadyRepeats = 64
)

func planColdStart(p *bench.Plan) {
	p.Method("Each table is one small program, run in a fresh process that has made no call before the first one timed. " +
		"A process gives one sample of each first step. Copies are 4 KiB from pageable memory, and each copy and launch includes the synchronise that follows it. " +
		"Copies of 64 KiB warm the " + p.API.Word(cuda.TermStream) + " before the steady steps, and the programs that start with a copy time each of those. A kernel checks the data afterwards.")
	planNaive(p, catalog.SeriesSymbolFirst, inConstant, inBuffer)
	planNaive(p, catalog.SeriesMemcpyFirst, inBuffer, inConstant)

	api := p.API
	usual, name, title := cuda.Startup{}, "default", "A start, phase by phase"
	if api.Offers(cuda.LoadingModes) == nil {
		usual.Loading, name, title = cuda.Lazy, "lazy", title+", with lazy loading"
	}
	jit := "A start with " + api.Word(cuda.TermJIT)
	for _, s := range []start{
		{catalog.SeriesPhases, name, title, usual, nil},
		{catalog.SeriesEager, "eager", "A start with eager loading", cuda.Startup{Loading: cuda.Eager}, api.Offers(cuda.LoadingModes)},
		{catalog.SeriesJITCold, "jit-cold", jit + " and a cold cache", cuda.Startup{Loading: usual.Loading, JIT: cuda.ColdCache}, api.Offers(cuda.JIT)},
		{catalog.SeriesJITWarm, "jit-warm", jit + " and a warm cache", cuda.Startup{Loading: usual.Loading, JIT: cuda.WarmCache}, api.Offers(cuda.JIT)},
	} {
		planPhases(p, s)
	}
	planContexts(p)
	planAllVisible(p)
}

// start is one way for a process to load its device code.
type start struct {
	series, name, title string
	startup             cuda.Startup
	skip                error
}

func planPhases(p *bench.Plan, s start) {
	api := p.API
	p.Series(s.series, s.title)
	script := &bench.Script{Startup: s.startup, Run: runPhases}
	if s.startup.JIT != "" {
		// A driver older than the PTX still runs the cubins.
		script.Run = func(c *bench.Cold) error { return skipIfUnloadable(runPhases(c)) }
	}
	upload, launch := api.Name(cuda.CallMemcpyToSymbol), api.Name(cuda.CallLaunchKernel)
	for _, phase := range []struct{ arm, label string }{
		{catalog.ArmLibrary, api.Word(cuda.TermLibraryLoad)},
		{catalog.ArmRegister, api.Word(cuda.TermRegistration)},
		{catalog.ArmDriver, api.Word(cuda.TermDriverInit)},
		{catalog.ArmContext, "context"},
		{catalog.ArmFirstSymbol, api.Word(cuda.TermFirstSymbol)},
		{catalog.ArmFirstCopy, "first " + upload},
		{catalog.ArmFirstLaunch, "first " + launch},
		{catalog.ArmSteadyCopy, "steady " + upload},
		{catalog.ArmSteadyLaunch, "steady " + launch},
	} {
		p.Add(bench.Case{
			Axes:   []bench.Axis{{Key: "load", Value: s.name}, {Key: "phase", Value: phase.arm}},
			Series: s.series, Arm: phase.arm, Label: phase.label,
			Calls: []cuda.Call{cuda.CallMemcpyToSymbol, cuda.CallGetSymbolAddress, cuda.CallLaunchKernel},
			Skip:  s.skip, Script: script, FewProcesses: true, Detail: true,
		})
	}
}

// runPhases makes each implicit step of a start explicit, so that it can be timed alone.
func runPhases(c *bench.Cold) error {
	var rt cuda.Runtime
	var table deviceMemory
	err := inTurn(
		timeOnce(c, catalog.ArmLibrary, func() (err error) { rt, err = c.Open(); return err }),
		timeOnce(c, catalog.ArmRegister, func() (err error) { table, err = inConstant.open(c.Env(rt), coldBytes); return err }),
		timeOnce(c, catalog.ArmDriver, func() error { _, err := rt.DeviceCount(); return err }),
		timeOnce(c, catalog.ArmContext, func() error { return rt.SetDevice(0) }),
		// With lazy loading, this loads the module and compiles any PTX.
		timeOnce(c, catalog.ArmFirstSymbol, func() error { _, err := rt.GetSymbolAddress(table.handle); return err }),
	)()
	if err != nil {
		return err
	}
	return firstCopyAndLaunch(c, table)
}

// firstCopyAndLaunch uploads to table and has a kernel copy it back out, once
// and then until both settle.
func firstCopyAndLaunch(c *bench.Cold, table deviceMemory) error {
	e, rt := table.env, table.env.Runtime
	data, err := e.Host(coldBytes, cuda.Pageable)
	if err != nil {
		return err
	}
	upload := inTurn(table.copier(plainUpload, data.Ptr, coldBytes, cuda.DefaultStream), rt.DeviceSynchronize)
	if err := inTurn(refill(data), timeOnce(c, catalog.ArmFirstCopy, upload))(); err != nil {
		return err
	}
	out, err := inBuffer.open(e, coldBytes)
	if err != nil {
		return err
	}
	kernel, err := table.bindReader(out.ptr, coldBytes, cuda.Shape{Blocks: coldBytes / (16 * 32), Threads: 32})
	if err != nil {
		return err
	}
	launch := inTurn(func() error { return rt.LaunchKernel(kernel, cuda.DefaultStream) }, rt.DeviceSynchronize)
	arrived := func() error { return out.expect(0, data.Bytes) }
	warm := func() error { e.WarmStream(cuda.DefaultStream); return nil }
	return inTurn(
		timeOnce(c, catalog.ArmFirstLaunch, launch), arrived,
		warm, refill(data), timeSettled(c, catalog.ArmSteadyCopy, rt, upload), timeSettled(c, catalog.ArmSteadyLaunch, rt, launch), arrived,
	)()
}

// timeOnce returns a function that times work once.
func timeOnce(c *bench.Cold, arm string, work func() error) func() error {
	return func() error { return c.Time(arm, work) }
}

// timeSettled returns a function that times work steadyRepeats times.
func timeSettled(c *bench.Cold, arm string, rt cuda.Runtime, work func() error) func() error {
	return func() error { return c.Replay(arm, steadyRepeats, rt, work) }
}

func planContexts(p *bench.Plan) {
	p.Series(catalog.SeriesContexts, "Each device's context, in one process")
	script := &bench.Script{AllDevices: true, Run: runContexts}
	for i, device := range p.Devices {
		c := bench.Case{
			Axes:   []bench.Axis{{Key: "phase", Value: "context"}, {Key: "nth", Value: strconv.Itoa(i + 1)}},
			Series: catalog.SeriesContexts, Arm: contextArm(i), Label: "context on device " + strconv.Itoa(device.Ordinal),
			Calls: []cuda.Call{cuda.CallSetDevice, cuda.CallLaunchKernel}, Script: script, FewProcesses: true, Detail: true,
		}
		if len(p.Devices) == 1 {
			c.Skip = errOneDevice
		}
		p.Add(c)
	}
}

func contextArm(i int) string { return catalog.ArmContext + "-" + strconv.Itoa(i+1) }

// runContexts creates every device's context in turn, and then runs a kernel in each.
func runContexts(c *bench.Cold) error {
	rt, err := c.Open()
	if err != nil {
		return err
	}
	if _, err := rt.Register(kernels.Spin); err != nil {
		return err
	}
	if _, err := rt.DeviceCount(); err != nil {
		return err
	}
	for i := range c.Devices {
		if err := c.Time(contextArm(i), func() error { return rt.SetDevice(i) }); err != nil {
			return err
		}
	}
	for i := range c.Devices {
		if err := rt.SetDevice(i); err != nil {
			return err
		}
		kernel, err := newSpinKernel(c.Env(rt), 1)
		if err == nil {
			err = inTurn(kernel.starter(cuda.DefaultStream), kernel.verify)()
		}
		c.Fail(contextArm(i), err)
	}
	return nil
}

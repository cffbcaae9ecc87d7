package suite

import (
	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
	"gpubench/kernels"
)

// planNaive declares a program that times one copy
// call and then the other, with nothing before them.
func planNaive(p *bench.Plan, series string, first, second place) {
	api := p.API
	p.Series(series, "A program whose first call is "+first.label(api, plainUpload))
	script := &bench.Script{Harmless: true, Run: func(c *bench.Cold) error { return runNaive(c, first, second) }}
	for _, step := range []struct {
		arm, label string
		at         place
	}{
		{catalog.ArmFirst, naiveLabel(api, first) + " as the first call", first},
		{catalog.ArmSecond, naiveLabel(api, second) + " as the second call", second},
		{catalog.ArmSettling, first.label(api, plainUpload) + ", " + units.Size(catalog.SettlingBytes) + " at a time", first},
		{catalog.ArmSteady, "steady " + first.label(api, plainUpload), first},
	} {
		call := step.at.call(plainUpload)
		p.Add(bench.Case{
			Axes:   []bench.Axis{{Key: "first", Value: first.name}, {Key: "step", Value: step.arm}, {Key: "call", Value: api.Name(call)}},
			Series: series, Arm: step.arm, Label: step.label,
			Calls: []cuda.Call{call, cuda.CallDeviceSynchronize}, Script: script, FewProcesses: true,
			Detail: series != catalog.SeriesSymbolFirst,
		})
	}
}

func naiveLabel(api cuda.API, at place) string {
	if at == inBuffer {
		return api.Name(cuda.CallMalloc) + " + " + api.Name(cuda.CallMemcpy)
	}
	return at.label(api, plainUpload)
}

// naiveCopy is one of the naive program's two copies.
type naiveCopy struct {
	env    *bench.Env
	at     place
	data   cuda.Host
	memory deviceMemory
	again  func() error
}

func newNaiveCopy(e *bench.Env, at place, bytes int) (*naiveCopy, error) {
	data, err := e.Host(bytes, cuda.Pageable) // no call into the library
	verify.Fill(data.Bytes)
	return &naiveCopy{env: e, at: at, data: data}, err
}

// once includes the Malloc that a Memcpy needs. Left out of the time, Malloc
// would pay for the context unseen, which is how Memcpy comes to look fast.
func (n *naiveCopy) once() error {
	if err := n.open(); err != nil {
		return err
	}
	return n.again()
}

func (n *naiveCopy) open() (err error) {
	bytes := len(n.data.Bytes)
	n.memory, err = n.at.open(n.env, bytes)
	n.again = inTurn(n.memory.copier(plainUpload, n.data.Ptr, bytes, cuda.DefaultStream), n.env.Runtime.DeviceSynchronize)
	return err
}

func (n *naiveCopy) verify() error { return n.memory.expect(0, n.data.Bytes) }

func runNaive(c *bench.Cold, firstPlace, secondPlace place) error {
	rt, err := c.Open()
	if err != nil {
		return err
	}
	// A compiled program does this before main.
	if _, err := rt.Register(kernels.Symbols); err != nil {
		return err
	}
	e := c.Env(rt)
	first, err := newNaiveCopy(e, firstPlace, coldBytes)
	if err != nil {
		return err
	}
	second, err := newNaiveCopy(e, secondPlace, coldBytes)
	if err != nil {
		return err
	}

	if err := c.Time(catalog.ArmFirst, first.once); err != nil {
		c.Fail(catalog.ArmSecond, &cuda.UnsupportedError{What: "a call before it", Reason: "the first call failed"})
		return err
	}
	c.Fail(catalog.ArmSecond, inTurn(timeOnce(c, catalog.ArmSecond, second.once), second.verify)())
	c.Fail(catalog.ArmFirst, first.verify())
	c.Fail(catalog.ArmSettling, timeSettling(c, e, firstPlace))
	c.Fail(catalog.ArmSteady, inTurn(refill(first.data), timeSettled(c, catalog.ArmSteady, rt, first.again), first.verify)())
	return nil
}

// timeSettling times each of the copies that warm the default stream.
func timeSettling(c *bench.Cold, e *bench.Env, at place) error {
	n, err := newNaiveCopy(e, at, catalog.SettlingBytes)
	if err != nil {
		return err
	}
	if err := n.open(); err != nil {
		return err
	}
	if err := c.Replay(catalog.ArmSettling, catalog.SettlingCopies, e.Runtime, n.again); err != nil {
		return err
	}
	return n.verify()
}

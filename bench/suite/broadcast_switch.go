package suite

import (
	"cmp"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
)

var errOneDevice = &cuda.UnsupportedError{What: "two devices", Reason: "the run has only one"}

// planSetDevice declares SetDevice alone, between contexts that already exist.
func planSetDevice(p *bench.Plan) {
	call, lacking := p.API.Name(cuda.CallSetDevice), p.API.Offers(cuda.CurrentDevice)
	if lacking != nil {
		call = "nothing"
	}
	p.Series(catalog.SeriesSetDevice, "Switching devices, with no copy")
	devices := deviceTargets(p)
	for i, to := range []struct{ name, arm, label string }{
		{"same", catalog.ArmSameDevice, call + " to the current device"},
		{"other", catalog.ArmOtherDevice, call + " to another device"},
	} {
		c := bench.Case{
			Axes:   []bench.Axis{{Key: "way", Value: "switch"}, {Key: "call", Value: call}, {Key: "to", Value: to.name}},
			Series: catalog.SeriesSetDevice, Arm: to.arm, Label: to.label,
			Calls: []cuda.Call{cuda.CallSetDevice, cuda.CallMemcpyToSymbolAsync},
			Skip:  lacking, Apart: devices.worker(),
			Prepare: func(e *bench.Env) (bench.Trial, error) { return prepareSetDevice(e, devices, i) },
		}
		if c.Skip == nil && i >= len(p.Devices) {
			c.Skip = errOneDevice
		}
		p.Add(c)
	}
}

// planSetContext declares the driver's call that takes the place of SetDevice among contexts.
func planSetContext(p *bench.Plan) {
	const call = "cuCtxSetCurrent"
	contexts := contextTargets(p)
	p.Series(catalog.SeriesSetContext, "Switching contexts, with no copy")
	p.Add(bench.Case{
		Axes:   []bench.Axis{{Key: "way", Value: "switch"}, {Key: "call", Value: call}, {Key: "to", Value: "context"}},
		Series: catalog.SeriesSetContext, Arm: catalog.ArmOtherContext, Label: call + " to another context",
		Calls: []cuda.Call{cuda.CallSetDevice, cuda.CallMemcpyToSymbolAsync},
		Skip:  cmp.Or(contexts.skip, contexts.needTwo()), Apart: contexts.worker(), FewProcesses: true, Detail: contexts.count == 2,
		Prepare: func(e *bench.Env) (bench.Trial, error) { return prepareSetDevice(e, contexts, 1) },
	})
}

// prepareSetDevice times the switch from the first device to the one at index
// target. Each device's constant holds a mark of its own, by which a kernel
// shows that the call leads to the device named.
func prepareSetDevice(e *bench.Env, to targets, target int) (bench.Trial, error) {
	const markBytes = 16
	b, err := newBroadcast(e, to, min(2, to.count), markBytes, cuda.Pageable)
	if err != nil {
		return bench.Trial{}, err
	}
	rt, ordinal := e.Runtime, b.devices[target]
	marks, seed := make([][markBytes]byte, len(b.devices)), b.table.seeder(0, b.data)
	mark := func(i int) error {
		defer func() { copy(marks[i][:], b.data.Bytes) }()
		return seed()
	}
	found := func(i int) error { return b.table.expect(0, marks[i][:]) }
	return bench.Trial{
		Run:    func() error { return rt.SetDevice(ordinal) },
		Replay: true,
		After:  b.home,
		Renew:  func() error { return b.onEach(mark) },
		Verify: func() error { return b.onEach(found) },
	}, nil
}

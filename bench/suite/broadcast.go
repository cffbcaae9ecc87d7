package suite

import (
	"cmp"
	"fmt"
	"slices"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/measure/verify"
	"gpubench/internal/text/units"
)

// broadcastWay is one way to set a constant on several devices.
type broadcastWay struct {
	arm, label string
	host       cuda.HostKind
	// calls are the calls under test, the one that names the case first.
	calls []cuda.Call
	// prepare returns a Trial whose Run ends when the last device has the data.
	prepare func(b *broadcast) (bench.Trial, error)
}

func broadcastWays(noun string) []broadcastWay {
	const (
		toSymbol, toSymbolAsync = cuda.CallMemcpyToSymbol, cuda.CallMemcpyToSymbolAsync
		peerCopy, waitEvent     = cuda.CallMemcpyPeerAsync, cuda.CallStreamWaitEvent
	)
	return []broadcastWay{
		{catalog.ArmSerial, "serial loop", cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).serial},
		{catalog.ArmDeferred, "loop with the waits at the end", cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).deferred},
		{catalog.ArmFanOut, "asynchronous fan-out", cuda.Pinned, []cuda.Call{toSymbolAsync}, (*broadcast).fanOut},
		{catalog.ArmThreads, "one thread per " + noun, cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).threads},
		{catalog.ArmPeer, "peer copies", cuda.Pinned, []cuda.Call{peerCopy, toSymbolAsync, waitEvent}, (*broadcast).peer},
		{catalog.ArmPeerStaged, "peer copies through a buffer", cuda.Pinned, []cuda.Call{peerCopy, toSymbolAsync, waitEvent}, (*broadcast).peerStaged},
	}
}

func planBroadcast(p *bench.Plan) {
	method := "Each sample sets the same constant on the first N devices, and ends when the last one has the data. " +
		"All set-up is done beforehand, in a process that has every context and measures nothing else. " +
		"Peer access is enabled among those N devices in every case. Each host thread runs on a CPU near its device. " +
		"With more CPUs than devices the threads are already spinning when the clock starts, " +
		"and otherwise their wake-up is timed. The case with threads is timed from Go, which adds about 100 ns to a call. " +
		"A kernel on every device checks that the value arrived."
	planBroadcastTo(p, deviceTargets(p), "Set a constant on N devices")
	planSetDevice(p)
	if p.Contexts > 0 {
		method += " The cases with contexts= in their names do the same on one device. Contexts take turns on it, so their times say nothing about further devices."
		planBroadcastTo(p, contextTargets(p), "Set a constant in N contexts of one device")
		planSetContext(p)
	}
	p.Method(method)
}

func planBroadcastTo(p *bench.Plan, to targets, title string) {
	p.Series(to.series, title)
	sizes := []int{4 * units.KiB}
	if p.Full {
		sizes = []int{4, 4 * units.KiB, 64 * units.KiB}
	}
	for _, size := range p.Sizes(sizes...) {
		for _, n := range to.counts(p.Full) {
			for _, way := range broadcastWays(to.noun) {
				// On one device a peer way is the fan-out, so it starts from two.
				if n > 1 || !way.byPeer() || to.count == 1 {
					p.Add(way.declare(p, to, n, size))
				}
			}
		}
	}
}

func (way broadcastWay) byPeer() bool { return way.calls[0] == cuda.CallMemcpyPeerAsync }

// declare returns the case that reaches the first n targets.
func (way broadcastWay) declare(p *bench.Plan, to targets, n, size int) bench.Case {
	c := bench.Case{
		Axes:   []bench.Axis{{Key: "way", Value: way.arm}, {Key: "call", Value: p.API.Name(way.calls[0])}, {Key: "size", Value: units.SizeName(size)}},
		Series: to.series, Panel: units.Size(size), Arm: way.arm, Label: way.label,
		X: bench.ByCount(to.noun+"s", n), Bytes: size * n,
		Calls: append(slices.Clone(way.calls), cuda.CallSetDevice),
		Skip:  cmp.Or(to.skip, inConstant.holds(0, size)),
		Apart: to.worker(),
		// A turn among contexts is long, and the same in every process. No answer rests on just two.
		FewProcesses: to.areContexts(), Detail: to.areContexts() && to.count == 2,
		Prepare: func(e *bench.Env) (bench.Trial, error) { return way.trial(e, to, n, size) },
	}
	if way.byPeer() && c.Skip == nil && p.API.Require(c.Calls...) == nil {
		c.Skip = to.needTwo()
		if c.Skip == nil && !to.areContexts() {
			c.Skip = peersReach(p.Devices[:n])
		}
	}
	return c
}

// broadcast is one constant, on its way to several devices, or to contexts that stand for them.
type broadcast struct {
	env   *bench.Env
	rt    cuda.Runtime
	table deviceMemory
	data  cuda.Host
	to    targets
	// all describes every target, and devices holds the ordinals of those to reach.
	all     []cuda.Device
	devices []int
	// unverified says that data is new, and that no kernel has looked for it yet.
	unverified bool
	// firstBy names what delivers to the first device, if the call under test does not.
	firstBy string
}

// newBroadcast readies a broadcast to the first n targets.
func newBroadcast(e *bench.Env, to targets, n, size int, host cuda.HostKind) (b *broadcast, err error) {
	b = &broadcast{env: e, rt: e.Runtime, to: to}
	b.table, err = inConstant.open(e, size)
	if err != nil {
		return nil, err
	}
	b.all, err = to.open(e)
	if err != nil {
		return nil, err
	}
	if err := b.warmAll(); err != nil {
		return nil, err
	}
	for _, d := range b.all[:n] {
		b.devices = append(b.devices, d.Ordinal)
	}
	b.data, err = e.Host(size, host)
	return b, err
}

func (way broadcastWay) trial(e *bench.Env, to targets, n, size int) (bench.Trial, error) {
	b, err := newBroadcast(e, to, n, size, way.host)
	if err != nil {
		return bench.Trial{}, err
	}
	trial, err := way.prepare(b)
	if err != nil {
		return bench.Trial{}, err
	}
	after := b.home
	if trial.After != nil {
		after = inTurn(trial.After, b.home)
	}
	trial.After, trial.Renew, trial.Verify = after, b.renew, b.verify
	trial.Replay = way.arm != catalog.ArmThreads
	if to.areContexts() {
		return b.fromLastContext(trial)
	}
	return trial, nil
}

// loop runs step with each device current in turn, and leaves the last one so.
func (b *broadcast) loop(step func(i int) error) error {
	for i, device := range b.devices {
		if err := b.rt.SetDevice(device); err != nil {
			return err
		}
		if err := step(i); err != nil {
			if b.to.areContexts() {
				return fmt.Errorf("in context %d: %w", i+1, err)
			}
			return fmt.Errorf("on device %d: %w", device, err)
		}
	}
	return nil
}

// onEach is loop for work that is not timed: it ends on the first device.
func (b *broadcast) onEach(step func(i int) error) error {
	if err := b.loop(step); err != nil {
		return err
	}
	return b.home()
}

func (b *broadcast) home() error { return b.rt.SetDevice(b.devices[0]) }

func (b *broadcast) renew() error {
	verify.Fill(b.data.Bytes)
	b.unverified = true
	return nil
}

func (b *broadcast) verify() error {
	b.unverified = false
	return b.onEach(func(i int) error {
		err := b.table.expect(0, b.data.Bytes)
		if i == 0 {
			return blame(err, b.firstBy)
		}
		return err
	})
}

func (b *broadcast) upload(int) error {
	return b.rt.MemcpyToSymbol(b.table.handle, b.data.Ptr, len(b.data.Bytes), 0, cuda.HostToDevice)
}

func (b *broadcast) wait(int) error { return b.rt.DeviceSynchronize() }

func (b *broadcast) uploadAndWait(i int) error {
	if err := b.upload(i); err != nil {
		return err
	}
	return b.wait(i)
}

// serial waits for each device before it turns to the next.
func (b *broadcast) serial() (bench.Trial, error) {
	step := b.uploadAndWait
	return bench.Trial{Run: func() error { return b.loop(step) }}, nil
}

// deferred is the loop as most people write it. A small pageable copy can
// return before it arrives, so the devices may overlap even here.
func (b *broadcast) deferred() (bench.Trial, error) {
	upload, wait := b.upload, b.wait
	return bench.Trial{Run: inTurn(
		func() error { return b.loop(upload) },
		func() error { return b.loop(wait) },
	)}, nil
}

// fanOut starts a copy from portable pinned memory on every device, and then
// waits for them all.
func (b *broadcast) fanOut() (bench.Trial, error) {
	streams, waitAll, err := b.streams()
	start := func(i int) error {
		return b.rt.MemcpyToSymbolAsync(b.table.handle, b.data.Ptr, len(b.data.Bytes), 0, cuda.HostToDevice, streams[i])
	}
	return bench.Trial{Run: inTurn(func() error { return b.loop(start) }, waitAll)}, err
}

// streams creates a stream on each device. Waiting for one needs no SetDevice.
func (b *broadcast) streams() (streams []cuda.Stream, waitAll func() error, err error) {
	streams = make([]cuda.Stream, len(b.devices))
	err = b.onEach(func(i int) (err error) {
		streams[i], err = warmStream(b.env)
		return err
	})
	return streams, func() error {
		for _, stream := range streams {
			if err := b.rt.StreamSynchronize(stream); err != nil {
				return err
			}
		}
		return nil
	}, err
}

package suite

import (
	"fmt"
	"slices"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/analysis/catalog"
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
	prepare func(b *broadcast) (experiment.Trial, error)
}

func broadcastWays() []broadcastWay {
	const (
		toSymbol, toSymbolAsync = cuda.CallMemcpyToSymbol, cuda.CallMemcpyToSymbolAsync
		peerCopy, waitEvent     = cuda.CallMemcpyPeerAsync, cuda.CallStreamWaitEvent
	)
	return []broadcastWay{
		{catalog.ArmSerial, "serial loop", cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).serial},
		{catalog.ArmDeferred, "loop with the waits at the end", cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).deferred},
		{catalog.ArmFanOut, "asynchronous fan-out", cuda.Pinned, []cuda.Call{toSymbolAsync}, (*broadcast).fanOut},
		{catalog.ArmThreads, "one thread per device", cuda.Pageable, []cuda.Call{toSymbol}, (*broadcast).threads},
		{catalog.ArmPeer, "peer copies", cuda.Pinned, []cuda.Call{peerCopy, toSymbolAsync, waitEvent}, (*broadcast).peer},
		{catalog.ArmPeerStaged, "peer copies through a buffer", cuda.Pinned, []cuda.Call{peerCopy, toSymbolAsync, waitEvent}, (*broadcast).peerStaged},
	}
}

func planBroadcast(p *experiment.Plan) {
	p.Method("Each sample sets the same constant on the first N devices, and ends when the last one has the data. " +
		"All set-up is done beforehand. With more CPUs than devices the threads are already spinning when the clock starts, " +
		"and otherwise their wake-up is timed. A kernel on every device checks its own instance.")
	p.Series(catalog.SeriesBroadcast, "Set a constant on N devices")
	sizes := []int{4 * units.KiB}
	if p.Full {
		sizes = []int{4, 4 * units.KiB, 64 * units.KiB}
	}
	for _, size := range p.Sizes(sizes...) {
		for _, n := range deviceCounts(len(p.Devices), p.Full) {
			for _, way := range broadcastWays() {
				// On one device a peer way is the fan-out, so it starts from two.
				if n > 1 || !way.byPeer() || len(p.Devices) == 1 {
					p.Add(way.declare(p.API, p.Devices[:n], size))
				}
			}
		}
	}
	planSetDevice(p)
}

// deviceCounts returns 1 to all, thinned beyond 8 unless full.
func deviceCounts(all int, full bool) []int {
	var counts []int
	for n := 1; n <= all; n++ {
		if full || n <= 8 || n&(n-1) == 0 || n == all {
			counts = append(counts, n)
		}
	}
	return counts
}

func (way broadcastWay) byPeer() bool { return way.calls[0] == cuda.CallMemcpyPeerAsync }

func (way broadcastWay) declare(api cuda.API, devices []cuda.Device, size int) experiment.Case {
	c := experiment.Case{
		Axes:   []experiment.Axis{{Key: "way", Value: way.arm}, {Key: "call", Value: api.Name(way.calls[0])}, {Key: "size", Value: units.SizeName(size)}},
		Series: catalog.SeriesBroadcast, Panel: units.Size(size), Arm: way.arm, Label: way.label,
		X: experiment.ByCount("devices", len(devices)), Bytes: size * len(devices),
		Calls:   append(slices.Clone(way.calls), cuda.CallSetDevice),
		Skip:    inConstant.holds(0, size),
		Prepare: func(e *experiment.Env) (experiment.Trial, error) { return way.trial(e, devices, size) },
	}
	if way.byPeer() && c.Skip == nil && api.Require(c.Calls...) == nil {
		c.Skip = peersReach(devices)
	}
	return c
}

// broadcast is one constant, on its way to several devices.
type broadcast struct {
	env   *experiment.Env
	rt    cuda.Runtime
	table deviceMemory
	data  cuda.Host
	// devices holds ordinals.
	devices []int
	// unverified says that data is new, and that no kernel has looked for it yet.
	unverified bool
	// firstBy names what delivers to the first device, if the call under test does not.
	firstBy string
}

func newBroadcast(e *experiment.Env, devices []cuda.Device, size int, host cuda.HostKind) (b *broadcast, err error) {
	b = &broadcast{env: e, rt: e.Runtime}
	for _, d := range devices {
		b.devices = append(b.devices, d.Ordinal)
	}
	if b.table, err = inConstant.open(e, size); err != nil {
		return nil, err
	}
	if b.data, err = e.Host(size, host); err != nil {
		return nil, err
	}
	return b, b.onEach(func(int) error { return nil }) // creates the contexts
}

func (way broadcastWay) trial(e *experiment.Env, devices []cuda.Device, size int) (experiment.Trial, error) {
	b, err := newBroadcast(e, devices, size, way.host)
	if err != nil {
		return experiment.Trial{}, err
	}
	trial, err := way.prepare(b)
	if err != nil {
		return experiment.Trial{}, err
	}
	after := b.home
	if trial.After != nil {
		after = inTurn(trial.After, b.home)
	}
	trial.After, trial.Renew, trial.Verify = after, b.renew, b.verify
	return trial, nil
}

// loop runs step with each device current in turn, and leaves the last one so.
func (b *broadcast) loop(step func(i int) error) error {
	for i, device := range b.devices {
		if err := b.rt.SetDevice(device); err != nil {
			return err
		}
		if err := step(i); err != nil {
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
func (b *broadcast) serial() (experiment.Trial, error) {
	step := b.uploadAndWait
	return experiment.Trial{Run: func() error { return b.loop(step) }}, nil
}

// deferred is the loop as most people write it. A small pageable copy can
// return before it arrives, so the devices may overlap even here.
func (b *broadcast) deferred() (experiment.Trial, error) {
	upload, wait := b.upload, b.wait
	return experiment.Trial{Run: inTurn(
		func() error { return b.loop(upload) },
		func() error { return b.loop(wait) },
	)}, nil
}

// fanOut starts a copy from portable pinned memory on every device, and then
// waits for them all.
func (b *broadcast) fanOut() (experiment.Trial, error) {
	streams, waitAll, err := b.streams()
	start := func(i int) error {
		return b.rt.MemcpyToSymbolAsync(b.table.handle, b.data.Ptr, len(b.data.Bytes), 0, cuda.HostToDevice, streams[i])
	}
	return experiment.Trial{Run: inTurn(func() error { return b.loop(start) }, waitAll)}, err
}

// streams creates a stream on each device. Waiting for one needs no SetDevice.
func (b *broadcast) streams() (streams []cuda.Stream, waitAll func() error, err error) {
	streams = make([]cuda.Stream, len(b.devices))
	err = b.onEach(func(i int) (err error) {
		streams[i], err = b.env.Stream()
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

package suite

import (
	"fmt"
	"slices"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// peersReach returns why the first of devices cannot feed the others directly, or nil.
func peersReach(devices []cuda.Device) error {
	first := devices[0]
	for _, d := range devices[1:] {
		if !slices.Contains(d.Peers, first.Ordinal) || !slices.Contains(first.Peers, d.Ordinal) {
			return &cuda.UnsupportedError{What: "peer access", Reason: fmt.Sprintf("devices %d and %d have none", first.Ordinal, d.Ordinal)}
		}
	}
	return nil
}

// peer uploads to the first device's constant, and copies from there straight
// into the others'. CUDA does not say whether a peer copy may use a constant's
// address. Where that fails and the same copy between buffers works, it may not.
func (b *broadcast) peer() (bench.Trial, error) {
	trial, err := b.peerCopies(false)
	if err != nil {
		return bench.Trial{}, err
	}
	refused := b.tryOnce(trial)
	if refused == nil || cuda.CodeOf(refused).Sticky() {
		return trial, refused
	}
	if staged, err := b.peerCopies(true); err == nil && b.tryOnce(staged) == nil {
		refused = &cuda.UnsupportedError{What: "peer copies between constants", Reason: "only those through a buffer work here: " + refused.Error()}
	}
	return bench.Trial{}, refused
}

// peerStaged uploads to a buffer on the first device and copies it to one on
// each of the others. Every device then copies its buffer to its constant.
func (b *broadcast) peerStaged() (bench.Trial, error) { return b.peerCopies(true) }

// tryOnce runs and verifies a trial, and leaves the devices idle whatever happens.
func (b *broadcast) tryOnce(trial bench.Trial) error {
	err := inTurn(b.renew, trial.Run, b.verify)()
	if err != nil {
		_ = b.onEach(b.wait) // the first error is the one to report
	}
	return err
}

func (b *broadcast) peerCopies(staged bool) (bench.Trial, error) {
	rt, size, symbol := b.rt, len(b.data.Bytes), b.table.handle
	if err := b.enablePeers(); err != nil {
		return bench.Trial{}, err
	}
	streams, waitAll, err := b.streams()
	if err != nil {
		return bench.Trial{}, err
	}
	targets, err := b.peerTargets(staged)
	if err != nil {
		return bench.Trial{}, err
	}
	uploaded, err := rt.EventCreateUntimed()
	uploaded, err = bench.Keep(b.env, uploaded, err, rt.EventDestroy)

	upload := func() error {
		return rt.MemcpyToSymbolAsync(symbol, b.data.Ptr, size, 0, cuda.HostToDevice, streams[0])
	}
	b.firstBy = rt.API().Name(cuda.CallMemcpyToSymbolAsync)
	if staged {
		b.firstBy = rt.API().Name(cuda.CallMemcpyAsync) + " or " + b.firstBy
		upload = func() error { return rt.MemcpyAsync(targets[0], b.data.Ptr, size, cuda.HostToDevice, streams[0]) }
	}
	starts := []func() error{inTurn(upload, func() error { return rt.EventRecord(uploaded, streams[0]) })}
	for i := 1; i < len(b.devices); i++ {
		starts = append(starts, inTurn(
			func() error { return rt.StreamWaitEvent(streams[i], uploaded) },
			func() error {
				return rt.MemcpyPeerAsync(targets[i], b.devices[i], targets[0], b.devices[0], size, streams[i])
			},
		))
	}
	start := func(i int) error {
		if err := starts[i](); err != nil || !staged {
			return err
		}
		return rt.MemcpyToSymbolAsync(symbol, targets[i], size, 0, cuda.DeviceToDevice, streams[i])
	}
	return bench.Trial{Run: inTurn(func() error { return b.loop(start) }, waitAll)}, err
}

// peerTargets returns, for each device, a new buffer or else its constant's address.
func (b *broadcast) peerTargets(staged bool) ([]cuda.Ptr, error) {
	targets := make([]cuda.Ptr, len(b.devices))
	return targets, b.onEach(func(i int) (err error) {
		if staged {
			targets[i], err = b.env.Malloc(len(b.data.Bytes))
		} else {
			targets[i], err = b.rt.GetSymbolAddress(b.table.handle)
		}
		return err
	})
}

// enablePeers opens both ways between the first device and each of the others,
// until the last case that needs it ends. Without that, a peer copy passes through
// the host. Contexts on one device have no peer access, and need none.
func (b *broadcast) enablePeers() error {
	if b.to.areContexts() {
		return nil
	}
	users, err := bench.Shared(b.env, "users of peer access", func(*bench.Env) (*int, error) { return new(0), nil })
	if err != nil {
		return err
	}
	*users++
	b.env.Defer(func() error {
		*users--
		if *users > 0 {
			return nil
		}
		return b.eachPair(b.rt.DisablePeerAccess)
	})
	err = b.eachPair(b.rt.EnablePeerAccess)
	if code := cuda.CodeOf(err); code == cudaerr.PeerAccessUnsupported || code == cudaerr.TooManyPeers {
		return &cuda.UnsupportedError{What: "peer access", Reason: err.Error()}
	}
	return err
}

// eachPair calls set on the first device for each of the others, and on each of them for the first.
func (b *broadcast) eachPair(set func(peer int) error) error {
	return b.onEach(func(i int) error {
		peers := b.devices[:1]
		if i == 0 {
			peers = b.devices[1:]
		}
		for _, peer := range peers {
			if err := set(peer); err != nil {
				return err
			}
		}
		return nil
	})
}

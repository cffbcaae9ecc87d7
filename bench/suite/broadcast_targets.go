package suite

import (
	"cmp"
	"slices"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
)

// targets is what a broadcast reaches: the devices, or contexts on the first.
// Their cases have a worker to themselves, which makes every context first. So
// each case finds the same contexts alive, and no other experiment finds any.
type targets struct {
	// noun is "device" or "context".
	noun, series string
	count        int
	// skip, if not nil, is why there can be no broadcast to them.
	skip error
}

func deviceTargets(p *bench.Plan) targets {
	return targets{noun: "device", series: catalog.SeriesBroadcast, count: len(p.Devices)}
}

func contextTargets(p *bench.Plan) targets {
	t := targets{noun: "context", series: catalog.SeriesBroadcastContexts, count: p.Contexts, skip: p.API.Offers(cuda.SeveralContexts)}
	if t.count > 1 {
		t.skip = cmp.Or(t.skip, p.Devices[0].TakesContexts())
	}
	return t
}

func (t targets) areContexts() bool { return t.series == catalog.SeriesBroadcastContexts }

// worker returns the cases' Apart.
func (t targets) worker() string {
	if t.count == 1 {
		return ""
	}
	return t.series
}

// open returns all the targets, each with its context. A context is described as
// its device is, under an ordinal of its own.
func (t targets) open(e *bench.Env) ([]cuda.Device, error) {
	if !t.areContexts() {
		for _, d := range slices.Backward(e.Devices) {
			if err := e.Runtime.SetDevice(d.Ordinal); err != nil {
				return nil, err
			}
		}
		return e.Devices, nil
	}
	return bench.Shared(e, "contexts", func(e *bench.Env) ([]cuda.Device, error) {
		ordinals, err := cuda.AddContexts(e.Runtime, e.Devices[0], t.count)
		contexts := make([]cuda.Device, len(ordinals))
		for i, ordinal := range ordinals {
			contexts[i] = e.Devices[0]
			contexts[i].Ordinal, contexts[i].ThreadCPUs = ordinal, nil
		}
		return contexts, err
	})
}

// counts returns 1 to all, thinned beyond 8 unless full.
func (t targets) counts(full bool) []int {
	var counts []int
	for n := 1; n <= t.count; n++ {
		if full || n <= 8 || n&(n-1) == 0 || n == t.count {
			counts = append(counts, n)
		}
	}
	return counts
}

// needTwo returns why there are not two targets, or nil.
func (t targets) needTwo() error {
	if t.count < 2 {
		return &cuda.UnsupportedError{What: "two " + t.noun + "s", Reason: "the run has only one"}
	}
	return nil
}

// fromLastContext starts each sample with the last context holding the device, as
// after a round of kernels. A turn costs far more than a copy, so otherwise a
// way's time would depend on where the way before it had ended.
func (b *broadcast) fromLastContext(trial bench.Trial) (bench.Trial, error) {
	last := func() error { return b.rt.SetDevice(b.devices[len(b.devices)-1]) }
	if err := last(); err != nil {
		return trial, err
	}
	kernel, err := newSpinKernel(b.env, 0)
	if err != nil {
		return trial, err
	}
	takeDevice := inTurn(last, kernel.starter(cuda.DefaultStream), b.rt.DeviceSynchronize, b.home)
	if trial.Before != nil {
		takeDevice = inTurn(takeDevice, trial.Before)
	}
	trial.Before = takeDevice
	return trial, b.home()
}

// warmAll warms the default stream of each target but the first, once for the worker.
func (b *broadcast) warmAll() error {
	if len(b.all) == 1 {
		return nil
	}
	_, err := bench.Shared(b.env, "warm "+b.to.series, func(e *bench.Env) (bool, error) {
		for _, d := range b.all[1:] {
			if err := b.rt.SetDevice(d.Ordinal); err != nil {
				return false, err
			}
			e.WarmStream(cuda.DefaultStream)
		}
		return true, b.rt.SetDevice(b.all[0].Ordinal)
	})
	return err
}

package probe

import (
	"context"
	"fmt"

	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/measure/worker"
)

// Inventory is what a back end tells without creating a context.
type Inventory struct {
	API      cuda.API
	Versions cuda.Versions
	Devices  []cuda.Device
	// Refusal, if not nil, is why the rest is incomplete.
	Refusal *refusal
}

// refusal is an error on its way from a worker to its parent.
type refusal struct {
	// Code is Success for an error that is not a call's.
	Code cudaerr.Code
	Text string
}

var inspectTask = worker.Task[backend.Config, Inventory]("inspect")

// Inspect lists a back end's devices. With an error, which says what to do, it
// still returns what it learnt.
func (p *Prober) Inspect(ctx context.Context, c backend.Config) (Inventory, error) {
	inventory, err := inspectTask.Ask(ctx, p.launcher, c)
	if err != nil {
		return inventory, lost(c, err)
	}
	if inventory.Refusal != nil {
		return inventory, p.diagnose(ctx, c, inventory)
	}
	return inventory, nil
}

func serveInspect(c backend.Config, link *worker.Link[Inventory]) error {
	_, inventory := open(c, link.Trace())
	return link.Send(inventory)
}

// open loads a back end and takes its inventory.
func open(c backend.Config, trace *cuda.Trace) (cuda.Runtime, Inventory) {
	var v Inventory
	rt, err := backend.Open(c, trace)
	if err == nil {
		err = v.take(rt)
	}
	if err != nil {
		v.Refusal = &refusal{Code: cuda.CodeOf(err), Text: err.Error()}
	}
	return rt, v
}

func (v *Inventory) take(rt cuda.Runtime) error {
	v.API = rt.API()
	// Without a driver both calls can fail, and the count's error says more.
	versions, versionErr := rt.Versions()
	v.Versions = versions
	count, err := rt.DeviceCount()
	switch {
	case err != nil:
		return err
	case versionErr != nil:
		return versionErr
	case count == 0:
		return &cuda.Error{Func: v.API.Name(cuda.CallGetDeviceCount), Code: cudaerr.NoDevice}
	case backend.IsNVIDIA(v.API.Backend) && major(versions.Driver) < oldestCUDA:
		return &cuda.Error{Func: v.API.Name(cuda.CallGetVersion), Code: cudaerr.InsufficientDriver}
	}
	for ordinal := range count {
		device, err := rt.Device(ordinal)
		if err != nil {
			return fmt.Errorf("describe device %d: %w", ordinal, err)
		}
		v.Devices = append(v.Devices, device)
	}
	return nil
}

// Package probe chooses the back end, finds its devices and tests them. All that
// needs a GPU library happens in workers that exit before any measuring starts.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/backend/origin"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/machine/discover"
	"gpubench/internal/measure/fault"
	"gpubench/internal/measure/worker"
)

// Report is what the probe found.
type Report struct {
	// Backend opens the back end that was chosen, in a process that has Env.
	Backend backend.Config
	// Env holds NAME=value pairs for every worker that opens Backend.
	Env []string
	// Why says what led to this back end.
	Why      string
	API      cuda.API
	Versions cuda.Versions
	// Devices lists the devices asked for, in that order, or else the usable
	// ones. It is never empty.
	Devices []cuda.Device
	// ContextTime is how long the first device's context took to create.
	ContextTime time.Duration
	// SelfTest says why the self-test failed, and is nil if it passed. A run
	// goes on regardless, since each case verifies itself.
	SelfTest *result.Failure
	// LeftOut says why each device that could not be used is not among Devices.
	LeftOut []string
	// Notices are for the user to see before the run. They include LeftOut.
	Notices []string
}

// Serve makes this process a probe, if it was started as one.
func Serve() {
	inspectTask.Serve(serveInspect)
	testTask.Serve(serveTest)
	observeTask.Serve(serveObserve)
}

// Run probes. An error means that nothing can be measured, and says what to do.
func Run(ctx context.Context, l worker.Launcher, request Request) (*Report, error) {
	request, err := request.Settled()
	if err != nil {
		return nil, err
	}
	p := New(l)
	c, err := p.choose(ctx, request)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	report := &Report{Backend: c.config, Env: p.env, Why: c.why}
	if c.fallback {
		report.Notices = []string{c.why}
	}
	replies, err := testTask.Run(ctx, p.launcher, trial{Backend: c.config, Devices: request.Devices})
	if _, died := errors.AsType[*worker.Death](err); err != nil && (!died || len(replies) == 0) {
		return nil, lost(c.config, err)
	}
	last := replies[len(replies)-1]
	if last.Refusal != nil {
		return nil, p.diagnose(ctx, c.config, last.Inventory)
	}
	report.API, report.Versions, report.Devices = last.API, last.Versions, last.Devices
	report.ContextTime, report.SelfTest, report.LeftOut = last.ContextTime, last.SelfTest, last.LeftOut
	report.Notices = append(report.Notices, last.LeftOut...)
	if err != nil {
		report.SelfTest = fault.Describe(err, report.API, "")
	}
	if f := report.SelfTest; f != nil && c.config.Name == backend.CUDA && suggestsDriver(last.Code) {
		f.Message += "; if the GPU works otherwise, try --backend driver, which does not use the CUDA runtime"
	}
	return report, nil
}

// Kind returns what the devices' numbers will be.
func (r *Report) Kind() origin.Kind {
	emulated := slices.ContainsFunc(r.Devices, cuda.Device.Emulated)
	return origin.KindOf(emulated, len(r.Devices) > 0 && r.Devices[0].CPU)
}

// suggestsDriver is false for the errors whose own advice names the driver back
// end, and for those that it would meet too, with the same images, compiler and device.
func suggestsDriver(code cudaerr.Code) bool {
	return !slices.Contains([]cudaerr.Code{
		cudaerr.InvalidSymbol, cudaerr.InvalidDeviceFunction,
		cudaerr.NoKernelImageForDevice, cudaerr.InvalidPtx, cudaerr.UnsupportedPtxVersion, cudaerr.JitCompilerNotFound, cudaerr.JitCompilationDisabled,
		cudaerr.MemoryAllocation, cudaerr.ECCUncorrectable, cudaerr.LaunchTimeout, cudaerr.MpsConnectionFailed, cudaerr.SystemNotReady,
	}, code)
}

// Prober looks at one machine as a launcher's workers will see it.
type Prober struct {
	// Machine searches with the workers' environment.
	Machine  discover.Machine
	launcher worker.Launcher
	env      []string
}

// New returns a Prober for the workers that l starts.
func New(l worker.Launcher) *Prober {
	m := discover.Host()
	m.Getenv = func(name string) string { return backend.Getenv(l.Env, name) }
	env := m.Environ()
	return &Prober{Machine: m, launcher: l.With(env...), env: env}
}

// lost words the end of a worker that got nowhere with a back end.
func lost(c backend.Config, err error) error {
	death, died := errors.AsType[*worker.Death](err)
	if !died {
		return err
	}
	doing := "while loading"
	if death.Call != 0 {
		doing = "in the " + death.Call.String() + " call of"
	}
	err = fmt.Errorf("%w %s the %s back end", err, doing, c.Name)
	if c.Library != "" {
		err = fmt.Errorf("%w, %s; check that this file is not damaged and that nvidia-smi works", err, c.Library)
	}
	return err
}

package probe

import (
	"context"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/machine/nvml"
	"gpubench/internal/measure/worker"
)

// Conditions is the state of the measured devices at one moment.
type Conditions struct {
	// NVML is nil where the library is missing or failed.
	NVML *nvml.Snapshot
	// DriverRelease is the display driver's version.
	DriverRelease string
	// States has an element for each of Report.Devices, nil where nothing is known.
	States []*result.DeviceState
	// CPUs lists the processors near the first device, if workers should keep to them.
	CPUs []int
	// ThreadCPUs has an element for each of Report.Devices, or none: see cuda.Device.
	ThreadCPUs [][]int
	// Disturbances lists what will disturb measurements, and Warnings words
	// each in a line. One that persists is worded alike every time.
	Disturbances []Disturbance
	Warnings     []string
}

// observation asks a worker for NVML's view of some devices.
type observation struct {
	Library string
	Devices []cuda.Device
}

var observeTask = worker.Task[observation, *nvml.Snapshot]("observe")

func serveObserve(o observation, link *worker.Link[*nvml.Snapshot]) error {
	snapshot, err := nvml.Read(o.Library, o.Devices)
	if err != nil {
		return err
	}
	return link.Send(snapshot)
}

// Observe looks at the devices from a worker, while no other worker is running.
// That worker has exited when it returns, so NVML keeps nothing warm.
func (r *Report) Observe(ctx context.Context, l worker.Launcher) Conditions {
	c := Conditions{States: make([]*result.DeviceState, len(r.Devices))}
	p := New(l)
	if backend.IsNVIDIA(r.Backend.Name) {
		c.Disturbances = p.settings()
	} else if !slices.ContainsFunc(r.Devices, func(d cuda.Device) bool { return !d.Emulated() && !d.CPU }) {
		return c // through OpenCL, any GPU may be one that NVML knows
	}
	if library, found := p.Machine.NVML(); found {
		var err error
		c.NVML, err = observeTask.Ask(ctx, p.launcher, observation{library.Path, r.Devices})
		if err == nil {
			c.DriverRelease = c.NVML.Release
		} else if ctx.Err() == nil {
			c.Disturbances = append(c.Disturbances, Disturbance{"nvml",
				"NVML failed, so gpubench cannot see the GPU's clocks or other processes that use it (" + err.Error() + ")", "check that nvidia-smi works"})
		}
	}
	var near [][]int
	for i, d := range r.Devices {
		gpu, known := c.NVML.GPU(d.Ordinal)
		if known {
			c.States[i] = &gpu.DeviceState
		}
		c.Disturbances = append(c.Disturbances, disturbances(d, gpu)...)
		near = append(near, gpu.NearCPUs)
	}
	allowed := worker.AllowedCPUs()
	c.CPUs = pinTo(near[0], allowed, len(r.Devices))
	c.ThreadCPUs = threadCPUs(near, allowed, c.CPUs)
	c.ThreadCPUs[0] = c.CPUs // the worker's own thread serves the first
	for _, d := range c.Disturbances {
		c.Warnings = append(c.Warnings, d.Cause+"; "+d.Remedy)
	}
	return c
}

package probe

import (
	"context"
	"fmt"
	"slices"

	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/machine/discover"
	"gpubench/kernels"
)

// choice is a back end, and the reason for it.
type choice struct {
	config backend.Config
	why    string
	// fallback says that the user did not ask for this back end, and may not expect it.
	fallback bool
}

// choose picks the back end for a settled request. Auto takes cuda, else
// driver, else an OpenCL GPU, else emu. It passes over NVIDIA's only where
// there is no driver at all: a broken one is an error.
func (p *Prober) choose(ctx context.Context, r Request) (choice, error) {
	asked := choice{config: backend.Config{Name: r.Backend, Library: r.Cudart, Emu: r.Emu}, why: "you chose this back end"}
	if r.Backend == backend.Emu || r.Backend == backend.OpenCL || r.Cudart != "" {
		return asked, nil
	}
	driver, installed := p.Machine.Driver()
	switch {
	case installed && r.Backend == backend.Driver:
		asked.config.Library = driver.Path
		return asked, nil
	case installed:
		return p.chooseRuntime(ctx, r, driver)
	case r.Backend == backend.Auto && !p.Machine.HasDeviceNode():
		return p.chooseWithoutNVIDIA(ctx), nil
	}
	// The runtime may know of a driver that the search does not.
	if runtimes := p.Machine.Runtimes(); r.Backend == backend.CUDA && len(runtimes) > 0 {
		asked.config.Library = runtimes[0].Path
		return asked, nil
	}
	return choice{}, p.nothingToMeasure()
}

func (p *Prober) chooseRuntime(ctx context.Context, r Request, driver discover.Library) (choice, error) {
	direct := backend.Config{Name: backend.Driver, Library: driver.Path}
	inventory, err := p.Inspect(ctx, direct)
	if err != nil {
		return choice{}, err
	}
	runtimes := p.Machine.Runtimes()
	supported, oldest := inventory.Limits(r.Devices)
	if i := slices.IndexFunc(runtimes, func(l discover.Library) bool { return l.Unfit(supported, oldest) == "" }); i >= 0 {
		return choice{
			config: backend.Config{Name: backend.CUDA, Library: runtimes[i].Path},
			why:    fmt.Sprintf("%s is the first CUDA runtime found that works with this driver and these GPUs", runtimes[i].Path),
		}, nil
	}
	lack := "no CUDA runtime (libcudart 12 or 13) was found"
	if len(runtimes) > 0 {
		lack = fmt.Sprintf("no usable CUDA runtime was found (%s: %s)", runtimes[0].Path, runtimes[0].Unfit(supported, oldest))
	}
	if r.Backend == backend.CUDA {
		return choice{}, fmt.Errorf("%s; %s, or use --backend driver, which needs no runtime", lack, getRuntime)
	}
	return choice{config: direct, fallback: true,
		why: lack + ", so gpubench measures the driver API's calls, such as cuMemcpyHtoD; to time cudaMemcpyToSymbol itself, " + getRuntime}, nil
}

const getRuntime = "install a runtime (gpubench's conda package has one, and so has `pip install nvidia-cuda-runtime-cu12`) or give its path with --cudart"

func (p *Prober) chooseWithoutNVIDIA(ctx context.Context) choice {
	config := backend.Config{Name: backend.OpenCL}
	if inventory, err := p.Inspect(ctx, config); err == nil && slices.ContainsFunc(inventory.Devices, isGPU) {
		return choice{config: config, fallback: true, why: "no NVIDIA driver is installed, so an OpenCL GPU is measured"}
	}
	return choice{config: backend.Config{Name: backend.Emu}, fallback: true,
		why: "no NVIDIA driver and no OpenCL GPU was found, so the emulator is used: every number is emulated, and says nothing about a real GPU"}
}

func isGPU(d cuda.Device) bool { return !d.CPU }

// Limits returns what a runtime must suit: the major CUDA version that the
// driver supports, and the lowest compute capability that would be measured
// among these ordinals, or among all devices for none.
func (v Inventory) Limits(ordinals []int) (driver, capability int) {
	for _, d := range v.Devices {
		selected := len(ordinals) == 0 || slices.Contains(ordinals, d.Ordinal)
		if selected && kernels.Symbols.Fits(d.Capability) && (capability == 0 || d.Capability < capability) {
			capability = d.Capability
		}
	}
	return major(v.Versions.Driver), capability
}

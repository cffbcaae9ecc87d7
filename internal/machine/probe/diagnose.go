package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/machine/discover"
)

// oldestCUDA is the major version that the shipped images were compiled with.
const oldestCUDA = 12

// major returns the 12 of "12.9", or 0 for no version.
func major(version string) int {
	text, _, _ := strings.Cut(version, ".")
	n, _ := strconv.Atoi(text)
	return n
}

// diagnose turns v's refusal into one line that names the cause and the next step.
func (p *Prober) diagnose(ctx context.Context, c backend.Config, v Inventory) error {
	r := v.Refusal
	switch {
	case r.Code == cudaerr.Success && c.Name == backend.Driver:
		return fmt.Errorf("the NVIDIA driver is broken: %s; reinstall it, or if that file is a stray copy, remove its folder from LD_LIBRARY_PATH (PATH on Windows)", r.Text)
	case r.Code == cudaerr.Success && c.Name == backend.CUDA:
		return fmt.Errorf("%s; give the path of a working CUDA runtime with --cudart, or use --backend driver, which needs no runtime", r.Text)
	case r.Code == cudaerr.Success || c.Name == backend.OpenCL:
		return errors.New(r.Text)
	case c.Name == backend.Emu: // a planted error says nothing of this machine
	case r.Code == cudaerr.StubLibrary:
		driver, _ := p.Machine.Driver()
		return fmt.Errorf("%s is the CUDA toolkit's stub library, which is only for linking and is not a driver; %s", cmp.Or(driver.Path, "the libcuda that was loaded"), r.Code.Advice().Next)
	case r.Code == cudaerr.InsufficientDriver:
		return p.diagnoseDriver(ctx, c, v.Versions)
	case r.Code == cudaerr.NoDevice:
		if value, set := backend.LookupEnv(p.launcher.Env, backend.VisibleVariable); set {
			return fmt.Errorf("no CUDA device is visible with %s=%q; unset it, or name a device that `nvidia-smi -L` lists", backend.VisibleVariable, value)
		}
		return errors.New(r.Code.Advice().String())
	}
	return fmt.Errorf("%s: %s", r.Text, r.Code.Advice())
}

// diagnoseDriver tells apart what the runtime reports with one code: a driver
// that is too old, none at all, and under CUDA 12.0 the stub.
func (p *Prober) diagnoseDriver(ctx context.Context, c backend.Config, versions cuda.Versions) error {
	driver, installed := p.Machine.Driver()
	if installed && c.Name == backend.CUDA {
		direct, err := p.Inspect(ctx, backend.Config{Name: backend.Driver, Library: driver.Path})
		if err != nil {
			return err
		}
		versions.Driver = cmp.Or(versions.Driver, direct.Versions.Driver)
	}
	switch supported := major(versions.Driver); {
	case supported == 0:
		return p.nothingToMeasure()
	case supported < oldestCUDA:
		return fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %s, and gpubench needs CUDA %d; install %s",
			versions.Driver, oldestCUDA, discover.DriverFor(oldestCUDA))
	}
	return fmt.Errorf("the NVIDIA driver is too old for %s: it supports CUDA %s; give the path of an older runtime with --cudart, use --backend driver, or install %s",
		c.Library, versions.Driver, discover.DriverFor(major(versions.Runtime)))
}

// NoDriver says what to install on a machine whose CUDA driver library was not found.
func (p *Prober) NoDriver() error {
	switch {
	case p.Machine.OS == "darwin":
		return errors.New("no NVIDIA driver is installed, and there is none for macOS; measure on Linux or Windows")
	case p.Machine.HasDeviceNode():
		return errors.New("NVIDIA's kernel driver is loaded, but its libcuda.so.1 was not found; install the driver's compute libraries, " +
			"or in a container set NVIDIA_DRIVER_CAPABILITIES=compute,utility")
	}
	return fmt.Errorf("no NVIDIA driver is installed; install %s (a container needs --gpus all), or on a cluster, use a node that has a GPU",
		discover.DriverFor(oldestCUDA))
}

// nothingToMeasure is NoDriver for a command that can use the emulator.
func (p *Prober) nothingToMeasure() error {
	return fmt.Errorf("%w; to try gpubench without a GPU, use --backend emu", p.NoDriver())
}

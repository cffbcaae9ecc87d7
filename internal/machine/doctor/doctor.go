// Package doctor says which of gpubench's commands will work on this machine,
// what it finds there, what it would measure, and what would disturb that.
package doctor

import (
	"context"
	"runtime"
	"slices"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/backend/origin"
	"gpubench/internal/machine/discover"
	"gpubench/internal/machine/nvml"
	"gpubench/internal/machine/probe"
	"gpubench/internal/machine/version"
	"gpubench/internal/measure/worker"
	"gpubench/kernels"
)

// Findings is the outcome of an examination.
type Findings struct {
	Tool     string `json:"tool"`
	Platform string `json:"platform"`

	Commands     []Command     `json:"commands"`
	Requirements []Requirement `json:"requirements"`

	// Driver and NVML are nil where the library was not found.
	Driver   *Driver   `json:"driver"`
	NVML     *NVML     `json:"nvml"`
	Runtimes []Runtime `json:"runtimes"`
	// CUPTIs lists the copies of CUPTI in the order in which trace tries them.
	CUPTIs []Runtime `json:"cuptis"`
	// Devices lists every CUDA device that is visible, selected or not.
	Devices []Device `json:"cuda_devices"`
	OpenCL  OpenCL   `json:"opencl"`

	// Choice is nil where nothing can be measured, and Problem then says why.
	Choice       *Choice             `json:"choice"`
	Problem      string              `json:"problem,omitempty"`
	Disturbances []probe.Disturbance `json:"disturbances"`
}

// Driver is NVIDIA's CUDA driver library.
type Driver struct {
	discover.Library
	// Supports is the newest CUDA version that it runs.
	Supports string `json:"supports,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

// NVML is the driver's management library.
type NVML struct {
	discover.Library
	Release string `json:"driver_release,omitempty"`
}

// Runtime is a copy of the CUDA runtime, or of CUPTI.
type Runtime struct {
	discover.Library
	// Unfit says why it does not suit the driver or the devices.
	Unfit string `json:"unfit,omitempty"`
}

// Device is a CUDA device.
type Device struct {
	cuda.Device
	Emulated bool `json:"emulated"`
	// Images says how each shipped image, by name, would run on it.
	Images map[string]Fit `json:"images"`
	State  *nvml.GPU      `json:"state,omitempty"`
}

// Fit is how an image runs on a device.
type Fit string

// An image has a cubin for a device, or PTX that the driver compiles, or neither.
const (
	Cubin Fit = "cubin"
	PTX   Fit = "ptx"
	None  Fit = "none"
)

// OpenCL is what the system's OpenCL loader offers.
type OpenCL struct {
	Library string        `json:"library,omitempty"`
	Devices []cuda.Device `json:"devices"`
	// Problem says why there are no devices.
	Problem string `json:"problem,omitempty"`
}

// Choice is what a run with the same flags would measure.
type Choice struct {
	Backend string `json:"backend"`
	Library string `json:"library,omitempty"`
	cuda.Versions
	Why      string        `json:"why"`
	Emulated bool          `json:"emulated"`
	Devices  []cuda.Device `json:"devices"`
	Notices  []string      `json:"notices,omitempty"`
	// Missing holds the calls that the back end lacks, each with the reason.
	Missing map[cuda.Call]string `json:"missing_calls,omitempty"`
	// Pinned lists the CPUs that workers would keep to.
	Pinned []int `json:"pinned,omitempty"`
	// SelfTest says why the self-test failed, and is nil if it passed.
	SelfTest *result.Failure `json:"self_test_failure"`

	// fallback says that Backend stands in for one that cannot be used.
	fallback bool
}

// Examine looks at the machine through workers. What is wrong with the machine
// goes into the findings: an error means a bad request, or that ctx ended.
func Examine(ctx context.Context, l worker.Launcher, request probe.Request, tools Tools) (*Findings, error) {
	request, err := request.Settled()
	if err != nil {
		return nil, err
	}
	f := &Findings{Tool: version.String(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		Devices: []Device{}, Disturbances: []probe.Disturbance{}}
	p := probe.New(l)
	noGPU := f.findNVIDIA(ctx, p, request.Devices)
	ofDriver := f.Devices
	opencl, err := p.Inspect(ctx, backend.Config{Name: backend.OpenCL})
	f.OpenCL = OpenCL{Library: opencl.API.Library, Devices: append([]cuda.Device{}, opencl.Devices...), Problem: text(err)}

	report, err := probe.Run(ctx, l, request)
	f.Problem = text(err)
	if err == nil {
		f.record(report, report.Observe(ctx, l))
	}
	// These come last, since a trial would show as another user of the GPU.
	f.Requirements = tools.requirements(ctx, ofDriver, noGPU)
	f.Commands = f.commands()
	return f, ctx.Err()
}

// findNVIDIA records the libraries and the driver's devices, and returns why there are no devices.
func (f *Findings) findNVIDIA(ctx context.Context, p *probe.Prober, ordinals []int) error {
	var inventory probe.Inventory
	err := p.NoDriver()
	if library, found := p.Machine.Driver(); found {
		inventory, err = p.Inspect(ctx, backend.Config{Name: backend.Driver, Library: library.Path})
		f.Driver = &Driver{Library: library, Supports: inventory.Versions.Driver, Problem: text(err)}
		f.addDevices(inventory.Devices)
	}
	if library, found := p.Machine.NVML(); found {
		f.NVML = &NVML{Library: library}
	}
	supported, oldest := inventory.Limits(ordinals)
	f.Runtimes = withFitness(p.Machine.Runtimes(), supported, oldest)
	f.CUPTIs = withFitness(p.Machine.CUPTIs(), supported, oldest)
	return err
}

// withFitness takes the arguments of Library.Unfit. With no driver, nothing is known to be unfit.
func withFitness(libraries []discover.Library, driver, capability int) []Runtime {
	runtimes := []Runtime{}
	for _, library := range libraries {
		r := Runtime{Library: library}
		if driver != 0 {
			r.Unfit = library.Unfit(driver, capability)
		}
		runtimes = append(runtimes, r)
	}
	return runtimes
}

func (f *Findings) record(r *probe.Report, c probe.Conditions) {
	f.Choice = &Choice{
		Backend: r.Backend.Name, Library: r.API.Library, Versions: r.Versions, Why: r.Why,
		Emulated: r.Kind() == origin.Emulated, Devices: r.Devices,
		Notices: slices.DeleteFunc(slices.Clone(r.Notices), func(notice string) bool { return notice == r.Why }),
		Missing: r.API.Missing, Pinned: c.CPUs, SelfTest: r.SelfTest,
		fallback: slices.Contains(r.Notices, r.Why),
	}
	f.Disturbances = append(f.Disturbances, c.Disturbances...)
	if f.NVML != nil {
		f.NVML.Release = c.DriverRelease
	}
	if len(f.Devices) == 0 && backend.IsNVIDIA(r.Backend.Name) {
		f.addDevices(r.Devices)
	}
	for i, d := range f.Devices {
		if gpu, known := c.NVML.GPU(d.Ordinal); known {
			f.Devices[i].State = &gpu
		}
	}
}

func (f *Findings) addDevices(devices []cuda.Device) {
	for _, d := range devices {
		images := map[string]Fit{}
		for _, image := range kernels.All() {
			images[image.Name] = fit(image, d.Capability)
		}
		f.Devices = append(f.Devices, Device{Device: d, Emulated: d.Emulated(), Images: images})
	}
}

func fit(image *cuda.Image, capability int) Fit {
	switch {
	case image.HasCubin(capability):
		return Cubin
	case image.Fits(capability):
		return PTX
	}
	return None
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

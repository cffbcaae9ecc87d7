package doctor

import (
	"context"
	"fmt"
	"slices"

	"gpubench/internal/backend/origin"
	"gpubench/internal/text/units"
)

// Status says whether a command, or something that it needs, works here.
type Status string

// Only a command can be Limited: it runs, and does less than it does elsewhere.
const (
	Ready       Status = "ready"
	Limited     Status = "limited"
	Unavailable Status = "unavailable"
	Unchecked   Status = "unchecked"
)

// Requirement is something that commands need.
type Requirement struct {
	ID     RequirementID `json:"id"`
	Status Status        `json:"status"`
	// Path is the program that was found, for those that are one.
	Path string `json:"path,omitempty"`
	// Detail says what was tried, or else what is wrong and what to install.
	Detail string `json:"detail"`
}

// RequirementID names a requirement for programs.
type RequirementID string

// The requirements.
const (
	GPU       RequirementID = "gpu"
	CUPTI     RequirementID = "cupti"
	Cuobjdump RequirementID = "cuobjdump"
	NVCC      RequirementID = "nvcc"
	Sandbox   RequirementID = "sandbox"
	Slurm     RequirementID = "slurm"
)

// Tools are the functions by which the other commands find what they need.
// Their errors say what to install.
type Tools struct {
	// FindCUPTI needs no GPU. Trace traces a program that starts CUDA.
	FindCUPTI func() error
	Trace     func(context.Context) error
	// Cuobjdump and NVCC find a program, try it, and return its path.
	Cuobjdump func(context.Context) (string, error)
	NVCC      func(ctx context.Context, capabilities []int) (string, error)
	Sandbox   func() error
	Slurm     func() error
}

// tried returns a requirement that is Ready, with detail, unless trying it gave an error.
func tried(id RequirementID, path string, err error, detail string) Requirement {
	if err != nil {
		return Requirement{id, Unavailable, path, err.Error()}
	}
	return Requirement{id, Ready, path, detail}
}

// requirements tries each requirement. noGPU is why the driver has no devices, if it has none.
func (t Tools) requirements(ctx context.Context, devices []Device, noGPU error) []Requirement {
	var capabilities []int
	for _, d := range devices {
		capabilities = append(capabilities, d.Capability)
	}
	cuobjdump, cuobjdumpErr := t.Cuobjdump(ctx)
	nvcc, nvccErr := t.NVCC(ctx, capabilities)
	slurm := tried(Slurm, "", t.Slurm(), "Slurm's commands are on PATH, but doctor does not contact the cluster or submit a job")
	if slurm.Status == Ready {
		slurm.Status = Unchecked
	}
	return []Requirement{
		gpu(devices, noGPU),
		t.cupti(ctx, devices),
		tried(Cuobjdump, cuobjdump, cuobjdumpErr, cuobjdump+" runs, and so does nvdisasm"),
		tried(NVCC, nvcc, nvccErr, nvcc+" built a small CUDA program"),
		tried(Sandbox, "", t.Sandbox(), "Landlock and seccomp can keep tune's builds and runs from changing your files"),
		slurm,
	}
}

func gpu(devices []Device, noGPU error) Requirement {
	emulated := slices.ContainsFunc(devices, func(d Device) bool { return d.Emulated })
	return tried(GPU, "", noGPU, "the NVIDIA driver lists "+origin.KindOf(emulated, false).Aside(units.Count(len(devices), "CUDA device")))
}

// cupti traces a program, since only loading CUPTI beside the driver shows that the two fit.
func (t Tools) cupti(ctx context.Context, devices []Device) Requirement {
	err := t.FindCUPTI()
	switch {
	case err != nil:
	case len(devices) == 0:
		return Requirement{ID: CUPTI, Status: Unchecked, Detail: "it is installed, but cannot be tried without a GPU"}
	default:
		if err = t.Trace(ctx); err != nil {
			err = fmt.Errorf("a trial trace failed: %w", err)
		}
	}
	return tried(CUPTI, "", err, "a trial trace succeeded with this driver")
}

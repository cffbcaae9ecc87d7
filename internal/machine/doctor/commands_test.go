package doctor

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/cuda"
)

// toolsWithout returns tools of which one fails. "trace" is a CUPTI that is found, and does not work.
func toolsWithout(broken string) Tools {
	try := func(name string) error {
		if name == broken {
			return errors.New("install " + name)
		}
		return nil
	}
	return Tools{
		FindCUPTI: func() error { return try("cupti") },
		Trace:     func(context.Context) error { return try("trace") },
		Cuobjdump: func(context.Context) (string, error) { return "/bin/cuobjdump", try("cuobjdump") },
		NVCC:      func(context.Context, []int) (string, error) { return "/bin/nvcc", try("nvcc") },
		Sandbox:   func() error { return try("sandbox") },
		Slurm:     func() error { return try("slurm") },
	}
}

func TestEachMissingToolStopsTheCommandsThatNeedIt(t *testing.T) {
	for broken, want := range map[string][]Status{
		// run, inspect, trace, tune, fleet
		"":          {Ready, Ready, Ready, Ready, Unchecked},
		"gpu":       {Unavailable, Ready, Unavailable, Unavailable, Unchecked},
		"cupti":     {Ready, Ready, Unavailable, Unavailable, Unchecked},
		"trace":     {Ready, Ready, Unavailable, Unavailable, Unchecked},
		"cuobjdump": {Ready, Unavailable, Limited, Unavailable, Unchecked},
		"nvcc":      {Ready, Ready, Ready, Unavailable, Unchecked},
		"sandbox":   {Ready, Ready, Ready, Limited, Unchecked},
		"slurm":     {Ready, Ready, Ready, Ready, Unavailable},
	} {
		f := Findings{Devices: []Device{{Device: cuda.Device{Capability: 90}}}, Choice: &Choice{}}
		var noGPU error
		if broken == "gpu" {
			f, noGPU = Findings{}, errors.New("install gpu")
		}
		f.Requirements = toolsWithout(broken).requirements(t.Context(), f.Devices, noGPU)
		f.Commands = f.commands()

		var got []Status
		for _, c := range f.Commands {
			got = append(got, c.Status)
			assert.Equal(t, c.Status == Limited || c.Status == Unavailable, len(c.Missing) > 0, "%s without %s", c.Name, broken)
		}
		assert.Equal(t, want, got, "without %s", broken)
		if broken != "" {
			assert.Contains(t, f.Document().String(), "install "+broken)
		}
	}
}

func TestCUPTIIsNotCheckedWithoutAGPU(t *testing.T) {
	assert.Equal(t, Unchecked, toolsWithout("").cupti(t.Context(), nil).Status)
}

func TestRunIsReadyOnlyOnTheBackEndThatWasMeant(t *testing.T) {
	for want, choices := range map[Status][]Choice{
		Limited:     {{Emulated: true}, {fallback: true}},
		Unavailable: {{SelfTest: &result.Failure{}}},
	} {
		for _, choice := range choices {
			assert.Equal(t, want, (&Findings{Choice: &choice}).runCommand().Status, "%+v", choice)
		}
	}
}

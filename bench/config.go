package bench

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gpubench/cuda"
	"gpubench/internal/measure/worker"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

const (
	defaultProcesses = 10
	defaultPrecision = 0.0025
	defaultBudget    = 4 * time.Millisecond
	quickBudget      = time.Millisecond

	// A case takes at most one sample for each budgetPerSample of its budget,
	// and the cap stays between these bounds, which bound a results file.
	budgetPerSample = 16 * time.Microsecond
	minSampleCap    = 100
	maxSampleCap    = 2000

	maxProcesses = 1000
	maxSamples   = 100_000
	maxSize      = 256 * units.MiB
	maxSizes     = 64
	minTimeout   = 10 * time.Millisecond
)

// Config says what to measure and how. The zero value is the default run.
type Config struct {
	// Backend is "auto", "cuda", "driver", "opencl" or "emu".
	Backend string
	// Cudart is the path of the libcudart to load.
	Cudart string
	// Emu holds the emulator's settings, as KEY=VALUE.
	Emu []string
	// Devices lists the ordinals to measure, or is empty for all.
	Devices []int
	// Contexts also runs the broadcast over that many contexts on the first device.
	// By default that is none, or two where a CUDA device is the only one.
	Contexts int

	// Only is a regular expression that selects cases by name.
	Only string
	// Sizes replaces the default sweeps of transfer sizes, in bytes.
	Sizes []int
	// Full measures every sweep in full.
	Full bool

	// Quick takes the fewest processes that give an interval, and a shorter Budget. Unless
	// Only or Full says which cases to measure, it takes those that the answers need.
	Quick     bool
	Processes int
	// FewProcesses is how many of them measure a case that asks for few. It is
	// six by default, or all where Processes is set.
	FewProcesses int
	// In each process, a case is sampled until its median is known to within
	// the share Precision, or for Budget.
	Precision float64
	Budget    time.Duration
	// Samples, if not 0, caps a case's samples in each process, though never below the
	// 100 that tell a warm-up from a steady state. By default the cap follows from Budget.
	Samples int
	// Timeout bounds how long a worker may go without progress.
	Timeout time.Duration
	// Seed fixes the order of cases and samples.
	Seed uint64

	// Binary is the program to start as the worker, by default this one. Its
	// experiments are the ones measured.
	Binary string
	// Env adds NAME=value pairs to the workers' environment. The results keep
	// the names, and the values of CUDA's own settings only.
	Env []string

	// Progress, if set, is called now and then with the share of the run that is done.
	Progress func(done float64)
}

// OnlyThese returns the Only that selects the cases with these names.
func OnlyThese(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(quoted, "|") + ")$"
}

// Check names what is wrong with how c samples and selects cases. It looks at no device.
func (c Config) Check() error {
	_, err := c.settled()
	return err
}

// settled returns c with its defaults filled in, or an error that names what is wrong.
func (c Config) settled() (Config, error) {
	processes, budget := defaultProcesses, defaultBudget
	if c.Quick {
		processes, budget = stat.MinForInterval, quickBudget
	}
	c.FewProcesses = cmp.Or(c.FewProcesses, c.Processes, stat.MinForInterval)
	c.Processes, c.Budget = cmp.Or(c.Processes, processes), cmp.Or(c.Budget, budget)
	c.Precision, c.Timeout = cmp.Or(c.Precision, defaultPrecision), cmp.Or(c.Timeout, worker.DefaultTimeout)
	c.Sizes = slices.Compact(slices.Sorted(slices.Values(c.Sizes)))
	return c, cmp.Or(c.checkSampling(), c.checkSelection())
}

func (c Config) checkSampling() error {
	switch {
	case c.Processes < 1 || c.Processes > maxProcesses:
		return fmt.Errorf("--processes %d: choose from 1 to %d", c.Processes, maxProcesses)
	case c.FewProcesses < 1:
		return fmt.Errorf("FewProcesses is %d: choose at least 1", c.FewProcesses)
	case c.Samples < 0 || c.Samples > maxSamples:
		return fmt.Errorf("%d samples in each process: choose at most %d", c.Samples, maxSamples)
	case !(c.Precision > 0 && c.Precision < 1):
		return fmt.Errorf("--precision %g%%: choose above 0%% and below 100%%", 100*c.Precision)
	case c.Budget < 0 || c.Budget > time.Hour:
		return fmt.Errorf("--budget %s: choose a positive time of at most 1h", c.Budget)
	case c.Timeout < minTimeout:
		return fmt.Errorf("--timeout %s: choose at least %s", c.Timeout, minTimeout)
	}
	for _, pair := range c.Env {
		if strings.Index(pair, "=") < 1 {
			return fmt.Errorf("--env %q: write NAME=value", pair)
		}
	}
	return nil
}

func (c Config) checkSelection() error {
	if _, err := regexp.Compile(c.Only); err != nil {
		return fmt.Errorf("--only %q: %w", c.Only, err)
	}
	if c.Contexts < 0 || c.Contexts > cuda.MaxContexts {
		return fmt.Errorf("--contexts %d: choose from 1 to %d", c.Contexts, cuda.MaxContexts)
	}
	if len(c.Sizes) > maxSizes {
		return fmt.Errorf("--sizes lists %d sizes: the limit is %d", len(c.Sizes), maxSizes)
	}
	for _, size := range c.Sizes {
		if size < 1 || size > maxSize {
			return fmt.Errorf("--sizes %s: choose from 1 B to %s", units.SizeName(size), units.Size(maxSize))
		}
	}
	return nil
}

// scope returns what decides the cases on a machine.
func (c Config) scope(api cuda.API, devices []cuda.Device) Scope {
	s := Scope{
		API: api, Devices: slices.Clone(devices), Contexts: c.Contexts, Sizes: c.Sizes, Full: c.Full, Only: c.Only,
		NoDetail: c.Quick && c.Only == "" && !c.Full,
	}
	if s.Contexts == 0 && len(devices) == 1 && api.Offers(cuda.SeveralContexts) == nil {
		s.Contexts = 2
	}
	return s
}

func (c Config) sampleCap() int {
	if c.Samples > 0 {
		return max(c.Samples, minSampleCap)
	}
	return min(max(int(c.Budget/budgetPerSample), minSampleCap), maxSampleCap)
}

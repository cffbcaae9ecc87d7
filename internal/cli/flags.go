package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/measure/worker"
	"gpubench/internal/text/units"
)

// newConfig returns the settings that flags start from.
func newConfig() bench.Config {
	return bench.Config{Backend: "auto", Timeout: worker.DefaultTimeout, Seed: uint64(rand.Uint32())}
}

// addRunFlags binds every flag that shapes a run to c. A flag that is not given
// leaves c as it is.
func addRunFlags(flags *pflag.FlagSet, c *bench.Config) {
	addDeviceFlags(flags, c)
	addCaseFlags(flags, c)
	flags.BoolVar(&c.Quick, "quick", c.Quick, "use 6 processes and fewer samples, and measure only the cases that the answers need, unless --only or --full says which")
	flags.Var(parsed(&c.Processes, parseCount), "processes", "measure each case in `N` processes (default 10, or 6 for ColdStart, Read and Update)")
	flags.Var(parsed(&c.Precision, parsePercent), "precision", "sample until a process's median is known to this `PERCENT` (default 0.25%)")
	flags.Var(parsed(&c.Budget, parseDuration), "budget", "sample a case for at most this `TIME` in each process (default 4ms)")
	flags.Var(parsed(&c.Seed, parseSeed), "seed", "seed the order of cases and samples with `N` (default random)")
}

// addDeviceFlags binds the flags that choose a back end and its devices.
func addDeviceFlags(flags *pflag.FlagSet, c *bench.Config) {
	flags.StringVar(&c.Backend, "backend", c.Backend, "back end `NAME`: auto, cuda, driver, opencl or emu")
	flags.StringVar(&c.Cudart, "cudart", c.Cudart, "load the CUDA runtime at `PATH`")
	flags.Var(parsed(&c.Devices, parseDevices), "devices", "use this `LIST` of devices, such as 0,2-3 (default all)")
	flags.Var(appended(&c.Emu), "emu", "give the emulator the setting `KEY=VALUE`, such as delay.MemcpyToSymbol=2us; repeatable")
	flags.Var(parsed(&c.Timeout, parseDuration), "timeout", "give up on a measuring process after this `TIME` without progress (default 60s)")
}

func addContextsFlag(flags *pflag.FlagSet, c *bench.Config) {
	flags.Var(parsed(&c.Contexts, parseContexts), "contexts", "also use `N` contexts on the first device, as if they were several devices")
}

// addCaseFlags binds the flags that choose cases.
func addCaseFlags(flags *pflag.FlagSet, c *bench.Config) {
	addContextsFlag(flags, c)
	flags.StringVar(&c.Only, "only", c.Only, "keep the cases whose names match `REGEXP`")
	flags.Var(parsed(&c.Sizes, parseSizes), "sizes", "copy this `LIST` of sizes, such as 4,1KiB,64KiB")
	flags.BoolVar(&c.Full, "full", c.Full, "measure every combination and far larger sizes: about 2,000 cases, which take many minutes")
}

// setter is a flag whose default is described in its usage.
type setter func(text string) error

func (s setter) Set(text string) error { return s(text) }
func (setter) String() string          { return "" }
func (setter) Type() string            { return "string" }

func parsed[T any](target *T, parse func(string) (T, error)) setter {
	return func(text string) (err error) {
		*target, err = parse(strings.TrimSpace(text))
		return err
	}
}

// appended never writes to the list's old array, which another Config may share.
func appended(target *[]string) setter {
	return func(text string) error {
		*target = append((*target)[:len(*target):len(*target)], text)
		return nil
	}
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("write a whole number, 1 or more")
	}
	return n, nil
}

func parseContexts(text string) (int, error) {
	n, err := parseCount(text)
	if err != nil || n > cuda.MaxContexts {
		return 0, fmt.Errorf("write a whole number from 1 to %d", cuda.MaxContexts)
	}
	return n, nil
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0, errors.New("write a whole number, 0 or more")
	}
	return seed, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("write a positive time with its unit, such as 500ms or 2m")
	}
	return d, nil
}

func parsePercent(text string) (float64, error) {
	number, marked := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !marked || err != nil || !(percent > 0) {
		return 0, errors.New("write a positive percentage with its sign, such as 0.5%")
	}
	return percent / 100, nil
}

// repeatCommand returns the command line that repeats a run of c.
func repeatCommand(c bench.Config) []string {
	words := []string{"gpubench", "run"}
	add := func(given bool, flag ...string) {
		if given {
			words = append(words, flag...)
		}
	}
	add(true, "--backend", c.Backend)
	add(c.Cudart != "", "--cudart", c.Cudart)
	add(len(c.Devices) > 0, "--devices", joinInts(c.Devices, strconv.Itoa))
	add(c.Contexts != 0, "--contexts", strconv.Itoa(c.Contexts))
	for _, pair := range c.Emu {
		add(true, "--emu", pair)
	}
	add(c.Only != "", "--only", c.Only)
	add(len(c.Sizes) > 0, "--sizes", joinInts(c.Sizes, units.SizeName))
	add(c.Full, "--full")
	add(c.Quick, "--quick")
	add(c.Processes != 0, "--processes", strconv.Itoa(c.Processes))
	add(c.Precision != 0, "--precision", strconv.FormatFloat(100*c.Precision, 'g', 6, 64)+"%")
	add(c.Budget != 0, "--budget", c.Budget.String())
	add(c.Timeout != worker.DefaultTimeout, "--timeout", c.Timeout.String())
	add(true, "--seed", strconv.FormatUint(c.Seed, 10))
	return words
}

func joinInts(values []int, format func(int) string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = format(v)
	}
	return strings.Join(texts, ",")
}

// Package backend opens a back end by name.
package backend

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/backend/emu"
	"gpubench/internal/backend/opencl"
	"gpubench/internal/backend/origin"
)

// The back ends' names. Auto stands for whichever the probe chooses.
const (
	Auto   = "auto"
	CUDA   = origin.CUDA
	Driver = origin.Driver
	OpenCL = origin.OpenCL
	Emu    = origin.Emu
)

// VisibleVariable hides and renumbers CUDA devices.
const VisibleVariable = "CUDA_VISIBLE_DEVICES"

// IsNVIDIA reports whether the named back end goes through NVIDIA's driver.
func IsNVIDIA(name string) bool { return origin.Backend(name).NVIDIA }

// Config says which back end to open, and how.
type Config struct {
	Name string `json:"name"`
	// Library is the path of libcudart for CUDA, and of libcuda for Driver.
	Library string `json:"library,omitempty"`
	// Emu holds the emulator's settings, as KEY=VALUE.
	Emu []string `json:"emu,omitempty"`
	// Visible, if set, lists the only devices that the process is to see. They
	// are renumbered from 0. The process needs the variables from Environ.
	Visible []int `json:"visible,omitempty"`
}

// Open loads the back end, and makes no call into it. Only a worker may call it.
func Open(c Config, trace *cuda.Trace) (cuda.Runtime, error) {
	switch c.Name {
	case CUDA:
		return cuda.OpenRuntime(c.Library, trace)
	case Driver:
		return cuda.OpenDriver(c.Library, trace)
	case OpenCL:
		return opencl.Open(c.Visible, trace)
	case Emu:
		settings, err := emu.ParseSettings(c.Emu)
		if err != nil {
			return nil, err
		}
		return emu.Open(settings, trace)
	}
	return nil, fmt.Errorf("there is no back end %q to open", c.Name)
}

// Environ returns the variables that give a fresh process c's visible devices
// and this start-up. base holds the variables that it gets besides this
// process's, and cacheDir is the private cache of a JIT compiler.
func (c Config) Environ(base []string, startup cuda.Startup, cacheDir string) []string {
	if c.Name == OpenCL {
		return opencl.Environ(startup, cacheDir)
	}
	var env []string
	if len(c.Visible) > 0 {
		env = append(env, VisibleVariable+"="+narrow(Getenv(base, VisibleVariable), c.Visible))
	}
	if startup.Loading != "" {
		env = append(env, "CUDA_MODULE_LOADING="+string(startup.Loading), "CUDA_MODULE_DATA_LOADING="+string(startup.Loading))
	}
	if startup.JIT != "" {
		env = append(env, "CUDA_CACHE_DISABLE=0", "CUDA_CACHE_PATH="+cacheDir)
	}
	return env
}

// narrow picks ordinals from the user's own list of visible devices, whose
// entries may be UUIDs.
func narrow(outer string, ordinals []int) string {
	entries := strings.Split(outer, ",")
	ids := make([]string, len(ordinals))
	for i, ordinal := range ordinals {
		ids[i] = strconv.Itoa(ordinal)
		if outer != "" && ordinal < len(entries) {
			ids[i] = strings.TrimSpace(entries[ordinal])
		}
	}
	return strings.Join(ids, ",")
}

// LookupEnv is os.LookupEnv for a worker that is given the NAME=value pairs of extra.
func LookupEnv(extra []string, name string) (value string, set bool) {
	for _, pair := range slices.Backward(extra) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return os.LookupEnv(name)
}

// Getenv is LookupEnv's value alone.
func Getenv(extra []string, name string) string {
	value, _ := LookupEnv(extra, name)
	return value
}

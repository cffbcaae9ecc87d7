package bench

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/text/secret"
)

func (s *Session) environment() result.Environment {
	host, _ := os.Hostname() // a report does without it
	env := result.Environment{
		Backend: s.machine.API.Backend, Library: s.machine.API.Library,
		Runtime: s.machine.Versions.Runtime, Driver: s.machine.Versions.Driver, DriverRelease: s.before.DriverRelease,
		Host: host, OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuModel(), CPUs: runtime.NumCPU(),
		Pinned: s.before.CPUs, Go: runtime.Version(), Planted: s.config.Emu,
	}
	env.Timing = result.GoTiming
	if s.machine.API.Replays {
		env.Timing = result.NativeTiming
	}
	env.Variables = s.variables()
	for i, d := range s.machine.Devices {
		gpu, _ := s.before.NVML.GPU(d.Ordinal)
		env.Devices = append(env.Devices, result.Device{
			Ordinal: d.Ordinal, Name: d.Name, UUID: d.UUID, PCI: d.PCI, Capability: d.Capability,
			Multiprocessors: d.Multiprocessors, ClockKHz: d.ClockKHz, CacheBytes: d.CacheBytes, CPU: d.CPU,
			NUMANode: gpu.NUMANode, PathToFirst: gpu.PathToFirst, ThreadCPUs: s.scope.Devices[i].ThreadCPUs,
			Before: s.before.States[i],
		})
	}
	return env
}

// variables lists the workers' known settings, and the other variables that
// Config.Env gives them, as they may be saved.
func (s *Session) variables() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !secret.IsSetting(name)
	})
	var pairs []string
	seen := map[string]bool{}
	for _, pair := range slices.Backward(slices.Concat(inherited, s.config.Env)) {
		name, _, _ := strings.Cut(pair, "=")
		if !seen[name] {
			seen[name] = true
			pairs = append(pairs, secret.Variable(pair))
		}
	}
	slices.Sort(pairs)
	return pairs
}

var modelName = regexp.MustCompile(`(?m)^model name\s*:\s*(.+)$`)

// cpuModel returns the host processor's name, or nothing where the system does not say.
func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := modelName.FindSubmatch(info); match != nil {
		return strings.TrimSpace(string(match[1]))
	}
	return os.Getenv("PROCESSOR_IDENTIFIER")
}

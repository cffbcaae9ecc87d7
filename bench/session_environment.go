package bench

import (
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gpubench/bench/result"
)

// bearing matches the environment variables that change what is measured. It
// names them one by one, since results are passed around and others may hold secrets.
var bearing = regexp.MustCompile(`^(CUDA_(VISIBLE_DEVICES|DEVICE_ORDER|LAUNCH_BLOCKING|MODULE_LOADING|MODULE_DATA_LOADING|` +
	`FORCE_PTX_JIT|DISABLE_PTX_JIT|CACHE_DISABLE|DEVICE_MAX_CONNECTIONS|AUTO_BOOST|MPS_ACTIVE_THREAD_PERCENTAGE)|POCL_DEVICES)=`)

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
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !bearing.MatchString(pair) || slices.ContainsFunc(s.config.Env, func(set string) bool { return strings.HasPrefix(set, name+"=") })
	})
	env.Variables = slices.Sorted(slices.Values(slices.Concat(inherited, s.config.Env)))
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

var modelName = regexp.MustCompile(`(?m)^model name\s*:\s*(.+)$`)

// cpuModel returns the host processor's name, or nothing where the system does not say.
func cpuModel() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := modelName.FindSubmatch(info); match != nil {
		return strings.TrimSpace(string(match[1]))
	}
	return os.Getenv("PROCESSOR_IDENTIFIER")
}

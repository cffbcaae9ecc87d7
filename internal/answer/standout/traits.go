package standout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
)

const (
	traitDriver = iota
	traitRuntime
	traitLink
	traitClock
	traitMemoryClock
	traitThrottles
	traitCPU
	traitCPUs
	traitGPUs
	traitVariables
	traitPlanted
	traitTiming
	traitTool
	traitCount
)

// Traits describes a GPU's set-up, in the order of TraitNames. One that is not known is empty.
type Traits [traitCount]string

// TraitNames names each trait.
var TraitNames = Traits{traitDriver: "driver", traitRuntime: "runtime", traitLink: "PCIe link", traitClock: "SM clock",
	traitMemoryClock: "memory clock", traitThrottles: "throttling", traitCPU: "CPU", traitCPUs: "CPU count", traitGPUs: "GPU count",
	traitVariables: "environment", traitPlanted: "emulator settings", traitTiming: "timing", traitTool: "gpubench"}

// Driver returns the driver's version.
func (t Traits) Driver() string { return t[traitDriver] }

func traitsOf(run *result.Run) Traits {
	env := run.Environment
	// Which devices a job was given is no part of how they behave.
	variables := slices.DeleteFunc(slices.Clone(env.Variables), func(v string) bool { return strings.HasPrefix(v, "CUDA_VISIBLE_DEVICES=") })
	t := Traits{traitDriver: cmp.Or(env.DriverRelease, env.Driver), traitRuntime: env.Runtime, traitCPU: env.CPU, traitCPUs: strconv.Itoa(env.CPUs),
		traitVariables: strings.Join(variables, " "), traitPlanted: strings.Join(env.Planted, " "), traitTiming: string(env.TimingMethod()), traitTool: run.Tool}
	if len(env.Devices) == 0 {
		return t
	}
	// An idle GPU lowers its clocks and its link, so the highest reading is the true one.
	var best result.DeviceState
	for _, s := range []*result.DeviceState{env.Devices[0].Before, env.Devices[0].During, env.Devices[0].After} {
		if s != nil {
			best = result.DeviceState{SMClockMHz: max(best.SMClockMHz, s.SMClockMHz), MemoryClockMHz: max(best.MemoryClockMHz, s.MemoryClockMHz),
				PCIeGeneration: max(best.PCIeGeneration, s.PCIeGeneration), PCIeWidth: max(best.PCIeWidth, s.PCIeWidth),
				Throttles: append(best.Throttles, s.Throttles...)}
		}
	}
	if best.PCIeWidth > 0 {
		t[traitLink] = fmt.Sprintf("Gen%d x%d", best.PCIeGeneration, best.PCIeWidth)
	}
	t[traitClock], t[traitMemoryClock] = megahertz(best.SMClockMHz), megahertz(best.MemoryClockMHz)
	t[traitThrottles] = strings.Join(slices.Compact(slices.Sorted(slices.Values(best.Throttles))), ", ")
	return t
}

func megahertz(clock int) string {
	if clock == 0 {
		return ""
	}
	return strconv.Itoa(clock) + " MHz"
}

// Difference is a trait in which a GPU departs from its like, or from its own past.
type Difference struct {
	What  string `json:"what"`
	Own   string `json:"own"`
	Other string `json:"other"`
}

func (t Traits) differences(other Traits) []Difference {
	all := []Difference{}
	for i, name := range TraitNames {
		if t[i] != other[i] {
			all = append(all, Difference{name, cmp.Or(t[i], "none"), cmp.Or(other[i], "none")})
		}
	}
	return all
}

// usualTraits returns the commonest value of each trait.
func usualTraits(gpus []*Profile) (usual Traits) {
	for i := range usual {
		counts := map[string]int{}
		for _, p := range gpus {
			if counts[p.Traits[i]]++; counts[p.Traits[i]] > counts[usual[i]] {
				usual[i] = p.Traits[i]
			}
		}
	}
	return usual
}

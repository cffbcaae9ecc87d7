// Package facts is the one list of what a run records about its machine. The
// gate stores it, a report shows it, a fleet explains its differences by it, and
// runs are named by it.
package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
)

// Kind says how a fact bears on measurements.
type Kind int

// The kinds.
const (
	// Setup is hardware, software or a setting.
	Setup Kind = iota
	// Condition can differ from one run to the next on a machine that nobody touched.
	Condition
	// Identity tells apart devices that are set up alike.
	Identity
)

// Key names a fact in stored histories and baselines, as benchmark text does where that has it.
type Key string

// The keys that other packages ask for.
const (
	Driver         Key = "driver"
	DriverRelease  Key = "driver-release"
	Runtime        Key = "runtime"
	Library        Key = "library"
	CPU            Key = "cpu"
	Devices        Key = "devices"
	Variables      Key = "variables"
	Planted        Key = "planted"
	Timing         Key = "timing"
	Tool           Key = "gpubench"
	Host           Key = "host"
	OtherProcesses Key = "other programs on the device"
)

const (
	highestClock Key = "highest SM clock"
	ratedClock   Key = "rated clock"
	uuid         Key = "device UUID"
)

// Fact is one entry of the list.
type Fact struct {
	Key Key
	// Label is its name for a reader.
	Label string
	Kind  Kind
	of    func(machine) string
}

// OfDevice reports whether the fact is the first device's, and not the whole machine's.
func (f Fact) OfDevice() bool {
	return f.Kind == Condition || f.Key == highestClock || f.Key == ratedClock || f.Key == uuid
}

// machine is a run's environment, with its first device.
type machine struct {
	*result.Environment
	tool   string
	device result.Device
	state  result.DeviceState
}

// List has the facts in the order in which they are shown. The wording of a
// value must not change, or each stored baseline would differ from the next run.
var List = [...]Fact{
	{DriverRelease, "driver", Setup, func(m machine) string { return m.DriverRelease }},
	{Driver, "driver's API version", Setup, func(m machine) string { return m.Driver }},
	{Runtime, "runtime", Setup, func(m machine) string { return m.Runtime }},
	{Library, "library", Setup, func(m machine) string { return m.Library }},
	{"PCIe link", "PCIe link", Condition, machine.link},
	{"SM clock", "SM clock", Condition, func(m machine) string { return figure(m.state.SMClockMHz, " MHz") }},
	{highestClock, "highest SM clock", Setup, func(m machine) string { return figure(m.state.MaxSMClockMHz, " MHz") }},
	{ratedClock, "rated clock", Setup, func(m machine) string { return figure(m.device.ClockKHz/1000, " MHz") }},
	{"memory clock", "memory clock", Condition, func(m machine) string { return figure(m.state.MemoryClockMHz, " MHz") }},
	{"throttling", "throttling", Condition, func(m machine) string { return strings.Join(m.state.Throttles, ", ") }},
	{OtherProcesses, "other programs", Condition, func(m machine) string { return figure(m.state.OtherProcesses, "") }},
	{CPU, "CPU", Setup, func(m machine) string { return m.CPU }},
	{"cpus", "CPU count", Setup, func(m machine) string { return figure(m.CPUs, "") }},
	{Devices, "GPUs in the machine", Setup, func(m machine) string { return figure(len(m.Devices), "") }},
	{"goos", "system", Setup, func(m machine) string { return m.OS }},
	{"goarch", "architecture", Setup, func(m machine) string { return m.Arch }},
	{Variables, "environment", Setup, func(m machine) string { return strings.Join(m.Variables, " ") }},
	{Planted, "emulator settings", Setup, func(m machine) string { return strings.Join(m.Planted, " ") }},
	{Timing, "timing method", Setup, func(m machine) string { return string(m.TimingMethod()) }},
	{Tool, "gpubench", Setup, func(m machine) string { return m.tool }},
	{"go", "Go", Setup, func(m machine) string { return m.Go }},
	{Host, "host", Identity, func(m machine) string { return m.Host }},
	{uuid, "device UUID", Identity, func(m machine) string { return m.device.UUID }},
	{"pinned", "pinned to CPUs", Identity, func(m machine) string { return strings.Trim(fmt.Sprint(m.Pinned), "[]") }},
}

// Values has one run's facts, in the order of List. One that is not known is empty.
type Values [len(List)]string

// Of reads a run's facts.
func Of(run *result.Run) Values {
	m := machine{Environment: &run.Environment, tool: run.Tool}
	if len(m.Devices) > 0 {
		m.device = m.Devices[0]
		m.state = underLoad(m.device)
	}
	var values Values
	for i, fact := range List {
		values[i] = fact.of(m)
	}
	return values
}

func index(key Key) int { return slices.IndexFunc(List[:], func(f Fact) bool { return f.Key == key }) }

// Get returns the value of a key in List.
func (v Values) Get(key Key) string { return v[index(key)] }

// Labelled is Get with the fact's label before a value that is known.
func (v Values) Labelled(key Key) string {
	if v.Get(key) == "" {
		return ""
	}
	return List[index(key)].Label + " " + v.Get(key)
}

// Set replaces the value of a key in List.
func (v *Values) Set(key Key, value string) { v[index(key)] = value }

// KindOf returns a key's kind. One from another program's file counts as Setup.
func KindOf(key Key) Kind {
	if i := index(key); i >= 0 {
		return List[i].Kind
	}
	return Setup
}

// underLoad returns the reading after the run, since an idle GPU lowers its clocks and its link.
// Other programs count whenever they were seen.
func underLoad(d result.Device) result.DeviceState {
	state := *cmp.Or(d.After, d.Before, new(result.DeviceState))
	for _, other := range []*result.DeviceState{d.Before, d.During} {
		if other != nil {
			state.OtherProcesses = max(state.OtherProcesses, other.OtherProcesses)
		}
	}
	return state
}

func (m machine) link() string {
	if m.state.PCIeGeneration == 0 {
		return ""
	}
	return fmt.Sprintf("generation %d ×%d", m.state.PCIeGeneration, m.state.PCIeWidth)
}

// figure words a number that is zero where it is not known.
func figure(n int, unit string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + unit
}

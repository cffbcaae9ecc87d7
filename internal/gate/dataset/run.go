package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/summary"
	"gpubench/internal/backend/origin"
)

// FromRun takes one observation from each process of a run: its median. The
// series of the paired answers follow those of the cases.
func FromRun(run *result.Run, name string) *Set {
	set := &Set{Name: name, Time: run.Started.UTC(), Target: TargetOf(run), Facts: runFacts(run), Independent: true,
		Disturbed: run.Disturbance(), Unwatched: !run.Watched()}
	if run.SelfTest != nil {
		set.Failures = append(set.Failures, Failure{Cause: "the self-test failed: " + run.SelfTest.Message})
	}
	if run.Partial {
		set.Failures = append(set.Failures, Failure{Cause: stoppedEarly})
	}
	for i := range run.Cases {
		switch c := &run.Cases[i]; c.Status {
		case result.Failed:
			set.Failures = append(set.Failures, Failure{Name: c.Name, Cause: c.Failure.Message})
		case result.Skipped:
			set.Skips = append(set.Skips, Skip{c.Name, c.Reason})
		case result.OK:
			set.Series = append(set.Series, caseSeries(c)...)
		}
	}
	set.ID = runID(set) // before the answers, which a later release may draw differently
	set.Series = append(set.Series, answerSeries(run)...)
	return set
}

// runID digests what was measured and when. A history knows a run by it, so it
// must not change from one release to the next.
func runID(set *Set) string {
	content := fmt.Appendf(nil, "%d %q %q %t", set.Time.UnixMilli(), set.Target.Backend, set.Target.Device, set.Target.Emulated)
	for _, s := range set.Series {
		content = fmt.Appendf(content, "\n%q %q %.6g", s.Name, s.Unit, s.Values)
	}
	return digest(content)
}

const stoppedEarly = "the run was stopped before its end"

// TargetOf returns what a run measures.
func TargetOf(run *result.Run) Target {
	target := Target{Backend: run.Environment.Backend, Emulated: run.Emulated, CPU: origin.Of(run) == origin.CPU}
	if len(run.Environment.Devices) > 0 {
		target.Device = run.DeviceName()
	}
	return target
}

func caseSeries(c *result.Case) []Series {
	var all []Series
	for i := range c.Metrics {
		m := &c.Metrics[i]
		if medians := summary.Medians(m); len(medians) > 0 {
			all = append(all, Series{Name: c.Name, Unit: m.Unit, Better: m.Better, Role: roleOf(c.Series, c.Arm),
				Values: medians.Values(), Processes: slices.Sorted(maps.Keys(medians)), Paces: paces(m)})
		}
	}
	return all
}

// paces returns the known paces of the processes that have samples, by their numbers.
func paces(m *result.Metric) []float64 {
	known := summary.PerProcess{}
	for _, p := range m.Processes {
		if len(p.Steady) > 0 && p.Pace > 0 {
			known[p.Process] = p.Pace
		}
	}
	if len(known) == 0 {
		return nil
	}
	return known.Values()
}

func roleOf(series, arm string) Role {
	switch {
	case series == catalog.SeriesControl && arm == catalog.ArmFloor:
		return Floor
	case series == catalog.SeriesControl && arm == catalog.ArmHostWork:
		return Control
	}
	return ""
}

// runFacts names each fact as benchmark text does, where that has it.
func runFacts(run *result.Run) Facts {
	env := &run.Environment
	facts := Facts{
		"gpubench": run.Tool, "library": env.Library, "runtime": env.Runtime, "driver": env.Driver,
		"driver-release": env.DriverRelease, factHost: env.Host, "goos": env.OS, "goarch": env.Arch, FactCPU: env.CPU,
		"go": env.Go, "cpus": figure(env.CPUs, ""), "devices": figure(len(env.Devices), ""),
		"pinned": strings.Trim(fmt.Sprint(env.Pinned), "[]"), factVariables: strings.Join(env.Variables, " "),
		"planted": strings.Join(env.Planted, " "), FactTiming: string(env.Timing),
	}
	if len(env.Devices) > 0 {
		device := env.Devices[0]
		facts["device UUID"], facts["rated clock"] = device.UUID, figure(device.ClockKHz/1000, " MHz")
		// The state after the run is that of a device under load.
		if state := device.After; state != nil {
			facts.addState(state)
		} else if device.Before != nil {
			facts.addState(device.Before)
		}
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

func (f Facts) addState(state *result.DeviceState) {
	f[factSMClock], f[factMemClock] = figure(state.SMClockMHz, " MHz"), figure(state.MemoryClockMHz, " MHz")
	f["highest SM clock"] = figure(state.MaxSMClockMHz, " MHz")
	f[factThrottles], f[factOthers] = strings.Join(state.Throttles, ", "), figure(state.OtherProcesses, "")
	if state.PCIeGeneration > 0 {
		f[factPCIe] = fmt.Sprintf("generation %d ×%d", state.PCIeGeneration, state.PCIeWidth)
	}
}

// figure words a number that is zero where it is not known.
func figure(n int, unit string) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n) + unit
}

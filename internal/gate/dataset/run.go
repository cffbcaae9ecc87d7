package dataset

import (
	"fmt"
	"maps"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/facts"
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
			processes := slices.Sorted(maps.Keys(medians))
			all = append(all, Series{Name: c.Name, Unit: m.Unit, Better: m.Better, Role: roleOf(c.Series, c.Arm),
				Values: medians.Values(), Processes: processes, Paces: paces(m, processes)})
		}
	}
	return all
}

// paces returns the pace of each of these processes, or nil if one is not known.
func paces(m *result.Metric, processes []int) []float64 {
	known := map[int]float64{}
	for _, p := range m.Processes {
		known[p.Process] = p.Pace
	}
	all := make([]float64, len(processes))
	for i, process := range processes {
		all[i] = known[process]
	}
	if slices.ContainsFunc(all, unusablePace) {
		return nil
	}
	return all
}

func unusablePace(pace float64) bool { return pace <= 0 || !InRange(pace) }

func roleOf(series, arm string) Role {
	switch {
	case series == catalog.SeriesControl && arm == catalog.ArmFloor:
		return Floor
	case series == catalog.SeriesControl && arm == catalog.ArmHostWork:
		return Control
	}
	return ""
}

func runFacts(run *result.Run) Facts {
	known := Facts{}
	for i, value := range facts.Of(run) {
		if value != "" {
			known[facts.List[i].Key] = value
		}
	}
	return known
}

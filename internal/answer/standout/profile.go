// Package standout finds the GPUs that differ from others of the same model, and the ones
// that have changed between two runs of a fleet. It works on profiles,
// which are small enough to hold thousands.
package standout

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/facts"
	"gpubench/internal/answer/naming"
	"gpubench/internal/answer/summary"
	"gpubench/internal/backend/origin"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Hardware is what GPUs must share to be compared.
type Hardware struct {
	Device, Backend string
	Kind            origin.Kind
}

// Measure is a quantity that runs have in common: a case's main metric, or an answer.
type Measure struct {
	// Name is the case's, or "Answer/ID".
	Name, Unit string
	// Question is set for an answer.
	Question string
	// Paired marks an answer that sets two cases against each other within each
	// process, which takes out the noise that they share.
	Paired bool
	// Control marks a case that times the host alone. It may explain other gaps, and names no GPU by itself.
	Control        bool
	HigherIsBetter bool
	// Devices is how many the machine has, for a measure that depends on that.
	Devices int
}

// Format words a value of the measure.
func (m Measure) Format(v float64) string {
	switch {
	case m.isTime():
		return units.Time(v)
	case m.Unit == "bytes" && v >= 0 && v < 1<<50:
		return units.Size(int(math.Round(v)))
	case m.Unit == "ratio":
		return units.Times(v)
	}
	return units.Number(v) + " " + m.Unit
}

func (m Measure) isTime() bool {
	return m.Unit == "ns" || m.Unit == result.TimeUnit || m.Unit == catalog.UnitDeviceTime
}

// measurement is a measure's median over processes. There are millions, so it is small.
type measurement struct {
	measure unique.Handle[Measure]
	value   float64
	// centre and spread are those of the processes. baseTime is set for a difference, as for stat.Yardstick.
	centre, spread, baseTime float32
	processes                int32
}

func (f measurement) level(scale stat.Scale) stat.Level {
	level := scale.Level(float64(f.centre), float64(f.spread), int(f.processes))
	if f.baseTime != 0 {
		return level
	}
	return level.InFleet()
}

// Profile is one GPU's run without its samples.
type Profile struct {
	Hardware
	// Label names the GPU in a sentence. It is the caller's to set.
	Label string
	// Node names the machine. It starts as the run's host.
	Node      string
	Ordinal   int
	PCI, UUID string
	// Started is when the run began, and is zero if the run does not say.
	Started time.Time
	// Setup has the facts that might explain a difference.
	Setup facts.Values
	// Fault says why the run is not a whole and clean measurement, or is empty.
	Fault string

	measurements []measurement
	// devices is how many the run saw.
	devices int
	// floor is the time of an empty call, in ns. A smaller difference in time means nothing.
	floor float64
}

// NewProfile profiles a run. One that was disturbed gets no measurements: it is no
// standard for others, and says nothing of its own GPU.
func NewProfile(run *result.Run) *Profile {
	p := &Profile{Hardware: Hardware{run.DeviceName(), run.Environment.Backend, origin.Of(run)},
		Node: run.Environment.Host, Started: run.Started, Setup: setupOf(run), Fault: faultOf(run), devices: len(run.Environment.Devices), floor: summary.Floor(run)}
	if devices := run.Environment.Devices; len(devices) > 0 {
		p.Ordinal, p.PCI, p.UUID = devices[0].Ordinal, devices[0].PCI, devices[0].UUID
	}
	if why := run.Disturbance(); why != "" {
		p.Fault = why
		return p
	}
	devicesOf := map[string]int{} // by series
	for i := range run.Cases {
		if c := &run.Cases[i]; c.Experiment == "ColdStart" || c.Experiment == "Broadcast" {
			devicesOf[c.Series] = p.devices
		}
	}
	for _, a := range answer.All(run) {
		p.addAnswer(a, devicesOf[a.Series])
	}
	for i := range run.Cases {
		c := &run.Cases[i]
		if c.Status == result.OK && len(c.Metrics) > 0 && c.Metrics[0].Better != result.Neutral && c.Arm != catalog.ArmFloor {
			p.add(Measure{Name: c.Name, Unit: c.Metrics[0].Unit, Control: c.Experiment == catalog.Control,
				HigherIsBetter: c.Metrics[0].Better == result.Higher, Devices: devicesOf[c.Series]}, summary.Main(c).Values(), 0)
		}
	}
	p.measurements = slices.Clone(p.measurements) // without the spare capacity
	return p
}

func (p *Profile) addAnswer(a answer.Answer, devices int) {
	if a.Value == nil || a.Low == nil || a.High == nil {
		return
	}
	m := Measure{Name: naming.Answer(a.ID), Unit: a.Unit, Question: a.Question, Paired: a.Pair != nil, HigherIsBetter: a.Unit == "bytes", Devices: devices}
	// An interval reaches about two standard errors to each side.
	f := measurement{measure: unique.Make(m), value: *a.Value, centre: float32(*a.Value),
		spread: float32((*a.High - *a.Low) / 4 * math.Sqrt(stat.MinForInterval)), processes: stat.MinForInterval}
	if a.Pair == nil {
		p.measurements = append(p.measurements, f)
		return
	}
	values := a.Pair.PerProcess().Values()
	f.spread, f.baseTime, f.processes = float32(stat.Spread(values)), float32(a.Pair.BaseTime()), int32(len(values))
	p.measurements = append(p.measurements, f)
	if n := len(a.Pair.Kin); n >= answer.MinPooled {
		p.add(Measure{Name: naming.Pooled(a.ID, n), Unit: a.Unit, Paired: true}, a.Pair.Pooled().Values(), a.Pair.BaseTime())
	}
}

// add takes a measure that has enough processes for an interval.
func (p *Profile) add(m Measure, values []float64, baseTime float64) {
	if len(values) >= stat.MinForInterval {
		p.measurements = append(p.measurements, measurement{unique.Make(m), stat.Median(values),
			float32(stat.Centre(values)), float32(stat.Spread(values)), float32(baseTime), int32(len(values))})
	}
}

// Value returns the GPU's measurement for a measure, if it has one with an interval.
func (p *Profile) Value(m Measure) (float64, bool) {
	handle := unique.Make(m)
	if i := slices.IndexFunc(p.measurements, func(f measurement) bool { return f.measure == handle }); i >= 0 {
		return p.measurements[i].value, true
	}
	return 0, false
}

// rule says what counts as a change in the GPU's measurement from a value.
func (p *Profile) rule(f measurement, from, threshold float64, tests int) stat.Rule {
	size, floor := stat.Yardstick(from, float64(f.baseTime), p.floor)
	if !f.measure.Value().isTime() {
		floor = 0
	}
	return stat.Rule{Threshold: max(threshold*size, floor), Tests: tests}
}

func faultOf(run *result.Run) string {
	var failed []*result.Case
	for i := range run.Cases {
		if c := &run.Cases[i]; c.Status == result.Failed && c.Failure != nil {
			failed = append(failed, c)
		}
	}
	switch {
	case len(failed) > 0:
		return fmt.Sprintf("%d of %s failed, such as %s: %s", len(failed), units.Count(len(run.Cases), "case"), failed[0].Name, failed[0].Failure.Message)
	case run.SelfTest != nil:
		return "the self-test failed: " + run.SelfTest.Message
	case run.Partial:
		return "the run was stopped before its end"
	}
	return ""
}

// Member is one node of a fleet.
type Member struct {
	Name string
	GPUs []*Profile
	// Failure says why some or all of its GPUs have no results. Waiting says what a node with neither waits for.
	Failure, Waiting string
}

// NewMember names the GPUs after their node, and orders them.
func NewMember(name string, gpus []*Profile) Member {
	gpus = slices.SortedStableFunc(slices.Values(gpus), func(a, b *Profile) int { return a.Ordinal - b.Ordinal })
	count := len(gpus)
	for _, p := range gpus {
		count = max(count, p.devices)
	}
	for _, p := range gpus {
		if p.Node, p.Label = name, name; len(gpus) > 1 {
			p.Label = fmt.Sprintf("%s GPU %d", name, p.Ordinal)
		}
		p.Setup.Set(facts.Devices, fmt.Sprint(count))
	}
	return Member{Name: name, GPUs: gpus}
}

// Fault says why the node counts as failed, or is empty.
func (m Member) Fault() string {
	if m.Failure != "" {
		return m.Failure
	}
	var faults []string
	for _, p := range m.GPUs {
		if p.Fault != "" && len(m.GPUs) > 1 {
			faults = append(faults, fmt.Sprintf("GPU %d: %s", p.Ordinal, p.Fault))
		} else if p.Fault != "" {
			return p.Fault
		}
	}
	if len(faults) > 1 {
		faults = []string{faults[0], units.Count(len(faults)-1, "other GPU") + " failed too"}
	}
	return strings.Join(faults, "; ")
}

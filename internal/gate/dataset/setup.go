package dataset

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/backend/origin"
)

// Target is what a run measured. Numbers from different targets say nothing
// about a change in the code.
type Target struct {
	Backend  string `json:"backend,omitempty"`
	Device   string `json:"device,omitempty"`
	Emulated bool   `json:"emulated,omitempty"`
	// CPU says that the device is a processor and not a GPU.
	CPU bool `json:"cpu,omitempty"`
}

// Badge returns the word that must stand beside numbers that are not a GPU's.
func (t Target) Badge() string { return t.Kind().Badge() }

// Kind returns what the numbers are.
func (t Target) Kind() origin.Kind { return origin.KindOf(t.Emulated, t.CPU) }

// Source names the device and the back end, and is empty if neither is known.
func (t Target) Source() string {
	if t.Backend == "" {
		return t.Device
	}
	return strings.TrimPrefix(t.Device+", back end "+t.Backend, ", ")
}

// String returns the source with its badge.
func (t Target) String() string {
	if t.Badge() == "" {
		return t.Source()
	}
	return strings.TrimSuffix(t.Badge()+": "+t.Source(), ": ")
}

// Conflict says why runs on t and other cannot be compared, or returns "". What
// a run does not state conflicts with nothing, except that a run not marked as
// emulated counts as measured.
func (t Target) Conflict(other Target) string {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case t.Emulated && !other.Emulated:
		return "the first is emulated and the second is measured"
	case !t.Emulated && other.Emulated:
		return "the first is measured and the second is emulated"
	case differ(t.Backend, other.Backend):
		return "the back ends differ: " + t.Backend + " and " + other.Backend
	case differ(t.Device, other.Device):
		return "the devices differ: " + t.Device + " and " + other.Device
	}
	return ""
}

// Facts maps the name of a fact, such as "driver", to its value.
type Facts map[facts.Key]string

// Timing returns the run's timing method.
func (s *Set) Timing() result.Timing {
	return result.Environment{Timing: result.Timing(s.Facts[facts.Timing])}.TimingMethod()
}

// SameSetup reports whether two runs share their target, CPU model and timing
// method, as those must that share a baseline or their noise.
func (s *Set) SameSetup(other *Set) bool {
	return s.Target == other.Target && s.Facts[facts.CPU] == other.Facts[facts.CPU] && s.Timing() == other.Timing()
}

// Change is a difference between two setups.
type Change struct {
	What string `json:"what"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Label names what changed for a reader. The driver's two versions keep their keys,
// since another tool's "driver" line may hold either.
func (c Change) Label() string {
	key := facts.Key(c.What)
	i := slices.IndexFunc(facts.List[:], func(fact facts.Fact) bool { return fact.Key == key })
	if i < 0 || key == facts.Driver || key == facts.DriverRelease {
		return c.What
	}
	return facts.List[i].Label
}

func (c Change) String() string {
	return c.Label() + ": " + cmp.Or(c.Old, "not stated") + " → " + cmp.Or(c.New, "not stated")
}

// Passing reports whether the change is of a condition, such as a clock rate,
// and not of the hardware, software or settings.
func (c Change) Passing() bool {
	// A CI runner has a new name in each job.
	return facts.KindOf(facts.Key(c.What)) == facts.Condition || facts.Key(c.What) == facts.Host
}

// Changes lists the differences between the setups of two runs.
func Changes(before, after *Set) []Change {
	var changes []Change
	add := func(what, a, b string) {
		if a != b {
			changes = append(changes, Change{what, a, b})
		}
	}
	add("kind", string(before.Target.Kind()), string(after.Target.Kind()))
	add("back end", before.Target.Backend, after.Target.Backend)
	add("device", before.Target.Device, after.Target.Device)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.Facts)), maps.Keys(after.Facts))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == facts.Timing {
			add(string(name), string(before.Timing()), string(after.Timing()))
		} else {
			add(string(name), before.Facts[name], after.Facts[name])
		}
	}
	return changes
}

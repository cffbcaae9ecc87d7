package result

import (
	"fmt"

	"gpubench/internal/text/units"
)

// busyPercent is the utilisation from which a device counts as in use.
const busyPercent = 10

// Disturbance says how other programs used a measured device before, during or
// after the run, and is empty if none was seen to. The times of a disturbed run
// are partly theirs, so it is no baseline and no evidence of a change.
func (r *Run) Disturbance() string {
	for _, d := range r.Environment.Devices {
		for _, look := range []struct {
			state *DeviceState
			when  string
		}{{d.During, "during"}, {d.Before, "before"}, {d.After, "after"}} {
			if use := look.state.Use(); use != "" {
				return fmt.Sprintf("device %d was %s %s the run", d.Ordinal, use, look.when)
			}
		}
	}
	return ""
}

// Watched reports whether every measured GPU would have shown other programs on
// it. Where it is false, an empty Disturbance means "unknown".
func (r *Run) Watched() bool {
	for _, d := range r.Environment.Devices {
		if d.Before == nil && !r.Emulated && !d.CPU || d.Before != nil && d.Before.OthersUnknown || d.After != nil && d.After.OthersUnknown {
			return false
		}
	}
	return true
}

// Use words what other programs were doing to the device, as in "in use by 1
// other process". It is empty where s is nil or shows none.
func (s *DeviceState) Use() string {
	switch {
	case s == nil:
		return ""
	case s.OtherProcesses > 0:
		return "in use by " + units.Count(s.OtherProcesses, "other process")
	case s.BusyPercent >= busyPercent:
		return fmt.Sprintf("%d%% busy with other work", s.BusyPercent)
	}
	return ""
}

package bench

import (
	"context"
	"time"

	"gpubench/bench/result"
)

// Where a look at the devices takes longer than quickLook, as without persistence
// mode, looks take at most one part in lookShare of the run.
const (
	quickLook = 250 * time.Millisecond
	lookShare = 10
)

// watch is what was seen of other programs between a run's processes. One that
// comes and goes between two looks has touched one process, which a median ignores.
type watch struct {
	// during holds, by the index of the device, the first state that showed one.
	during map[int]*result.DeviceState
	// next is the earliest time for another look.
	next time.Time
}

// lookForOthers looks at the devices. No worker may be running.
func (s *Session) lookForOthers(ctx context.Context) {
	start := time.Now()
	if s.before.NVML == nil || len(s.watch.during) > 0 || start.Before(s.watch.next) {
		return
	}
	s.watch.during = map[int]*result.DeviceState{}
	for i, state := range s.machine.Observe(ctx, s.launcher).States {
		if state.Use() != "" {
			s.watch.during[i] = state
		}
	}
	if took := time.Since(start); took > quickLook {
		s.watch.next = start.Add(lookShare * took)
	}
}

// addSightings puts what was seen in the run, with a warning unless the look before it gave one.
func (w watch) addSightings(run *result.Run) {
	warned := run.Disturbance() != ""
	for i, state := range w.during {
		run.Environment.Devices[i].During = state
	}
	if why := run.Disturbance(); why != "" && !warned {
		run.Warnings = append(run.Warnings, why+", so the times are partly another program's; measure again on an idle device")
	}
}

package bench

import (
	"slices"
	"time"

	"gpubench/cuda"
	"gpubench/internal/machine/probe"
)

// What Estimate assumes of the parts that it has not seen.
const (
	minWorkerStart = 15 * time.Millisecond
	coldCompile    = 100 * time.Millisecond
	// caseSetUp covers a case's allocations and its two verifications.
	caseSetUp = 500 * time.Microsecond
	// sampleTime is that of a small operation, with its untimed parts.
	sampleTime = 50 * time.Microsecond
	// minRuns is how often an operation runs, however short its budget.
	minRuns = 6
	// The bytes that a copy moves in a microsecond, and that the two
	// verifications get through.
	copyRate, verifyRate = 10_000, 400
)

// workerStart returns what a worker spends on anything but contexts and cases:
// loading libraries, starting the driver and exiting. The probe took that long
// in each of its two workers.
func workerStart(machine *probe.Report, probing time.Duration) time.Duration {
	if machine.SelfTest != nil {
		return minWorkerStart // the probe may have waited out a hang
	}
	return max(minWorkerStart, (probing-time.Duration(len(machine.Devices))*machine.ContextTime)/2)
}

// Estimate returns roughly how long the whole run will take, from the times of
// the probe and each case's budget and size.
func (s *Session) Estimate() (total time.Duration) {
	for ahead := *s; ahead.process < s.config.Processes; ahead.process++ {
		total += ahead.nextTime()
	}
	return total
}

// nextTime returns roughly how long Next will take.
func (s *Session) nextTime() time.Duration {
	var total time.Duration
	for _, w := range s.nextWorkers() {
		contexts := 1
		for _, index := range slices.Concat(w.script, w.steady) {
			line := &s.outline.Cases[index]
			if line.AllDevices || line.Apart != "" {
				contexts = max(len(s.scope.Devices), s.scope.Contexts)
			}
			if line.Script == 0 {
				total += s.config.caseTime(line)
			}
		}
		total += s.workerStart + time.Duration(contexts)*s.machine.ContextTime
		if len(w.script) > 0 && s.outline.Cases[w.script[0]].Startup.JIT == cuda.ColdCache {
			total += coldCompile
		}
	}
	return total
}

// caseTime returns roughly what one process spends on a case.
func (c Config) caseTime(line *outlined) time.Duration {
	bytes := time.Duration(line.Record.Bytes)
	sample := sampleTime + bytes*time.Microsecond/copyRate
	sampling := min(max(c.Budget, minRuns*sample), time.Duration(c.sampleCap())*sample)
	return caseSetUp + sampling + max(line.Cost, bytes*time.Microsecond/verifyRate)
}

package bench

import (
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
	contexts := func(n int) time.Duration { return s.workerStart + time.Duration(n)*s.machine.ContextTime }
	all := len(s.machine.Devices)
	var process time.Duration
	for _, indexes := range s.pendingSteady() {
		if s.outline.Cases[indexes[0]].Apart == "" {
			process += contexts(1)
		} else {
			process += contexts(max(all, s.config.Contexts))
		}
		for _, index := range indexes {
			process += s.config.caseTime(&s.outline.Cases[index])
		}
	}
	for _, indexes := range s.pendingScripts() {
		line := &s.outline.Cases[indexes[0]]
		if line.AllDevices {
			process += contexts(all)
		} else {
			process += contexts(1)
		}
		if line.Startup.JIT == cuda.ColdCache {
			process += coldCompile
		}
	}
	return process
}

// caseTime returns roughly what one process spends on a case.
func (c Config) caseTime(line *outlined) time.Duration {
	bytes := time.Duration(line.Record.Bytes)
	sample := sampleTime + bytes*time.Microsecond/copyRate
	sampling := min(max(c.Budget, minRuns*sample), time.Duration(c.sampleCap())*sample)
	return caseSetUp + sampling + max(line.Cost, bytes*time.Microsecond/verifyRate)
}

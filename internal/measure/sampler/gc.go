package sampler

import (
	"math"
	"runtime/debug"
)

// PauseGC waits for any garbage collection under way, and allows no other
// until resume is called.
func PauseGC() (resume func()) {
	limit := debug.SetMemoryLimit(math.MaxInt64)
	percent := debug.SetGCPercent(-1)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

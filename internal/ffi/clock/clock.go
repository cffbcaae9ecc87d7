//go:build !windows

// Package clock reads the finest monotonic clock that the system has.
package clock

import "time"

var epoch = time.Now()

// Now returns the time since the process started.
func Now() time.Duration { return time.Since(epoch) }

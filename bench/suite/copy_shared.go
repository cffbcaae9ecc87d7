package suite

import (
	"fmt"

	"gpubench/bench/experiment"
	"gpubench/cuda"
	"gpubench/internal/text/units"
)

// mostSpreadBytes is the largest copy that stays prepared for a worker's life.
// A larger one takes the bus's time and not the host's.
const mostSpreadBytes = 512 * units.KiB

// copyResource returns what create makes: once for the worker if the copy is
// small, and else for this case. A hundred small cases are prepared at a time, and
// with buffers and streams of their own they would give the library more to look
// through, in each copy and synchronise, than a program does.
func copyResource[T any](e *experiment.Env, role string, size int, create func(*experiment.Env) (T, error)) (T, error) {
	if size > mostSpreadBytes {
		return create(e)
	}
	return experiment.Shared(e, fmt.Sprint("copy ", role, " ", size), create)
}

func copyHost(e *experiment.Env, role string, size int, kind cuda.HostKind) (cuda.Host, error) {
	return copyResource(e, fmt.Sprint(role, " ", kind), size, func(e *experiment.Env) (cuda.Host, error) { return e.Host(size, kind) })
}

func copyPlace(e *experiment.Env, role string, at place, size int) (deviceMemory, error) {
	return copyResource(e, role+" "+at.name, size, func(e *experiment.Env) (deviceMemory, error) { return at.open(e, size) })
}

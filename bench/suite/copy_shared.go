package suite

import (
	"fmt"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/text/units"
)

// maxSpreadBytes is the largest copy that stays prepared for a worker's life.
// A larger one takes the bus's time and not the host's.
const maxSpreadBytes = 512 * units.KiB

// copyResource returns what create makes for so many bytes. Small copies share
// one that is large enough for all. A hundred of them are prepared at a time, and
// with buffers of their own they would give the library more to look through than
// a program does: 24 more allocations cost each copy about 40 ns.
func copyResource[T any](e *bench.Env, role string, bytes int, create func(*bench.Env, int) (T, error)) (T, error) {
	const sharedBytes = maxSpreadBytes + fieldOffset
	if bytes > sharedBytes {
		return create(e, bytes)
	}
	return bench.Shared(e, "copy "+role, func(e *bench.Env) (T, error) { return create(e, sharedBytes) })
}

func copyHost(e *bench.Env, role string, bytes int, kind cuda.HostKind) (cuda.Host, error) {
	h, err := copyResource(e, fmt.Sprint(role, " ", kind), bytes, func(e *bench.Env, n int) (cuda.Host, error) { return e.Host(n, kind) })
	if err == nil {
		h.Bytes = h.Bytes[:bytes]
	}
	return h, err
}

func copyPlace(e *bench.Env, role string, at place, bytes int) (deviceMemory, error) {
	return copyResource(e, role+" "+at.name, bytes, at.open)
}

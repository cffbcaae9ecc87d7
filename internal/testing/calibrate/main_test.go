// Package calibrate holds the benchmarks that measure gpubench itself against
// its targets. `make calibrate` runs them.
package calibrate

import (
	"testing"

	"gpubench/internal/testing/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

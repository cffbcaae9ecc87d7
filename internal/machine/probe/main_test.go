package probe_test

import (
	"testing"

	"gpubench/internal/testing/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

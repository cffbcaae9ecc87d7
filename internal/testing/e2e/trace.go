package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/program/trace"
)

// Traced is the outcome of `gpubench trace`.
type Traced struct {
	Outcome
	trace.Report
	// Dir holds its files.
	Dir string
}

// Trace runs a program under `gpubench trace`, and requires that a trace is saved.
func Trace(t testing.TB, program ...string) Traced {
	t.Helper()
	dir := t.TempDir()
	outcome := Gpubench(t, append([]string{"trace", "--out", dir, "--"}, program...)...)
	return Traced{outcome, LoadTrace(t, dir, outcome.Stderr), dir}
}

// LoadTrace reads the trace in a folder, or fails with what gpubench said.
func LoadTrace(t testing.TB, dir, said string) (report trace.Report) {
	t.Helper()
	encoded, err := os.ReadFile(filepath.Join(dir, "trace.json"))
	require.NoError(t, err, said)
	require.NoError(t, json.Unmarshal(encoded, &report))
	return report
}

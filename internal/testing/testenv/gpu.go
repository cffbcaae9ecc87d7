package testenv

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// GPU skips a test that needs a real GPU, unless GPUBENCH_TEST_GPU is set. It
// then fails without one. CI has none, so GPUBENCH_REQUIRE_TOOLS does not count.
func GPU(t testing.TB) {
	t.Helper()
	if os.Getenv("GPUBENCH_TEST_GPU") == "" {
		Skip(t, "missing hardware: a GPU (run make verify-gpu on a machine that has one)")
	}
}

// H100 unpacks a run that was recorded on an H100, and returns the path of its
// results. testdata/h100/README.md lists the names.
func H100(t testing.TB, name string) string {
	t.Helper()
	packed, err := os.ReadFile(Root("internal", "testing", "testenv", "testdata", "h100", name+".json.gz"))
	require.NoError(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	data, err := io.ReadAll(unpacker)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), name+".json")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

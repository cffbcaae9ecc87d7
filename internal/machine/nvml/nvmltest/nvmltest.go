// Package nvmltest builds a stand-in for NVIDIA's management library.
package nvmltest

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// Build returns the path of a fresh libnvidia-ml.so.1, alone in its folder.
// testdata/nvml.c says how it behaves.
func Build(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "libnvidia-ml.so.1")
	output, err := exec.Command(testenv.Program(t, "gcc"), "-shared", "-fPIC", "-Wall", "-Werror",
		"-isystem", testenv.Tool(t, "cuda-12.9", "targets", "x86_64-linux", "include"),
		"-o", path, testenv.Root("internal", "machine", "nvml", "nvmltest", "testdata", "nvml.c")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

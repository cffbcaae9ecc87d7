package discover

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCUPTIInEveryKindOfInstallation(t *testing.T) {
	want := []string{
		"venv/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13",
		"usr/local/cuda/extras/CUPTI/lib64/libcupti.so.13",
		"conda/lib/libcupti.so.12",
		"venv/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12",
	}
	m := machine(t, "linux", map[string]string{"VIRTUAL_ENV": "~/venv", "CONDA_PREFIX": "~/conda"}, append(want, "conda/lib/libcupti.so.11.8")...)
	assert.Equal(t, want, names(m, m.CUPTIs()...))
}

func TestToolTakesTheFirstThatCanRun(t *testing.T) {
	m := machine(t, "linux", map[string]string{"PATH": "~/bin"}, "bin/cuobjdump", "usr/local/cuda/bin/cuobjdump")
	_, found := m.Tool("cuobjdump")
	assert.False(t, found)
	for _, name := range []string{"usr/local/cuda/bin/cuobjdump", "bin/cuobjdump"} {
		require.NoError(t, os.Chmod(filepath.Join(m.Root, name), 0o755))
		path, _ := m.Tool("cuobjdump")
		assert.Equal(t, filepath.Join(m.Root, name), path)
	}
}

package discover

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAnEnvironmentsBinFolderMakesAPrefix(t *testing.T) {
	m := machine(t, "linux", nil, "env/conda-meta/history", "usr/local/lib/libcudart.so.12")
	assert.Equal(t, filepath.Join(m.Root, "env"), prefixOf(filepath.Join(m.Root, "env/bin/gpubench")))
	assert.Empty(t, prefixOf(filepath.Join(m.Root, "env/downloads/gpubench")))
	assert.Empty(t, prefixOf(filepath.Join(m.Root, "usr/local/bin/gpubench")))
	assert.Empty(t, m.CompilerEnviron())
}

func TestThePrefixComesBeforeEveryOtherInstallation(t *testing.T) {
	env := map[string]string{"PATH": "~/cuda/bin", "LD_LIBRARY_PATH": "~/cuda/lib", "CUDA_HOME": "~/cuda", "CONDA_PREFIX": "~/cuda"}
	m := machine(t, "linux", env)
	for _, root := range []string{"env", "cuda"} {
		for _, name := range []string{"lib/libcudart.so.12", "lib/libcupti.so.12", "lib/libcuda.so.1", "bin/nvcc"} {
			write(t, m, root+"/"+name, nil)
		}
		require.NoError(t, os.Chmod(filepath.Join(m.Root, root, "bin/nvcc"), 0o755))
	}
	m.Prefix = filepath.Join(m.Root, "env")

	assert.Equal(t, []string{"env/lib/libcudart.so.12", "cuda/lib/libcudart.so.12"}, names(m, m.Runtimes()...))
	assert.Equal(t, []string{"env/lib/libcupti.so.12", "cuda/lib/libcupti.so.12"}, names(m, m.CUPTIs()...))
	nvcc, _ := m.Tool("nvcc")
	assert.Equal(t, filepath.Join(m.Prefix, "bin", "nvcc"), nvcc)
	assert.Equal(t, []string{"PATH=" + m.Prefix + "/bin:" + m.Root + "/cuda/bin"}, m.CompilerEnviron())

	driver, _ := m.Driver()
	assert.Equal(t, []string{"cuda/lib/libcuda.so.1"}, names(m, driver), "the driver is the machine's")

	write(t, m, "cuda/lib/libcupti.so.13", nil)
	assert.Equal(t, "cuda/lib/libcupti.so.13", names(m, m.CUPTIs()...)[0], "CUPTI 12 does not know the calls of a CUDA 13 program")
}

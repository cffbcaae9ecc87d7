package discover

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// machine makes a system that holds files. In env, "~" stands for its root.
func machine(t *testing.T, system string, env map[string]string, files ...string) Machine {
	t.Helper()
	if runtime.GOOS == "windows" && system != "windows" {
		testenv.Skip(t, "a Linux search path cannot hold this system's paths")
	}
	root := filepath.Join(t.TempDir(), "a [b] c")
	m := Machine{OS: system, Arch: "amd64", Root: root,
		Getenv: func(name string) string { return strings.ReplaceAll(env[name], "~", root) }}
	for _, name := range files {
		write(t, m, name, nil)
	}
	return m
}

func write(t *testing.T, m Machine, name string, content []byte) {
	t.Helper()
	path := filepath.Join(m.Root, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

func names(m Machine, libraries ...Library) []string {
	var list []string
	for _, l := range libraries {
		list = append(list, filepath.ToSlash(l.Path[len(m.Root)+1:]))
	}
	return list
}

func TestRuntimesInEveryKindOfInstallation(t *testing.T) {
	for _, c := range []struct{ system, variable, value, file, source string }{
		{"linux", "LD_LIBRARY_PATH", "/nowhere;~/x", "x/libcudart.so.12", "LD_LIBRARY_PATH"},
		{"linux", "CUDA_HOME", "~/x", "x/lib64/libcudart.so.12", "CUDA_HOME"},
		{"linux", "CUDA_PATH", "~/x", "x/targets/sbsa-linux/lib/libcudart.so.13", "CUDA_PATH"},
		{"linux", "CONDA_PREFIX", "~/x", "x/lib/libcudart.so.12", "conda"},
		{"linux", "CONDA_PREFIX", "~/x", "x/lib/python3.12/site-packages/nvidia/cu13/lib/libcudart.so.13", "pip wheel"},
		{"linux", "VIRTUAL_ENV", "~/x", "x/lib/python3.9/site-packages/nvidia/cuda_runtime/lib/libcudart.so.12", "pip wheel"},
		{"linux", "VIRTUAL_ENV", "~/x", "x/lib/python3.10/site-packages/torch/lib/libcudart-9335f6a2.so.12", "pip wheel"},
		{"linux", "PATH", "~/opt/conda/bin", "opt/conda/lib/libcudart.so.12", "conda"},
		{"linux", "PYTHONPATH", "~/x", "x/nvidia/cuda_runtime/lib/libcudart.so.12", "pip wheel"},
		{"linux", "HOME", "~/x", "x/.local/lib/python3.11/site-packages/nvidia/cuda_runtime/lib/libcudart.so.12", "pip wheel"},
		{"linux", "PATH", "~/tools/bin", "tools/lib/python3.11/site-packages/nvidia/cu13/lib/libcudart.so.13", "pip wheel"},
		{"linux", "PATH", "~/tools/bin", "tools/lib64/libcudart.so.12", "toolkit"},
		{"linux", "", "", "usr/local/lib/python3.10/dist-packages/nvidia/cuda_runtime/lib/libcudart.so.12", "pip wheel"},
		{"linux", "", "", "usr/local/cuda-12.4/lib64/libcudart.so.12", "toolkit"},
		{"linux", "", "", "usr/lib/x86_64-linux-gnu/libcudart.so.12", "system folder"},
		{"windows", "PATH", `"~/x";`, "x/cudart64_12.dll", "PATH"},
		{"windows", "CUDA_PATH", "~/x", "x/bin/x64/cudart64_13.dll", "CUDA_PATH"},
		{"windows", "CONDA_PREFIX", "~/x", "x/Library/bin/cudart64_12.dll", "conda"},
		{"windows", "VIRTUAL_ENV", "~/x", "x/Lib/site-packages/torch/lib/cudart64_12.dll", "pip wheel"},
		{"windows", "ProgramFiles", "~/x", "x/NVIDIA GPU Computing Toolkit/CUDA/v12.6/bin/cudart64_12.dll", "toolkit"},
	} {
		t.Run(c.file, func(t *testing.T) {
			m := machine(t, c.system, map[string]string{c.variable: c.value}, c.file, "tools/bin/nvcc", "tools/bin/python3",
				"opt/conda/bin/python3", "opt/conda/conda-meta/history")
			found := m.Runtimes()
			require.Equal(t, []string{c.file}, names(m, found...))
			assert.Equal(t, c.source, found[0].Source)
		})
	}
}

func TestRuntimesComeInOrderAndOnce(t *testing.T) {
	want := []string{"mine/libcudart.so.13", "mine/libcudart.so.12", "conda/lib/libcudart.so.12",
		"usr/local/cuda/lib64/libcudart.so.12", "usr/local/cuda-13.0/lib64/libcudart.so.13"}
	m := machine(t, "linux", map[string]string{"LD_LIBRARY_PATH": "~/mine:~/mine", "CONDA_PREFIX": "~/conda"},
		want[0], want[1], want[2], "usr/local/cuda-12.1/lib64/libcudart.so.12", want[4], "mine/libcudart.so.11.0")
	require.NoError(t, os.Symlink("cuda-12.1", filepath.Join(m.Root, "usr/local/cuda")))
	assert.Equal(t, want, names(m, m.Runtimes()...))
}

func TestNothingComesFromTheCurrentFolder(t *testing.T) {
	for system, path := range map[string]string{"linux": ":.:lib:./lib:$ORIGIN:", "windows": ";.;lib;"} {
		t.Run(system, func(t *testing.T) {
			var files []string
			for _, name := range []string{"libcudart.so.12", "libcuda.so.1", "libnvidia-ml.so.1", "cudart64_12.dll", "nvcuda.dll", "nvml.dll", "nvcc"} {
				files = append(files, "here/"+name, "here/lib/"+name, "here/System32/"+name)
			}
			m := machine(t, system, map[string]string{"LD_LIBRARY_PATH": path, "PATH": path, "CUDA_HOME": ".", "CONDA_PREFIX": "."}, files...)
			t.Chdir(filepath.Join(m.Root, "here"))
			assert.Empty(t, m.Runtimes())
			driver, _ := m.Driver()
			assert.Zero(t, driver)
			nvml, _ := m.NVML()
			assert.Zero(t, nvml)
		})
	}
}

func TestEnviron(t *testing.T) {
	m := machine(t, "linux", map[string]string{"LD_LIBRARY_PATH": ":/a:.:b:/c:"})
	assert.Equal(t, []string{"LD_LIBRARY_PATH=/a:/c"}, m.Environ())

	m = machine(t, "linux", map[string]string{"LD_LIBRARY_PATH": "/a"}, "usr/lib64/libcuda.so.1")
	assert.Empty(t, m.Environ())

	m = machine(t, "linux", map[string]string{"LD_LIBRARY_PATH": "/a"}, "usr/lib/wsl/lib/libcuda.so.1")
	assert.Equal(t, []string{"LD_LIBRARY_PATH=/a:" + filepath.Join(m.Root, "usr/lib/wsl/lib")}, m.Environ())
}

func TestWindowsTakesTheSystemsDriverFirst(t *testing.T) {
	m := machine(t, "windows", map[string]string{"PATH": "~/x", "SystemRoot": "~/w"}, "x/nvcuda.dll", "w/System32/nvcuda.dll")
	driver, _ := m.Driver()
	assert.Equal(t, []string{"w/System32/nvcuda.dll"}, names(m, driver))
}

// ldCache encodes name and path pairs.
func ldCache(pairs ...string) []byte {
	cache := binary.NativeEndian.AppendUint32([]byte(cacheMagic), uint32(len(pairs)/2))
	cache = append(cache, make([]byte, cacheHeader+len(pairs)/2*cacheEntry-len(cache))...)
	for i, s := range pairs {
		binary.NativeEndian.PutUint32(cache[cacheHeader+i/2*cacheEntry+4+i%2*4:], uint32(len(cache)))
		cache = append(append(cache, s...), 0)
	}
	return cache
}

func TestDriverFollowsTheLoadersCacheAndSkipsOtherProcessors(t *testing.T) {
	m := machine(t, "linux", nil, "compat/libcuda.so.1", "usr/lib64/libcuda.so.1")
	var other bytes.Buffer
	require.NoError(t, binary.Write(&other, binary.LittleEndian, elf.Header32{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Machine: uint16(elf.EM_386), Version: 1}))
	write(t, m, "lib32/libcuda.so.1", other.Bytes())
	write(t, m, "etc/ld.so.cache", append([]byte("ld.so-1.7.0"),
		ldCache("libcuda.so.1", "/lib32/libcuda.so.1", "libcuda.so.1", "/compat/libcuda.so.1")...))
	driver, _ := m.Driver()
	assert.Equal(t, []string{"compat/libcuda.so.1"}, names(m, driver))
}

func TestCacheOfThisSystem(t *testing.T) {
	cache, err := os.ReadFile("/etc/ld.so.cache")
	if err != nil {
		testenv.Missing(t, "/etc/ld.so.cache")
	}
	paths := cached(cache, "libc.so.6")
	require.NotEmpty(t, paths)
	assert.Equal(t, "libc.so.6", filepath.Base(paths[0]))
	assert.FileExists(t, paths[0])
}

func TestTruncatedCache(t *testing.T) {
	cache := ldCache("a", "/x/a", "b", "/y/b")
	for n := range cache {
		assert.LessOrEqual(t, len(cached(cache[:n], "b")), 1)
	}
	assert.Equal(t, []string{"/y/b"}, cached(cache, "b"))
}

func TestFindsNVIDIAsRuntimesInCondaEnvironments(t *testing.T) {
	for name, major := range map[string]int{"cudart-12.0": 12, "cudart-13.2": 13} {
		m := machine(t, "linux", map[string]string{"CONDA_PREFIX": testenv.Tool(t, name)})
		m.Arch = runtime.GOARCH
		found := m.Runtimes()
		require.Len(t, found, 1)
		assert.Equal(t, major, found[0].Major)
	}
}

func TestUnfit(t *testing.T) {
	for _, c := range []struct {
		major, driver, capability int
		fits                      bool
	}{{13, 13, 86, true}, {13, 14, 0, true}, {13, 12, 86, false}, {12, 12, 86, true}, {13, 13, 70, false}, {12, 13, 70, true}, {12, 11, 86, false}} {
		assert.Equal(t, c.fits, Library{Major: c.major}.Unfit(c.driver, c.capability) == "", "%+v", c)
	}
}

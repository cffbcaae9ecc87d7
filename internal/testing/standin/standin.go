// Package standin gives tests the stand-ins for NVIDIA's runtime and driver
// libraries: C++ compiled against NVIDIA's headers, and loaded through the real
// bindings. README.md lists the environment variables that steer them.
//
// A library reads the variables once, when it is loaded, and then stays loaded.
// A test that opens one in its own process therefore opens a Copy.
package standin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// Libraries holds the paths of one build. Each library lies in a folder of its
// own, under the name of the real one. Tests must not change them.
type Libraries struct{ Runtime, Driver string }

// Runtime returns the path of the stand-in libcudart for this machine.
func Runtime(t testing.TB) string {
	t.Helper()
	return native(t).Runtime
}

// Driver returns the path of the stand-in libcuda for this machine.
func Driver(t testing.TB) string {
	t.Helper()
	return native(t).Driver
}

// NVML returns the path of a fresh libnvidia-ml.so.1, alone in its folder.
// testdata/nvml.c says how it behaves.
func NVML(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "libnvidia-ml.so.1")
	output, err := exec.Command(testenv.Program(t, "gcc"), "-shared", "-fPIC", "-Wall", "-Werror",
		"-isystem", testenv.Tool(t, "cuda-12.9", "targets", "x86_64-linux", "include"),
		"-o", path, testenv.Root("internal", "testing", "standin", "testdata", "nvml.c")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// native builds for this machine, unless GPUBENCH_STANDIN names a finished build,
// as it must for a test binary that runs under an emulator.
func native(t testing.TB) Libraries {
	t.Helper()
	if dir := os.Getenv("GPUBENCH_STANDIN"); dir != "" {
		return librariesIn(t, dir)
	}
	if runtime.GOOS != "linux" {
		testenv.Missing(t, "Linux, to build the stand-ins on")
	}
	return Build(t, "g++")
}

// Include returns the folder of NVIDIA's headers.
func Include(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testenv.Tool(t, "cuda-12.9", "targets"), "*", "include"))
	require.NotEmpty(t, found, "the toolkit has no headers")
	return found[0]
}

// builds maps a compiler to the function that builds with it once.
var builds sync.Map

// Build returns the stand-ins as this compiler builds them, such as
// "aarch64-linux-gnu-g++" or "x86_64-w64-mingw32-g++". Builds are kept in the
// user's cache folder, by a hash of all that goes into them.
func Build(t testing.TB, compiler string) Libraries {
	t.Helper()
	cxx, include := testenv.Program(t, compiler), Include(t)
	once, _ := builds.LoadOrStore(cxx, sync.OnceValues(func() (string, error) { return build(cxx, include) }))
	dir, err := once.(func() (string, error))()
	require.NoError(t, err)
	return librariesIn(t, dir)
}

func librariesIn(t testing.TB, dir string) Libraries {
	t.Helper()
	only := func(folder string) string {
		entries, err := os.ReadDir(filepath.Join(dir, folder))
		require.NoError(t, err)
		require.Len(t, entries, 1, "something has changed %s: remove it", dir)
		return filepath.Join(dir, folder, entries[0].Name())
	}
	return Libraries{Runtime: only("runtime"), Driver: only("driver")}
}

// build works in a private folder and renames it into place, so that no process
// ever sees half a build. The lock only saves others from doing the same work.
func build(cxx, include string) (string, error) {
	key, err := fingerprint(cxx, include)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	dir := filepath.Join(cache, "gpubench", "standin", key)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	if lock := flock.New(dir + ".lock"); lock.Lock() == nil {
		defer lock.Close() //nolint:errcheck // it ends with the process anyway
	}
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "building-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work) //nolint:errcheck // a leftover harms nothing
	script := exec.Command(testenv.Root("internal", "testing", "standin", "build.sh"), work)
	script.Env = append(os.Environ(), "CXX="+cxx, "CUDA_INCLUDE="+include)
	if output, err := script.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the stand-ins: %w\n%s", err, output)
	}
	if err := os.Rename(work, dir); err != nil {
		if _, lost := os.Stat(dir); lost != nil {
			return "", err
		}
	}
	return dir, nil
}

// fingerprint hashes the compiler's identity and the sources. Reading them also
// tells Go's test cache that the test depends on them.
func fingerprint(cxx, include string) (string, error) {
	version, err := exec.Command(cxx, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", cxx, err)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%s\n%s\n%s\n", cxx, version, include)
	for _, pattern := range []string{"internal/testing/standin/build.sh", "internal/testing/standin/src/*", "kernels/*.cu", "kernels/*.cuh"} {
		files, _ := filepath.Glob(testenv.Root(strings.Split(pattern, "/")...))
		for _, file := range files {
			if strings.HasPrefix(filepath.Base(file), "read_") {
				continue // the stand-ins do not run these kernels
			}
			text, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(hash, "%s %d\n%s", filepath.Base(file), len(text), text)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:10]), nil
}

// Copy returns a private copy of a library, under the same name in a new folder.
// It loads with a state of its own, and does not export the symbols in without.
func Copy(t testing.TB, library string, without ...string) string {
	t.Helper()
	data, err := os.ReadFile(library)
	require.NoError(t, err)
	for _, symbol := range without {
		name := []byte(symbol + "\x00")
		require.True(t, bytes.Contains(data, name), "%s does not export %s", library, symbol)
		renamed := slices.Clone(name)
		renamed[len(symbol)-1] = '$'
		data = bytes.ReplaceAll(data, name, renamed)
	}
	// Not t.TempDir, whose clean-up fails on Windows while a library in it is loaded.
	dir, err := os.MkdirTemp("", "standin-") //nolint:usetesting // as above
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, filepath.Base(library))
	require.NoError(t, os.WriteFile(path, data, 0o700))
	return path
}

//go:build release && linux && amd64

package release

import (
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

const version = "v0.0.0-test"

func dist(t *testing.T) string {
	t.Helper()
	testenv.Program(t, "zip")
	testenv.Program(t, "micromamba")
	dir := t.TempDir()
	repository("DIST="+dir, "VERSION="+version).run(t, testenv.Program(t, "make"), "dist")
	return dir
}

// pathWithout returns a folder of links to all the programs on PATH but some.
func pathWithout(t *testing.T, hidden ...string) string {
	t.Helper()
	links, seen := t.TempDir(), map[string]bool{}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH may name a folder that is not there
		for _, entry := range entries {
			if name := entry.Name(); !seen[name] && !slices.Contains(hidden, name) {
				seen[name] = true
				require.NoError(t, os.Symlink(filepath.Join(dir, name), filepath.Join(links, name)))
			}
		}
	}
	return links
}

// unpack returns the binary in one platform's archive.
func unpack(t *testing.T, archives, platform string) string {
	t.Helper()
	name, s := "gpubench-"+version+"-"+platform, emptyFolder(t)
	if archive := only(t, archives, name+".*"); strings.HasSuffix(archive, ".zip") {
		s.run(t, testenv.Program(t, "unzip"), "-q", archive)
	} else {
		s.run(t, "tar", "-xzf", archive)
	}
	assert.Equal(t, read(t, testenv.Root("LICENSE")), read(t, s.dir, name, "LICENSE"))
	assert.Contains(t, read(t, s.dir, name, "THIRD-PARTY.txt"), "purego")
	assert.FileExists(t, filepath.Join(s.dir, name, "README.md"))
	for _, recipe := range []string{"github-actions.yml", "gitlab-ci.yml"} {
		assert.FileExists(t, filepath.Join(s.dir, name, "scripts", "ci", recipe))
	}
	return only(t, s.dir, name, "gpubench*")
}

func TestArchives(t *testing.T) {
	t.Parallel()
	archives := dist(t)
	checked := shell{dir: archives}.run(t, "sha256sum", "--check", "SHA256SUMS")
	assert.Equal(t, 7, strings.Count(checked, ": OK"), "three archives, and two conda packages for each Linux")

	t.Run("reproducible", func(t *testing.T) {
		t.Parallel()
		// A conda package holds the time at which it was built, so this build hides the tools that make one.
		again := t.TempDir()
		said := repository("DIST="+again, "VERSION="+version, "PATH="+pathWithout(t, "micromamba", "rattler-build")).run(t, "make", "dist")
		assert.Contains(t, said, "building no conda package")
		assert.Equal(t, 3, strings.Count(shell{dir: archives}.run(t, "sha256sum", "--check", filepath.Join(again, "SHA256SUMS")), ": OK"))
	})
	t.Run("conda", func(t *testing.T) {
		t.Parallel()
		testCondaChannel(t, archives)
	})
	t.Run("linux-amd64", func(t *testing.T) {
		t.Parallel()
		assert.Equal(t, version, mainJob(t, unpack(t, archives, "linux-amd64")).Tool)
	})
	t.Run("linux-arm64", func(t *testing.T) {
		t.Parallel()
		qemu := testenv.Program(t, "qemu-aarch64")
		libraries := standin.Build(t, "aarch64-linux-gnu-g++")
		s := emptyFolder(t, "QEMU_LD_PREFIX=/usr/aarch64-linux-gnu", "GPUBENCH_WORKER_PREFIX="+qemu,
			"LD_LIBRARY_PATH="+filepath.Dir(libraries.Runtime)+":"+filepath.Dir(libraries.Driver))
		bothBackEnds(t, s, "linux/arm64", qemu, unpack(t, archives, "linux-arm64"))
	})
	t.Run("windows-amd64", func(t *testing.T) {
		t.Parallel()
		bothBackEnds(t, windows(t), "windows/amd64", testenv.Program(t, "wine"), unpack(t, archives, "windows-amd64"))
	})
}

// bothBackEnds has a program find the stand-ins by itself, and run through each.
func bothBackEnds(t *testing.T, s shell, platform string, program ...string) {
	t.Helper()
	for flag, backend := range map[string]string{"auto": "cuda", "driver": "driver"} {
		s.run(t, slices.Concat(program, []string{"check", "--backend", flag})...)
		s.run(t, slices.Concat(program, []string{"run", "--backend", flag, "--processes", "1", "--budget", "200us", "--sizes", "4KiB", "--out", backend})...)
		run := requireRun(t, filepath.Join(s.dir, backend), backend, "ColdStart", "Copy", "Broadcast", "Update")
		assert.Equal(t, platform, run.Environment.OS+"/"+run.Environment.Arch)
	}
	s.env = append(s.env, "STANDIN_CRASH=cudaMemcpyToSymbol")
	status, output := s.try(t, append(program, "doctor")...)
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "cudaMemcpyToSymbol: the worker crashed")
}

// windows returns a fresh Wine installation that has the stand-in driver where
// NVIDIA's would be, and the stand-in runtime on PATH.
func windows(t *testing.T) shell {
	t.Helper()
	libraries, prefix := standin.Build(t, "x86_64-w64-mingw32-g++"), t.TempDir()
	s := emptyFolder(t, "WINEPREFIX="+prefix, "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "DISPLAY=",
		"WINEPATH=Z:"+strings.ReplaceAll(filepath.Dir(libraries.Runtime), "/", `\`))
	server := testenv.Program(t, "wineserver")
	// One server for all the commands, which ends with the test.
	s.run(t, server, "--persistent")
	t.Cleanup(func() {
		stop := exec.Command(server, "--kill")
		stop.Env = append(os.Environ(), s.env...)
		assert.NoError(t, stop.Run())
	})
	s.run(t, testenv.Program(t, "wine"), "wineboot", "--init")

	system := filepath.Join(prefix, "drive_c", "windows", "system32")
	s.run(t, "cp", libraries.Driver, system)
	prng := filepath.Join(system, "bcryptprimitives.dll")
	if _, err := os.Stat(prng); err != nil {
		repository().run(t, testenv.Program(t, "x86_64-w64-mingw32-gcc"), "-shared", "internal/testing/release/testdata/prng.c", "-ladvapi32", "-o", prng)
	}
	return s
}

func TestTheMacOSBuild(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "gpubench")
	repository("CGO_ENABLED=0", "GOOS=darwin", "GOARCH=arm64").run(t, "go", "build", "-trimpath", "-o", binary, "./cmd/gpubench")
	file, err := macho.Open(binary)
	require.NoError(t, err)
	assert.Equal(t, macho.CpuArm64, file.Cpu)
	assert.NoError(t, file.Close())
}

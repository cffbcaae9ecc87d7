package probe_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/machine/discover"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

// install makes libraries the only ones of NVIDIA's that can be found.
func install(t *testing.T, libraries ...string) {
	t.Helper()
	t.Setenv("LD_LIBRARY_PATH", "")
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	if _, found := discover.Host().Driver(); found || len(discover.Host().Runtimes()) > 0 {
		testenv.Skip(t, "this machine has CUDA libraries of its own")
	}
	var dirs []string
	for _, library := range libraries {
		dirs = append(dirs, filepath.Dir(library))
	}
	t.Setenv("LD_LIBRARY_PATH", strings.Join(dirs, ":"))
}

func setenv(t *testing.T, pairs string) {
	t.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// alias returns a link to a library under another name, alone in its folder.
func alias(t *testing.T, library, name string) string {
	t.Helper()
	link := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Symlink(library, link))
	return link
}

// refused requires that a run with these flags exits 2 with one line that holds each of words.
func refused(t *testing.T, flags []string, words ...string) {
	t.Helper()
	outcome := e2e.Gpubench(t, append([]string{"run"}, flags...)...)
	require.Equal(t, 2, outcome.Status, outcome.Stderr)
	assert.Empty(t, outcome.Stdout)
	assert.Equal(t, 1, strings.Count(outcome.Stderr, "\n"), outcome.Stderr)
	for _, word := range words {
		assert.Contains(t, outcome.Stderr, word)
	}
}

func probed(t *testing.T, request probe.Request) *probe.Report {
	t.Helper()
	report, err := probe.Run(t.Context(), worker.Launcher{}, request)
	require.NoError(t, err)
	return report
}

func TestNoDriver(t *testing.T) {
	install(t)
	for _, name := range []string{"cuda", "driver"} {
		refused(t, []string{"--backend", name}, "no NVIDIA driver is installed", "install driver 525", "--backend emu")
	}
}

func TestNVIDIAsRuntimesWithoutADriver(t *testing.T) {
	stub := alias(t, testenv.Tool(t, "cuda-12.9", "targets", "x86_64-linux", "lib", "stubs", "libcuda.so"), "libcuda.so.1")
	for tool, file := range map[string]string{"cudart-12.0": "libcudart.so.12", "cuda-12.9": "libcudart.so.12", "cudart-13.2": "libcudart.so.13"} {
		t.Run(tool, func(t *testing.T) {
			library := testenv.Tool(t, tool, "lib", file)
			install(t)
			refused(t, []string{"--backend", "cuda", "--cudart", library}, "no NVIDIA driver is installed", "install driver 525")
			install(t, alias(t, library, file))
			refused(t, []string{"--backend", "cuda"}, "no NVIDIA driver is installed", "install driver 525")

			install(t, stub)
			for _, flags := range [][]string{{"--cudart", library}, nil} {
				refused(t, flags, stub+" is the CUDA toolkit's stub", "off LD_LIBRARY_PATH")
			}
		})
	}
}

func TestEachUnfitMachineGetsItsOwnMessage(t *testing.T) {
	for _, c := range []struct{ name, env, devices, cause, next string }{
		{"old driver", "STANDIN_DRIVER=11080", "", "driver is too old: it supports CUDA 11.8", "install driver 525 or later"},
		{"no device", "STANDIN_DEVICES=0", "", "no CUDA device is visible", "nvidia-smi lists one"},
		{"hidden devices", "CUDA_VISIBLE_DEVICES=", "", `visible with CUDA_VISIBLE_DEVICES=""`, "unset it"},
		{"busy device", "STANDIN_BUSY=1", "0,1", ") is busy", "choose another with --devices"},
		{"all busy", "STANDIN_BUSY=0,1", "", ") is busy", "nvidia-smi"},
		{"full device", "STANDIN_FAIL=cudaSetDevice=2,cuDevicePrimaryCtxRetain=2", "", "no memory left for a context", "choose another with --devices"},
		{"old GPU", "STANDIN_CAPABILITY=35", "", "unsupported architecture: its compute capability is 3.5", "choose a newer GPU"},
		{"busy beside an old one", "STANDIN_BUSY=0 STANDIN_CAPABILITY=86,35", "", ") is busy", "unsupported architecture"},
		{"no such device", "", "2", "no device 2", "devices 0 to 1"},
		{"half an update", "STANDIN_FAIL=cuInit=803", "", "differ in version", "reboot"},
		{"crash", "STANDIN_CRASH=cuInit", "", "crashed", "nvidia-smi"},
	} {
		t.Run(c.name, func(t *testing.T) {
			install(t, standin.Runtime(t), standin.Driver(t))
			setenv(t, c.env)
			for _, name := range []string{"auto", "cuda", "driver"} {
				flags := []string{"--backend", name}
				if c.devices != "" {
					flags = append(flags, "--devices", c.devices)
				}
				refused(t, flags, c.cause, c.next)
			}
		})
	}
}

func TestNoRuntime(t *testing.T) {
	install(t, standin.Driver(t))
	refused(t, []string{"--backend", "cuda"}, "no CUDA runtime", "--cudart", "--backend driver")

	install(t, standin.Driver(t), alias(t, standin.Runtime(t), "libcudart.so.13"))
	refused(t, []string{"--backend", "cuda"}, "libcudart.so.13: CUDA 13 needs driver 580", "--backend driver")
}

func TestARuntimeNewerThanTheDriver(t *testing.T) {
	install(t, standin.Driver(t))
	t.Setenv("STANDIN_RUNTIME", "13020")
	refused(t, []string{"--cudart", standin.Runtime(t)}, "driver is too old for", "supports CUDA 12.9", "driver 580 or later")
}

func TestADamagedDriverIsNoReasonToFallBack(t *testing.T) {
	damaged := filepath.Join(t.TempDir(), "libcuda.so.1")
	require.NoError(t, os.WriteFile(damaged, nil, 0o600))
	install(t, damaged)
	refused(t, nil, "the NVIDIA driver is broken", damaged, "reinstall")
}

func TestAutoTakesTheRuntimeThatSuits(t *testing.T) {
	newer := alias(t, standin.Copy(t, standin.Runtime(t)), "libcudart.so.13")
	for env, want := range map[string]string{
		"STANDIN_DRIVER=12040":                          standin.Runtime(t),
		"STANDIN_DRIVER=13000":                          newer,
		"STANDIN_DRIVER=13000 STANDIN_CAPABILITY=86,70": standin.Runtime(t),
	} {
		t.Run(env, func(t *testing.T) {
			install(t, newer, standin.Runtime(t), standin.Driver(t))
			setenv(t, env)
			report := probed(t, probe.Request{})
			assert.Equal(t, "cuda", report.API.Backend)
			assert.Equal(t, want, report.Backend.Library)
			assert.Nil(t, report.SelfTest)
			assert.Empty(t, report.Notices)
		})
	}
}

func TestAutoFallsBackWithANotice(t *testing.T) {
	fallsBack := func(t *testing.T, name, notice string) {
		t.Helper()
		report := probed(t, probe.Request{})
		assert.Equal(t, name, report.API.Backend)
		assert.Nil(t, report.SelfTest)
		require.Len(t, report.Notices, 1)
		assert.Contains(t, report.Notices[0], notice)
	}
	t.Run("nothing", func(t *testing.T) {
		install(t)
		fallsBack(t, "emu", "emulated")
	})
	t.Run("a driver alone", func(t *testing.T) {
		install(t, standin.Driver(t))
		fallsBack(t, "driver", "no CUDA runtime")
	})
	t.Run("a runtime and an OpenCL CPU", func(t *testing.T) {
		install(t, standin.Runtime(t))
		testenv.UsePoCL(t)
		fallsBack(t, "emu", "no OpenCL GPU")
	})
	t.Run("an OpenCL GPU", func(t *testing.T) {
		install(t, loaderOfGPUs(t))
		testenv.UsePoCL(t)
		fallsBack(t, "opencl", "an OpenCL GPU is measured")
	})
}

// loaderOfGPUs returns an OpenCL loader that calls every device a GPU. It takes
// its other functions from a renamed copy of the system's.
func loaderOfGPUs(t *testing.T) string {
	t.Helper()
	gcc, dir := testenv.Program(t, "gcc"), t.TempDir()
	testenv.OpenCLHeaders(t)
	path, err := exec.Command(gcc, "-print-file-name=libOpenCL.so.1").Output()
	require.NoError(t, err)
	system, err := os.ReadFile(strings.TrimSpace(string(path)))
	if err != nil {
		testenv.Missing(t, "libOpenCL.so.1")
	}
	renamed, loader := filepath.Join(dir, "libSystem.so.1"), filepath.Join(dir, "libOpenCL.so.1")
	require.NoError(t, os.WriteFile(renamed, []byte(strings.ReplaceAll(string(system), "libOpenCL.so.1", "libSystem.so.1")), 0o700))
	output, err := exec.Command(gcc, "-shared", "-fPIC", "testdata/gpus.c", "-Wl,--no-as-needed", renamed, "-o", loader).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return loader
}

func TestUnusableDevicesAreLeftOutUnlessNamed(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t))
	setenv(t, "STANDIN_DEVICES=3 STANDIN_CAPABILITY=35,86,86 STANDIN_BUSY=2")
	report := probed(t, probe.Request{})
	require.Len(t, report.Devices, 1)
	assert.Equal(t, 1, report.Devices[0].Ordinal)
	require.Len(t, report.Notices, 2)
	assert.Regexp(t, "left out: device 0 .* unsupported architecture", report.Notices[0])
	assert.Regexp(t, "left out: device 2 .* busy", report.Notices[1])
}

func TestAFailedSelfTestOfTheRuntimePointsToTheDriver(t *testing.T) {
	for env, kind := range map[string]result.FailureKind{
		"STANDIN_CORRUPT=cudaMemcpyToSymbol": result.WrongData,
		"STANDIN_FAIL=cudaMemcpyToSymbol=13": result.Errored,
		"STANDIN_CRASH=cudaMemcpyToSymbol":   result.Crashed,
	} {
		t.Run(env, func(t *testing.T) {
			install(t, standin.Runtime(t), standin.Driver(t))
			setenv(t, env)
			failure := probed(t, probe.Request{}).SelfTest
			require.NotNil(t, failure)
			assert.Equal(t, kind, failure.Kind)
			assert.Equal(t, 1, strings.Count(failure.Message, "--backend driver"), failure.Message)
			assert.Nil(t, probed(t, probe.Request{Backend: "driver"}).SelfTest)
		})
	}
}

func TestTheDriverIsNotOfferedWhereItWouldFailAlike(t *testing.T) {
	for code, next := range map[string]string{"222": "update the NVIDIA driver", "209": "add the architecture"} {
		install(t, standin.Runtime(t), standin.Driver(t))
		t.Setenv("STANDIN_FAIL", "cudaMemcpyToSymbol="+code)
		failure := probed(t, probe.Request{}).SelfTest
		require.NotNil(t, failure)
		assert.Contains(t, failure.Message, next)
		assert.NotContains(t, failure.Message, "--backend driver")
	}
}

// NVIDIA's runtime asks the loader for its driver by name, so hiding the current
// folder from the search alone would not be enough.
func TestNoLibraryIsLoadedFromTheCurrentFolder(t *testing.T) {
	library, planted := testenv.Tool(t, "cuda-12.9", "lib", "libcudart.so.12"), standin.Copy(t, standin.Driver(t))
	install(t)
	log := filepath.Join(t.TempDir(), "log") // the stand-in makes it when it is loaded
	setenv(t, "LD_LIBRARY_PATH=:.: STANDIN_LOG="+log)
	cmd := e2e.Command(t, "run", "--cudart", library)
	cmd.Dir = filepath.Dir(planted)
	assert.Contains(t, e2e.Finish(t, cmd).Stderr, "no NVIDIA driver is installed")
	assert.NoFileExists(t, log)
}

func TestNVMLIsRecordedAroundARunAndClosedDuringIt(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t), standin.NVML(t))
	log := filepath.Join(t.TempDir(), "log")
	setenv(t, "STANDIN_LOG="+log+" NVML_STANDIN_LOG="+log)
	m := e2e.Measure(t, 0, "--devices", "0", "--processes", "1", "--only", "^ColdStart/")

	env := m.Run.Environment
	assert.Equal(t, "575.00 (stand-in)", env.DriverRelease)
	require.NotNil(t, env.Devices[0].Before)
	assert.Equal(t, 4, env.Devices[0].Before.OtherProcesses)
	assert.Equal(t, env.Devices[0].Before, env.Devices[0].After)
	assert.Equal(t, 1, strings.Count(strings.Join(m.Run.Warnings, "\n"), "persistence mode off"))
	assert.Contains(t, m.Stderr, "persistence mode off")
	if env.Pinned != nil || runtime.NumCPU() > 1 && mayUseCPU0(t) {
		assert.Equal(t, []int{0}, env.Pinned)
	}

	calls, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)\ninit \d+\nshutdown \d+\n.*cudaMemcpyToSymbol.*\ninit \d+\nshutdown \d+\n$`, string(calls))
	assert.Equal(t, 2, strings.Count(string(calls), "\ninit "))
}

func mayUseCPU0(t *testing.T) bool {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	return strings.Contains(string(status), "Cpus_allowed_list:\t0")
}

func TestTheParentLoadsNoLibraryAndOutlivesAFailedNVML(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t), standin.NVML(t))
	report := probed(t, probe.Request{})
	assert.NotNil(t, report.Observe(t.Context(), worker.Launcher{}).States[1])

	conditions := report.Observe(t.Context(), worker.Launcher{Env: []string{"NVML_STANDIN_FAIL=1"}})
	assert.Equal(t, []*result.DeviceState{nil, nil}, conditions.States)
	assert.Contains(t, strings.Join(conditions.Warnings, "\n"), "version mismatch")

	maps, err := os.ReadFile("/proc/self/maps")
	require.NoError(t, err)
	assert.NotRegexp(t, "libcuda|libnvidia|libOpenCL", string(maps))
}

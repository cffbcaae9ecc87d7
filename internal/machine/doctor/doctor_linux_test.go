package doctor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/machine/doctor"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// examine runs doctor in both formats, and returns its text with single spaces.
func examine(t *testing.T, status int, flags ...string) (doctor.Findings, string) {
	t.Helper()
	text := e2e.Gpubench(t, append([]string{"doctor"}, flags...)...)
	require.Equal(t, status, text.Status, text.Stderr)
	data := e2e.Gpubench(t, append([]string{"doctor", "--format", "json"}, flags...)...)
	require.Equal(t, status, data.Status, data.Stderr)
	var findings doctor.Findings
	require.NoError(t, json.Unmarshal([]byte(data.Stdout), &findings))
	return findings, strings.Join(strings.Fields(text.Stdout), " ")
}

func standIns(t *testing.T) {
	t.Helper()
	dirs := []string{filepath.Dir(standin.Runtime(t)), filepath.Dir(standin.Driver(t)), filepath.Dir(standin.NVML(t))}
	t.Setenv("LD_LIBRARY_PATH", strings.Join(dirs, ":"))
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	t.Setenv("CUDA_MPS_PIPE_DIRECTORY", t.TempDir())
}

func TestAMachineWithEverythingWrong(t *testing.T) {
	standIns(t)
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("CUDA_MPS_PIPE_DIRECTORY"), "control"), nil, 0o600))
	t.Setenv("CUDA_LAUNCH_BLOCKING", "1")
	t.Setenv("STANDIN_DEVICES", "4")
	t.Setenv("STANDIN_CAPABILITY", "89,61,130,35")
	f, text := examine(t, 0)

	assert.Equal(t, standin.Driver(t), f.Driver.Path)
	assert.Contains(t, text, standin.Driver(t)+" (LD_LIBRARY_PATH), supports CUDA 12.9")
	assert.Contains(t, text, "driver release 575.00")
	assert.Equal(t, "cuda", f.Choice.Backend)
	assert.Contains(t, text, "back end cuda (emulated), "+standin.Runtime(t))
	assert.Contains(t, text, f.Choice.Why)
	assert.Contains(t, text, "self-test passed")

	require.Len(t, f.Devices, 4)
	for i, want := range []doctor.Fit{doctor.Cubin, doctor.Cubin, doctor.PTX, doctor.None} {
		assert.Equal(t, want, f.Devices[i].Images["symbols"], "device %d", i)
	}
	assert.Contains(t, text, "There is no code for it in large_params")
	assert.Contains(t, text, "left out: device 3")

	var ids []string
	for _, d := range f.Disturbances {
		ids = append(ids, d.ID)
		assert.Contains(t, text, "warning "+d.Cause+" remedy "+d.Remedy)
		assert.NotContains(t, d.Cause, "device 1")
	}
	assert.Equal(t, []string{"launch-blocking", "mps", "other-processes", "throttled", "unlocked-clocks", "persistence-off",
		"mps", "mig", "display", "narrow-link"}, ids)
}

func TestAQuietDevice(t *testing.T) {
	standIns(t)
	t.Setenv("CUDA_VISIBLE_DEVICES", "1")
	f, text := examine(t, 0, "--backend", "driver")
	assert.Empty(t, f.Disturbances)
	assert.Equal(t, 1410, f.Devices[0].State.SMClockMHz, "CUDA's device 0 is NVML's second")
	assert.Contains(t, text, "= unknown NVML does not report whether the clocks are locked")
}

func TestExitStatus(t *testing.T) {
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	f, text := examine(t, 1, "--emu", "corrupt.MemcpyToSymbol=1")
	assert.True(t, f.Choice.Emulated)
	assert.Contains(t, text, "FAILED: "+f.Choice.SelfTest.Message)

	f, text = examine(t, 2, "--backend", "emu", "--devices", "9")
	assert.Nil(t, f.Choice)
	assert.Contains(t, text, "Nothing can be measured: no device 9")

	for _, flags := range [][]string{{"--format", "xml"}, {"--backend", "xml"}, {"xml"}} {
		outcome := e2e.Gpubench(t, append([]string{"doctor"}, flags...)...)
		assert.Equal(t, 2, outcome.Status)
		assert.Empty(t, outcome.Stdout)
		assert.Contains(t, outcome.Stderr, `"xml"`)
	}
}

func TestOpenCLDevicesAreListed(t *testing.T) {
	testenv.UsePoCL(t)
	f, text := examine(t, 0, "--backend", "emu")
	require.Len(t, f.OpenCL.Devices, 2)
	assert.Contains(t, text, "1 "+strings.Join(strings.Fields(f.OpenCL.Devices[1].Name), " ")+", CPU")
}

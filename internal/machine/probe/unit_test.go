package probe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/machine/nvml"
	"gpubench/internal/measure/worker"
)

func TestSettingsImplyTheirBackEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("mine.so", nil, 0o600))
	r, err := Request{Cudart: "mine.so"}.Settled()
	require.NoError(t, err)
	assert.Equal(t, "cuda", r.Backend)
	assert.True(t, filepath.IsAbs(r.Cudart), r.Cudart)

	r, err = Request{Backend: "auto", Emu: []string{"devices=2"}}.Settled()
	require.NoError(t, err)
	assert.Equal(t, "emu", r.Backend)
}

func TestBadRequestsNameTheFlag(t *testing.T) {
	emu := []string{"devices=2"}
	for want, r := range map[string]Request{
		`unknown back end "metal"`:         {Backend: "metal"},
		"--cudart and --emu":               {Cudart: ".", Emu: emu},
		"--cudart is for the cuda":         {Backend: "driver", Cudart: "."},
		"--emu is for the emu":             {Backend: "cuda", Emu: emu},
		"--cudart .: not a file":           {Cudart: "."},
		"--cudart nowhere/libcudart.so.12": {Cudart: "nowhere/libcudart.so.12"},
		"--devices -1":                     {Devices: []int{-1}},
		"device 1 twice":                   {Devices: []int{1, 0, 1}},
		"colour":                           {Emu: []string{"colour=red"}},
	} {
		_, err := r.Settled()
		assert.ErrorContains(t, err, want)
	}
}

func TestAKernelDriverWithoutItsLibraryIsNoReasonToFallBack(t *testing.T) {
	p := New(worker.Launcher{})
	p.Machine.OS, p.Machine.Root, p.Machine.Getenv = "linux", t.TempDir(), func(string) string { return "" }
	require.NoError(t, os.Mkdir(filepath.Join(p.Machine.Root, "dev"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(p.Machine.Root, "dev", "nvidiactl"), nil, 0o600))
	_, err := p.choose(t.Context(), Request{Backend: "auto"})
	assert.ErrorContains(t, err, "libcuda.so.1 was not found")
}

func TestOneRunDoesNotMixGPUsAndCPUs(t *testing.T) {
	gpu, cpu := cuda.Device{Ordinal: 0}, cuda.Device{Ordinal: 1, CPU: true}
	v := Inventory{Devices: []cuda.Device{gpu, cpu}}
	devices, err := v.selection(nil)
	require.NoError(t, err)
	assert.Equal(t, []cuda.Device{gpu}, devices)
	devices, err = v.selection([]int{1})
	require.NoError(t, err)
	assert.Equal(t, []cuda.Device{cpu}, devices)
	_, err = v.selection([]int{1, 0})
	assert.ErrorContains(t, err, "a GPU and a CPU")
}

func TestClocksLockedAtBaseAreNotCalledUnlocked(t *testing.T) {
	t4 := func(mhz int) []Disturbance {
		return disturbances(cuda.Device{}, nvml.GPU{DeviceState: result.DeviceState{SMClockMHz: mhz, MaxSMClockMHz: 1590}})
	}
	assert.Empty(t, t4(585))
	require.Len(t, t4(300), 1)
	assert.Equal(t, UnlockedClocks, t4(300)[0].ID)
}

func TestPinTo(t *testing.T) {
	allowed := []int{0, 1, 2, 3}
	assert.Equal(t, []int{2, 3}, pinTo([]int{2, 3, 8}, allowed, 2))
	assert.Empty(t, pinTo([]int{2, 3}, allowed, 3), "too few for a thread on each device")
	assert.Empty(t, pinTo([]int{8, 9}, allowed, 1), "none is allowed")
	assert.Empty(t, pinTo([]int{0, 1, 2, 3, 8}, allowed, 1), "all are near")
}

func TestTheDriverIsNotSuggestedTwice(t *testing.T) {
	for code := range cudaerr.Code(1000) {
		assert.False(t, suggestsDriver(code) && strings.Contains(code.Advice().Next, "--backend driver"), code)
	}
}

func TestAThreadLeavesItsWorkersNode(t *testing.T) {
	left, right, all := []int{0, 1, 2, 3}, []int{4, 5, 6, 7}, []int{0, 1, 2, 3, 4, 5}
	assert.Equal(t, [][]int{left, left, {4, 5}, {4, 5}}, threadCPUs([][]int{left, left, right, right}, all, left))
	assert.Equal(t, [][]int{left, all, all, all}, threadCPUs([][]int{left, right, right, right}, all, left), "three threads do not fit two CPUs")
	assert.Equal(t, [][]int{nil, nil}, threadCPUs([][]int{nil, nil}, all, nil))
}

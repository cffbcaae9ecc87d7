package nvml

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

func TestReadMatchesDevicesByIdentity(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	t.Setenv("NVML_STANDIN_LOG", log)
	snapshot, err := Read(standin.NVML(t), []cuda.Device{
		{Ordinal: 0, UUID: "GPU-unknown"},
		{Ordinal: 1, UUID: "GPU-00a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", PCI: "0000:01:00.0"},
		{Ordinal: 5, UUID: "GPU-quiet", PCI: "0000:01:00.0"},
	})
	require.NoError(t, err)
	assert.Equal(t, "575.00 (stand-in)", snapshot.Release)
	assert.Equal(t, []GPU{
		{
			Ordinal: 1, MaxPCIeWidth: 16, PersistenceOff: true, Display: true, MIG: true, MPSClients: 300, NearCPUs: []int{0, 1023},
			DeviceState: result.DeviceState{
				SMClockMHz: 210, MaxSMClockMHz: 2100, MemoryClockMHz: 5001, PCIeGeneration: 3, PCIeWidth: 4, OtherProcesses: 4,
				Throttles: []string{"power cap", "hardware slowdown", "sync boost", "thermal slowdown", "hardware thermal slowdown", "power brake"},
			},
		},
		{Ordinal: 5, DeviceState: result.DeviceState{SMClockMHz: 1410, MaxSMClockMHz: 1410, MemoryClockMHz: 5001}},
	}, snapshot.GPUs)

	events, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("init %d\nshutdown %[1]d\n", os.Getpid()), string(events))
}

func TestProcessesAreCountedOnTheInstanceAndLinksOnTheCard(t *testing.T) {
	snapshot, err := Read(standin.NVML(t), []cuda.Device{
		{Ordinal: 0, UUID: "MIG-0011a2a3-a4a5-a6a7-a8a9-aaabacadaeaf"},
		{Ordinal: 1, UUID: "MIG-unknown", PCI: "0000:01:00.0"},
		{Ordinal: 2, UUID: "GPU-quiet"},
	})
	require.NoError(t, err)
	require.Len(t, snapshot.GPUs, 3)
	for i, gpu := range snapshot.GPUs[:2] {
		assert.True(t, gpu.MIG)
		assert.Equal(t, 4, gpu.PCIeWidth)
		assert.Zero(t, gpu.OtherProcesses)
		assert.Equal(t, i == 1, gpu.OthersUnknown)
		assert.Empty(t, gpu.PathToFirst)
	}
	assert.Equal(t, "NVLink", snapshot.GPUs[2].PathToFirst)
}

func TestReadNamesTheFailure(t *testing.T) {
	t.Setenv("NVML_STANDIN_FAIL", "1")
	_, err := Read(standin.NVML(t), nil)
	assert.EqualError(t, err, "nvmlInit: Driver/library version mismatch (18)")

	_, err = Read("libc.so.6", nil)
	assert.EqualError(t, err, "nvmlInit: failed (13)")
}

func TestNVIDIAsStubExportsEveryFunction(t *testing.T) {
	lib, err := ffi.Open(testenv.Tool(t, "cuda-12.9", "targets", "x86_64-linux", "lib", "stubs", "libnvidia-ml.so"))
	require.NoError(t, err)
	source, err := os.ReadFile("abi.go")
	require.NoError(t, err)
	functions := regexp.MustCompile(`function = "(.+)"`).FindAllStringSubmatch(string(source), -1)
	require.Greater(t, len(functions), 20)
	for _, f := range functions {
		for name := range strings.FieldsSeq(f[1]) {
			assert.NotZero(t, lib.Lookup(name), name)
		}
	}
}

package doctor_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/machine/doctor"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func requirement(t *testing.T, f doctor.Findings, id doctor.RequirementID) doctor.Requirement {
	t.Helper()
	i := slices.IndexFunc(f.Requirements, func(r doctor.Requirement) bool { return r.ID == id })
	require.NotEqual(t, -1, i, id)
	return f.Requirements[i]
}

func TestAToolkitIsTriedOnTheGPUsArchitecture(t *testing.T) {
	standIns(t)
	testenv.Program(t, "g++")
	bin := testenv.Tool(t, "cuda-12.9", "bin")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	f, text := examine(t, 0)
	assert.Contains(t, text, "inspect Will work.")
	assert.Equal(t, doctor.Ready, requirement(t, f, doctor.NVCC).Status)
	assert.Equal(t, filepath.Join(bin, "nvcc"), requirement(t, f, doctor.NVCC).Path)

	t.Setenv("STANDIN_CAPABILITY", "130")
	f, _ = examine(t, 0)
	assert.Equal(t, doctor.Unavailable, requirement(t, f, doctor.NVCC).Status)
	assert.Contains(t, requirement(t, f, doctor.NVCC).Detail, "compute_130")
}

func TestToolsThatAreFoundAndDoNotWork(t *testing.T) {
	standIns(t)
	toolkit := testenv.Tool(t, "cuda-12.9")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "libcupti.so.12"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cuobjdump"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	t.Setenv("LD_LIBRARY_PATH", dir+":"+os.Getenv("LD_LIBRARY_PATH"))
	t.Setenv("CUDA_HOME", toolkit)
	t.Setenv("PATH", dir) // with no host compiler, and no Slurm

	f, text := examine(t, 0)
	for id, cause := range map[doctor.RequirementID]string{
		doctor.CUPTI: "a trial trace failed", doctor.Cuobjdump: "cuobjdump does not run", doctor.NVCC: "gcc", doctor.Slurm: "sinfo is not on PATH",
	} {
		assert.Equal(t, doctor.Unavailable, requirement(t, f, id).Status, id)
		assert.Contains(t, requirement(t, f, id).Detail, cause)
	}
	assert.Contains(t, text, "tune Will not work. It needs CUPTI, cuobjdump and a working nvcc.")
}

func TestDoctorGivesTheReasonThatTraceGives(t *testing.T) {
	t.Setenv("CUDA_INJECTION64_PATH", "/another/profiler.so")
	f, _ := examine(t, 0, "--backend", "emu")
	assert.Equal(t, "gpubench: "+requirement(t, f, doctor.CUPTI).Detail+"\n", e2e.Gpubench(t, "trace", "/bin/true").Stderr)
}

package cuda_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// A user's module has things that the shipped ones lack: initial values, a
// string, a mangled name, a helper function and a kernel with no parameters.
const usersModule = `
#include <cstdio>
__constant__ float weights[5] = {1, 2};
__device__ int counter = 3;
__device__ double sum;
struct Pair { short a, b; };
__device__ __noinline__ float weigh(int i) { return weights[i]; }
__global__ void mangled(char c, Pair p, double* out) { *out = sum + weigh(c) + p.b; }
extern "C" __global__ void greet() { printf("%d", counter++); }
`

func compileUsersModule(t *testing.T, flags ...string) []byte {
	nvcc := testenv.Tool(t, "cuda-12.9", "bin", "nvcc")
	testenv.Program(t, "g++")
	cmd := exec.CommandContext(t.Context(), nvcc, append(flags, "-fatbin", "module.cu")...)
	cmd.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "module.cu"), []byte(usersModule), 0o600))
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	fatbin, err := os.ReadFile(filepath.Join(cmd.Dir, "module.fatbin"))
	require.NoError(t, err)
	return fatbin
}

func TestParseFatbinOfAUsersModule(t *testing.T) {
	for flag, arch := range map[string]int{"-arch=sm_75": 75, "-arch=sm_120": 120} {
		image, err := cuda.ParseFatbin("module", compileUsersModule(t, flag, "--no-compress"))
		require.NoError(t, err)
		assert.Equal(t, []int{arch}, image.Archs)
		assert.Equal(t, arch, image.PTXArch)
		assert.Contains(t, image.PTX[0], ".entry greet(")
		assert.NotContains(t, image.PTX[0], "\x00")
		assert.Equal(t, []cuda.SymbolSpec{
			{Name: "counter", Bytes: 4}, {Name: "sum", Bytes: 8}, {Name: "weights", Bytes: 20, Constant: true},
		}, image.Symbols)
		assert.Equal(t, []cuda.KernelSpec{{Name: "_Z7mangledc4PairPd", Params: []int{1, 4, 8}}, {Name: "greet"}}, image.Kernels)
	}
}

func TestParseFatbinSaysHowToRebuild(t *testing.T) {
	_, err := cuda.ParseFatbin("module", []byte(usersModule))
	require.ErrorContains(t, err, "image module: not a fatbin")
	_, err = cuda.ParseFatbin("module", compileUsersModule(t, "-arch=sm_75"))
	require.ErrorContains(t, err, "--no-compress")
	_, err = cuda.ParseFatbin("module", compileUsersModule(t, "-arch=compute_75", "--no-compress"))
	require.ErrorContains(t, err, "no cubin")
}

func TestParseFatbinRefusesACutFile(t *testing.T) {
	whole := kernels.Spin.Fatbin
	for size := 0; size < len(whole); size += 1 + size/20 {
		_, err := cuda.ParseFatbin("spin", whole[:size])
		require.Error(t, err, "at %d bytes", size)
	}
}

func TestParseFatbinOutlivesAnyWrongByte(t *testing.T) {
	damaged, refused := bytes.Clone(kernels.Spin.Fatbin), 0
	// The headers and the oldest cubin come first.
	for i := range 3000 {
		damaged[i] ^= 0xFF
		if _, err := cuda.ParseFatbin("spin", damaged); err != nil {
			refused++
		}
		damaged[i] ^= 0xFF
	}
	assert.Positive(t, refused)
	assert.True(t, bytes.Equal(kernels.Spin.Fatbin, damaged), "the caller's bytes must stay as they are")
}

//go:build release

package inspect

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// build runs nvcc in testdata, and returns what it made.
func build(t *testing.T, name string, args ...string) string {
	path := filepath.Join(t.TempDir(), name)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), append(args, "-o", path)...)
	cmd.Dir = "testdata"
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return path
}

func TestReadsAreClassedOnEachArchitecture(t *testing.T) {
	var flags []string
	for _, capability := range []int{75, 90, 120} {
		flags = append(flags, fmt.Sprintf("-gencode=arch=compute_%[1]d,code=sm_%[1]d", capability))
	}
	for name, how := range map[string][]string{"program": {"-Xfatbin=-compress-all"}, "library.so": {"--no-compress", "-shared", "-Xcompiler=-fPIC"}} {
		path := build(t, name, append(append(how, flags...), "reads.cu")...)
		for _, capability := range []int{75, 90, 120} {
			t.Run(fmt.Sprint(name, "/sm_", capability), func(t *testing.T) {
				r := inspect(t, capability, path)
				assert.Equal(t, []string{"sm_75", "sm_90", "sm_120"}, r.Architectures)
				require.Len(t, r.Modules, 1)
				assert.Equal(t, fmt.Sprint("sm_", capability), r.Modules[0].Architecture)
				assert.Equal(t, []Symbol{{"coefficients", Constant, 2048}, {"bits", Constant, 256}, {"left", Constant, 256}, {"right", Constant, 256},
					{"filter::taps<double>", Constant, 80}, {"filter::taps<float>", Constant, 40}, {"rows", Constant, 32},
					{"ax", Constant, 4}, {"bx", Constant, 4}, {"counter", Global, 4}}, r.Symbols)
				assert.Equal(t, []Read{{"by_block", "rows", Uniform, nil}, {"by_call", "right", PerThread, nil},
					{"convolve<double>", "filter::taps<double>", Uniform, nil}, {"convolve<float>", "filter::taps<float>", Uniform, nil},
					{"either", "", PerThread, []string{"left", "right"}}, {"horner", "coefficients", Uniform, nil}, {"lookup", "bits", PerThread, nil},
					{"stencil", "ax", Fixed, nil}, {"stencil", "bx", Fixed, nil}}, r.Reads)
				assert.Equal(t, []string{"per-thread-index right by_call", "per-thread-index  either", "per-thread-index bits lookup",
					"looped-uniform coefficients horner"}, found(r))
			})
		}
	}
}

func TestSeparateCompilation(t *testing.T) {
	object := build(t, "user.o", "-arch=sm_90", "-dc", "linked_user.cu")
	assert.Equal(t, []Read{{"use", "own", Fixed, nil}, {"use", "shared_table", Uniform, nil}}, inspect(t, 90, object).Reads)

	r := inspect(t, 120, build(t, "program", "-arch=sm_90", "-rdc=true", object, "linked_owner.cu"))
	assert.Equal(t, []Read{{"use", "fetched", PerThread, nil}, {"use", "own", Fixed, nil}, {"use", "shared_table", Uniform, nil}}, r.Reads)
	assert.Equal(t, []string{"no-image  ", "near-limit shared_table ", "per-thread-index fetched use"}, found(r))
}

func TestPTXGivesSymbolsAndNoReads(t *testing.T) {
	path := build(t, "reads.fatbin", "-fatbin", "-gencode=arch=compute_80,code=compute_80", "reads.cu")
	r := inspect(t, 90, path)
	assert.Equal(t, inspect(t, 0, build(t, "reads.cubin", "-cubin", "-arch=sm_80", "reads.cu")).Symbols, r.Symbols)
	assert.Empty(t, r.Reads)
	assert.Empty(t, r.Findings)
	assert.Contains(t, r.Document().String(), "only PTX")
	assert.Equal(t, []string{"no-image  "}, found(inspect(t, 75, path)))
}

func TestADebugBuildSaysWhyItShowsNoReads(t *testing.T) {
	for flag, hides := range map[string]bool{"-G": true, "-lineinfo": false} {
		r := inspect(t, 0, build(t, "owner.cubin", "-cubin", "-arch=sm_90", flag, "linked_owner.cu"))
		assert.Equal(t, hides, len(r.Notes) == 1, flag)
	}
}

func TestModulesWithTheSameNamesAreEachRead(t *testing.T) {
	slow := build(t, "slow.o", "-arch=sm_90", "-c", "-DINDEX=threadIdx.x", "-DLAUNCH=slow", "twin.cu")
	fast := build(t, "fast.o", "-arch=sm_90", "-c", "-DINDEX=3", "-DLAUNCH=fast", "twin.cu")
	for _, order := range [][]string{{"-lib", slow, fast}, {"-lib", fast, slow}} {
		r := inspect(t, 90, build(t, "both.a", order...))
		assert.Len(t, r.Modules, 2)
		assert.Equal(t, []string{"per-thread-index table apply"}, found(r))
	}
}

func TestAnObjectForLinkTimeOptimisationSaysSo(t *testing.T) {
	object := build(t, "owner.o", "-dc", "-gencode=arch=compute_90,code=lto_90", "linked_owner.cu")
	_, err := Files(t.Context(), []string{object}, options(t, 0))
	assert.ErrorContains(t, err, "inspect the linked program")
}

//go:build release

package inspect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/sass"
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

// kindsOf lists the reads as "kernel symbol kind".
func kindsOf(r *Report) (all []string) {
	for _, read := range r.Reads {
		all = append(all, fmt.Sprintf("%s %s %s", read.Kernel, read.Which(), read.Kind))
	}
	return all
}

func readBy(t *testing.T, r *Report, kernel string) Read {
	i := slices.IndexFunc(r.Reads, func(r Read) bool { return r.Kernel == kernel })
	require.GreaterOrEqual(t, i, 0, kernel)
	return r.Reads[i]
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
				assert.Equal(t, []string{"by_block rows uniform", "by_call right per-thread",
					"convolve<double> filter::taps<double> uniform", "convolve<float> filter::taps<float> uniform",
					"either one of left and right per-thread", "horner coefficients uniform", "lookup bits per-thread",
					"stencil ax fixed", "stencil bx fixed"}, kindsOf(r))
				want := []string{"per-thread-index right by_call", "per-thread-index  either", "per-thread-index bits lookup"}
				if capability == 90 {
					assert.Empty(t, r.Unchecked)
					want = append(want, "looped-uniform coefficients horner")
				} else {
					assert.Contains(t, r.Unchecked[0], "gpubench run --only Read")
					assert.False(t, slices.ContainsFunc(r.Reads, func(r Read) bool { return r.Advice != readcost.Unknown || r.Ratio != 0 }))
				}
				assert.Equal(t, want, found(r))
			})
		}
	}
}

func TestSeparateCompilation(t *testing.T) {
	object := build(t, "user.o", "-arch=sm_90", "-dc", "linked_user.cu")
	assert.Equal(t, []string{"use own fixed", "use shared_table uniform"}, kindsOf(inspect(t, 90, object)))

	r := inspect(t, 120, build(t, "program", "-arch=sm_90", "-rdc=true", object, "linked_owner.cu"))
	assert.Equal(t, []string{"use fetched per-thread", "use own fixed", "use shared_table uniform"}, kindsOf(r))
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
		assert.Equal(t, hides, len(r.Unchecked) == 1, flag)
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

	r := inspect(t, 90, build(t, "owner.o", "-dc", "-dlto", "-arch=sm_90", "linked_owner.cu"))
	require.Len(t, r.Unchecked, 1)
	assert.Contains(t, r.Unchecked[0], "link-time optimisation")
}

func TestObjectsWithNoKernelOrVariableArePassedOver(t *testing.T) {
	user := build(t, "user.o", "-arch=sm_90", "-dc", "linked_user.cu")
	for _, object := range []string{
		compile(t, "host.o", "-c -x c++", "int main() {}"),
		compile(t, "function.o", "-dc", "__device__ float twice(float x) { return 2 * x; }"),
		compile(t, "extern.o", "-dc", "extern __constant__ float shared_table[15000];"),
	} {
		r := inspectAll(t, object, user)
		assert.Equal(t, inspectAll(t, user).Reads, r.Reads)
		assert.Equal(t, filepath.Base(object) == "function.o", strings.Contains(strings.Join(r.Unchecked, " "), "has only __device__ functions"), object)
		_, err := Files(t.Context(), []string{object}, options(t, 90))
		assert.ErrorIs(t, err, errNoDeviceCode)
	}
}

func TestLoopsAndIndicesThatLookWorseThanTheyAre(t *testing.T) {
	r := inspect(t, 90, build(t, "loops.cubin", "-cubin", "-lineinfo", "-arch=sm_90", "loops.cu"))
	assert.Equal(t, []string{"by_lane settings per-thread", "by_row settings uniform", "by_warp settings uniform", "counter settings uniform",
		"fill filler fixed", "member settings uniform", "row settings uniform", "spread far fixed"}, kindsOf(r))
	assert.Equal(t, []string{"near-limit filler ", "per-thread-index settings by_lane", "slow-read far spread"}, found(r))
	for _, kernel := range []string{"member", "row"} {
		assert.Contains(t, readBy(t, r, kernel).Reason, "assumed to cover 128 B", kernel)
	}
	assert.Contains(t, readBy(t, r, "spread").Reason, "2 of the 8 sets")
	assert.Contains(t, strings.Join(strings.Fields(r.Document().String()), ""), "loops.cu:43:spread")
}

func TestParametersLocalMemoryAndVirtualCalls(t *testing.T) {
	for _, flags := range []string{"-arch=sm_75", "-arch=sm_90", "-arch=sm_90 -rdc=true", "-arch=sm_120"} {
		r := inspect(t, 0, build(t, "hidden.cubin", append(strings.Fields(flags), "-cubin", "hidden.cu")...))
		assert.Equal(t, []string{"local-copy parameter 1 copied", "local-copy  literals", "local-copy order reorder",
			"per-thread-index parameter 2 scattered"}, found(r), flags)
		assert.Regexp(t, `(measure|Circle::area) reads constant memory, and is reached only by a virtual`, strings.Join(r.Unchecked, " "), flags)
	}
}

// The name of linked code lists its source files.
func TestAProgramLinkedFromManyFiles(t *testing.T) {
	args := []string{"-arch=sm_90", "-rdc=true", "linked_user.cu", "linked_owner.cu"}
	for _, letter := range []string{"a", "b"} {
		path := filepath.Join(t.TempDir(), strings.Repeat(letter, 130)+".cu")
		require.NoError(t, os.WriteFile(path, []byte("__global__ void "+letter+"() {}"), 0o600))
		args = append(args, path)
	}
	assert.Len(t, inspect(t, 90, build(t, "program", args...)).Reads, 3)
}

func TestIndicesThatDependOnTheLaunchOrOnParameters(t *testing.T) {
	path := build(t, "indices.fatbin", "-fatbin", "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90",
		"-gencode=arch=compute_120,code=sm_120", "indices.cu")
	for _, capability := range []int{80, 90, 120} {
		assert.Equal(t, []string{"downward table uniform", "hashed table per-thread", "leader table uniform", "masked table per-thread",
			"parity table per-thread", "quotient table uniform", "remains table per-thread", "warp table uniform"}, kindsOf(inspect(t, capability, path)), capability)
	}
	r := inspect(t, 90, path)
	assert.Contains(t, readBy(t, r, "parity").Reason, "up to 2 addresses")
	assert.Contains(t, readBy(t, r, "downward").Reason, "assumed to cover 4 KiB")
	assert.Equal(t, []string{"No kernel is seen to read before: it is unused, or read through its address."}, r.Unchecked)
}

func TestChosenKernelsAreReadAsAmongAll(t *testing.T) {
	for _, flags := range []string{"-arch=sm_90", "-arch=sm_90 -rdc=true"} {
		path := build(t, "reads.cubin", append(strings.Fields(flags), "-cubin", "reads.cu")...)
		c, err := sass.OpenCubin(path)
		require.NoError(t, err)
		o := options(t, 90)
		o.Kernels = slices.DeleteFunc(c.Kernels, func(name string) bool { return !slices.Contains([]string{"by_call", "horner"}, sass.SourceName(name)) })
		o.Kernels = append(o.Kernels, "absent")
		some, err := Files(t.Context(), []string{path}, o)
		require.NoError(t, err)
		all := inspect(t, 90, path)
		assert.Equal(t, []Read{readBy(t, all, "by_call"), readBy(t, all, "horner")}, some.Reads, flags)
		assert.Empty(t, some.Unchecked, flags)
	}
}

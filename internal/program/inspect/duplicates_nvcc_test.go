//go:build release

package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
)

// stranded lists the variables of testdata/copies/shared.cuh that are faults.
var stranded = []string{"both_read", "config::verbose", "counted", "hidden", "managed", "produced", "set_elsewhere", "templated<float, 4>"}

func inspectAll(t *testing.T, paths ...string) *Report {
	t.Helper()
	o := options(t, 90)
	o.Libraries = true
	r, err := Files(t.Context(), paths, o)
	require.NoError(t, err)
	return r
}

func symbolsWith(r *Report, id finding.ID) (symbols []string) {
	for _, f := range r.Findings {
		if f.ID == id {
			symbols = append(symbols, f.Symbol)
		}
	}
	return symbols
}

func TestOnlyCopiesThatMissAWriteAreFaults(t *testing.T) {
	for _, flags := range []string{"-arch=sm_90", "-arch=sm_90 -O3 -rdc=true", "-arch=sm_90 -O2 -Xcompiler=-fno-pie,-no-pie",
		"-gencode=arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90,code=sm_90 -O2 -shared -Xcompiler=-fPIC"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(flags)
			reader := build(t, "reader.o", append(words, "-c", "copies/reader.cu")...)
			setter := build(t, "setter.o", append(words, "-c", "copies/setter.cu")...)
			program := build(t, "program", append(words, reader, setter)...)
			archive := build(t, "both.a", "-lib", setter, reader)
			for _, paths := range [][]string{{program}, {program, program}, {reader, setter}, {archive}} {
				r := inspectAll(t, paths...)
				assert.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol), paths)
				assert.Contains(t, strings.Join(r.Unchecked, " "), "several copies of has_default, and", paths)
			}
			assert.Regexp(t, `consume reads the one in reader.cu of .*The host uses the one in setter.cu of .*-rdc=true`, inspectAll(t, program).Findings[0].Text)
			assert.Contains(t, inspectAll(t, archive).Findings[0].Text, "both.a(reader.o)")
			assert.Empty(t, inspectAll(t, setter, setter, build(t, "setter.a", "-lib", setter)).Findings)
		})
	}
}

func TestAnExternDeclarationNeedsSeparateCompilation(t *testing.T) {
	r := inspectAll(t, build(t, "program", "-arch=sm_90", "-lineinfo", "copies/owner.cu", "copies/loader.cu"))
	require.Equal(t, []string{"duplicate-symbol picture look", "duplicate-symbol weights weigh"}, found(r))
	assert.Contains(t, r.Findings[0].Text, "-rdc=true")
	assert.Equal(t, 3, r.Findings[0].Line)
	assert.Equal(t, 5, r.Findings[1].Line)

	owner := build(t, "owner.o", "-arch=sm_90", "-dc", "copies/owner.cu")
	loader := build(t, "loader.o", "-arch=sm_90", "-dc", "copies/loader.cu")
	linked := build(t, "linked.o", "-arch=sm_90", "-dlink", owner, loader)
	assert.Empty(t, inspectAll(t, owner, loader, linked, build(t, "program", "-arch=sm_90", owner, loader)).Findings)
}

func TestCopiesThatTheCodeDoesNotShowAreNotChecked(t *testing.T) {
	for flags, cause := range map[string]string{"-arch=sm_90 -Xlinker=-s": "is stripped", "-arch=sm_90 -G": "has a module built with -G",
		"-gencode=arch=compute_90,code=compute_90": "has a module with only PTX"} {
		r := inspectAll(t, build(t, "program", append(strings.Fields(flags), "copies/owner.cu", "copies/loader.cu")...))
		assert.Empty(t, r.Findings, flags)
		assert.Regexp(t, `several copies of picture and weights, .* because \S+ `+cause+`\.`, strings.Join(r.Unchecked, " "), flags)
	}
}

func TestTheEndOfAHostArrayDoesNotNameTheShadowAfterIt(t *testing.T) {
	writer := compile(t, "writer.o", "-c", "static __device__ int count; __global__ void add() { atomicAdd(&count, 1); } void run() { add<<<1, 1>>>(); }")
	bystander := compile(t, "bystander.o", "-c", "static int own[4]; static __device__ int count; int *end() { return own + 4; }")
	assert.Empty(t, inspectAll(t, writer, bystander).Findings)
}

func TestACopyThatAnIndirectCallSetsIsNoFault(t *testing.T) {
	writer := compile(t, "writer.o", "-c", "static __device__ int state; __global__ void set() { state = 1; } void first() { set<<<1, 1>>>(); }")
	indirect := compile(t, "indirect.o", "-c", `static __device__ int state;
		__device__ void one() { state = 1; }
		__device__ void two() { state = 2; }
		__device__ void (*setters[])() = {one, two};
		__global__ void get(int *out, int i) { setters[i](); *out = state; }
		void second() { get<<<1, 1>>>(nullptr, 0); }`)
	assert.Empty(t, inspectAll(t, writer, indirect).Findings)
}

func TestCopiesInSharedLibraries(t *testing.T) {
	library := build(t, "libsetter.so", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", "copies/setter.cu")
	dir := filepath.Dir(library)
	link := []string{"-arch=sm_90", "-L" + dir, "-lsetter", "copies/reader.cu"}

	lost := build(t, "program", link...)
	t.Setenv("LD_LIBRARY_PATH", "")
	r := inspectAll(t, lost)
	assert.Empty(t, r.Findings)
	assert.Contains(t, strings.Join(r.Unchecked, " "), "needs libsetter.so, which was not found and so was not checked")
	assert.Equal(t, stranded, symbolsWith(inspectAll(t, lost, library), finding.DuplicateSymbol))

	beside := filepath.Join(dir, "program")
	require.NoError(t, os.Rename(build(t, "program", append(link, `-Xlinker=-rpath,$ORIGIN`)...), beside))
	r = inspectAll(t, beside)
	require.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol))
	assert.Regexp(t, `setter.cu of .*libsetter.so. Device symbols never link across shared libraries`, r.Findings[0].Text)
	assert.Equal(t, r.Findings, inspectAll(t, beside, library).Findings)

	t.Setenv("LD_LIBRARY_PATH", dir)
	assert.Equal(t, stranded, symbolsWith(inspectAll(t, lost), finding.DuplicateSymbol))

	// This program's main is in a library, and it has no device code of its own.
	reader := build(t, "libreader.so", append(link, "-shared", "-Xcompiler=-fPIC")...)
	empty := filepath.Join(dir, "empty.c")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	host := build(t, "host", "--no-device-link", empty, "-L"+filepath.Dir(reader), "-lreader", "-Xlinker=-rpath,"+filepath.Dir(reader))
	r = inspectAll(t, host)
	assert.Equal(t, stranded, symbolsWith(r, finding.DuplicateSymbol))
	assert.Len(t, r.Modules, 2)

	require.NoError(t, os.Remove(reader))
	o := options(t, 90)
	o.Libraries = true
	_, err := Files(t.Context(), []string{host}, o)
	assert.ErrorContains(t, err, "was not found and so was not checked: name libreader.so too")
}

const gainHeader = `static __constant__ float gain[4];
	static __global__ void scale(float *out) { *out *= gain[1]; }
	template <class T> __global__ void shift(T *out) { *out += gain[2]; }
	#define SET cudaMemcpyToSymbol(gain, "0123456789abcdef", 16)
	#define LAUNCH scale<<<1, 1>>>(nullptr)
	`

func TestAKernelThatIsNeverLaunchedIsNoFault(t *testing.T) {
	for name, c := range map[string]struct{ header, first, second string }{
		"inline wrapper":  {"inline void run() { SET; LAUNCH; }", "run();", "run();"},
		"template kernel": {"template <class T> struct S { void run() { SET; shift<T><<<1, 1>>>(nullptr); } };", "S<int>().run();", "S<int>().run();"},
		"only included":   {"", "SET; LAUNCH;", ""},
		"unused wrapper":  {"static void launch() { LAUNCH; }", "SET; launch();", ""},
		"merged launcher": {"inline __attribute__((noinline)) void launch() { LAUNCH; }", "SET; launch();", "launch();"},
		"merged kernel":   {"", "SET; shift<int><<<1, 1>>>(nullptr);", "shift<int><<<1, 1>>>(nullptr);"},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				first := compile(t, "first.o", "-c "+level, gainHeader+c.header+"void second(); int main() {"+c.first+"second(); }")
				second := compile(t, "second.o", "-c "+level, gainHeader+c.header+"void second() {"+c.second+"}")
				assert.Empty(t, inspectAll(t, first, second).Findings)
				r := inspectAll(t, build(t, "program", "-arch=sm_90", first, second))
				assert.Empty(t, r.Findings)
				if level == "-O0" || c.second == "" {
					assert.Contains(t, strings.Join(r.Unchecked, " "), "no host code is seen to launch")
				}
			})
		}
	}
}

func TestAKernelIsLaunchedThroughWrappersPointersAndOtherFiles(t *testing.T) {
	const own = "__global__ void own(float *out) { *out = gain[0]; }"
	for name, c := range map[string]struct{ first, second, kernel string }{
		"static wrapper": {"void second() {} void use(); void all() { use(); }", "static void launch() { LAUNCH; } void use() { launch(); }", "scale"},
		"template":       {"", "template <class T> void launch() { shift<T><<<1, 1>>>(nullptr); } void use() { launch<int>(); }", "shift<int>"},
		"pointer":        {"", "void (*kernels[])(float *) = {scale};", "scale"},
		"other file":     {"__global__ void own(float *); void use() { own<<<1, 1>>>(nullptr); }", own, "own"},
	} {
		for _, level := range []string{"-O0", "-O2"} {
			t.Run(name+level, func(t *testing.T) {
				t.Parallel()
				first := compile(t, "first.o", "-c "+level, gainHeader+c.first+"int main() { SET; }")
				second := compile(t, "second.o", "-c "+level, gainHeader+c.second)
				want := []string{"duplicate-symbol gain " + c.kernel}
				assert.Equal(t, want, found(inspectAll(t, first, second)))
				assert.Equal(t, want, found(inspectAll(t, build(t, "program", "-arch=sm_90", first, second))))
			})
		}
	}
}

func TestAStrippedProgramsInitialisedCopiesAreNotChecked(t *testing.T) {
	const header = "static __constant__ float gain[2] = {1, 1}; static __global__ void scale(float *out) { *out *= gain[1]; }"
	first := compile(t, "first.o", "-c", header+`int main() { cudaMemcpyToSymbol(gain, "01234567", 8); }`)
	second := compile(t, "second.o", "-c", header+"void use() { scale<<<1, 1>>>(nullptr); }")
	r := inspectAll(t, build(t, "program", "-arch=sm_90", "-Xlinker=-s", first, second))
	assert.Empty(t, r.Findings)
	assert.Regexp(t, `several copies of gain, .* is stripped`, strings.Join(r.Unchecked, " "))
}

func TestAnArchiveInTwoLibrariesIsNotChecked(t *testing.T) {
	const shared = "-shared -Xcompiler=-fPIC "
	archive := build(t, "core.a", "-lib", compile(t, "core.o", "-c -Xcompiler=-fPIC", gainHeader+"void set() { SET; } void launch() { LAUNCH; }"))
	setter := compile(t, "libsetter.so", shared+archive, "void set(); void first() { set(); }")
	user := compile(t, "libuser.so", shared+archive, "void launch(); void second() { launch(); }")
	r := inspectAll(t, compile(t, "program", "-Xlinker="+setter+","+user, "void first(), second(); int main() { first(); second(); }"))
	assert.Empty(t, r.Findings)
	assert.Regexp(t, `several copies of gain, .* linked into both \S+libsetter.so and \S+libuser.so`, strings.Join(r.Unchecked, " "))
}

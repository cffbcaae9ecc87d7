package source

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// edited makes an edit of the symbol t.
func edited(text string, edit func(Symbol) Edit) (string, error) {
	p := parse(text)
	changes, err := p.Changes(edit(append(named(p, "t", "n::t"), Symbol{})[0]))
	if len(changes) == 0 {
		return text, err
	}
	return changes[0].After, err
}

func makeConst(s Symbol) Edit { return Const{s} }
func align(s Symbol) Edit     { return Align{s} }
func unroll(s Symbol) Edit    { return Unroll{s} }
func stage(s Symbol) Edit     { return Stage{s, []string{"k"}} }
func grid(Symbol) Edit        { return GridConstant{"n::k<2>", 2} }

func fix(values ...byte) func(Symbol) Edit { return func(s Symbol) Edit { return Fix{s, values} } }

const table = "__device__ int t[2];\n"

func TestSmallEdits(t *testing.T) {
	for _, c := range []struct {
		edit          func(Symbol) Edit
		before, after string
	}{
		{makeConst, "static __constant__ int t[2] = {1, 2};", "static __constant__ const int t[2] = {1, 2};"},
		{makeConst, "constexpr __device__ int t[1] = {1};", "constexpr __device__ int t[1] = {1};"},
		{align, "__device__ const P t;", "__device__ __align__(16) const P t;"},
		{align, "alignas(64) __device__ int t[2];", "alignas(64) __device__ int t[2];"},
		{grid, "template <int N> __global__ void k(V<1, 2> a, T b);\ntemplate <int N> __global__ void __launch_bounds__(1, 2) k(V<1, 2>, T const b) {}",
			"template <int N> __global__ void k(V<1, 2> a, const __grid_constant__ T b);\ntemplate <int N> __global__ void __launch_bounds__(1, 2) k(V<1, 2>, T const __grid_constant__ b) {}"},
		{unroll, table + "__device__ void f() {\r\n\tfor (int n = 0; n < 9; n++)\r\n\t\tfor (int i = 0; i < 2; i++) x += t[i];\r\n}",
			table + "__device__ void f() {\r\n\tfor (int n = 0; n < 9; n++)\r\n\t\t#pragma unroll\r\n\t\tfor (int i = 0; i < 2; i++) x += t[i];\r\n}"},
		{unroll, table + "__device__ void f() {\n#pragma unroll 1\nfor (i = 0; i < 2; i++) x += t[i];\n}\nvoid g() {\nfor (i = 0; i < 2; i++) t[i];\n}",
			table + "__device__ void f() {\n#pragma unroll 1\nfor (i = 0; i < 2; i++) x += t[i];\n}\nvoid g() {\nfor (i = 0; i < 2; i++) t[i];\n}"},
	} {
		after, err := edited(c.before, c.edit)
		require.NoError(t, err, c.before)
		assert.Equal(t, c.after, after)
	}
}

func TestEveryKernelThatCanReachAStagedTableFillsIt(t *testing.T) {
	after, err := edited(`namespace n { __device__ int t[2]; // two
}
__device__ int inner(int i) { return n::t[i] + p.t[0]; }
#define OUTER(i) inner(i)
__device__ int shadowed(int *t) { return t[0]; }
__device__ int passed() { return sum(n::t) + n::t[0]; }
__host__ __device__ int both() { return n::t[0]; }
__global__ void k(int *out) {
    *out = n::t[1];
}
template <class T> __global__ void unbuilt(T *out) { *out = OUTER(0); }
__global__ void unrelated(int *out) { *out = shadowed(out) + both(); }
int main() { cudaMemcpyToSymbol(n::t, 0, 8); }`, stage)
	require.NoError(t, err)
	assert.Contains(t, after, "int t[2]; // two\nstatic __shared__ __align__(16) decltype(t) t_shared;\n")
	assert.Contains(t, after, `__device__ int inner(int i) { return n::t_shared[i] + p.t[0]; }
#define OUTER(i) inner(i)
__device__ int shadowed(int *t) { return t[0]; }
__device__ int passed() { return sum(n::t) + n::t[0]; }
__host__ __device__ int both() { return n::t[0]; }
__global__ void k(int *out) {
    n::stage_t();
    *out = n::t_shared[1];
}
template <class T> __global__ void unbuilt(T *out) { n::stage_t(); *out = OUTER(0); }
__global__ void unrelated(int *out) { *out = shadowed(out) + both(); }
int main() { cudaMemcpyToSymbol(n::t, 0, 8); }`)
}

func TestOnlyReadsOfValuesGoToACopy(t *testing.T) {
	for use, copied := range map[string]bool{
		"x = t[i][j].n": true, "x = 7 & t[i][j].w[1]": true, "x = (y >> 1) & n::t[0][0].n": true, "f(t[t[0][0].n][1])": true,
		"p = &t[i][j]": false, "p = (int *)&(::t[0][0])": false, "return &t[0][0]": false, "row = t[i]": false, "p = t[0][0].w": false,
		"t[0][0].n += 1": false, "++t[0][0].n": false, "int a, t[1][1] = {}": false,
	} {
		_, err := edited("#ifndef H\n#define H\nstruct P { int n, w[2]; };\n__device__ P t[2][2];\n#endif\n__global__ void k() { "+use+"; }", stage)
		assert.Equal(t, copied, err == nil, "%s: %v", use, err)
	}
}

func TestOnlyAnOperandOfANumberCannotBeBound(t *testing.T) {
	for use, bound := range map[string]bool{"x ^= t[i]": false, "x = t[i]": false, "f(t[i] + 1)": false, "f(t[i])": true, "auto &r = t[i]": true, "return t[i]": true} {
		p := parse(table + "__device__ void g() { " + use + "; }")
		assert.Equal(t, bound, p.MayBeBound(p.Symbols()[0]), use)
	}
	p := parse("__device__ P t[2];\n__device__ void g() { x += t[0]; }")
	assert.True(t, p.MayBeBound(p.Symbols()[0]))
}

func TestAFixedTableKeepsEveryBit(t *testing.T) {
	for declaration, want := range map[string]string{
		"__constant__ unsigned char t[4];":                  "205u, 204u, 204u, 189u,",
		"typedef signed short S;\n__constant__ S t[2];":     "-13107, -16948,",
		"__constant__ float t[1];":                          "-1e-01f,",
		"#include <cstdint>\n__constant__ uint32_t t[100];": "3184315597u,",
	} {
		after, err := edited(declaration+"\n__global__ void k() { f(t[0]); }", fix(0xcd, 0xcc, 0xcc, 0xbd))
		require.NoError(t, err, declaration)
		assert.Contains(t, after, "static __device__ const decltype(t) t_fixed = {\n  "+want+"\n};\n__global__ void k() { f(t_fixed[0]); }")
	}
}

func TestACopyOfATableServesEachBranchOfAnIf(t *testing.T) {
	after, err := edited("#if A\n__constant__ int t[1];\n#else\n__device__ int t[1];\n#endif // A\n__global__ void k() { f(t[0]); }", fix(1, 0, 0, 0))
	require.NoError(t, err)
	assert.Contains(t, after, "#endif // A\n// Kernels read these values")
}

func TestAnEditThatIsNotSafeSaysWhy(t *testing.T) {
	const reader = "__global__ void k() { f(t[0]); }\n"
	for _, c := range []struct {
		edit      func(Symbol) Edit
		text, why string
	}{
		{makeConst, "extern __constant__ int t[2];\n__constant__ int t[2] = {1};", "several places"},
		{makeConst, "__constant__ int t[2] = {1}, u[2];", "shares its declaration"},
		{makeConst, "__constant__ int *t[2] = {&a};", "pointers"},
		{unroll, table + reader, "no loop"},
		{grid, "__global__ void k(int a, T b) { *(int *)&b = 1; }", "through a cast"},
		{grid, "__global__ void k(int a, T b) {}\n__global__ void k(float a, U b) {}", "just one kernel"},
		{grid, "__global__ void k(ARGUMENTS) {}", "not all written out"},
		{stage, table + "struct S { int t[2]; __device__ int f() { return t[0]; } };\n" + reader, "something else has its name"},
		{stage, table + "int t_shared;\n" + reader, "something else has its name"},
		{stage, table + "struct S { __device__ int operator()(int i) const { return t[i]; } };\n" + reader, "an operator"},
		{stage, table + "__device__ int g() { return t[0]; }\n__device__ F pointer = g;\n" + reader, "through a pointer"},
		{stage, table + "__global__ void other() { f(t[0]); }\nKERNEL(k) { f(t[0]); }", "how k comes to read it"},
		{stage, table + "extern __shared__ int more[];\n" + reader, "dynamic shared memory"},
		{stage, table + "#define T(i) t[i]\n__global__ void k() { f(T(0)); }", "only by macros"},
		{stage, table + "__global__ void k() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\nf(t[0]); } }", "braces"},
		{stage, "__global__ void k() { static __device__ int t[2]; f(t[0]); }", "inside a function"},
		{stage, table + "__device__ int g() { return t[0]; }\n" + reader + "#ifdef X\nMAKE(k2)\n#endif", "before an #if"},
		{stage, "#if X\n" + table + "#endif\n__global__ void k() {\n#if X\nf(t[0]);\n#endif\n}", "outside its own #if"},
		{makeConst, table + "#define SET upload(t)\n#if X\nvoid g() { SET; }\n#endif", "under an #if"},
		{grid, "__global__ void k(int a, T b) {\n#if X\nb.n = 1;\n#endif\n}", "under an #if"},
		{grid, "struct T { mutable int n; };\n__global__ void k(int a, T b) {}", "mutable"},
		{fix(1, 2, 3, 4), "__constant__ Pair t[1];\n" + reader, "plain numbers"},
		{fix(0, 0, 0x80, 0x7f), "__constant__ float t[1];\n" + reader, "infinity"},
	} {
		_, err := edited(c.text, c.edit)
		assert.ErrorContains(t, err, c.why, c.text)
	}
}

func TestAnEditedHeaderAffectsAllThatIncludeIt(t *testing.T) {
	p := Parse([]File{{Path: "/p/t.h", Text: table}, {Path: "/p/all.h", Text: `#include "t.h"`},
		{Path: "/p/a.cu", Text: "# include <p/all.h>"}, {Path: "/p/b.cu", Text: `#include "not.h"`}})
	changes, err := p.Changes(moves(p.Symbols())...)
	require.NoError(t, err)
	var paths []string
	for _, c := range p.Affected(changes) {
		paths = append(paths, c.Path)
	}
	assert.Equal(t, []string{"/p/t.h", "/p/all.h", "/p/a.cu"}, paths)
}

// Whatever the text, an edit only adds to it.
func TestNoEditLosesText(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	pieces := []string{"__global__ void k(", "__device__ int f(", "template", "operator", "typedef", "\nfor (i =", "t[i]", "t", "f()", "\n#define M f()\n",
		"struct", "const", ",", ";", "=", ":", "(", ")", ") {", "[", "]", "{", "}", "<", ">", "\n", "\n#", "//", `"`}
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOf(rapid.SampledFrom(pieces))
		text := strings.Join(some.Draw(t, "before"), " ") + "\n;" + table + strings.Join(some.Draw(t, "after"), " ")
		for _, edit := range []func(Symbol) Edit{makeConst, align, unroll, stage, grid, fix(1, 0, 0, 0)} {
			rest, _ := edited(text, edit)
			for _, char := range text {
				var kept bool
				_, rest, kept = strings.Cut(rest, string(char))
				require.True(t, kept)
			}
		}
	})
}

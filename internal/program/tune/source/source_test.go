package source

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"gpubench/internal/program/inspect"
	"gpubench/internal/testing/testenv"
)

func parse(text string) *Project { return Parse([]File{{Path: "a.cu", Text: text}}) }

func named(p *Project, names ...string) []Symbol {
	return slices.DeleteFunc(p.Symbols(), func(s Symbol) bool { return !slices.Contains(names, s.Name) })
}

func moves(symbols []Symbol) (edits []Edit) {
	for _, s := range symbols {
		edits = append(edits, Move{s})
	}
	return edits
}

func TestAMoveChangesOnlyItsOwnSymbol(t *testing.T) {
	for _, c := range []struct{ name, before, after string }{
		{"t", "__constant__ float t[4];", "__device__ float t[4];"},
		{"t", "\xef\xbb\xbf__constant__\r\nfloat t[4]; // caf\xe9\r\n", "\xef\xbb\xbf__device__\r\nfloat t[4]; // caf\xe9\r\n"},
		{"t", "// old\r#if 1\r\r__constant__ int t;\r", "// old\r#if 1\r\r__device__ int t;\r"},
		{"t", "static __device__ __constant__ int t[] = {1, 2};", "static __device__ int t[] = {1, 2};"},
		{"t", "__constant__ __device__ int t(3);", "__device__ int t(3);"},
		{"t", "extern __constant__ int t[];\nint __constant__ t[2];", "extern __device__ int t[];\nint __device__ t[2];"},
		{"t", "__device__ const float t[2]{1, 2};", "__constant__ const float t[2]{1, 2};"},
		{"t", "template <class T, int N = (1 > 2)>\n__constant__ T t[N];", "template <class T, int N = (1 > 2)>\n__device__ T t[N];"},
		{"t", "template <> __constant__ int t<int> = 1;", "template <> __device__ int t<int> = 1;"},
		{"t", "__constant__ __align__(16) ALIGN(8) Pair<int, 2> t[2] PACKED;", "__device__ __align__(16) ALIGN(8) Pair<int, 2> t[2] PACKED;"},
		{"t", "__constant__ struct P { int a, b; } t;", "__device__ struct P { int a, b; } t;"},
		{"t", "__constant__ float (*t[2])(int, int);", "__device__ float (*t[2])(int, int);"},
		{"a::b::t", "namespace a { inline namespace b { __constant__ int t; } __constant__ int t; }",
			"namespace a { inline namespace b { __device__ int t; } __constant__ int t; }"},
		{"a::t", "namespace a { extern __constant__ int t; }\n__constant__ int a::t;", "namespace a { extern __device__ int t; }\n__device__ int a::t;"},
		{"t", "namespace a {\n#if X\nvoid f() {\n#else\nvoid g() {\n#endif\n} }\nnamespace { __constant__ int t; }",
			"namespace a {\n#if X\nvoid f() {\n#else\nvoid g() {\n#endif\n} }\nnamespace { __device__ int t; }"},
		{"t", "#define TABLE static __device__ __constant__\nTABLE int t; TABLE int u;", "#define TABLE static __device__ __constant__\nstatic __device__ int t; TABLE int u;"},
		{"t", "#define C __constant__\n#define TABLE static C\nTABLE int t;", "#define C __constant__\n#define TABLE static C\nstatic __device__ int t;"},
		{"b", "unsigned int\n__constant__ a, b;", "unsigned int\n__constant__ a; unsigned int __device__ b;"},
		{"a", "__constant__ float a, b, c;", "__device__ float a; __constant__ float b, c;"},
		{"b", "static\n__constant__ float *a,b[2] = {1, 2},\n c;", "static\n__constant__ float *a; static __device__ float b[2] = {1, 2}; static __constant__ float\n c;"},
		{"c", "__device__ __constant__ n::V<1, 2> a = f<1, 2>(3, 4), c;", "__device__ __constant__ n::V<1, 2> a = f<1, 2>(3, 4); __device__ n::V<1, 2> c;"},
		{"b", "BEGIN(x)\n__constant__ int a = 1'0 < 2, /* , */ b = 3 > 2;", "BEGIN(x)\n__constant__ int a = 1'0 < 2; __device__ int /* , */ b = 3 > 2;"},
	} {
		p := parse(c.before)
		changes, err := p.Changes(moves(named(p, c.name))...)
		require.NoError(t, err, c.before)
		if assert.Len(t, changes, 1, c.before) {
			assert.Equal(t, c.after, changes[0].After)
		}
	}
}

func TestCommentsStringsAndFunctionsDeclareNothing(t *testing.T) {
	p := parse(`// __constant__ int a; \
__constant__ int b;
/* __constant__ int c; */ const char* s = "\" __constant__ int d;";
auto r = R"x(")
__constant__ int e; )x"; char q = '"';
#error don't
__device__ int f(int x) { return x; }
__host__ __device__ V operator+(V a, V b);
struct S { __device__ S() : n(1) {} __device__ int g() const { return n; } int n; };
auto l = [] __device__ (int i) { return i; };
__constant__ int real;`)
	assert.Equal(t, []Symbol{{"real", inspect.Constant, "a.cu", 11}}, p.Symbols())
	assert.False(t, parse("// __constant__ int a;\n__device__ int f();").Mentions())
	assert.True(t, parse("#define DECLARE(n) __constant__ int n").Mentions())
}

func TestNamesThatShareATypesBodyDoNotMove(t *testing.T) {
	p := parse("__constant__ struct { int n; } a, b;")
	_, err := p.Changes(moves(named(p, "b"))...)
	assert.ErrorContains(t, err, "b shares its declaration with a")
}

func TestCompiledNamesFindTheirDeclarations(t *testing.T) {
	symbols := parse("__constant__ int t; namespace n { __constant__ int t, u; }").Symbols()
	for compiled, want := range map[string]string{"t": "t", "n::t<Pair<int, 2> >": "n::t", "v1::n::t": "n::t", "f(int)::t": "t", "n::v2::u": "n::u", "at": ""} {
		got, _ := Match(symbols, inspect.Symbol{Name: compiled, Space: inspect.Constant})
		assert.Equal(t, want, got.Name, compiled)
	}
}

func TestOnlyAConstVariableIsReadOnly(t *testing.T) {
	for text, want := range map[string]bool{"__device__ const int t[1] = {1};": true, "constexpr __device__ int t = 1;": true,
		"__device__ int t[1];": false, "__device__ const int* t;": false, "__device__ View<const int> t;": false} {
		p := parse(text)
		assert.Equal(t, want, p.ReadOnly(p.Symbols()[0]), text)
	}
}

func TestADeclarationWithNoTypeSparesTheRest(t *testing.T) {
	assert.Len(t, named(parse("__constant__ int t; __constant__ ::u, v;"), "t"), 1)
}

func TestAnyTextKeepsItsLines(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	pieces := []string{"__constant__", "__device__", "C", "\n#define C __constant__\n", "int", "t", "u", "struct", "namespace", "::", ",", ";", "=",
		"*", "&", ".", "(", ")", "[", "]", "{", "}", "<", ">", "\n", "#", "if", "else", "/*", "*/", "//", `"`, "'", `R"(`, `\`}
	rapid.Check(t, func(t *rapid.T) {
		p := parse(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "before"), " ") + "\n__constant__ " +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "inside"), " ") + " int t, u;" +
			strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "after"), " "))
		for _, s := range p.Symbols() {
			p.AsksForAddress(s)
			_, _ = p.Changes(Mark{s})
			changes, _ := p.Changes(moves([]Symbol{s})...)
			for _, c := range changes {
				require.Equal(t, strings.Count(c.Before, "\n"), strings.Count(c.After, "\n"))
				c.Patch("a.cu")
			}
		}
	})
}

func TestPatchMakesTheSameEdit(t *testing.T) {
	patch := testenv.Program(t, "patch")
	for _, end := range []string{"\n", "\r\n"} {
		filler := func(lines int) string { return strings.Repeat("// …"+end, lines) }
		p := parse("__constant__ int a;" + end + filler(6) + "__constant__ int b;" + end + filler(7) + "__constant__ int c;")
		changes, err := p.Changes(moves(p.Symbols())...)
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "my größe.cu")
		require.NoError(t, os.WriteFile(path, []byte(changes[0].Before), 0o666))
		cmd := exec.Command(patch, "-p1", "--fuzz=0", "-d", filepath.Dir(path))
		cmd.Stdin = strings.NewReader(changes[0].Patch(filepath.Base(path)))
		said, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", said)
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, changes[0].After, string(got))
	}
}

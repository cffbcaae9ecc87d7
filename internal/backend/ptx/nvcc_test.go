package ptx

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// build runs a compiler on a file in testdata and returns the path of its output.
func build(t *testing.T, compiler, source string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	text, err := exec.Command(compiler, append(flags, filepath.Join("testdata", source), "-o", out)...).CombinedOutput()
	require.NoError(t, err, "%s", text)
	return out
}

func compile(t *testing.T, source string, flags ...string) *rig {
	t.Helper()
	text, err := os.ReadFile(build(t, testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), source, append(flags, "-ptx")...))
	require.NoError(t, err)
	return newRig(t, DefaultConstL1Bytes, string(text))
}

func TestExpressionsAgreeWithTheHostCompiler(t *testing.T) {
	r := compile(t, "expressions.cu", "-arch=compute_50", "-fmad=false")
	edges := []uint64{0, 1, 2, 1<<15 - 1, 1 << 15, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1<<63 - 1, math.MaxUint64}
	var words []uint64
	for _, a := range edges {
		for _, b := range edges {
			words = append(words, a, b)
		}
	}
	const pairs = 600
	for random := rand.New(rand.NewPCG(1, 2)); len(words) < 2*pairs; {
		words = append(words, random.Uint64())
	}
	in := upload(r, words)

	host := exec.Command(build(t, testenv.Program(t, "g++"), "expressions.cu", "-x", "c++", "-ffp-contract=off"))
	host.Stdin = bytes.NewReader(in.Bytes)
	printed, err := host.Output()
	require.NoError(t, err)
	want := map[string][]uint64{}
	for line := range strings.Lines(string(printed)) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		value, err := strconv.ParseUint(digits, 10, 64)
		require.NoError(t, err)
		want[name] = append(want[name], value)
	}

	require.Len(t, want, len(r.program.Kernels))
	for name := range want {
		// One thread takes the scalar path, and 75 make full and partial warps.
		for _, threads := range []int{1, 75} {
			out := r.alloc(8 * pairs)
			r.run(name, pairs/threads, threads, out.Base, in.Base)
			assert.Equal(t, want[name], download[uint64](r, out), "%s in blocks of %d", name, threads)
		}
	}
}

func TestEverydayKernels(t *testing.T) {
	for _, flags := range [][]string{{"-arch=compute_50"}, {"-arch=compute_90", "-lineinfo"}} {
		t.Run(flags[0], func(t *testing.T) {
			r := compile(t, "everyday.cu", flags...)
			checkReductions(t, r)
			checkFloats(t, r)

			out := r.alloc(4 * 4)
			r.run("anywhere", 1, 4, out.Base, upload(r, []uint32{0, 1, 2, 4}).Base)
			assert.Equal(t, []uint32{11, 5, math.Float32bits(0.25), 5}, download[uint32](r, out))
			assert.Equal(t, 128, r.program.Kernel("smooth").MaxThreads)
		})
	}
}

func checkReductions(t *testing.T, r *rig) {
	random := rand.New(rand.NewPCG(3, 4))
	words := make([]uint32, 3*128)
	var sum, odd uint32
	for i := range words {
		words[i] = random.Uint32()
		sum, odd = sum+words[i], odd+words[i]&1
	}
	for name, want := range map[string]uint32{"sum_by_tree": sum, "sum_by_shuffle": sum, "count_odd": odd, "largest": slices.Max(words)} {
		out := r.alloc(4)
		r.run(name, 3, 128, out.Base, upload(r, words).Base)
		assert.Equal(t, []uint32{want}, download[uint32](r, out), name)
	}
}

func checkFloats(t *testing.T, r *rig) {
	squares := make([]float32, 40)
	for i := range squares {
		squares[i] = float32(i * i)
	}
	in, smooth, library := upload(r, squares), r.alloc(4*40), r.alloc(4*40)
	r.run("smooth", 2, 32, smooth.Base, in.Base, 40)
	r.run("library", 1, 40, library.Base, in.Base)
	for i := 1; i < 39; i++ {
		assert.Equal(t, squares[i]+0.5, download[float32](r, smooth)[i])
		x := float64(squares[i]) / 64
		want := math.Exp(x) + math.Log(x+1) + math.Sin(x) + math.Tanh(x) + 1/math.Sqrt(x+1) + math.Pow(x, 1.5)
		assert.InEpsilon(t, want, download[float32](r, library)[i], 1e-6)
	}
}

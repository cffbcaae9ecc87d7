package gpu

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// ordinaryPrograms lists testdata/ordinary, with the sizes of their tables in bytes.
var ordinaryPrograms = []struct {
	name, indexing string
	sizes          []int
}{
	{"fir", catalog.IndexingFixed, []int{64, 1024}},
	{"dense", catalog.IndexingFixed, []int{64, 256, 1024}},
	{"chebyshev", catalog.IndexingFixed, []int{512, 4096}},
	{"horner", catalog.IndexingUniform, []int{128, 256, 512, 1024, 16384}},
	{"correlate", catalog.IndexingUniform, []int{128, 256, 512, 4096}},
	{"kmeans", catalog.IndexingUniform, []int{128, 256, 512, 4096}},
	{"potential", catalog.IndexingUniform, []int{128, 256, 512, 16384}},
	{"crc", catalog.IndexingPerThread, []int{64, 1024}},
	{"tonemap", catalog.IndexingPerThread, []int{64, 1024, 16384}},
}

// The programs share no code with the suite's kernels. Each runs with its table
// in either memory, and the one that the answer names must be within 10% of the faster.
func TestAdviceHoldsOnOrdinaryPrograms(t *testing.T) {
	testenv.GPU(t)
	programs := make([]string, len(ordinaryPrograms))
	var building sync.WaitGroup
	for i, p := range ordinaryPrograms {
		dir := t.TempDir()
		building.Go(func() {
			t.Run("build "+p.name, func(t *testing.T) {
				programs[i] = filepath.Join(dir, p.name)
				output(t, nvcc(t), "-O2", "-arch=native", fmt.Sprintf("-DPROGRAM=%q", p.name+".cu"),
					filepath.Join(sources(t), "ordinary", "both.cu"), "-o", programs[i])
			})
		})
	}
	a := e2e.Measure(t, 0, "--backend", "cuda", "--only", "^Read/measure=table/.*/memory=(constant|global)/").Answers(t)[catalog.AnswerConstVsGlobal]
	building.Wait()
	require.False(t, t.Failed())
	t.Log(a.Text)

	for i, p := range ordinaryPrograms {
		at := slices.IndexFunc(a.Rules, func(r answer.Rule) bool { return r.Indexing == p.indexing })
		require.GreaterOrEqual(t, at, 0, "no rule for %s", p.indexing)
		lines := strings.Split(output(t, programs[i], strings.Fields(strings.Trim(fmt.Sprint(p.sizes), "[]"))...), "\n")
		require.Len(t, lines, 2*len(p.sizes)+1)
		for j, size := range p.sizes {
			constant, constantSum := timeAndSum(t, lines[2*j])
			global, globalSum := timeAndSum(t, lines[2*j+1])
			advised, memory := global, "global"
			if size <= a.Rules[at].ConstantUpTo {
				advised, memory = constant, "constant"
			}
			row := fmt.Sprintf("%-9s %5d B: constant %7.1f µs, global %7.1f µs; %s is advised", p.name, size, constant, global, memory)
			t.Log(row)
			assert.InEpsilon(t, constantSum, globalSum, 1e-5, row)
			assert.LessOrEqual(t, advised, 1.1*min(constant, global), row)
		}
	}
}

// The figures are mt4g's and gpu-benches' for an H100, and plain CUDA's for uniform loads.
func TestCachesOfHopper(t *testing.T) {
	testenv.GPU(t)
	m := e2e.Measure(t, 0, "--backend", "cuda", "--only", "^Read/measure=(caches|sharing)/", "--processes", "1")
	a := m.Answers(t)[catalog.AnswerConstCache]
	details := strings.Join(a.Details, "\n")
	t.Log(details)
	if m.Run.Environment.Devices[0].Capability != 90 {
		testenv.Skip(t, "the caches are known only for compute capability 9.0")
	}
	for _, want := range []string{
		`uniform cache holds 256 B.* lines of 64 B`, `first constant cache holds 2 KiB.* lines of 64 B and fetches 64 B`,
		`second constant cache .* fetches 256 B`, `L1 holds 2[0-4]\d KiB.* lines of 128 B and fetches 32 B`,
		`L1 also serves reads of .*__ldg and a texture`, `first constant cache is apart`,
	} {
		assert.Regexp(t, want, details)
	}
}

func timeAndSum(t *testing.T, line string) (microseconds, sum float64) {
	first, second, _ := strings.Cut(line, " ")
	microseconds, err := strconv.ParseFloat(first, 64)
	require.NoError(t, err)
	sum, err = strconv.ParseFloat(second, 64)
	require.NoError(t, err)
	return microseconds, sum
}

package gpu

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

func scenes(t testing.TB) string {
	t.Helper()
	return compile(t, "traced/scenes.cu", "-std=c++17")
}

func TestTraceOutlastsACrash(t *testing.T) {
	testenv.GPU(t)
	program := compile(t, "traced/scenes.cu", "-std=c++17", "--cudart=shared", "-Xlinker=-rpath="+filepath.Dir(cudart(t)))
	got := e2e.Trace(t, program, "crash")
	assert.Equal(t, "SIGABRT", got.Signal)
	assert.Equal(t, []int64{6, 6}, []int64{got.Symbols[0].Copies, got.Kernels[0].Launches})
	assert.LessOrEqual(t, got.Kernels[0].Untimed, int64(1))
}

func TestTraceFollowsCuPy(t *testing.T) {
	testenv.GPU(t)
	if exec.CommandContext(t.Context(), "python3", "-c", "import cupy").Run() != nil {
		testenv.Skip(t, "missing tool: CuPy")
	}
	got := e2e.Trace(t, "python3", filepath.Join(sources(t), "traced", "constant.py"))
	assert.Equal(t, "1024.0\n", got.Stdout)
	require.Len(t, slices.Concat(got.Findings, got.Minor), 1, got.Stderr)
	assert.EqualValues(t, 9, got.Symbols[0].Unchanged)
}

// BenchmarkTraceOverhead reports what tracing adds to a call, as the difference
// between the medians of processes that are run in turn.
func BenchmarkTraceOverhead(b *testing.B) {
	testenv.GPU(b)
	program := scenes(b)
	for _, scene := range []string{"copies", "async-copies", "unchanged-copies", "page-copies", "launches"} {
		b.Run(scene, func(b *testing.B) {
			const processes, calls = 3, "20000"
			for b.Loop() {
				var plain, traced [processes]float64
				for i := range processes {
					_, err := fmt.Sscan(output(b, program, scene, calls), &plain[i])
					require.NoError(b, err)
					_, err = fmt.Sscan(e2e.Trace(b, program, scene, calls).Stdout, &traced[i])
					require.NoError(b, err)
				}
				slices.Sort(plain[:])
				slices.Sort(traced[:])
				b.ReportMetric(plain[processes/2], "plain-ns")
				b.ReportMetric(traced[processes/2]-plain[processes/2], "added-ns")
			}
		})
	}
}

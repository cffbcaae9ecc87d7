package gpu

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/trace"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// found lists a trace's findings as "id symbol kernel".
func found(got e2e.Traced) []string {
	all := []string{}
	for _, f := range got.Findings {
		all = append(all, fmt.Sprintf("%s %s %s", f.ID, f.Symbol, f.Kernel))
	}
	return all
}

func scenes(t testing.TB) string {
	t.Helper()
	return compile(t, "traced/scenes.cu", "-std=c++17", "-lcuda")
}

func TestTraceFindsEachFault(t *testing.T) {
	testenv.GPU(t)
	// The old architecture must be one that this GPU cannot run.
	foreign := "-gencode=arch=compute_75,code=sm_75"
	if capability(t) == "7.5" {
		foreign = "-gencode=arch=compute_90,code=sm_90"
	}
	for source, c := range map[string]struct {
		flags []string
		want  []string
	}{
		"horner":     {[]string{"-arch=native", "--cudart=shared", "-Xlinker=-rpath=" + filepath.Dir(cudart(t))}, []string{"unchanged-copy coefficients "}},
		"race":       {[]string{"-arch=native"}, []string{"stream-race tag report"}},
		"reset":      {[]string{"-arch=native"}, []string{"lost-in-reset scale ", "first-call scale "}},
		"wrong-arch": {[]string{foreign}, []string{"failed-copy taps "}},
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			program := filepath.Join(t.TempDir(), source)
			output(t, nvcc(t), append(c.flags, filepath.Join(sources(t), "traced", source+".cu"), "-o", program)...)
			got := e2e.Trace(t, program)
			require.Equal(t, c.want, found(got), got.Stderr)
			switch source {
			case "horner":
				assert.Equal(t, []int64{100, 99}, []int64{got.Symbols[0].Copies, got.Symbols[0].Unchanged})
				assert.EqualValues(t, 100, got.Kernels[0].Launches)
				assert.Empty(t, got.Notes)
			case "wrong-arch":
				assert.Contains(t, e2e.Gpubench(t, "inspect", program).Stdout, "[no-image]")
			}
		})
	}
}

func TestTraceNeverReadsDeviceMemory(t *testing.T) {
	testenv.GPU(t)
	got := e2e.Trace(t, compile(t, "traced/device-source.cu"))
	assert.Zero(t, got.Status, got.Stderr)
	assert.EqualValues(t, 1, got.Symbols[0].Writes)
}

func capability(t *testing.T) string {
	return output(t, testenv.Program(t, "nvidia-smi"), "--query-gpu=compute_cap", "--format=csv,noheader")[:3]
}

func TestTraceTellsRightFromWrong(t *testing.T) {
	testenv.GPU(t)
	program := scenes(t)
	t.Run("crash", func(t *testing.T) {
		t.Parallel()
		got := e2e.Trace(t, program, "crash")
		assert.Equal(t, "SIGABRT", got.Signal)
		assert.Equal(t, []int64{6, 6}, []int64{got.Symbols[0].Copies, got.Kernels[0].Launches})
		assert.LessOrEqual(t, got.Kernels[0].Untimed, int64(1))
	})
	for scene, want := range map[string][]string{
		"ordered":           {},
		"threads":           {"stream-race tag read_tag"},
		"one-context-set":   {"unset-in-context tag read_tag"},
		"both-contexts-set": {},
		"reset":             {"lost-in-reset tag read_tag"},
		"graph":             {},
	} {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			got := e2e.Trace(t, program, scene)
			assert.Equal(t, want, found(got), got.Stderr)
			assert.Zero(t, got.Status)
			assert.False(t, slices.ContainsFunc(got.Kernels, func(k trace.Kernel) bool { return k.Untimed > 0 }), got.Stderr)
		})
	}
}

func TestTraceFollowsCuPy(t *testing.T) {
	testenv.GPU(t)
	if exec.CommandContext(t.Context(), "python3", "-c", "import cupy").Run() != nil {
		testenv.Skip(t, "missing tool: CuPy")
	}
	got := e2e.Trace(t, "python3", filepath.Join(sources(t), "traced", "constant.py"))
	assert.Equal(t, "1024.0\n", got.Stdout)
	require.Equal(t, []string{"unchanged-copy weights "}, found(got), got.Stderr)
	assert.EqualValues(t, 9, got.Symbols[0].Unchanged)
}

// BenchmarkTraceOverhead reports what tracing adds to a call, as the difference
// between the medians of processes that are run in turn.
func BenchmarkTraceOverhead(b *testing.B) {
	testenv.GPU(b)
	program := scenes(b)
	for _, scene := range []string{"copies", "async-copies", "page-copies", "launches"} {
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

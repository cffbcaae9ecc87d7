package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/standin"
)

// Here the fault lies in C, behind the real binding, in a library that prints.
func TestAFaultInsideTheLibraryIsBlamedOnItsCall(t *testing.T) {
	const call = "cudaMemcpyToSymbolAsync"
	library := standin.Runtime(t)
	t.Setenv("STANDIN_NOISE", "1")
	for kind, setting := range map[result.FailureKind][2]string{
		result.Errored:   {"STANDIN_FAIL", call + "=719"},
		result.WrongData: {"STANDIN_CORRUPT", call},
		result.Crashed:   {"STANDIN_CRASH", call},
		result.Hung:      {"STANDIN_HANG", call},
	} {
		t.Run(setting[0], func(t *testing.T) {
			t.Setenv(setting[0], setting[1])
			m := Measure(t, 1, append(brief, "--backend", "cuda", "--cudart", library, "--timeout", "2s", "--sizes", "64",
				"--only", "^Copy/.*/from=pinned/to=(constant|buffer)/mode=async/until=done/size=")...)
			assert.NotContains(t, m.Stdout, "\x01", "the noise may be quoted, but only as text")
			assert.Positive(t, statuses(m.Run, "Copy")[result.OK])
			assert.Positive(t, statuses(m.Run, "Copy")[result.Failed])
			for _, c := range m.Run.Cases {
				if !strings.Contains(c.Name, "call="+call+"/") {
					assert.Equal(t, result.OK, c.Status, c.Name)
					continue
				}
				require.NotNil(t, c.Failure, c.Name)
				assert.Equal(t, kind, c.Failure.Kind)
				assert.Equal(t, call, c.Failure.Call)
			}
		})
	}
}

func TestARunSaysHowItWasTimed(t *testing.T) {
	flags := slices.Concat(brief, []string{"--only", "^Control/"})
	native := Measure(t, 0, append(flags, "--backend", "cuda", "--cudart", standin.Runtime(t))...)
	assert.Equal(t, result.NativeTiming, native.Run.Environment.Timing)
	text, err := os.ReadFile(filepath.Join(native.Dir, "bench.txt"))
	require.NoError(t, err)
	assert.Contains(t, string(text), "\ntiming: native\n")
	assert.Equal(t, result.GoTiming, Measure(t, 0, append(flags, "--backend", "emu")...).Run.Environment.Timing)
}

func TestTheJITCasesCompileAnImageWithNoCubin(t *testing.T) {
	library := standin.Runtime(t)
	for load, compiles := range map[string]bool{"jit-warm": true, "lazy": false} {
		log := filepath.Join(t.TempDir(), "calls")
		t.Setenv("STANDIN_LOG", log)
		m := Measure(t, 0, "--backend", "cuda", "--cudart", library, "--processes", "1", "--only", "load="+load+"/phase=first-symbol")
		assert.Equal(t, 1, statuses(m.Run, "ColdStart")[result.OK])
		calls, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Equal(t, compiles, strings.Contains(string(calls), "# compiled"), load)
	}
}

func TestColdStartsTakeSixProcessesUnlessToldOtherwise(t *testing.T) {
	flags := []string{"--backend", "cuda", "--cudart", standin.Runtime(t), "--only", "first=constant/step=first"}
	for want, more := range map[[2]int][]string{{6, 10}: nil, {7, 7}: {"--processes", "7"}} {
		cases := Measure(t, 0, append(flags, more...)...).Run.Cases
		cold, control := cases[0], cases[len(cases)-1]
		assert.Equal(t, want, [2]int{len(cold.Metrics[0].Processes), len(control.Metrics[0].Processes)})
	}
}

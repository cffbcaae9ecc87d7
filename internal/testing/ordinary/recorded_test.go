//go:build release

package ordinary

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/program/inspect"
	"gpubench/internal/testing/testenv"
)

// testdata/h100.txt is what the Timer printed on an H100, for these kernels as nvcc 12.9
// builds them. A change to the kernels or to that compiler needs a new recording.
func TestAdviceHoldsOnRecordedTimes(t *testing.T) {
	build := Build{Nvcc: testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), Arch: "sm_90", Dir: t.TempDir(), Kernels: Seeds(100_001, 300)}
	cubins, err := build.Compile(t.Context(), Constant)
	require.NoError(t, err)
	report, err := inspect.Files(t.Context(), cubins, inspect.Options{Cuobjdump: testenv.Tool(t, "cuda-12.9", "bin", "cuobjdump")})
	require.NoError(t, err)

	recorded, err := os.ReadFile("testdata/h100.txt")
	require.NoError(t, err)
	times, err := ParseTimes(string(recorded))
	require.NoError(t, err)
	run, err := result.Load(testenv.H100(t, "costs"))
	require.NoError(t, err)
	answers := answer.All(run)
	rule := slices.IndexFunc(answers, func(a answer.Answer) bool { return a.ID == catalog.AnswerConstVsGlobal })
	RequireGoodAdvice(t, build.Kernels, times, report.Reads, answers[rule].Rules)
}

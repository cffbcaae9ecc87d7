package e2e

import (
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

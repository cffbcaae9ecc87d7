package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
)

func TestAFaultInOneCallCostsOnlyItsCases(t *testing.T) {
	for key, kind := range map[string]result.FailureKind{
		"fail.MemcpyToSymbol=719":  result.Errored,
		"corrupt.MemcpyToSymbol=1": result.WrongData,
		"crash.MemcpyToSymbol=1":   result.Crashed,
		"hang.MemcpyToSymbol=1":    result.Hung,
		"corrupt.Memcpy=1":         result.WrongData,
	} {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			m := Measure(t, 1, "--emu", key, "--timeout", "2s", "--processes", "2", "--budget", "1us", "--sizes", "64",
				"--only", "^Copy/.*/from=pageable/to=(constant|buffer)/mode=sync/until=done/size=")
			assert.FileExists(t, filepath.Join(m.Dir, "report.html"))
			call := "cuda" + key[strings.Index(key, ".")+1:strings.Index(key, "=")]
			assert.Contains(t, m.Stdout, call)
			assert.Positive(t, statuses(m.Run, "Copy")[result.OK])
			assert.Positive(t, statuses(m.Run, "Copy")[result.Failed])
			for _, c := range m.Run.Cases {
				if !strings.Contains(c.Name, "call="+call+"/") {
					require.Equal(t, result.OK, c.Status, c.Name)
					assert.Len(t, c.Metrics[0].Processes, 2, c.Name)
					continue
				}
				require.NotNil(t, c.Failure, c.Name)
				assert.Equal(t, kind, c.Failure.Kind)
				assert.Equal(t, call, c.Failure.Call)
				assert.Equal(t, kind == result.WrongData, c.Failure.Offset != nil)
				assert.Equal(t, kind == result.Errored, c.Failure.Error == "cudaErrorLaunchFailure (719)")
			}
		})
	}
}

package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/standin"
)

func TestEachTimedStreamIsWarmed(t *testing.T) {
	const copiesToWarm = 128
	library := standin.Runtime(t)
	for only, streams := range map[string]int{
		"^Control/": 0,
		"^Copy/call=cudaMemcpyToSymbol/from=pageable/to=constant/mode=sync/until=done/size=4KiB":     1,
		"^Copy/call=cudaMemcpyToSymbolAsync/from=pinned/to=constant/mode=async/until=done/size=4KiB": 2,
		"^ColdStart/first=constant/step=steady":                                                      1,
		"^Broadcast/way=fan-out/.*size=4KiB/devices=2":                                               4,
	} {
		log := filepath.Join(t.TempDir(), "calls")
		run, err := Run(t.Context(), Config{Backend: "cuda", Cudart: library, Only: only, Processes: 1, Env: []string{"STANDIN_LOG=" + log}})
		require.NoError(t, err)
		require.False(t, run.Failed(), only)
		calls, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Equal(t, streams, strings.Count(string(calls), "cudaMemcpyAsync")/copiesToWarm, only)
	}
}

func TestAFaultInWarmingCostsNoCaseThatDoesWithoutTheCall(t *testing.T) {
	for _, fault := range []string{"STANDIN_CRASH=cudaMemcpyAsync", "STANDIN_HANG=cudaMemcpyAsync", "STANDIN_FAIL=cudaMemcpyAsync=700"} {
		for _, only := range []string{"^Copy/call=cudaMemcpyToSymbol(Async)?/from=p.*/to=constant/.*until=done/size=4KiB", "^ColdStart/first=constant/"} {
			run, err := Run(t.Context(), Config{
				Backend: "cuda", Cudart: standin.Runtime(t), Only: only, Processes: 1, Timeout: time.Second, Env: []string{fault},
			})
			require.NoError(t, err)
			for _, c := range run.Cases {
				assert.Equal(t, result.OK, c.Status, "%s: %s", fault, c.Name)
			}
			assert.Regexp(t, "streams could not be warmed.*cudaMemcpyAsync", strings.Join(run.Warnings, "\n"), fault)
		}
	}
}

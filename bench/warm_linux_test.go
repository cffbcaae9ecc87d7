package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

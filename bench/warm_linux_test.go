package bench

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/backend"
	"gpubench/internal/testing/standin"
)

func TestEachTimedStreamIsWarmed(t *testing.T) {
	warming := regexp.MustCompile(`(cudaMemcpyAsync.*\ncudaStreamSynchronize.*\n){16,}`)
	library := standin.Runtime(t)
	for only, streams := range map[string]int{
		"^Control/": 0,
		"^Copy/call=cudaMemcpyToSymbol/from=pageable/to=constant/mode=sync/until=done/size=4KiB":     1,
		"^Copy/call=cudaMemcpyToSymbolAsync/from=pinned/to=constant/mode=async/until=done/size=4KiB": 2,
		"^ColdStart/load=lazy/phase=steady-copy":                                                     1,
		"^Broadcast/way=fan-out/.*size=4KiB/devices=2":                                               4,
	} {
		log := filepath.Join(t.TempDir(), "calls")
		run, err := Run(t.Context(), Config{Backend: "cuda", Cudart: library, Only: only, Processes: 1, Env: []string{"STANDIN_LOG=" + log}})
		require.NoError(t, err)
		require.False(t, run.Failed(), only)
		calls, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Equal(t, streams, len(warming.FindAll(calls, -1)), only)
	}
}

// settlingRuntime is slow for the first copies of each stream.
type settlingRuntime struct {
	cuda.Runtime
	slow   int
	copies map[cuda.Stream]int
}

func (r settlingRuntime) MemcpyAsync(_, _ cuda.Ptr, _ int, _ cuda.Kind, stream cuda.Stream) error {
	r.copies[stream]++
	if r.copies[stream] <= r.slow {
		time.Sleep(100 * time.Microsecond)
	}
	return nil
}

func (settlingRuntime) StreamSynchronize(cuda.Stream) error { return nil }

func TestStreamsAreWarmedPastTheEdgeThatWasMeasured(t *testing.T) {
	emulator, err := backend.Open(backend.Config{Name: backend.Emu}, nil)
	require.NoError(t, err)
	rt, w := settlingRuntime{emulator, 200, map[cuda.Stream]int{}}, new(warmer)
	require.NoError(t, w.warm(rt, 1))
	require.NoError(t, w.warm(rt, 2))
	assert.GreaterOrEqual(t, w.edge, rt.slow)
	assert.Equal(t, map[cuda.Stream]int{1: catalog.SettlingCopies, 2: 2 * w.edge}, rt.copies)
}

func TestAFaultInWarmingCostsNoCaseThatDoesWithoutTheCall(t *testing.T) {
	for _, fault := range []string{"STANDIN_CRASH=cudaMemcpyAsync", "STANDIN_HANG=cudaMemcpyAsync", "STANDIN_FAIL=cudaMemcpyAsync=700"} {
		for _, only := range []string{"^Copy/call=cudaMemcpyToSymbol(Async)?/from=p.*/to=constant/.*until=done/size=4KiB", "^ColdStart/load=lazy/"} {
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

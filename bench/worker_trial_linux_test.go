package bench

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/testing/standin"
)

func TestOnlyATrialThatAsksIsReplayed(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const samples = 20
	type asks struct{ trial, parent bool }
	for replay, wantRuns := range map[asks]int{{true, true}: 2, {false, true}: samples, {true, false}: samples} {
		log := filepath.Join(t.TempDir(), "calls")
		t.Setenv("STANDIN_LOG", log)
		t.Setenv("STANDIN_DELAY", "cudaDeviceSynchronize=50us")
		rt, err := cuda.OpenRuntime(standin.Copy(t, standin.Runtime(t)), nil)
		require.NoError(t, err)
		runs := 0
		arm, err := prepareArm(Case{Prepare: func(*Env) (Trial, error) {
			run := func() error { runs++; return rt.DeviceSynchronize() }
			return Trial{Run: run, Replay: replay.trial, Verify: func() error { return nil }}, nil
		}}, &Env{Runtime: rt}, cuda.API{Replays: replay.parent})
		require.NoError(t, err)

		before, reading := runs, make([]float64, 1)
		for range samples {
			_, err := arm.Once(clock.Now, reading)
			require.NoError(t, err)
			assert.GreaterOrEqual(t, reading[0], 50e3)
		}
		assert.Equal(t, wantRuns, runs)
		calls, err := os.ReadFile(log)
		require.NoError(t, err)
		assert.Equal(t, before+samples, strings.Count(string(calls), "cudaDeviceSynchronize"))
	}
}

package ffi

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// TestADriversHabits matters most without cgo, where purego starts the threads.
func TestADriversHabits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "habits.so")
	output, err := exec.Command(testenv.Program(t, "g++"), "-shared", "-fPIC", "-pthread", "testdata/habits.cc", "-o", path).CombinedOutput()
	require.NoError(t, err, "%s", output)
	lib, err := Open(path)
	require.NoError(t, err)

	for _, habit := range []string{
		"uses_a_deep_stack", "finds_the_stack_aligned", "catches_an_exception", "takes_signals_on_its_own_thread", "runs_a_program",
	} {
		t.Run(habit, func(t *testing.T) {
			var all sync.WaitGroup
			for range 8 {
				all.Go(func() {
					runtime.LockOSThread() // so that each has a thread of its own, which then ends
					assert.EqualValues(t, 1, int32(lib.Lookup(habit).Call()))
				})
			}
			all.Wait()
		})
	}

	// The result is written to the caller's stack, which a collection would like to shrink.
	t.Run("blocks through collections", func(t *testing.T) {
		result := make(chan int32)
		go func() {
			growStack(1000)
			result <- int32(lib.Lookup("blocks").Call(0))
		}()
		for blocked := lib.Lookup("is_blocked"); int32(blocked.Call()) == 0; {
			runtime.Gosched()
		}
		for range 3 {
			runtime.GC()
		}
		lib.Lookup("release").Call()
		assert.EqualValues(t, 1, <-result)
	})
}

func growStack(depth int) byte {
	var block [256]byte
	if depth > 0 {
		block[depth%len(block)] = growStack(depth - 1)
	}
	return block[0]
}

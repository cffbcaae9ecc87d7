package ffi

import (
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

func record(t testing.TB, marked *atomic.Uint32, calls func()) *Recording {
	t.Helper()
	if !CanReplay() {
		testenv.Skip(t, "no native routine for "+runtime.GOARCH)
	}
	r, err := Record(marked, func() error { calls(); return nil })
	require.NoError(t, err)
	return r
}

func TestAReplayTimesEveryCall(t *testing.T) {
	usleep := libc(t).Lookup("usleep")
	r := record(t, new(atomic.Uint32), func() { usleep.Call(1000); usleep.Call(2000) })
	start := time.Now()
	elapsed, failed, _ := r.Replay()
	assert.Zero(t, failed)
	assert.GreaterOrEqual(t, elapsed, 3*time.Millisecond)
	assert.LessOrEqual(t, elapsed, time.Since(start))
}

func TestAReplayPassesTwelveArgumentsAndStopsAtAFailure(t *testing.T) {
	lib, marked := libc(t), new(atomic.Uint32)
	snprintf, usleep := lib.Lookup("snprintf"), lib.Lookup("usleep")
	out, err := Keep(make([]byte, 100))
	require.NoError(t, err)
	format, err := CString("%d %d %d %d %d %d %d %d %d")
	require.NoError(t, err)
	r := record(t, marked, func() {
		marked.Store(1)
		usleep.Call(0)
		marked.Store(2)
		snprintf.Call(out, 100, format, 1, 2, 3, 4, 5, 6, 7, 8, 9) // its result is a length
		marked.Store(3)
		usleep.Call(0)
	})
	clear(Bytes(out, 100))
	_, failed, status := r.Replay()
	assert.Equal(t, "1 2 3 4 5 6 7 8 9", GoString(out))
	assert.Equal(t, snprintf, failed)
	assert.EqualValues(t, 17, status)
	assert.EqualValues(t, 2, marked.Load())
}

func TestAReplayWritesToNoScratchThatOthersBorrow(t *testing.T) {
	getres := libc(t).Lookup("clock_getres")
	r := record(t, new(atomic.Uint32), func() {
		s := Borrow()
		getres.Call(1, s.Addr(0))
		s.Return()
	})
	other := Borrow()
	defer other.Return()
	assert.Zero(t, testing.AllocsPerRun(10, func() { r.Replay() }))
	assert.Zero(t, *other)
	assert.NotZero(t, *r.scratches[0])
}

func TestARecordingNeedsCallsThatSucceed(t *testing.T) {
	record(t, new(atomic.Uint32), func() { libc(t).Lookup("usleep").Call(0) })
	_, err := Record(new(atomic.Uint32), func() error { return nil })
	assert.ErrorContains(t, err, "none to replay")
	_, err = Record(new(atomic.Uint32), func() error { return errors.New("no device") })
	assert.EqualError(t, err, "no device")
}

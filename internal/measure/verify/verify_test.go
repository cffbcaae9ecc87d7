package verify

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/backend/emu"
)

func TestEveryByteOfAPatternIsNew(t *testing.T) {
	before, now := make([]byte, 37), make([]byte, 37)
	Fill(before)
	for range 600 {
		Fill(now)
		require.NotZero(t, now[0])
		for i := range now {
			require.NotEqual(t, before[i], now[i])
		}
		require.NotEqual(t, now[:8], now[8:16])
		copy(before, now)
	}
}

func TestSpoilChangesEveryByte(t *testing.T) {
	want := make([]byte, 13)
	Fill(want)
	got := slices.Clone(want)
	Spoil(got, want)
	for i := range want {
		assert.NotEqual(t, want[i], got[i])
	}
}

// idle accepts launches and runs nothing, as a runtime with a dangling image does.
type idle struct{ cuda.Runtime }

func (idle) LaunchKernel(cuda.Launch, cuda.Stream) error { return nil }

func TestReaderFindsTheFirstWrongByte(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	settings, err := emu.ParseSettings(nil)
	require.NoError(t, err)
	rt, err := emu.Open(settings, nil)
	require.NoError(t, err)
	reader, err := NewReader(rt)
	require.NoError(t, err)

	const size, offset = windowBytes + 21, 16
	src, err := rt.MallocHost(size, cuda.Pageable)
	require.NoError(t, err)
	dst, err := rt.Malloc(offset + size)
	require.NoError(t, err)
	Fill(src.Bytes)
	require.NoError(t, rt.Memcpy(dst.Add(offset), src.Ptr, size, cuda.HostToDevice))
	require.NoError(t, reader.Buffer(dst, offset, src.Bytes))
	require.NoError(t, reader.Buffer(dst, offset+3, src.Bytes[3:100]))

	var mismatch *Mismatch
	src.Bytes[size-1]++
	require.ErrorAs(t, reader.Buffer(dst, offset, src.Bytes), &mismatch)
	assert.Equal(t, size-1, mismatch.Offset)
	require.ErrorAs(t, reader.Constant(0, src.Bytes[:4]), &mismatch)
	require.ErrorAs(t, reader.Device(0, src.Bytes[:4]), &mismatch)

	require.NoError(t, reader.Buffer(dst, offset, src.Bytes[:4]))
	reader.rt = idle{rt}
	assert.ErrorAs(t, reader.Buffer(dst, offset, src.Bytes[:4]), &mismatch, "the last read-back cannot pass for this one")
}

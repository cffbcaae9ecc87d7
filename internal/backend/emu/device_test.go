package emu

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

func TestDevicesSayThatTheyAreEmulated(t *testing.T) {
	r := newRig(t, "devices=3")
	assert.Equal(t, 3, must(r.DeviceCount()))
	d := must(r.Device(1))
	assert.True(t, d.Emulated())
	assert.Equal(t, []int{0, 2}, d.Peers)
	assert.NotEqual(t, must(r.Device(0)).UUID, d.UUID)
	assert.Error(t, r.API().Offers(cuda.JIT))
}

func TestVisibleDevices(t *testing.T) {
	for list, want := range map[string][]int{
		"2,0":               {2, 0},
		"3 , 1":             {3, 1},
		"1,7,2":             {1},
		"1,-1,2":            {1},
		uuid(3) + ",0":      {3, 0},
		uuid(2)[:12] + ",x": {2},
		"GPU-e":             nil,
		"1,1":               nil,
		"":                  nil,
	} {
		t.Setenv("CUDA_VISIBLE_DEVICES", list)
		r := newRig(t)
		n, err := r.DeviceCount()
		require.Len(t, want, n, list)
		if n == 0 {
			r.refused(cudaerr.NoDevice, err)
			r.refused(cudaerr.NoDevice, r.Free(0))
		}
		for ordinal, index := range want {
			assert.Equal(t, uuid(index), must(r.Device(ordinal)).UUID)
		}
	}
}

func TestEachThreadHasItsOwnDevice(t *testing.T) {
	r := newRig(t, "devices=8", "transfer=2us")
	table, src := r.symbol("constant_table"), r.pattern(8*16, cuda.Pinned)
	out := must(r.MallocHost(8*16, cuda.Mapped))
	first := must(r.GetSymbolAddress(table))
	r.ok(r.SetDevice(5))
	mine := must(r.GetSymbolAddress(table))

	var threads sync.WaitGroup
	for i := range 8 {
		launch := r.bindPeek("peek_constant", out.Ptr.Add(16*i), 0, 16)
		threads.Go(func() {
			runtime.LockOSThread()
			assert.Equal(t, first, must(r.GetSymbolAddress(table)), "a new thread starts on device 0")
			assert.NoError(t, r.SetDevice(i))
			for range 20 {
				assert.NoError(t, r.MemcpyToSymbolAsync(table, src.Ptr.Add(16*i), 16, 0, cuda.HostToDevice, 0))
				assert.NoError(t, r.LaunchKernel(launch, 0))
				assert.NoError(t, r.DeviceSynchronize())
			}
		})
	}
	threads.Wait()
	assert.Equal(t, src.Bytes, out.Bytes)
	assert.Equal(t, mine, must(r.GetSymbolAddress(table)))
}

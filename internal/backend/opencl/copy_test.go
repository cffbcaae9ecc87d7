package opencl

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestUploadsReachKernels(t *testing.T) {
	r := newRig(t)
	table, buffer, s := r.symbol("constant_table"), r.malloc(64<<10), r.stream()
	address, err := r.GetSymbolAddress(table)
	r.ok(err)
	const offset, bytes = 3, 64<<10 - 3
	var seed byte
	for _, kind := range []cuda.HostKind{cuda.Pageable, cuda.Pinned, cuda.Mapped} {
		src := r.host(bytes, kind, 0)
		assert.Equal(t, make([]byte, bytes), src.Bytes)
		assert.Zero(t, int(src.Ptr)%os.Getpagesize())
		inConstant := func() []byte { return r.peekConstant(offset, bytes) }
		inBuffer := func() []byte { return r.peekBuffer(buffer, offset, bytes) }
		for i, way := range []struct {
			copy func() error
			peek func() []byte
		}{
			{func() error { return r.MemcpyToSymbol(table, src.Ptr, bytes, offset, cuda.HostToDevice) }, inConstant},
			{func() error { return r.MemcpyToSymbolAsync(table, src.Ptr, bytes, offset, cuda.Inferred, s) }, inConstant},
			{func() error { return r.Memcpy(address.Add(offset), src.Ptr, bytes, cuda.HostToDevice) }, inConstant},
			{func() error { return r.Memcpy(buffer.Add(offset), src.Ptr, bytes, cuda.Inferred) }, inBuffer},
			{func() error { return r.MemcpyAsync(buffer.Add(offset), src.Ptr, bytes, cuda.HostToDevice, s) }, inBuffer},
		} {
			seed++
			fill(src.Bytes, seed)
			r.ok(errors.Join(way.copy(), r.DeviceSynchronize()))
			assert.True(t, assert.ObjectsAreEqual(src.Bytes, way.peek()), "way %d from host kind %d", i, kind)
		}
	}
}

func TestCopiesOnAndFromTheDevice(t *testing.T) {
	r := newRig(t)
	table, buffer := r.symbol("constant_table"), r.malloc(1000)
	src, back, again := r.host(500, cuda.Pageable, 9), r.host(500, cuda.Pinned, 0), r.host(500, cuda.Pageable, 0)
	r.ok(r.Memcpy(buffer.Add(7), src.Ptr, 500, cuda.HostToDevice))
	r.ok(r.MemcpyToSymbol(table, buffer.Add(7), 500, 20, cuda.DeviceToDevice))
	assert.Equal(t, src.Bytes, r.peekConstant(20, 500))
	r.ok(r.MemcpyFromSymbol(back.Ptr, table, 500, 20, cuda.DeviceToHost))
	r.ok(r.Memcpy(again.Ptr, back.Ptr, 500, cuda.HostToHost))
	assert.Equal(t, src.Bytes, again.Bytes)
}

func TestBadCopiesAreRefused(t *testing.T) {
	r := newRig(t)
	table, buffer, src := r.symbol("constant_table"), r.malloc(16), r.host(32, cuda.Pageable, 1).Ptr
	freed, err := r.Malloc(16)
	r.ok(errors.Join(err, r.Free(freed), r.SetDevice(1)))
	foreign := r.malloc(16)
	r.ok(r.SetDevice(0))
	for _, c := range []struct {
		err  error
		want string
	}{
		{r.Memcpy(buffer.Add(1), src, 16, cuda.HostToDevice), "clEnqueueWriteBuffer: CL_INVALID_VALUE (-30): 16 bytes from offset 1 overrun"},
		{r.Memcpy(src, buffer, 17, cuda.DeviceToHost), "clEnqueueReadBuffer: CL_INVALID_VALUE"},
		{r.Memcpy(src, buffer, 4, cuda.HostToDevice), "direction"},
		{r.Memcpy(buffer, src, -1, cuda.HostToDevice), "negative size"},
		{r.Memcpy(buffer, 0, 4, cuda.HostToDevice), "null address"},
		{r.Memcpy(freed, src, 4, cuda.HostToDevice), "no buffer of this device"},
		{r.Memcpy(foreign, src, 4, cuda.HostToDevice), "no buffer of this device"},
		{r.Memcpy(buffer, buffer.Add(1), 8, cuda.DeviceToDevice), "clEnqueueCopyBuffer: CL_MEM_COPY_OVERLAP (-8)"},
		{r.MemcpyToSymbol(table, src, 8, 64<<10-4, cuda.HostToDevice), "overrun"},
		{r.MemcpyToSymbol(table, src, 8, 1<<32, cuda.HostToDevice), "outside"},
		{r.Free(freed), "not that of an allocated buffer"},
		{r.FreeHost(cuda.Host{Ptr: src + 1}), "not that of allocated host memory"},
	} {
		assert.ErrorContains(t, c.err, c.want)
		assert.Equal(t, cudaerr.InvalidValue, cuda.CodeOf(c.err), c.want)
	}
	assert.Equal(t, cudaerr.InvalidSymbol, cuda.CodeOf(r.MemcpyToSymbol(999, src, 4, 0, cuda.HostToDevice)))
	assert.Equal(t, cudaerr.InvalidResourceHandle, cuda.CodeOf(r.MemcpyAsync(buffer, src, 4, cuda.HostToDevice, 999)))
	_, err = r.Malloc(1 << 40)
	assert.Equal(t, cudaerr.MemoryAllocation, cuda.CodeOf(err))
}

func TestHotCallsAreTracedAndAllocateNothing(t *testing.T) {
	r := newRig(t)
	table, buffer, s, e := r.symbol("constant_table"), r.malloc(64), r.stream(), r.event()
	src, out := r.host(56, cuda.Pinned, 1), r.host(64, cuda.Mapped, 0)
	launch := r.bind(kernels.Params, "params_64", r.mapHost(out), cuda.HostArg(src))
	for call, do := range map[cuda.Call]func() error{
		cuda.CallSetDevice:           func() error { r.Nop(); return r.SetDevice(0) },
		cuda.CallMemcpy:              func() error { return r.Memcpy(buffer, src.Ptr, 56, cuda.HostToDevice) },
		cuda.CallMemcpyAsync:         func() error { return r.MemcpyAsync(buffer, src.Ptr, 56, cuda.HostToDevice, s) },
		cuda.CallMemcpyToSymbol:      func() error { return r.MemcpyToSymbol(table, buffer, 56, 0, cuda.DeviceToDevice) },
		cuda.CallMemcpyToSymbolAsync: func() error { return r.MemcpyToSymbolAsync(table, src.Ptr, 56, 0, cuda.HostToDevice, s) },
		cuda.CallMemcpyFromSymbol:    func() error { return r.MemcpyFromSymbol(src.Ptr, table, 56, 0, cuda.DeviceToHost) },
		cuda.CallLaunchKernel:        func() error { return r.LaunchKernel(launch, s) },
		cuda.CallEventRecord:         func() error { return errors.Join(r.LaunchKernel(launch, s), r.EventRecord(e, s)) },
		cuda.CallEventSynchronize:    func() error { return errors.Join(r.EventRecord(e, s), r.EventSynchronize(e)) },
		cuda.CallStreamWaitEvent:     func() error { return errors.Join(r.EventRecord(e, s), r.StreamWaitEvent(0, e)) },
		cuda.CallStreamSynchronize:   func() error { return r.StreamSynchronize(s) },
		cuda.CallDeviceSynchronize:   func() error { return errors.Join(r.LaunchKernel(launch, s), r.AwaitHost(out)) },
	} {
		r.trace.Enter(0)
		var err error
		assert.Zero(t, testing.AllocsPerRun(10, func() { err = errors.Join(err, do()) }), call)
		assert.Equal(t, call, r.trace.Last())
		r.ok(errors.Join(err, r.DeviceSynchronize()))
	}
}

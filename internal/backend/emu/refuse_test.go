package emu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

func errOf[T any](_ T, err error) error { return err }

func TestBadCopiesAreRefused(t *testing.T) {
	r := newRig(t)
	host, device, table := r.pattern(64, cuda.Pageable).Ptr, must(r.Malloc(64)), r.symbol("constant_table")
	address := must(r.GetSymbolAddress(table))
	name := must(r.MallocHost(16, cuda.Pageable))
	copy(name.Bytes, "constant_table")
	const up, down, end = cuda.HostToDevice, cuda.DeviceToHost, 64 << 10

	r.refused(cudaerr.InvalidValue, r.Memcpy(device.Add(1), host, 64, up))
	r.refused(cudaerr.InvalidValue, r.Memcpy(device, host.Add(1), 64, up))
	r.refused(cudaerr.InvalidValue, r.Memcpy(device, host, -1, up))
	r.refused(cudaerr.InvalidValue, r.Memcpy(device, host, 64, down))
	r.refused(cudaerr.InvalidValue, r.Memcpy(0, host, 4, up))
	r.refused(cudaerr.InvalidValue, r.Memcpy(address.Add(end-3), host, 4, up))
	r.refused(cudaerr.InvalidMemcpyDirection, r.Memcpy(device, host, 4, 5))
	r.refused(cudaerr.InvalidValue, r.MemcpyToSymbol(table, host, 4, end-3, up))
	r.refused(cudaerr.InvalidValue, r.MemcpyToSymbol(table, host, 4, -4, up))
	r.refused(cudaerr.InvalidValue, r.MemcpyToSymbol(table, device, 4, 0, up))
	r.refused(cudaerr.InvalidValue, r.MemcpyFromSymbol(host, table, 4, end, down))
	r.refused(cudaerr.InvalidMemcpyDirection, r.MemcpyToSymbol(table, host, 4, 0, down))
	r.refused(cudaerr.InvalidMemcpyDirection, r.MemcpyFromSymbol(host, table, 4, 0, up))
	r.refused(cudaerr.InvalidSymbol, r.MemcpyToSymbol(cuda.Symbol(name.Ptr), host, 4, 0, up))
	r.refused(cudaerr.InvalidSymbol, r.MemcpyToSymbolAsync(cuda.Symbol(address), host, 4, 0, up, 0))
	r.refused(cudaerr.InvalidSymbol, errOf(r.GetSymbolAddress(0)))
	r.refused(cudaerr.InvalidValue, r.MemcpyPeerAsync(device, 1, address, 0, 4, 0))
	r.refused(cudaerr.InvalidDevice, r.MemcpyPeerAsync(device, 0, address, 4, 4, 0))
	r.refused(cudaerr.InvalidResourceHandle, r.MemcpyAsync(device, host, 4, up, cuda.Stream(table)))
	assert.Equal(t, make([]byte, end), r.peek("peek_constant", 0, end))

	r.ok(r.Memcpy(0, 0, 0, up))
	r.ok(r.MemcpyToSymbol(table, host, 4, end-4, cuda.Inferred))
	r.ok(r.MemcpyToSymbol(table, device, 64, 0, cuda.DeviceToDevice))
}

func TestBadAllocationsAreRefused(t *testing.T) {
	r := newRig(t)
	host, device := r.pattern(64, cuda.Pageable), must(r.Malloc(deviceBytes/2+1))
	r.refused(cudaerr.MemoryAllocation, errOf(r.Malloc(deviceBytes/2)))
	r.refused(cudaerr.MemoryAllocation, errOf(r.Malloc(-1)))
	r.refused(cudaerr.InvalidValue, errOf(r.MallocHost(-1, cuda.Pinned)))
	r.refused(cudaerr.InvalidValue, errOf(r.MapHost(host)))
	r.refused(cudaerr.InvalidValue, r.Free(device.Add(8)))
	r.refused(cudaerr.InvalidValue, r.Free(host.Ptr))
	r.refused(cudaerr.InvalidValue, r.Free(must(r.GetSymbolAddress(r.symbol("device_table")))))
	r.ok(r.Free(device))
	r.refused(cudaerr.InvalidValue, r.Free(device))
	r.ok(r.Free(must(r.Malloc(deviceBytes / 2))))
	r.ok(r.FreeHost(host))
	r.refused(cudaerr.InvalidValue, r.FreeHost(host))
}

func TestBadLaunchesAreRefused(t *testing.T) {
	r := newRig(t)
	im := image("")
	for _, shape := range []cuda.Shape{{Blocks: 0, Threads: 1}, {Blocks: 1, Threads: 0}, {Blocks: 1, Threads: 65}, {Blocks: 1 << 31, Threads: 1}} {
		r.refused(cudaerr.InvalidConfiguration, r.LaunchKernel(r.bind(im, "k", shape, cuda.PtrArg(0)), 0))
	}
	k := must(r.Register(im)).Kernels[0]
	r.refused(cudaerr.InvalidValue, errOf(r.Bind(k, oneThread)))
	r.refused(cudaerr.InvalidValue, errOf(r.Bind(k, oneThread, cuda.Uint32Arg(0))))
	r.refused(cudaerr.InvalidDeviceFunction, errOf(r.Bind(0, oneThread)))

	arg := r.pattern(8, cuda.Pageable)
	launch := must(r.Bind(k, oneThread, cuda.HostArg(arg)))
	r.ok(r.FreeHost(arg))
	r.refused(cudaerr.InvalidValue, r.LaunchKernel(launch, 0))
	r.Unbind(launch)
	r.refused(cudaerr.InvalidDeviceFunction, r.LaunchKernel(launch, 0))
}

func TestStreamsAndEventsBelongToADevice(t *testing.T) {
	r := newRig(t)
	s, first := must(r.StreamCreate()), must(r.EventCreate())
	r.refused(cudaerr.InvalidResourceHandle, errOf(r.EventElapsedTime(first, first)))
	r.ok(r.EventRecord(first, s))
	r.refused(cudaerr.InvalidDevice, r.SetDevice(4))
	r.refused(cudaerr.InvalidDevice, r.EnablePeerAccess(0))

	r.ok(r.SetDevice(1))
	second := must(r.EventCreate())
	r.refused(cudaerr.InvalidResourceHandle, r.LaunchKernel(r.bind(image(""), "k", oneThread, cuda.PtrArg(0)), s))
	r.refused(cudaerr.InvalidResourceHandle, r.EventRecord(second, s))
	r.ok(r.EventRecord(second, cuda.DefaultStream))
	r.refused(cudaerr.InvalidResourceHandle, errOf(r.EventElapsedTime(first, second)))
	r.ok(r.StreamWaitEvent(s, second))

	r.ok(r.StreamDestroy(s))
	r.ok(r.EventDestroy(first))
	r.refused(cudaerr.InvalidResourceHandle, r.StreamSynchronize(s))
	r.refused(cudaerr.InvalidResourceHandle, r.StreamDestroy(cuda.DefaultStream))
	r.refused(cudaerr.InvalidResourceHandle, r.EventSynchronize(first))
}

func TestCapturesFollowTheRules(t *testing.T) {
	r := newRig(t)
	s := must(r.StreamCreate())
	r.refused(cudaerr.StreamCaptureUnsupported, r.StreamBeginCapture(cuda.DefaultStream))
	r.refused(cudaerr.IllegalState, errOf(r.StreamEndCapture(s)))
	r.ok(r.StreamBeginCapture(s))
	r.refused(cudaerr.IllegalState, r.StreamBeginCapture(s))
	r.refused(cudaerr.StreamCaptureUnsupported, r.DeviceSynchronize())
	r.refused(cudaerr.StreamCaptureUnsupported, r.StreamSynchronize(s))
	r.refused(cudaerr.StreamCaptureInvalidated, errOf(r.StreamEndCapture(s)))
	r.ok(r.DeviceSynchronize())

	src := r.pattern(4, cuda.Pinned)
	g := r.captureUpload(src, r.pattern(4, cuda.Mapped), s)
	r.ok(r.FreeHost(src))
	r.ok(r.GraphLaunch(g, s))
	r.refused(cudaerr.InvalidValue, r.StreamSynchronize(s))
	r.ok(r.GraphDestroy(g))
	r.refused(cudaerr.InvalidValue, r.GraphLaunch(g, s))
}

package emu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
)

func errOf[T any](_ T, err error) error { return err }

func TestBadCopiesAreRefused(t *testing.T) {
	r := newRig(t)
	host, device, table := r.pattern(64, cuda.Pageable).Ptr, must(r.Malloc(64)), r.symbol("constant_table")
	address := must(r.GetSymbolAddress(table))
	name := must(r.MallocHost(16, cuda.Pageable))
	copy(name.Bytes, "constant_table")
	const up, down, end = cuda.HostToDevice, cuda.DeviceToHost, 64 << 10

	r.refused(cuda.InvalidValue, r.Memcpy(device.Add(1), host, 64, up))
	r.refused(cuda.InvalidValue, r.Memcpy(device, host.Add(1), 64, up))
	r.refused(cuda.InvalidValue, r.Memcpy(device, host, -1, up))
	r.refused(cuda.InvalidValue, r.Memcpy(device, host, 64, down))
	r.refused(cuda.InvalidValue, r.Memcpy(0, host, 4, up))
	r.refused(cuda.InvalidValue, r.Memcpy(address.Add(end-3), host, 4, up))
	r.refused(cuda.InvalidMemcpyDirection, r.Memcpy(device, host, 4, 5))
	r.refused(cuda.InvalidValue, r.MemcpyToSymbol(table, host, 4, end-3, up))
	r.refused(cuda.InvalidValue, r.MemcpyToSymbol(table, host, 4, -4, up))
	r.refused(cuda.InvalidValue, r.MemcpyToSymbol(table, device, 4, 0, up))
	r.refused(cuda.InvalidValue, r.MemcpyFromSymbol(host, table, 4, end, down))
	r.refused(cuda.InvalidMemcpyDirection, r.MemcpyToSymbol(table, host, 4, 0, down))
	r.refused(cuda.InvalidMemcpyDirection, r.MemcpyFromSymbol(host, table, 4, 0, up))
	r.refused(cuda.InvalidSymbol, r.MemcpyToSymbol(cuda.Symbol(name.Ptr), host, 4, 0, up))
	r.refused(cuda.InvalidSymbol, r.MemcpyToSymbolAsync(cuda.Symbol(address), host, 4, 0, up, 0))
	r.refused(cuda.InvalidSymbol, errOf(r.GetSymbolAddress(0)))
	r.refused(cuda.InvalidValue, r.MemcpyPeerAsync(device, 1, address, 0, 4, 0))
	r.refused(cuda.InvalidDevice, r.MemcpyPeerAsync(device, 0, address, 4, 4, 0))
	r.refused(cuda.InvalidResourceHandle, r.MemcpyAsync(device, host, 4, up, cuda.Stream(table)))
	assert.Equal(t, make([]byte, end), r.peek("peek_constant", 0, end))

	r.ok(r.Memcpy(0, 0, 0, up))
	r.ok(r.MemcpyToSymbol(table, host, 4, end-4, cuda.Inferred))
	r.ok(r.MemcpyToSymbol(table, device, 64, 0, cuda.DeviceToDevice))
}

func TestBadAllocationsAreRefused(t *testing.T) {
	r := newRig(t)
	host, device := r.pattern(64, cuda.Pageable), must(r.Malloc(deviceBytes/2+1))
	r.refused(cuda.MemoryAllocation, errOf(r.Malloc(deviceBytes/2)))
	r.refused(cuda.MemoryAllocation, errOf(r.Malloc(-1)))
	r.refused(cuda.InvalidValue, errOf(r.MallocHost(-1, cuda.Pinned)))
	r.refused(cuda.InvalidValue, errOf(r.MapHost(host)))
	r.refused(cuda.InvalidValue, r.Free(device.Add(8)))
	r.refused(cuda.InvalidValue, r.Free(host.Ptr))
	r.refused(cuda.InvalidValue, r.Free(must(r.GetSymbolAddress(r.symbol("device_table")))))
	r.ok(r.Free(device))
	r.refused(cuda.InvalidValue, r.Free(device))
	r.ok(r.Free(must(r.Malloc(deviceBytes / 2))))
	r.ok(r.FreeHost(host))
	r.refused(cuda.InvalidValue, r.FreeHost(host))
}

func TestBadLaunchesAreRefused(t *testing.T) {
	r := newRig(t)
	im := image("")
	for _, shape := range []cuda.Shape{{Blocks: 0, Threads: 1}, {Blocks: 1, Threads: 0}, {Blocks: 1, Threads: 65}, {Blocks: 1 << 31, Threads: 1}} {
		r.refused(cuda.InvalidConfiguration, r.LaunchKernel(r.bind(im, "k", shape, cuda.PtrArg(0)), 0))
	}
	k := must(r.Register(im)).Kernels[0]
	r.refused(cuda.InvalidValue, errOf(r.Bind(k, oneThread)))
	r.refused(cuda.InvalidValue, errOf(r.Bind(k, oneThread, cuda.Uint32Arg(0))))
	r.refused(cuda.InvalidDeviceFunction, errOf(r.Bind(0, oneThread)))

	arg := r.pattern(8, cuda.Pageable)
	launch := must(r.Bind(k, oneThread, cuda.HostArg(arg)))
	r.ok(r.FreeHost(arg))
	r.refused(cuda.InvalidValue, r.LaunchKernel(launch, 0))
	r.Unbind(launch)
	r.refused(cuda.InvalidDeviceFunction, r.LaunchKernel(launch, 0))
}

func TestStreamsAndEventsBelongToADevice(t *testing.T) {
	r := newRig(t)
	s, first := must(r.StreamCreate()), must(r.EventCreate())
	r.refused(cuda.InvalidResourceHandle, errOf(r.EventElapsedTime(first, first)))
	r.ok(r.EventRecord(first, s))
	r.refused(cuda.InvalidDevice, r.SetDevice(4))
	r.refused(cuda.InvalidDevice, r.EnablePeerAccess(0))

	r.ok(r.SetDevice(1))
	second := must(r.EventCreate())
	r.refused(cuda.InvalidResourceHandle, r.LaunchKernel(r.bind(image(""), "k", oneThread, cuda.PtrArg(0)), s))
	r.refused(cuda.InvalidResourceHandle, r.EventRecord(second, s))
	r.ok(r.EventRecord(second, cuda.DefaultStream))
	r.refused(cuda.InvalidResourceHandle, errOf(r.EventElapsedTime(first, second)))
	r.ok(r.StreamWaitEvent(s, second))

	r.ok(r.StreamDestroy(s))
	r.ok(r.EventDestroy(first))
	r.refused(cuda.InvalidResourceHandle, r.StreamSynchronize(s))
	r.refused(cuda.InvalidResourceHandle, r.StreamDestroy(cuda.DefaultStream))
	r.refused(cuda.InvalidResourceHandle, r.EventSynchronize(first))
}

func TestCapturesFollowTheRules(t *testing.T) {
	r := newRig(t)
	s := must(r.StreamCreate())
	r.refused(cuda.StreamCaptureUnsupported, r.StreamBeginCapture(cuda.DefaultStream))
	r.refused(cuda.IllegalState, errOf(r.StreamEndCapture(s)))
	r.ok(r.StreamBeginCapture(s))
	r.refused(cuda.IllegalState, r.StreamBeginCapture(s))
	r.refused(cuda.StreamCaptureUnsupported, r.DeviceSynchronize())
	r.refused(cuda.StreamCaptureUnsupported, r.StreamSynchronize(s))
	r.refused(cuda.StreamCaptureInvalidated, errOf(r.StreamEndCapture(s)))
	r.ok(r.DeviceSynchronize())

	src := r.pattern(4, cuda.Pinned)
	g := r.captureUpload(src, r.pattern(4, cuda.Mapped), s)
	r.ok(r.FreeHost(src))
	r.ok(r.GraphLaunch(g, s))
	r.refused(cuda.InvalidValue, r.StreamSynchronize(s))
	r.ok(r.GraphDestroy(g))
	r.refused(cuda.InvalidValue, r.GraphLaunch(g, s))
}

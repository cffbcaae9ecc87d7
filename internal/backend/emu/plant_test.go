package emu

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

// step is a call that succeeds in its place in everyCall.
type step struct {
	call cuda.Call
	run  func() error
}

func into[T any](to *T) func(T, error) error {
	return func(value T, err error) error {
		*to = value
		return err
	}
}

// everyCall is a program that makes each call once, and no other.
func everyCall(r *rig) []step {
	var (
		module        *cuda.Module
		host          cuda.Host
		buffer, table cuda.Ptr
		s             cuda.Stream
		event         cuda.Event
		g             cuda.Graph
		launch        cuda.Launch
		node          cuda.KernelNode
		texture       cuda.Texture
	)
	const up = cuda.HostToDevice
	return []step{
		{cuda.CallRegister, func() error { return into(&module)(r.Register(kernels.Symbols)) }},
		{cuda.CallGetVersion, func() error { return errOf(r.Versions()) }},
		{cuda.CallGetDeviceCount, func() error { return errOf(r.DeviceCount()) }},
		{cuda.CallGetDeviceProperties, func() error { return errOf(r.Device(0)) }},
		{cuda.CallSetDevice, func() error { return r.SetDevice(0) }},
		{cuda.CallDeviceEnablePeerAccess, func() error { return r.EnablePeerAccess(1) }},
		{cuda.CallMalloc, func() error { return into(&buffer)(r.Malloc(16)) }},
		{cuda.CallHostAlloc, func() error { return into(&host)(r.MallocHost(16, cuda.Mapped)) }},
		{cuda.CallHostGetDevicePointer, func() error { return errOf(r.MapHost(host)) }},
		{cuda.CallGetSymbolAddress, func() error { return into(&table)(r.GetSymbolAddress(module.Symbols[0])) }},
		{cuda.CallStreamCreate, func() error { return into(&s)(r.StreamCreate()) }},
		{cuda.CallEventCreate, func() error { return into(&event)(r.EventCreate()) }},
		{cuda.CallMemcpy, func() error { return r.Memcpy(buffer, host.Ptr, 16, up) }},
		{cuda.CallMemcpyAsync, func() error { return r.MemcpyAsync(buffer, host.Ptr, 16, up, s) }},
		{cuda.CallMemcpyToSymbol, func() error { return r.MemcpyToSymbol(module.Symbols[0], host.Ptr, 16, 0, up) }},
		{cuda.CallMemcpyFromSymbol, func() error { return r.MemcpyFromSymbol(host.Ptr, module.Symbols[0], 16, 0, cuda.DeviceToHost) }},
		{cuda.CallMemcpyPeerAsync, func() error { return r.MemcpyPeerAsync(table, 0, buffer, 0, 16, s) }},
		{cuda.CallStreamBeginCapture, func() error { return r.StreamBeginCapture(s) }},
		{cuda.CallMemcpyToSymbolAsync, func() error { return r.MemcpyToSymbolAsync(module.Symbols[0], host.Ptr, 16, 0, up, s) }},
		{cuda.CallLaunchKernel, func() error {
			launch = must(r.Bind(must(module.Kernel("peek_constant")), oneThread, cuda.PtrArg(buffer), cuda.Uint32Arg(0), cuda.Uint32Arg(16)))
			return r.LaunchKernel(launch, s)
		}},
		{cuda.CallStreamEndCapture, func() error { return into(&g)(r.StreamEndCapture(s)) }},
		{cuda.CallGraphLaunch, func() error { return r.GraphLaunch(g, s) }},
		{cuda.CallGraphAddKernelNode, func() error { return into(&node)(r.GraphAddKernelNode(launch)) }},
		{cuda.CallGraphExecKernelNodeSetParams, func() error { return r.GraphExecKernelNodeSetParams(node, launch) }},
		{cuda.CallCreateTextureObject, func() error { return into(&texture)(r.CreateTextureObject(buffer, 16)) }},
		{cuda.CallDestroyTextureObject, func() error { return r.DestroyTextureObject(texture) }},
		{cuda.CallEventRecord, func() error { return r.EventRecord(event, s) }},
		{cuda.CallStreamWaitEvent, func() error { return r.StreamWaitEvent(0, event) }},
		{cuda.CallEventSynchronize, func() error { return r.EventSynchronize(event) }},
		{cuda.CallEventElapsedTime, func() error { return errOf(r.EventElapsedTime(event, event)) }},
		{cuda.CallStreamSynchronize, func() error { return r.StreamSynchronize(s) }},
		{cuda.CallDeviceSynchronize, r.DeviceSynchronize},
		{cuda.CallGraphDestroy, func() error { return r.GraphDestroy(g) }},
		{cuda.CallEventDestroy, func() error { return r.EventDestroy(event) }},
		{cuda.CallStreamDestroy, func() error { return r.StreamDestroy(s) }},
		{cuda.CallFreeHost, func() error { return r.FreeHost(host) }},
		{cuda.CallFree, func() error { return r.Free(buffer) }},
		{cuda.CallDeviceDisablePeerAccess, func() error { return r.DisablePeerAccess(1) }},
		{cuda.CallDeviceReset, func() error { return r.DeviceReset() }},
		{cuda.CallCtxCreate, func() error { return errOf(r.ContextCreate(0)) }},
	}
}

func TestADelayLandsInItsCallAlone(t *testing.T) {
	for _, planted := range cuda.Calls() {
		r := newRig(t, "delay."+planted.String()+"=3us")
		var delayed []cuda.Call
		for _, s := range everyCall(r) {
			if r.timed(s.run) > 10*tick {
				delayed = append(delayed, s.call)
			}
			assert.Equal(t, s.call, r.trace.Last())
		}
		assert.Equal(t, []cuda.Call{planted}, delayed)
	}
}

func TestAFailureLandsInItsCallAlone(t *testing.T) {
	for _, planted := range cuda.Calls() {
		r := newRig(t, "fail."+planted.String()+"=46")
		for _, s := range everyCall(r) {
			if s.call == planted {
				assert.ErrorContains(t, s.run(), r.API().Name(planted)+": cudaErrorDevicesUnavailable (46)")
				break
			}
			r.ok(s.run())
		}
	}
}

func TestOnlyAStickyFailurePoisons(t *testing.T) {
	for code, later := range map[string]cudaerr.Code{"2": cudaerr.Success, "700": cudaerr.IllegalAddress} {
		r := newRig(t, "fail.Malloc="+code)
		assert.Error(t, errOf(r.Malloc(4)))
		r.refused(later, r.DeviceSynchronize())
	}
}

func TestDelaysAreExactToHalfAClockRead(t *testing.T) {
	for _, d := range []time.Duration{100, 3000, 3007, 3314, 80 * time.Millisecond} {
		r := newRig(t, "delay.Free="+d.String())
		tolerance := tick / 2
		if d > time.Millisecond {
			tolerance = 2 * tick
		}
		assert.InDelta(t, d, r.timed(func() error { return r.Free(0) }), float64(tolerance))
		assert.Equal(t, d > time.Millisecond, r.clock.slept.Load() > 0, "only long waits sleep")
	}
}

func TestTheContextIsPaidOnceForEachDevice(t *testing.T) {
	r := newRig(t, "context=80ms")
	var paid []cuda.Call
	for _, s := range everyCall(r) {
		if took := r.timed(s.run); took > time.Microsecond {
			assert.InDelta(t, 80*time.Millisecond, took, float64(time.Microsecond))
			paid = append(paid, s.call)
		}
	}
	assert.Equal(t, []cuda.Call{cuda.CallSetDevice, cuda.CallDeviceEnablePeerAccess, cuda.CallCtxCreate}, paid)

	r = newRig(t, "context=80ms")
	src, table := r.pattern(4, cuda.Pageable), r.symbol("constant_table")
	upload := func() error { return r.MemcpyToSymbol(table, src.Ptr, 4, 0, cuda.HostToDevice) }
	assert.InDelta(t, 80*time.Millisecond, r.timed(upload), float64(time.Microsecond))
	assert.Zero(t, r.timed(upload))
}

func TestTransfersQueueOnADeviceAndOverlapAcrossDevices(t *testing.T) {
	const transfer = 50 * time.Microsecond
	r := newRig(t, "devices=8", "transfer=50us")
	src, table := r.pattern(4, cuda.Pinned), r.symbol("constant_table")
	takes := func(transfers time.Duration, f func() error) {
		t.Helper()
		assert.InDelta(t, transfers*transfer, r.timed(f), float64(time.Microsecond))
	}
	onEach := func(f func() error) func() error {
		return func() error {
			for i := 7; i >= 0; i-- {
				r.ok(r.SetDevice(i))
				r.ok(f())
			}
			return nil
		}
	}
	start := func(s cuda.Stream) func() error {
		return func() error { return r.MemcpyToSymbolAsync(table, src.Ptr, 4, 0, cuda.HostToDevice, s) }
	}
	takes(8, onEach(func() error { return r.MemcpyToSymbol(table, src.Ptr, 4, 0, cuda.HostToDevice) }))
	takes(0, onEach(start(0)))
	takes(1, onEach(r.DeviceSynchronize))

	first, second, before, after := must(r.StreamCreate()), must(r.StreamCreate()), must(r.EventCreate()), must(r.EventCreate())
	r.ok(r.EventRecord(before, second))
	takes(0, start(first))
	takes(0, start(second))
	r.ok(r.EventRecord(after, second))
	r.refused(cudaerr.NotReady, errOf(r.EventElapsedTime(before, after)))
	takes(1, func() error { return r.StreamSynchronize(first) })

	r.ok(r.SetDevice(1))
	r.ok(r.StreamWaitEvent(0, after))
	takes(0, start(0))
	takes(1, func() error { return r.EventSynchronize(after) })
	takes(1, r.DeviceSynchronize)
	assert.InDelta(t, 2*transfer, must(r.EventElapsedTime(before, after)), float64(time.Microsecond))
}

func TestCorruptionIsOneByteOfItsCallAlone(t *testing.T) {
	const n, up = 56, cuda.HostToDevice
	for _, planted := range delivering {
		r := newRig(t, "corrupt."+planted.String()+"=1")
		s, table, src, out := must(r.StreamCreate()), r.symbol("constant_table"), r.pattern(n, cuda.Pinned), must(r.MallocHost(n, cuda.Mapped))
		address, buffer := must(r.GetSymbolAddress(table)), must(r.Malloc(n))
		copy(r.memory.find(buffer).Bytes, src.Bytes)
		inTable := r.memory.find(address).Bytes[:n]
		for call, c := range map[cuda.Call]struct {
			run func() error
			dst []byte
		}{
			cuda.CallMemcpy:              {func() error { return r.Memcpy(address, src.Ptr, n, up) }, inTable},
			cuda.CallMemcpyAsync:         {func() error { return r.MemcpyAsync(address, src.Ptr, n, up, s) }, inTable},
			cuda.CallMemcpyToSymbol:      {func() error { return r.MemcpyToSymbol(table, src.Ptr, n, 0, up) }, inTable},
			cuda.CallMemcpyToSymbolAsync: {func() error { return r.MemcpyToSymbolAsync(table, src.Ptr, n, 0, up, s) }, inTable},
			cuda.CallMemcpyPeerAsync:     {func() error { return r.MemcpyPeerAsync(address, 0, buffer, 0, n, s) }, inTable},
			cuda.CallGraphLaunch:         {func() error { return r.GraphLaunch(r.captureUpload(src, out, s), s) }, out.Bytes},
			cuda.CallMemcpyFromSymbol: {func() error {
				copy(inTable, src.Bytes)
				return r.MemcpyFromSymbol(out.Ptr, table, n, 0, cuda.DeviceToHost)
			}, out.Bytes},
			cuda.CallLaunchKernel: {func() error {
				return r.LaunchKernel(r.bind(kernels.Params, "params_64", oneThread, cuda.PtrArg(out.Ptr), cuda.HostArg(src)), s)
			}, out.Bytes},
		} {
			clear(c.dst)
			r.ok(c.run())
			r.ok(r.DeviceSynchronize())
			wrong := 0
			for i := range src.Bytes {
				if c.dst[i] != src.Bytes[i] {
					wrong++
				}
			}
			assert.Equal(t, call == planted, wrong == 1, "%s under corrupt.%s", call, planted)
			assert.LessOrEqual(t, wrong, 1)
		}
	}
}

func TestAHangSleepsForEver(t *testing.T) {
	r := newRig(t, "hang.Free=1")
	naps, ended := 0, make(chan struct{})
	r.timer.sleep = func(time.Duration) {
		naps++
		if naps == 100 {
			runtime.Goexit()
		}
	}
	go func() {
		defer close(ended)
		t.Errorf("the call returned %v", r.Free(0))
	}()
	<-ended
	assert.Equal(t, cuda.CallFree, r.trace.Last())
}

func TestACrashKillsTheProcess(t *testing.T) {
	if os.Getenv("EMU_TEST_CRASH") != "" {
		defer os.Exit(0)
		t.Log(newRig(t, "crash.Free=1").Free(0))
		return
	}
	child := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "EMU_TEST_CRASH=1")
	output, err := child.CombinedOutput()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit)
	assert.Empty(t, output)
}

func TestHotCallsAllocateNothing(t *testing.T) {
	r := newRig(t, "transfer=100ns", "delay.Memcpy=100ns")
	r.ok(r.SetDevice(1))
	s, event, table := must(r.StreamCreate()), must(r.EventCreate()), r.symbol("constant_table")
	src, out, buffer := r.pattern(64, cuda.Pinned), must(r.MallocHost(64, cuda.Mapped)), must(r.Malloc(64))
	launch, g := r.bindPeek("peek_buffer", out.Ptr, 0, 64, cuda.PtrArg(buffer)), r.captureUpload(src, out, s)
	assert.Zero(t, testing.AllocsPerRun(20, func() {
		r.Nop()
		for _, err := range [...]error{
			r.SetDevice(0), r.SetDevice(1), errOf(r.GetSymbolAddress(table)),
			r.Memcpy(buffer, src.Ptr, 64, cuda.HostToDevice), r.MemcpyToSymbol(table, src.Ptr, 64, 0, cuda.HostToDevice),
			r.MemcpyFromSymbol(out.Ptr, table, 64, 0, cuda.DeviceToHost), r.LaunchKernel(launch, s),
			r.MemcpyAsync(buffer, src.Ptr, 64, cuda.HostToDevice, s), r.MemcpyToSymbolAsync(table, src.Ptr, 64, 0, cuda.HostToDevice, s),
			r.MemcpyPeerAsync(buffer, 1, buffer, 1, 64, s), r.GraphLaunch(g, s), r.EventRecord(event, s), r.StreamWaitEvent(s, event),
			r.EventSynchronize(event), r.StreamSynchronize(s), r.DeviceSynchronize(),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}))
}

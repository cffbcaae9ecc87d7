package cuda_test

import (
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/backend"
	"gpubench/internal/backend/emu"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/machine/discover"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// TestConformance holds every back end to the contract of cuda.Runtime. Each
// test gets a fresh one.
func TestConformance(t *testing.T) {
	emulator := func(devices string) func(*testing.T) *rig {
		return func(t *testing.T) *rig {
			settings, err := emu.ParseSettings([]string{"devices=" + devices})
			require.NoError(t, err)
			return newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) { return emu.Open(settings, trace) })
		}
	}
	for name, start := range map[string]func(*testing.T) *rig{
		"cuda":                 func(t *testing.T) *rig { return libcudart.start(t, noLog) },
		"driver":               func(t *testing.T) *rig { return libcuda.start(t, noLog) },
		"emu":                  emulator("2"),
		"cuda with one device": func(t *testing.T) *rig { return libcudart.start(t, noLog, "STANDIN_DEVICES=1") },
	} {
		t.Run(name, func(t *testing.T) { conform(t, start) })
	}
}

// TestConformanceOnAGPU does the same with this machine's own libraries. Their
// contexts outlast a test, and each test gets fresh symbols.
func TestConformanceOnAGPU(t *testing.T) {
	testenv.GPU(t)
	host := discover.Host()
	driver, _ := host.Driver()
	cudart := os.Getenv("GPUBENCH_CUDART")
	if found := host.Runtimes(); cudart == "" && len(found) > 0 {
		cudart = found[0].Path
	}
	for name, library := range map[string]string{backend.CUDA: cudart, backend.Driver: driver.Path, backend.OpenCL: ""} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(t *testing.T) *rig {
				r := newRig(t, func(trace *cuda.Trace) (cuda.Runtime, error) {
					return backend.Open(backend.Config{Name: name, Library: library}, trace)
				})
				r.real = true
				t.Cleanup(func() { assert.NoError(t, errors.Join(r.DeviceSynchronize(), r.SetDevice(0))) })
				return r
			})
		})
	}
}

func conform(t *testing.T, start func(*testing.T) *rig) {
	for _, name := range slices.Sorted(maps.Keys(contract)) {
		t.Run(name, func(t *testing.T) { contract[name](t, start(t)) })
	}
}

var contract = map[string]func(*testing.T, *rig){
	"devices": func(t *testing.T, r *rig) {
		count := r.devices()
		d, err := r.Device(count - 1)
		r.ok(err)
		assert.Equal(t, count-1, d.Ordinal)
		assert.NotEmpty(t, d.Name)
		assert.NotContains(t, d.Peers, d.Ordinal)
		if !r.real {
			assert.True(t, d.Emulated())
			assert.Len(t, d.Peers, count-1)
		}
		for _, ordinal := range []int{-1, count, 1 << 32} {
			r.fails(cudaerr.InvalidDevice, errorOf(r.Device(ordinal)))
			r.fails(cudaerr.InvalidDevice, r.SetDevice(ordinal))
		}
	},

	"host memory is zeroed and page-aligned": func(t *testing.T, r *rig) {
		for _, kind := range []cuda.HostKind{cuda.Pageable, cuda.Pinned, cuda.Mapped} {
			h := r.host(5000, kind)
			assert.Equal(t, make([]byte, 5000), h.Bytes)
			assert.Zero(t, int(h.Ptr)%os.Getpagesize())
			assert.Equal(t, kind, h.Kind)
			r.ok(r.FreeHost(h))
			assert.Error(t, r.FreeHost(h))
		}
		assert.Error(t, errorOf(r.MapHost(r.host(8, cuda.Pageable))))
		assert.Error(t, errorOf(r.MallocHost(-1, cuda.Pinned)))
	},

	"device memory": func(_ *testing.T, r *rig) {
		r.ok(r.Free(0))
		p := r.malloc(64)
		r.ok(r.Free(p))
		r.fails(cudaerr.InvalidValue, r.Free(p))
		r.fails(cudaerr.MemoryAllocation, errorOf(r.Malloc(1<<50)))
		r.ok(r.Free(r.malloc(0)))
	},

	"a symbol copy is the first call": func(t *testing.T, r *rig) {
		src := r.pattern(100, cuda.Pageable, 1)
		r.ok(r.MemcpyToSymbol(r.constant(), src.Ptr, 100, 7, cuda.HostToDevice))
		assert.Equal(t, append(make([]byte, 7), src.Bytes...), r.peekConstant(0, 107))
	},

	"copies go round in every direction": func(t *testing.T, r *rig) {
		for i, kinds := range [][3]cuda.Kind{
			{cuda.HostToDevice, cuda.DeviceToDevice, cuda.DeviceToHost},
			{cuda.Inferred, cuda.Inferred, cuda.Inferred},
		} {
			src, back, last := r.pattern(300, cuda.Pinned, i), r.host(300, cuda.Pageable), r.host(300, cuda.Pageable)
			a, b := r.malloc(300), r.malloc(300)
			r.ok(r.Memcpy(a, src.Ptr, 300, kinds[0]))
			r.ok(r.MemcpyToSymbol(r.constant(), a, 300, 16, kinds[1]))
			r.ok(r.MemcpyFromSymbol(b, r.constant(), 300, 16, kinds[1]))
			r.ok(r.Memcpy(back.Ptr, b, 300, kinds[2]))
			r.ok(r.Memcpy(last.Ptr, back.Ptr, 300, cuda.HostToHost))
			assert.Equal(t, src.Bytes, last.Bytes)
			assert.Equal(t, src.Bytes, r.peekConstant(16, 300))
		}
	},

	"a symbol's address reaches the same bytes": func(t *testing.T, r *rig) {
		table := r.symbol(kernels.Symbols, "device_table")
		p, err := r.GetSymbolAddress(table)
		r.ok(err)
		src, back := r.pattern(64, cuda.Pageable, 2), r.host(64, cuda.Pageable)
		const last = 4<<20 - 64
		r.ok(r.Memcpy(p.Add(last), src.Ptr, 64, cuda.HostToDevice))
		r.ok(r.MemcpyFromSymbol(back.Ptr, table, 64, last, cuda.DeviceToHost))
		assert.Equal(t, src.Bytes, back.Bytes)
		assert.Equal(t, src.Bytes, r.output(kernels.Symbols, "peek_device", 64, u32(last), u32(64)))
	},

	"bad copies are refused and do not linger": func(t *testing.T, r *rig) {
		src, table := r.pattern(64, cuda.Pageable, 3), r.constant()
		r.fails(cudaerr.InvalidValue, r.MemcpyToSymbol(table, src.Ptr, 64, 64<<10-63, cuda.HostToDevice))
		r.fails(cudaerr.InvalidValue, r.MemcpyToSymbolAsync(table, src.Ptr, 1, 64<<10, cuda.HostToDevice, 0))
		r.fails(cudaerr.InvalidValue, r.MemcpyFromSymbol(src.Ptr, table, 64, 1<<63-1, cuda.DeviceToHost))
		r.fails(cudaerr.InvalidValue, r.MemcpyToSymbol(table, src.Ptr, 4, -4, cuda.HostToDevice))
		r.fails(cudaerr.InvalidValue, r.Memcpy(r.malloc(8), src.Ptr, -1, cuda.HostToDevice))
		r.fails(cudaerr.InvalidValue, r.Memcpy(r.malloc(8), src.Ptr, 64, cuda.HostToDevice))
		direction := cudaerr.InvalidMemcpyDirection
		if r.API().Backend == backend.OpenCL {
			direction = cudaerr.InvalidValue // it has no error of that kind
		}
		r.fails(direction, r.MemcpyToSymbol(table, src.Ptr, 4, 0, cuda.DeviceToHost))
		r.fails(direction, r.MemcpyFromSymbol(src.Ptr, table, 4, 0, cuda.HostToDevice))
		r.fails(direction, r.Memcpy(r.malloc(8), src.Ptr, 4, 9))
		r.fails(cudaerr.InvalidSymbol, r.MemcpyToSymbol(cuda.Symbol(src.Ptr), src.Ptr, 4, 0, cuda.HostToDevice))
		r.fails(cudaerr.InvalidSymbol, errorOf(r.GetSymbolAddress(0)))
		assert.Equal(t, make([]byte, 64), r.peekConstant(64<<10-64, 64))
	},

	"each device has its own symbols": func(t *testing.T, r *rig) {
		r.needsTwoDevices()
		src := r.pattern(32, cuda.Pageable, 4)
		r.ok(r.SetDevice(1))
		if d, _ := r.Device(1); slices.Contains(d.Peers, 0) {
			r.ok(r.EnablePeerAccess(0))
			r.ok(r.EnablePeerAccess(0))
		}
		r.ok(r.MemcpyToSymbol(r.constant(), src.Ptr, 32, 0, cuda.HostToDevice))
		assert.Equal(t, src.Bytes, r.peekConstant(0, 32))
		r.ok(r.SetDevice(0))
		assert.Equal(t, make([]byte, 32), r.peekConstant(0, 32))
	},

	"a new thread starts on device 0": func(t *testing.T, r *rig) {
		table := r.constant()
		for round, mine := range []int{0, r.devices() - 1} {
			src := r.pattern(32, cuda.Pinned, round)
			r.ok(r.SetDevice(mine))
			r.ok(elsewhere(func() error { return r.MemcpyToSymbol(table, src.Ptr, 32, 0, cuda.HostToDevice) }))
			r.ok(elsewhere(r.DeviceSynchronize))
			assert.Equal(t, mine == 0, src.Bytes[0] == r.peekConstant(0, 32)[0])
			r.ok(r.SetDevice(0))
			assert.Equal(t, src.Bytes, r.peekConstant(0, 32))
		}
	},

	"threads work at once from a cold start": func(t *testing.T, r *rig) {
		const threads = 8
		src := r.pattern(16*threads, cuda.Pageable, 5)
		devices := sync.OnceValue(func() int { count, _ := r.DeviceCount(); return min(max(count, 1), 2) })
		var all sync.WaitGroup
		for i := range threads {
			all.Go(func() {
				assert.NoError(t, elsewhere(func() error {
					module, err := r.Register(kernels.Symbols)
					if err != nil {
						return err
					}
					table, err := module.Symbol("constant_table")
					return errors.Join(err, r.SetDevice(i%devices()),
						r.MemcpyToSymbol(table, src.Ptr.Add(16*i), 16, 16*i, cuda.HostToDevice), r.DeviceSynchronize())
				}))
			})
		}
		all.Wait()
		for device := range devices() {
			want := make([]byte, 16*threads)
			for i := device; i < threads; i += devices() {
				copy(want[16*i:], src.Bytes[16*i:][:16])
			}
			r.ok(r.SetDevice(device))
			assert.Equal(t, want, r.peekConstant(0, len(want)))
		}
	},

	"an event orders a peer copy after an upload": func(t *testing.T, r *rig) {
		r.needsTwoDevices()
		src, first, upload, uploaded := r.pattern(200, cuda.Pinned, 6), r.malloc(200), r.stream(), r.event()
		r.ok(r.MemcpyAsync(first, src.Ptr, 200, cuda.HostToDevice, upload))
		r.ok(r.EventRecord(uploaded, upload))
		r.ok(r.SetDevice(1))
		second, forward := r.malloc(200), r.stream()
		r.ok(r.StreamWaitEvent(forward, uploaded))
		r.ok(r.MemcpyPeerAsync(second, 1, first, 0, 200, forward))
		r.ok(r.StreamSynchronize(forward))
		assert.Equal(t, src.Bytes, r.peekBuffer(second, 200))
		r.ok(errors.Join(r.StreamDestroy(upload), r.StreamDestroy(forward), r.EventDestroy(uploaded), r.Free(first)))
	},

	// As under "Stream and Event Behavior" in NVIDIA's programming guide.
	"another device's stream takes copies and no kernels": func(t *testing.T, r *rig) {
		if r.API().Backend == backend.OpenCL {
			t.Skip("OpenCL's queues have rules of their own")
		}
		r.needsTwoDevices()
		src, p, far, farEvent := r.pattern(40, cuda.Pinned, 10), r.malloc(40), r.stream(), r.event()
		r.ok(r.SetDevice(1))
		_, out := r.mapped(4)
		near, nearEvent := r.stream(), r.event()
		r.ok(r.MemcpyAsync(p, src.Ptr, 40, cuda.HostToDevice, far))
		r.fails(cudaerr.InvalidResourceHandle, r.LaunchKernel(r.bind(kernels.Spin, "spin", out, u32(1), u32(1)), far))
		r.fails(cudaerr.InvalidResourceHandle, r.EventRecord(nearEvent, far))
		r.ok(errors.Join(r.EventRecord(farEvent, far), r.EventRecord(nearEvent, near)))
		r.ok(errors.Join(r.EventSynchronize(farEvent), r.EventSynchronize(nearEvent)))
		r.fails(cudaerr.InvalidResourceHandle, errorOf(r.EventElapsedTime(farEvent, nearEvent)))
		r.ok(r.SetDevice(0))
		assert.Equal(t, src.Bytes, r.peekBuffer(p, 40))
	},

	"events time completed work": func(t *testing.T, r *rig) {
		start, end, s := r.event(), r.event(), r.stream()
		r.fails(cudaerr.InvalidResourceHandle, errorOf(r.EventElapsedTime(start, end)))
		r.ok(r.EventRecord(start, s))
		r.ok(r.MemcpyToSymbolAsync(r.constant(), r.host(64<<10, cuda.Pinned).Ptr, 64<<10, 0, cuda.HostToDevice, s))
		r.ok(r.EventRecord(end, s))
		r.ok(r.EventSynchronize(end))
		elapsed, err := r.EventElapsedTime(start, end)
		r.ok(err)
		assert.Positive(t, elapsed)
	},

	"a graph rereads its source": func(t *testing.T, r *rig) {
		src, s := r.host(48, cuda.Pinned), r.stream()
		h, out := r.mapped(48)
		peek := r.bind(kernels.Symbols, "peek_constant", out, u32(0), u32(48))
		r.ok(r.StreamBeginCapture(s))
		r.ok(r.MemcpyToSymbolAsync(r.constant(), src.Ptr, 48, 0, cuda.HostToDevice, s))
		r.ok(r.LaunchKernel(peek, s))
		graph, err := r.StreamEndCapture(s)
		r.ok(err)
		for seed := range 2 {
			copy(src.Bytes, r.pattern(48, cuda.Pageable, seed).Bytes)
			r.ok(r.GraphLaunch(graph, s))
			r.ok(r.AwaitHost(h))
			assert.Equal(t, src.Bytes, h.Bytes)
		}
		r.ok(r.GraphDestroy(graph))
		r.fails(cudaerr.StreamCaptureUnsupported, r.StreamBeginCapture(cuda.DefaultStream))
	},

	"a HostArg is read at each launch and any other argument at Bind": func(t *testing.T, r *rig) {
		live := r.pattern(56, cuda.Pageable, 7)
		fixed := append([]byte(nil), live.Bytes...)
		h, out := r.mapped(56)
		byHost := r.bind(kernels.Params, "params_64", out, cuda.HostArg(live))
		byValue := r.bind(kernels.Params, "params_64", out, cuda.Arg{Value: live.Bytes})
		live.Bytes[55]++
		for launch, want := range map[cuda.Launch][]byte{byHost: live.Bytes, byValue: fixed} {
			r.ok(r.LaunchKernel(launch, cuda.DefaultStream))
			r.Unbind(launch)
			r.ok(r.AwaitHost(h))
			assert.Equal(t, want, h.Bytes)
			assert.Error(t, r.LaunchKernel(launch, cuda.DefaultStream))
		}
	},

	"parameters fill their limit": func(t *testing.T, r *rig) {
		src := r.pattern(32756, cuda.Pageable, 8)
		assert.Equal(t, src.Bytes, r.output(kernels.LargeParams, "params_32764", 32756, cuda.HostArg(src)))
	},

	"bad launches are refused": func(t *testing.T, r *rig) {
		_, out := r.mapped(4)
		spin := r.kernel(kernels.Spin, "spin")
		try := func(k cuda.Kernel, shape cuda.Shape, args ...cuda.Arg) error {
			launch, err := r.Bind(k, shape, args...)
			if err != nil {
				return err
			}
			return r.LaunchKernel(launch, cuda.DefaultStream)
		}
		assert.Error(t, try(0, shape, out, u32(1), u32(1)))
		assert.Error(t, try(spin, shape, out, u32(1)))
		assert.Error(t, try(spin, shape, out, u32(1), cuda.Uint64Arg(1)))
		shapes := []cuda.Shape{{Threads: 1}, {Blocks: 1, Threads: 1 << 16}}
		if r.API().Backend != backend.OpenCL { // whose limits are the device's own
			shapes = append(shapes, cuda.Shape{Blocks: 1, Threads: 1025}, cuda.Shape{Blocks: 1<<32 + 1, Threads: 1})
		}
		for _, bad := range shapes {
			assert.Error(t, try(spin, bad, out, u32(1), u32(1)), "%v", bad)
		}
		assert.Equal(t, uint32(270369), binary.LittleEndian.Uint32(r.output(kernels.Spin, "spin", 4, u32(1), u32(1))))
	},

	"a kernel that faults poisons the process": func(t *testing.T, r *rig) {
		if r.real {
			testenv.Skip(t, "a fault on a shared GPU can end other people's jobs")
		}
		r.ok(r.LaunchKernel(r.bind(kernels.Spin, "spin", cuda.PtrArg(16), u32(1), u32(1)), cuda.DefaultStream))
		r.fails(cudaerr.IllegalAddress, r.DeviceSynchronize())
		r.fails(cudaerr.IllegalAddress, errorOf(r.Malloc(8)))
	},

	"an extern variable is one only when linked": func(t *testing.T, r *rig) {
		src := r.pattern(4, cuda.Pageable, 9)
		for _, image := range []*cuda.Image{kernels.ExternOwner, kernels.ExternLinked} {
			r.ok(r.MemcpyToSymbol(r.symbol(image, "shared_value"), src.Ptr, 4, 0, cuda.HostToDevice))
			assert.Equal(t, src.Bytes, r.output(image, "read_in_owner", 4))
		}
		assert.Equal(t, src.Bytes, r.output(kernels.ExternLinked, "read_in_user", 4))
		assert.Equal(t, make([]byte, 4), r.output(kernels.ExternUser, "read_in_user", 4))
	},

	"a replay makes the recorded calls again": func(t *testing.T, r *rig) {
		if !r.API().Replays {
			t.Skip("this back end is timed from Go")
		}
		table, src, buffer := r.constant(), r.pattern(64, cuda.Pageable, 11), r.malloc(64)
		calls := func() error {
			return errors.Join(errorOf(r.GetSymbolAddress(table)), r.MemcpyToSymbol(table, src.Ptr, 64, 0, cuda.HostToDevice),
				r.Memcpy(buffer, src.Ptr, 64, cuda.HostToDevice), r.DeviceSynchronize())
		}
		r.ok(calls())
		replay, err := r.Record(calls)
		r.ok(err)
		copy(src.Bytes, r.pattern(64, cuda.Pageable, 12).Bytes)
		elapsed, err := replay()
		r.ok(err)
		assert.Positive(t, elapsed)
		assert.Equal(t, cuda.CallDeviceSynchronize, r.trace.Last())
		assert.Equal(t, src.Bytes, r.peekConstant(0, 64))

		r.ok(r.Free(buffer))
		_, err = replay()
		r.fails(cudaerr.InvalidValue, err)
		assert.ErrorContains(t, err, r.API().Name(cuda.CallMemcpy))
		assert.Equal(t, cuda.CallMemcpy, r.trace.Last())
	},

	"an image without its cubins is compiled": func(t *testing.T, r *rig) {
		r.LoadPTX()
		src := r.pattern(64, cuda.Pageable, 13)
		err := r.MemcpyToSymbol(r.constant(), src.Ptr, 64, 0, cuda.HostToDevice)
		if r.real && cuda.CodeOf(err) == cudaerr.UnsupportedPtxVersion {
			testenv.Skip(t, err.Error())
		}
		r.ok(err)
		assert.Equal(t, src.Bytes, r.peekConstant(0, 64))
	},

	"an image registers once": func(t *testing.T, r *rig) {
		assert.Same(t, r.module(kernels.Spin), r.module(kernels.Spin))
	},

	"hot calls are traced and allocate nothing": func(t *testing.T, r *rig) {
		table, src, p, s, e := r.constant(), r.host(64, cuda.Pinned), r.malloc(64), r.stream(), r.event()
		_, out := r.mapped(4)
		spin := r.bind(kernels.Spin, "spin", out, u32(1), u32(1))
		r.ok(errors.Join(r.StreamBeginCapture(s), r.LaunchKernel(spin, s)))
		graph, err := r.StreamEndCapture(s)
		r.ok(err)
		last := r.devices() - 1
		r.ok(r.SetDevice(last))
		far := r.malloc(64)
		r.ok(r.SetDevice(0))
		for call, hot := range map[cuda.Call]func() error{
			cuda.CallSetDevice:           func() error { r.Nop(); return r.SetDevice(0) },
			cuda.CallMemcpy:              func() error { return r.Memcpy(p, src.Ptr, 64, cuda.HostToDevice) },
			cuda.CallMemcpyAsync:         func() error { return r.MemcpyAsync(p, src.Ptr, 64, cuda.HostToDevice, s) },
			cuda.CallMemcpyToSymbol:      func() error { return r.MemcpyToSymbol(table, src.Ptr, 64, 0, cuda.HostToDevice) },
			cuda.CallMemcpyToSymbolAsync: func() error { return r.MemcpyToSymbolAsync(table, src.Ptr, 64, 0, cuda.HostToDevice, s) },
			cuda.CallMemcpyFromSymbol:    func() error { return r.MemcpyFromSymbol(src.Ptr, table, 64, 0, cuda.DeviceToHost) },
			cuda.CallMemcpyPeerAsync:     func() error { return r.MemcpyPeerAsync(far, last, p, 0, 64, s) },
			cuda.CallGetSymbolAddress:    func() error { return errorOf(r.GetSymbolAddress(table)) },
			cuda.CallLaunchKernel:        func() error { return r.LaunchKernel(spin, s) },
			cuda.CallGraphLaunch:         func() error { return r.GraphLaunch(graph, s) },
			cuda.CallEventRecord:         func() error { return r.EventRecord(e, s) },
			cuda.CallStreamWaitEvent:     func() error { return r.StreamWaitEvent(s, e) },
			cuda.CallEventSynchronize:    func() error { return r.EventSynchronize(e) },
			cuda.CallStreamSynchronize:   func() error { return r.StreamSynchronize(s) },
			cuda.CallDeviceSynchronize:   r.DeviceSynchronize,
		} {
			r.ok(hot())
			assert.Equal(t, call, r.trace.Last())
			if !raceDetector {
				assert.Zero(t, testing.AllocsPerRun(50, func() { err = errors.Join(hot(), r.DeviceSynchronize()) }), "%v", call)
				r.ok(err)
			}
		}
	},
}

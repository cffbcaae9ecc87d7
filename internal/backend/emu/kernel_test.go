package emu

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

func TestEveryShippedKernelDecodes(t *testing.T) {
	require.NotEmpty(t, kernels.All())
	for _, image := range kernels.All() {
		t.Run(image.Name, func(t *testing.T) {
			assert.True(t, image.Fits(capability))
			program, err := link(image)
			require.NoError(t, err)
			require.Len(t, program.Kernels, len(image.Kernels))
			for _, k := range program.Kernels {
				assert.NoError(t, k.Decode())
			}
		})
	}
}

func TestKernelsReadWhatWasCopied(t *testing.T) {
	r := newRig(t)
	for name, kernel := range map[string]string{"constant_table": "peek_constant", "device_table": "peek_device"} {
		for _, span := range []struct{ offset, bytes int }{{0, 4}, {16, 4099}, {3, 1000}, {0, 64 << 10}} {
			src := r.pattern(span.bytes, cuda.Pageable)
			require.NoError(t, r.MemcpyToSymbol(r.symbol(name), src.Ptr, span.bytes, span.offset, cuda.HostToDevice))
			assert.Equal(t, src.Bytes, r.peek(kernel, span.offset, span.bytes), "%s %+v", name, span)
		}
	}
}

// image makes an image of one kernel "k" that takes a pointer.
func image(body string) *cuda.Image {
	return &cuda.Image{
		Name:    "test",
		PTX:     []string{".entry k(.param .u64 p) .maxntid 64 { .reg .b64 %rd<2>; ld.param.u64 %rd0, [p]; " + body + " }"},
		Kernels: []cuda.KernelSpec{{Name: "k", Params: []int{8}}},
	}
}

var oneThread = cuda.Shape{Blocks: 1, Threads: 1}

const touch = "st.global.u64 [%rd0], 1;"

func TestEachDeviceHasItsOwnSymbols(t *testing.T) {
	r := newRig(t)
	src, table := r.pattern(64, cuda.Pageable), r.symbol("constant_table")
	r.ok(r.MemcpyToSymbol(table, src.Ptr, 64, 0, cuda.HostToDevice))
	first := must(r.GetSymbolAddress(table))

	r.ok(r.SetDevice(1))
	r.ok(r.EnablePeerAccess(0))
	assert.Equal(t, make([]byte, 64), r.peek("peek_constant", 0, 64))
	r.ok(r.MemcpyPeerAsync(must(r.GetSymbolAddress(table)), 1, first, 0, 64, cuda.DefaultStream))
	assert.Equal(t, src.Bytes, r.peek("peek_constant", 0, 64))

	back := must(r.MallocHost(60, cuda.Pageable))
	r.ok(r.MemcpyFromSymbol(back.Ptr, table, 60, 4, cuda.DeviceToHost))
	assert.Equal(t, src.Bytes[4:], back.Bytes)
}

func TestAKernelReachesAPeerOnlyWithAccess(t *testing.T) {
	for access, want := range map[bool]cudaerr.Code{true: cudaerr.Success, false: cudaerr.IllegalAddress} {
		r := newRig(t)
		launch := r.bind(image(touch), "k", oneThread, cuda.PtrArg(must(r.Malloc(8))))
		r.ok(r.SetDevice(1))
		if access {
			r.ok(r.EnablePeerAccess(0))
			r.ok(r.EnablePeerAccess(0))
		}
		r.ok(r.LaunchKernel(launch, cuda.DefaultStream))
		r.refused(want, r.DeviceSynchronize())
	}
}

func TestFaultsAreStickyAndArriveAtTheNextWait(t *testing.T) {
	for name, c := range map[string]struct {
		body    string
		pointer func(r *rig) cuda.Ptr
		code    cudaerr.Code
	}{
		"pageable": {touch, func(r *rig) cuda.Ptr { return r.pattern(8, cuda.Pageable).Ptr }, cudaerr.IllegalAddress},
		"freed": {touch, func(r *rig) cuda.Ptr {
			p := must(r.Malloc(8))
			r.ok(r.Free(p))
			return p
		}, cudaerr.IllegalAddress},
		"misaligned": {touch, func(r *rig) cuda.Ptr { return must(r.Malloc(16)).Add(4) }, cudaerr.MisalignedAddress},
		"trap":       {"trap;", func(*rig) cuda.Ptr { return 0 }, cudaerr.LaunchFailure},
		"runaway": {"L: bra L;", func(r *rig) cuda.Ptr {
			r.timer.now = func() time.Duration { return time.Duration(r.clock.elapsed.Add(int64(time.Second))) }
			return 0
		}, cudaerr.LaunchTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.LaunchKernel(r.bind(image(c.body), "k", oneThread, cuda.PtrArg(c.pointer(r))), cuda.DefaultStream))
			r.refused(c.code, r.DeviceSynchronize())
			r.refused(c.code, r.SetDevice(1))
			assert.ErrorContains(t, r.Free(0), "kernel k: PTX line 1")
		})
	}
}

func TestUnusableImagesAreRefusedOnFirstUse(t *testing.T) {
	noPTX, misdeclared := image(""), image("")
	noPTX.PTX, misdeclared.Symbols = nil, []cuda.SymbolSpec{{Name: "absent", Bytes: 4}}
	r := newRig(t)
	for im, want := range map[*cuda.Image]string{
		noPTX:                      "cudaErrorNoKernelImageForDevice",
		misdeclared:                "no variable absent",
		image("wgmma.fence.sync;"): `cudaErrorInvalidPtx (218): kernel k: PTX line 1: unknown instruction "wgmma.fence.sync"`,
	} {
		assert.ErrorContains(t, r.LaunchKernel(r.bind(im, "k", oneThread, cuda.PtrArg(0)), cuda.DefaultStream), want)
	}
	r.ok(r.DeviceSynchronize())
}

func TestModulesLoadLazilyUnlessAskedNotTo(t *testing.T) {
	for mode, want := range map[cuda.Loading]bool{"": false, cuda.Lazy: false, cuda.Eager: true} {
		t.Setenv("CUDA_MODULE_LOADING", string(mode))
		r := newRig(t)
		assert.Same(t, must(r.Register(kernels.Symbols)), must(r.Register(kernels.Symbols)))
		r.ok(r.Free(0))
		assert.Equal(t, want, r.memory.used[0] > 0, mode)
		assert.Zero(t, r.memory.used[1])
	}
}

func TestWorkRunsInOrderWhenWaitedFor(t *testing.T) {
	r := newRig(t)
	s, table := must(r.StreamCreate()), r.symbol("constant_table")
	first, second, out := r.pattern(16, cuda.Pinned), r.pattern(16, cuda.Pinned), must(r.MallocHost(48, cuda.Mapped))
	third := r.pattern(16, cuda.Pageable)
	want := slices.Concat(first.Bytes, second.Bytes, third.Bytes)
	for i, src := range []cuda.Host{first, second, third} {
		r.ok(r.MemcpyToSymbolAsync(table, src.Ptr, 16, 0, cuda.HostToDevice, s))
		r.ok(r.LaunchKernel(r.bindPeek("peek_constant", out.Ptr.Add(16*i), 0, 16), s))
		assert.Equal(t, make([]byte, 16), out.Bytes[16*i:][:16], "the launch has returned first")
	}
	clear(third.Bytes)
	r.ok(r.StreamSynchronize(s))
	assert.Equal(t, want, out.Bytes)
}

func TestTheQueueIsBounded(t *testing.T) {
	r := newRig(t)
	out := must(r.MallocHost(8, cuda.Mapped))
	launch := r.bind(image("red.global.add.u64 [%rd0], 1;"), "k", oneThread, cuda.PtrArg(out.Ptr))
	for range queueDepth + 3 {
		r.ok(r.LaunchKernel(launch, cuda.DefaultStream))
	}
	assert.EqualValues(t, queueDepth, binary.LittleEndian.Uint64(out.Bytes))
	r.ok(r.AwaitHost(out))
	assert.EqualValues(t, queueDepth+3, binary.LittleEndian.Uint64(out.Bytes))
}

func TestALaunchReadsHostArgumentsAndAGraphKeepsThem(t *testing.T) {
	r := newRig(t)
	s, arg, out := must(r.StreamCreate()), r.pattern(248, cuda.Pageable), must(r.MallocHost(248, cuda.Mapped))
	launch := r.bind(kernels.Params, "params_256", oneThread, cuda.PtrArg(out.Ptr), cuda.HostArg(arg))
	captured := slices.Clone(arg.Bytes)
	r.ok(r.StreamBeginCapture(s))
	r.ok(r.LaunchKernel(launch, s))
	g := must(r.StreamEndCapture(s))

	must(r.random.Read(arg.Bytes))
	launched := slices.Clone(arg.Bytes)
	r.ok(r.LaunchKernel(launch, s))
	clear(arg.Bytes)
	r.ok(r.StreamSynchronize(s))
	assert.Equal(t, launched, out.Bytes)

	r.ok(r.GraphLaunch(g, s))
	r.ok(r.StreamSynchronize(s))
	assert.Equal(t, captured, out.Bytes)
}

// captureUpload records an upload of src and a kernel that reads it back into out.
func (r *rig) captureUpload(src, out cuda.Host, s cuda.Stream) cuda.Graph {
	r.ok(r.StreamBeginCapture(s))
	r.ok(r.MemcpyToSymbolAsync(r.symbol("constant_table"), src.Ptr, len(src.Bytes), 0, cuda.HostToDevice, s))
	r.ok(r.LaunchKernel(r.bindPeek("peek_constant", out.Ptr, 0, len(src.Bytes)), s))
	return must(r.StreamEndCapture(s))
}

func TestAGraphRereadsItsSource(t *testing.T) {
	r := newRig(t)
	s, src, out := must(r.StreamCreate()), r.pattern(100, cuda.Pinned), must(r.MallocHost(100, cuda.Mapped))
	g := r.captureUpload(src, out, s)
	assert.Equal(t, make([]byte, 100), r.peek("peek_constant", 0, 100), "a capture runs nothing")
	for range 2 {
		must(r.random.Read(src.Bytes))
		r.ok(r.GraphLaunch(g, s))
		r.ok(r.StreamSynchronize(s))
		assert.Equal(t, src.Bytes, out.Bytes)
	}
}

package opencl

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

// Each kernel that an image has in OpenCL C must take the CUDA kernel's
// arguments and find its constants. Launching them is left to the experiments.
func TestEveryProgramFitsItsImage(t *testing.T) {
	r := newRig(t)
	b := r.Runtime.(*backend)
	d, err := b.lockDevice(0)
	r.ok(err)
	defer d.Unlock()
	for _, image := range kernels.All() {
		module, err := r.Register(image)
		if image.OpenCL == "" {
			assert.ErrorIs(t, err, errors.ErrUnsupported)
			continue
		}
		r.ok(err)
		var found int
		for i, spec := range image.Kernels {
			l := &launch{kernel: b.kernels.Get(module.Kernels[i])}
			for _, bytes := range spec.Params {
				l.args = append(l.args, cuda.Arg{Value: make([]byte, bytes)})
			}
			if _, err := b.instance(d, l); !errors.Is(err, errors.ErrUnsupported) {
				assert.NoError(t, err, spec.Name)
				found++
			}
		}
		assert.Positive(t, found, image.Name)
	}
}

func TestHostArgumentsAreReadAtEachLaunch(t *testing.T) {
	r := newRig(t)
	src, out := r.host(56, cuda.Pageable, 0), r.host(56, cuda.Mapped, 0)
	launch := r.bind(kernels.Params, "params_64", r.mapHost(out), cuda.HostArg(src))
	for seed := range byte(2) {
		fill(src.Bytes, seed)
		r.ok(errors.Join(r.LaunchKernel(launch, cuda.DefaultStream), r.AwaitHost(out)))
		assert.Equal(t, src.Bytes, out.Bytes)
	}
}

// A chase that ignored lanes would have an address that is the same for all
// work-items, which a GPU's compiler may load by another path.
func TestEachWorkItemChasesFromItsOwnLink(t *testing.T) {
	r := newRig(t)
	const bytes, start, lanes = 64, 16, 3
	links, chain := r.host(bytes, cuda.Pageable, 0), r.malloc(bytes)
	for at := 0; at < bytes; at += 8 {
		binary.LittleEndian.PutUint64(links.Bytes[at:], uint64(chain.Add(at)))
	}
	r.ok(r.Memcpy(chain, links.Ptr, bytes, cuda.HostToDevice))
	course, err := binary.Append(nil, binary.LittleEndian, []uint32{0, start, lanes, 0, 1})
	r.ok(err)
	layout, err := binary.Append(nil, binary.LittleEndian, []uint32{1, 1, bytes})
	r.ok(err)
	out := r.output(16*(lanes+1), kernels.ReadLatency, "chase_global", cuda.Arg{Value: course}, cuda.PtrArg(chain), cuda.Arg{Value: layout})
	for item := range lanes + 1 {
		assert.EqualValues(t, start+8*item, binary.LittleEndian.Uint32(out[16*item:]))
	}
}

func TestAPointerIntoABuffer(t *testing.T) {
	r := newRig(t)
	src, buffer := r.host(8192, cuda.Pageable, 5), r.malloc(8192)
	r.ok(r.Memcpy(buffer, src.Ptr, 8192, cuda.HostToDevice))
	assert.Equal(t, src.Bytes[4097:], r.peekBuffer(buffer.Add(4096), 1, 4095))
	assert.Zero(t, uint32(buffer), "the low half of an address is the offset")
}

func TestBadLaunchesAreRefused(t *testing.T) {
	r := newRig(t)
	launch := func(name string, out cuda.Ptr) error {
		return r.LaunchKernel(r.bind(kernels.Symbols, name, cuda.PtrArg(out), number(0), number(4)), cuda.DefaultStream)
	}
	assert.ErrorIs(t, launch("peek_device", r.malloc(4)), errors.ErrUnsupported)
	assert.ErrorContains(t, launch("peek_constant", r.malloc(8).Add(1)), "clCreateSubBuffer: CL_MISALIGNED_SUB_BUFFER_OFFSET")
	assert.ErrorContains(t, launch("peek_constant", r.host(4, cuda.Pageable, 0).Ptr), "argument 0 lies in no buffer")
	assert.ErrorContains(t, r.LaunchKernel(999, cuda.DefaultStream), "no such launch")

	out, err := r.Malloc(4)
	r.ok(err)
	args := []cuda.Arg{cuda.PtrArg(out), number(0), number(4)}
	stale := r.bind(kernels.Symbols, "peek_constant", args...)
	r.ok(r.LaunchKernel(stale, cuda.DefaultStream))

	peek := r.kernel(kernels.Symbols, "peek_constant")
	wide, err := r.Bind(peek, cuda.Shape{Blocks: 1, Threads: 1 << 20}, args...)
	r.ok(err)
	assert.Equal(t, cudaerr.InvalidConfiguration, cuda.CodeOf(r.LaunchKernel(wide, cuda.DefaultStream)))
	_, err = r.Bind(peek, cuda.Shape{}, args...)
	assert.Equal(t, cudaerr.InvalidConfiguration, cuda.CodeOf(err))
	_, err = r.Bind(peek, cuda.Shape{Blocks: 1, Threads: 1}, args[:2]...)
	assert.ErrorContains(t, err, "peek_constant takes arguments of [8 4 4] bytes, not [8 4]")

	r.ok(r.Free(out))
	assert.ErrorContains(t, r.LaunchKernel(stale, cuda.DefaultStream), "has been freed")
}

func TestABuildFailureCarriesTheLog(t *testing.T) {
	r := newRig(t)
	broken := &cuda.Image{Name: "broken", OpenCL: "__kernel void k() { undeclared = 1; }", Kernels: []cuda.KernelSpec{{Name: "k"}}}
	err := r.LaunchKernel(r.bind(broken, "k"), cuda.DefaultStream)
	assert.Regexp(t, `^clBuildProgram: CL_BUILD_PROGRAM_FAILURE \(-11\): broken.cl: .*'undeclared'.*$`, err)
	assert.Equal(t, cudaerr.InvalidKernelImage, cuda.CodeOf(err))
}

// The spans of two commands lie side by side within the span of both, and a
// span leaves out what the queue did before its first event.
func TestEventsSpanTheCommandsBetweenThem(t *testing.T) {
	r := newRig(t)
	s, dst, src := r.stream(), r.malloc(1<<20), r.host(1<<20, cuda.Pinned, 1)
	marks := []cuda.Event{r.event(), r.event(), r.event()}
	_, err := r.EventElapsedTime(marks[0], marks[1])
	assert.Equal(t, cudaerr.InvalidResourceHandle, cuda.CodeOf(err))
	for range 2 {
		for _, mark := range marks {
			r.ok(errors.Join(r.MemcpyAsync(dst, src.Ptr, 1<<20, cuda.HostToDevice, s), r.EventRecord(mark, s)))
		}
		r.ok(r.EventSynchronize(marks[2]))
		first, err1 := r.EventElapsedTime(marks[0], marks[1])
		second, err2 := r.EventElapsedTime(marks[1], marks[2])
		both, err3 := r.EventElapsedTime(marks[0], marks[2])
		r.ok(errors.Join(err1, err2, err3))
		assert.Positive(t, first)
		assert.Positive(t, second)
		assert.Less(t, first+second, both, "the gap between the commands is in neither span")
	}
	r.ok(errors.Join(r.EventRecord(marks[0], s), r.EventRecord(marks[1], s), r.StreamSynchronize(s)))
	idle, err := r.EventElapsedTime(marks[0], marks[1])
	r.ok(err)
	assert.GreaterOrEqual(t, int64(idle), int64(0))
}

func TestAStreamWaitsForAnEvent(t *testing.T) {
	r := newRig(t)
	const steps = 5_000_000
	want := uint32(1)
	for range steps {
		want ^= want << 13
		want ^= want >> 17
		want ^= want << 5
	}
	busy, done := r.stream(), r.event()
	near := r.stream()
	r.ok(r.SetDevice(1))
	far := r.stream()
	r.ok(r.SetDevice(0))
	for _, waiter := range []cuda.Stream{near, far} {
		out, result := r.malloc(4), r.host(4, cuda.Pinned, 0)
		r.ok(r.LaunchKernel(r.bind(kernels.Spin, "spin", cuda.PtrArg(out), number(1), number(steps)), busy))
		r.ok(r.MemcpyAsync(result.Ptr, out, 4, cuda.DeviceToHost, busy))
		r.ok(errors.Join(r.EventRecord(done, busy), r.StreamWaitEvent(waiter, done), r.StreamSynchronize(waiter)))
		assert.Equal(t, int(want), info(result.Bytes).number())
	}
}

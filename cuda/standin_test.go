package cuda_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/kernels"
)

// Other tests prove something only as far as the stand-ins are as strict, and
// misbehave as much, as they claim.

func TestStandInsWorkOnlyWhenWaitedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		src, s := r.pattern(16, cuda.Pageable, 1), r.stream()
		want := bytes.Clone(src.Bytes)
		h, out := r.mapped(16)
		peek := r.bind(kernels.Symbols, "peek_constant", out, u32(0), u32(16))
		r.ok(r.MemcpyToSymbol(r.constant(), src.Ptr, 16, 0, cuda.HostToDevice))
		clear(src.Bytes)
		r.ok(r.LaunchKernel(peek, s))
		r.ok(r.StreamSynchronize(s))
		assert.Equal(t, make([]byte, 16), h.Bytes, "the stream does not wait for the copy")
		r.ok(r.LaunchKernel(peek, cuda.DefaultStream))
		assert.Equal(t, make([]byte, 16), h.Bytes, "nothing has waited for the kernel")
		r.ok(r.AwaitHost(h))
		assert.Equal(t, want, h.Bytes)
	})
}

func TestStandInsKeepDevicesApart(t *testing.T) {
	onBoth(t, func(t *testing.T, l library) {
		r := l.start(t)
		buffer, s := r.malloc(16), r.stream()
		r.ok(r.SetDevice(1))
		_, out := r.mapped(16)
		peek := r.bind(kernels.Symbols, "peek_buffer", out, cuda.PtrArg(buffer), u32(0), u32(16))
		r.fails(cudaerr.InvalidResourceHandle, r.LaunchKernel(peek, s))
		r.fails(cudaerr.InvalidResourceHandle, r.EventRecord(r.event(), s))
		r.ok(r.LaunchKernel(peek, cuda.DefaultStream))
		r.fails(cudaerr.IllegalAddress, r.DeviceSynchronize())
	})
}

// upload copies a pattern to a symbol, and returns the pattern.
func (r *rig) upload(image *cuda.Image, name string, size int) []byte {
	src := r.pattern(size, cuda.Pinned, 1)
	r.ok(r.MemcpyToSymbol(r.symbol(image, name), src.Ptr, size, 0, cuda.HostToDevice))
	return src.Bytes
}

func TestEachMisbehaviourBreaksItsRule(t *testing.T) {
	secondDeviceIsZero := func(r *rig) bool {
		r.upload(kernels.Symbols, "constant_table", 8)
		r.ok(r.SetDevice(1))
		r.ok(r.EnablePeerAccess(0))
		return binary.LittleEndian.Uint64(r.peekConstant(0, 8)) == 0
	}
	for setting, holds := range map[string]func(*rig) bool{
		"STANDIN_MISBEHAVE=shared-symbols": secondDeviceIsZero,
		"STANDIN_MISBEHAVE=peer-symbols":   secondDeviceIsZero,
		"STANDIN_MISBEHAVE=wrong-address": func(r *rig) bool {
			want := r.upload(kernels.Symbols, "device_table", 8)
			p, err := r.GetSymbolAddress(r.symbol(kernels.Symbols, "device_table"))
			r.ok(err)
			return bytes.Equal(want, r.peekBuffer(p, 8))
		},
		"STANDIN_MISBEHAVE=short-pointers": func(r *rig) bool {
			return bytes.Equal(r.upload(kernels.Pointer, "buffer_pointer", 8), r.output(kernels.Pointer, "peek_pointer", 8, u32(0), u32(8)))
		},
		"STANDIN_MISBEHAVE=merged-externs": func(r *rig) bool {
			return !bytes.Equal(r.upload(kernels.ExternOwner, "shared_value", 4), r.output(kernels.ExternUser, "read_in_user", 4))
		},
		"STANDIN_MISBEHAVE=split-externs": func(r *rig) bool {
			return bytes.Equal(r.upload(kernels.ExternLinked, "shared_value", 4), r.output(kernels.ExternLinked, "read_in_user", 4))
		},
		"STANDIN_MISBEHAVE=no-bounds": func(r *rig) bool {
			return r.MemcpyToSymbol(r.constant(), r.host(8, cuda.Pinned).Ptr, 8, 64<<10-4, cuda.HostToDevice) != nil
		},
		"STANDIN_MISBEHAVE=names-as-symbols": func(r *rig) bool {
			name := r.host(64, cuda.Pageable)
			copy(name.Bytes, "constant_table")
			r.constant()
			return r.MemcpyToSymbol(cuda.Symbol(name.Ptr), name.Ptr, 8, 0, cuda.HostToDevice) != nil
		},
		"STANDIN_CORRUPT=cudaMemcpyToSymbol": func(r *rig) bool {
			return bytes.Equal(r.upload(kernels.Symbols, "constant_table", 8), r.peekConstant(0, 8))
		},
	} {
		t.Run(setting, func(t *testing.T) {
			assert.True(t, holds(libcudart.start(t)))
			assert.False(t, holds(libcudart.start(t, setting)))
		})
	}
}

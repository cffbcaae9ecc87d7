package cuda

import (
	"encoding/binary"

	"gpubench/internal/ffi"
)

// The words of a resource's description that the runtime and the driver share.
// It is the union's member for linear memory.
const (
	resourceLinear = 2
	// descriptionBytes is more than any version's description of a resource or a
	// texture takes. What is not set must be zero.
	descriptionBytes = 256
)

func (r *libcudart) CreateTextureObject(p Ptr, bytes int) (Texture, error) {
	// A cudaChannelFormatDesc gives the bits of four channels and their kind. All
	// the defaults of a cudaTextureDesc fit.
	const unsigned = 1
	return r.createTexture(p, []uint32{32, 0, 0, 0, unsigned, 0}, bytes, 0)
}

func (d *libcuda) CreateTextureObject(p Ptr, bytes int) (Texture, error) {
	// The driver takes a CUarray_format and a count of channels, and would turn
	// integers into fractions without CU_TRSF_READ_AS_INTEGER.
	const unsignedInt32, readAsInteger = 3, 1
	return d.createTexture(p, []uint32{unsignedInt32, 1}, bytes, readAsInteger)
}

// createTexture describes the memory with format between its address and its
// size. flags is the fifth word of the texture's description.
func (b *binding) createTexture(p Ptr, format []uint32, bytes int, flags uint32) (Texture, error) {
	if bytes < 0 {
		return 0, b.negative(CallCreateTextureObject, bytes, 0)
	}
	var texture uint64
	err := withBuffer(2*descriptionBytes, func(at uintptr) (err error) {
		both := ffi.Bytes(at, 2*descriptionBytes)
		binary.NativeEndian.PutUint32(both, resourceLinear)
		binary.NativeEndian.PutUint64(both[8:], uint64(p))
		for i, word := range format {
			binary.NativeEndian.PutUint32(both[16+4*i:], word)
		}
		binary.NativeEndian.PutUint64(both[16+4*len(format):], uint64(bytes))
		binary.NativeEndian.PutUint32(both[descriptionBytes+16:], flags)
		texture, err = b.create(CallCreateTextureObject, &b.textureCreate, at, at+descriptionBytes, 0)
		return err
	})
	return Texture(texture), err
}

func (b *binding) DestroyTextureObject(t Texture) error {
	return b.call(CallDestroyTextureObject, &b.textureDestroy, uintptr(t))
}

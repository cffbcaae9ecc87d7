package emu

import (
	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

// CreateTextureObject returns the memory's address, which is what the interpreter
// takes a texture for.
func (e *emulator) CreateTextureObject(p cuda.Ptr, _ int) (cuda.Texture, error) {
	const c = cuda.CallCreateTextureObject
	if _, err := e.begin(c); err != nil {
		return 0, err
	}
	if e.memory.find(p) == nil {
		return 0, refuse(c, cudaerr.InvalidValue, "%#x lies in no memory", p)
	}
	return cuda.Texture(p), nil
}

func (e *emulator) DestroyTextureObject(cuda.Texture) error {
	_, err := e.begin(cuda.CallDestroyTextureObject)
	return err
}

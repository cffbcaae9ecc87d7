package cuda

// PTXLoader is a Runtime that can be made to compile images that have a cubin
// for the device. CUDA_FORCE_PTX_JIT does that too, but bypasses the compiler's cache.
type PTXLoader interface {
	// LoadPTX leaves the cubins out of every image that is registered from now on.
	LoadPTX()
}

func (b *binding) LoadPTX() { b.onlyPTX = true }

// withoutCubins returns a fatbin of the other entries, or the fatbin itself if
// they cannot be told apart, which the library will then refuse.
func withoutCubins(fatbin []byte) []byte {
	entries, err := fatbinEntries(fatbin)
	if err != nil {
		return fatbin
	}
	var kept []byte
	for _, entry := range entries {
		if entry.Kind != entryCubin {
			kept = append(kept, entry.whole...)
		}
	}
	return fatbinOf(kept)
}

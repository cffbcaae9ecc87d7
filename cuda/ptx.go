package cuda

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

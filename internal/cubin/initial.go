package cubin

import (
	"debug/elf"
	"slices"
)

// image returns a section's initial bytes, with a 1 wherever a relocation begins.
func (f *File) image(section string) []byte {
	data := f.Data(section)
	for offset := range f.Relocations(section) {
		if offset >= 0 && offset < len(data) {
			data[offset] = 1
		}
	}
	return data
}

// isSet reports whether a symbol has a byte other than zero in its section's image.
func isSet(image []byte, s elf.Symbol) bool {
	rest := image[min(s.Value, uint64(len(image))):]
	own := rest[:min(s.Size, uint64(len(rest)))]
	return slices.ContainsFunc(own, func(b byte) bool { return b != 0 })
}

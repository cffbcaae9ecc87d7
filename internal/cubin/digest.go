package cubin

import (
	"crypto/sha256"
	"strings"
)

// Digest is the same for two cubins whose functions have the same machine code.
func (f *File) Digest() string {
	digest := sha256.New()
	for _, section := range f.elf.Sections {
		if strings.HasPrefix(section.Name, ".text.") {
			code, _ := section.Data() // what cannot be read cannot be run either
			digest.Write(code)
		}
	}
	return string(digest.Sum(nil))
}

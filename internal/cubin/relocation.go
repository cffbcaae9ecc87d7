package cubin

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// Relocation is a place that the linker or the loader fills with a symbol's address.
type Relocation struct {
	Symbol string
	// Function says that the symbol is a function.
	Function bool
	Addend   int
}

func (f *File) readRelocations() {
	f.Addresses = f.Relocations(addressSection)
	for _, section := range f.elf.Sections {
		if !strings.HasPrefix(section.Name, globalPrefix) && section.Name != constantSection {
			continue
		}
		for _, r := range f.Relocations(section.Name) {
			f.PointedTo = append(f.PointedTo, r.Symbol)
		}
	}
}

// Relocations returns those of a section, by offset.
func (f *File) Relocations(section string) map[int]Relocation {
	found := map[int]Relocation{}
	for prefix, size := range map[string]int{".rel": 16, ".rela": 24} {
		for data := f.Data(prefix + section); len(data) >= size; data = data[size:] {
			index := int(binary.LittleEndian.Uint32(data[12:])) - 1 // package elf drops the null symbol
			if index < 0 || index >= len(f.symbols) {
				continue
			}
			symbol := f.symbols[index]
			r := Relocation{Symbol: symbol.Name, Function: elf.ST_TYPE(symbol.Info) == elf.STT_FUNC}
			if size > 16 {
				r.Addend = int(binary.LittleEndian.Uint64(data[16:]))
			}
			found[int(binary.LittleEndian.Uint64(data))] = r
		}
	}
	return found
}

// Data returns a section's bytes, or none if it is missing or damaged. A File that
// did not come from Parse has no sections.
func (f *File) Data(section string) []byte {
	if f.elf == nil {
		return nil
	}
	s := f.elf.Section(section)
	if s == nil {
		return nil
	}
	data, _ := s.Data()
	return data
}

package inspect

import (
	"debug/elf"
	"encoding/binary"
	"strings"
)

// place is an address in a linked file, or an offset in a section of an object.
type place struct {
	section elf.SectionIndex
	address uint64
}

func placeAt(file *elf.File, section elf.SectionIndex, address uint64) place {
	if file.Type == elf.ET_REL {
		return place{section, address}
	}
	return place{address: address}
}

func placeOf(file *elf.File, s elf.Symbol) place { return placeAt(file, s.Section, s.Value) }

func (p place) plus(bytes int) place { return place{p.section, p.address + uint64(bytes)} }

// visitor is told where a reference lies, and what it refers to.
type visitor func(from, to place)

// eachReference visits what may be references in the x86-64 code and the data that a program uses.
func eachReference(file *elf.File, symbols []elf.Symbol, visit visitor) error {
	for i := range file.Sections {
		scan := visit.scannerOf(file, elf.SectionIndex(i), symbols)
		if scan == nil {
			continue
		}
		data, err := file.Sections[i].Data()
		if err != nil {
			return err
		}
		scan(data)
	}
	return nil
}

// scannerOf returns what finds the references in a section, or nil if it has none that the program uses.
func (visit visitor) scannerOf(file *elf.File, index elf.SectionIndex, symbols []elf.Symbol) func([]byte) {
	used := func(s *elf.Section) bool {
		return s.Flags&elf.SHF_ALLOC != 0 && !strings.Contains(s.Name, "fatbin") && s.Name != ".eh_frame" && s.Name != ".sframe"
	}
	switch section := file.Sections[index]; {
	case used(section) && section.Flags&elf.SHF_EXECINSTR != 0:
		return func(code []byte) { visit.inCode(code, placeAt(file, index, section.Addr), file.Type == elf.ET_EXEC) }
	case file.Type == elf.ET_REL:
		if section.Type == elf.SHT_RELA && int(section.Info) < len(file.Sections) && used(file.Sections[section.Info]) {
			return func(data []byte) { visit.inRelocations(data, elf.SectionIndex(section.Info), symbols) }
		}
	case used(section) && (section.Type == elf.SHT_PROGBITS || section.Type == elf.SHT_RELA || section.Type == elf.SHT_INIT_ARRAY):
		return func(data []byte) { visit.inData(data, section.Addr) }
	}
	return nil
}

// eachRelocation visits the relocations that have a symbol.
func eachRelocation(data []byte, symbols []elf.Symbol, visit func(offset uint64, kind elf.R_X86_64, s elf.Symbol, addend int)) {
	const entryBytes, infoAt, addendAt = 24, 8, 16
	for ; len(data) >= entryBytes; data = data[entryBytes:] {
		info := binary.LittleEndian.Uint64(data[infoAt:])
		index := int(elf.R_SYM64(info)) - 1 // package elf drops the null symbol
		if index >= 0 && index < len(symbols) {
			visit(binary.LittleEndian.Uint64(data), elf.R_X86_64(elf.R_TYPE64(info)), symbols[index], int(binary.LittleEndian.Uint64(data[addendAt:])))
		}
	}
}

func (visit visitor) inRelocations(data []byte, section elf.SectionIndex, symbols []elf.Symbol) {
	eachRelocation(data, symbols, func(offset uint64, kind elf.R_X86_64, s elf.Symbol, addend int) {
		if kind != elf.R_X86_64_64 && kind != elf.R_X86_64_32 && kind != elf.R_X86_64_32S {
			addend += 4 // it counts from its own end
		}
		visit(place{section, offset}, place{s.Section, s.Value}.plus(addend))
	})
}

// inCode finds the addresses of lea, mov, call and jmp that count from the next instruction,
// and in a program that is loaded at a fixed address the immediate ones too.
func (visit visitor) inCode(code []byte, start place, fixed bool) {
	const (
		lea, mov, indirect, call, jump = 0x8d, 0x8b, 0xff, 0xe8, 0xe9
		operandMask, relativeToIP      = 0xc7, 0x05
	)
	for at := 1; at+4 <= len(code); at++ {
		word := binary.LittleEndian.Uint32(code[at:])
		opcode, last := code[max(at-2, 0)], code[at-1]
		switch {
		case word == 0: // it awaits a relocation
		case last == call || last == jump || last&operandMask == relativeToIP && (opcode == lea || opcode == mov || opcode == indirect):
			visit(start.plus(at), start.plus(at+4+int(int32(word))))
		case fixed:
			visit(start.plus(at), place{address: uint64(word)})
		}
	}
}

// inData finds pointers, and the relocations that will make them.
func (visit visitor) inData(data []byte, start uint64) {
	for at := 0; at+8 <= len(data); at += 8 {
		visit(place{address: start}.plus(at), place{address: binary.LittleEndian.Uint64(data[at:])})
	}
}

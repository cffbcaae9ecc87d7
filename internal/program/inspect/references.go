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

func placeOf(file *elf.File, s elf.Symbol) place {
	if file.Type == elf.ET_REL {
		return place{s.Section, s.Value}
	}
	return place{address: s.Value}
}

// references counts how often x86-64 code and data refer to some places.
type references map[place]int

func (r references) add(p place) {
	if _, sought := r[p]; sought {
		r[p]++
	}
}

func (r references) count(file *elf.File, symbols []elf.Symbol) error {
	for _, section := range file.Sections {
		scan := r.scannerOf(file, section, symbols)
		if scan == nil {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return err
		}
		scan(data)
	}
	return nil
}

// scannerOf returns what finds the references in a section, or nil if it has none that the program uses.
func (r references) scannerOf(file *elf.File, section *elf.Section, symbols []elf.Symbol) func([]byte) {
	loaded := func(s *elf.Section) bool { return s.Flags&elf.SHF_ALLOC != 0 && !strings.Contains(s.Name, "fatbin") }
	switch {
	case file.Type == elf.ET_REL:
		if section.Type == elf.SHT_RELA && int(section.Info) < len(file.Sections) && loaded(file.Sections[section.Info]) {
			return func(data []byte) { r.inRelocations(data, symbols) }
		}
	case !loaded(section):
	case section.Flags&elf.SHF_EXECINSTR != 0:
		return func(code []byte) { r.inCode(code, section.Addr, file.Type == elf.ET_EXEC) }
	case section.Type == elf.SHT_PROGBITS || section.Type == elf.SHT_RELA:
		return r.inData
	}
	return nil
}

func (r references) inRelocations(data []byte, symbols []elf.Symbol) {
	const entryBytes, infoAt, addendAt = 24, 8, 16
	for ; len(data) >= entryBytes; data = data[entryBytes:] {
		info, addend := binary.LittleEndian.Uint64(data[infoAt:]), binary.LittleEndian.Uint64(data[addendAt:])
		index := int(elf.R_SYM64(info)) - 1 // package elf drops the null symbol
		if index < 0 || index >= len(symbols) {
			continue
		}
		if elf.R_X86_64(elf.R_TYPE64(info)) == elf.R_X86_64_PC32 {
			addend += 4 // it counts from its own end
		}
		r.add(place{symbols[index].Section, symbols[index].Value + addend})
	}
}

// inCode finds the addresses of lea and mov that count from the next instruction, and
// in a program that is loaded at a fixed address the immediate ones too.
func (r references) inCode(code []byte, start uint64, fixed bool) {
	const (
		lea, mov                  = 0x8d, 0x8b
		operandMask, relativeToIP = 0xc7, 0x05
	)
	for at := 2; at+4 <= len(code); at++ {
		word := binary.LittleEndian.Uint32(code[at:])
		if opcode := code[at-2]; (opcode == lea || opcode == mov) && code[at-1]&operandMask == relativeToIP {
			r.add(place{address: start + uint64(at+4+int(int32(word)))})
		} else if fixed {
			r.add(place{address: uint64(word)})
		}
	}
}

// inData finds pointers, and the relocations that will make them.
func (r references) inData(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		r.add(place{address: binary.LittleEndian.Uint64(data)})
	}
}

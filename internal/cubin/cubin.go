// Package cubin reads the tables of a cubin, which is an ELF file that holds one
// module's machine code for one architecture. Names are the linker's.
package cubin

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// File is what a cubin declares.
type File struct {
	// Variables lists those that the module defines, by Offset, and Externs those
	// that it leaves to the linker.
	Variables, Externs []Variable
	// Kernels is sorted.
	Kernels []string
	// Functions has the index in the symbol table of each function with a section of its own, kernels included.
	Functions map[string]int
	// ConstantBytes is how much of its constant bank the module fills.
	ConstantBytes int
	// Debug says that it was built with -G, which reads constants through addresses that cannot be followed.
	Debug bool
	// Addresses holds the addresses that the code loads from constant bank 4, by their offset there.
	Addresses map[int]Relocation
	// PointedTo names the symbols whose address is in a variable's initialiser.
	PointedTo []string

	elf     *elf.File
	symbols []elf.Symbol
}

// Variable is a __constant__ or a __device__ variable.
type Variable struct {
	Name     string `json:"name"`
	Constant bool   `json:"constant,omitempty"`
	Managed  bool   `json:"managed,omitempty"`
	// Initialised says that some initial byte is not zero, or is set by a relocation.
	Initialised bool `json:"initialised,omitempty"`
	// Offset is a constant's place in its bank.
	Offset int `json:"offset,omitempty"`
	Bytes  int `json:"bytes"`
}

const (
	// Bits of an ELF symbol's st_other.
	managed        = 0x04
	entryPoint     = 0x10
	externConstant = 0x80
	// An object that awaits linking has this type for its variables.
	unlinkedObject elf.SymType = 13

	constantSection = ".nv.constant3"
	addressSection  = ".nv.constant4"
	globalPrefix    = ".nv.global"
	// The other global section is all zeros, and has no bytes in the file.
	initialisedSection = ".nv.global.init"
)

// Parse reads a cubin, and leaves data as it is.
func Parse(data []byte) (*File, error) {
	// nvcc puts the toolkit's version in e_version, where package elf wants 1.
	const versionAt = 20
	data = bytes.Clone(data)
	if len(data) >= versionAt+4 {
		binary.LittleEndian.PutUint32(data[versionAt:], uint32(elf.EV_CURRENT))
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	f := &File{elf: file, symbols: symbols, Debug: file.Section(".nv_debug_info_reg_sass") != nil}
	if bank := file.Section(constantSection); bank != nil {
		f.ConstantBytes = int(bank.Size)
	}
	f.readSymbols()
	f.readFunctions()
	f.readRelocations()
	return f, nil
}

func (f *File) readSymbols() {
	images := map[string][]byte{constantSection: f.image(constantSection), initialisedSection: f.image(initialisedSection)}
	for _, s := range f.symbols {
		v, isVariable := f.variable(s)
		defined := s.Section != elf.SHN_UNDEF
		switch {
		case isVariable && defined:
			v.Initialised = isSet(images[f.elf.Sections[s.Section].Name], s)
			f.Variables = append(f.Variables, v)
		case isVariable:
			f.Externs = append(f.Externs, v)
		case defined && elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryPoint != 0:
			f.Kernels = append(f.Kernels, s.Name)
		}
	}
	slices.SortStableFunc(f.Variables, func(a, b Variable) int { return a.Offset - b.Offset })
	slices.Sort(f.Kernels)
}

func (f *File) readFunctions() {
	f.Functions = map[string]int{}
	for i, s := range f.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && int(s.Section) < len(f.elf.Sections) && f.elf.Sections[s.Section].Name == ".text."+s.Name {
			f.Functions[s.Name] = i + 1 // package elf drops the null symbol
		}
	}
}

// CompilerMade reports whether a variable is in no source, as a string literal or the table of sinf.
func CompilerMade(name string) bool {
	return slices.ContainsFunc([]string{"$", "__cudart_", "__unnamed_", "_ZTV", "__const_$"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (f *File) variable(s elf.Symbol) (Variable, bool) {
	kind := elf.ST_TYPE(s.Info)
	if kind != elf.STT_OBJECT && kind != unlinkedObject || int(s.Section) >= len(f.elf.Sections) || CompilerMade(s.Name) {
		return Variable{}, false
	}
	v := Variable{Name: s.Name, Bytes: int(s.Size), Managed: s.Other&managed != 0}
	section := f.elf.Sections[s.Section].Name
	v.Constant = section == constantSection || kind == unlinkedObject && s.Section == elf.SHN_UNDEF && s.Other&0xe0 == externConstant
	if v.Constant {
		v.Offset = int(s.Value)
	}
	return v, v.Constant || strings.HasPrefix(section, globalPrefix)
}

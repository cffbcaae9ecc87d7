package sass

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Cubin is one module's machine code for one architecture. Names are the linker's.
type Cubin struct {
	Path      string
	Variables []Variable
	Kernels   []string
	// ConstantBytes is how much of its constant bank the module fills.
	ConstantBytes int
	// Debug says that it was built with -G, which reads constants through addresses that cannot be followed.
	Debug bool

	file    *elf.File
	symbols []elf.Symbol
}

// Variable is a __constant__ or a __device__ variable.
type Variable struct {
	Name     string `json:"name"`
	Constant bool   `json:"constant,omitempty"`
	Managed  bool   `json:"managed,omitempty"`
	// Offset is a constant's place in its bank.
	Offset int `json:"offset,omitempty"`
	Bytes  int `json:"bytes"`
}

const (
	// Bits of an ELF symbol's st_other.
	managed    = 0x04
	entryPoint = 0x10
	// An object that awaits linking has this type for its variables.
	unlinkedObject elf.SymType = 13

	constantSection = ".nv.constant3"
)

// OpenCubin reads the tables of a cubin.
func OpenCubin(path string) (*Cubin, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// nvcc puts the toolkit's version in e_version, where package elf wants 1.
	const versionAt = 20
	if len(data) >= versionAt+4 {
		binary.LittleEndian.PutUint32(data[versionAt:], uint32(elf.EV_CURRENT))
	}
	c := &Cubin{Path: path}
	if c.file, err = elf.NewFile(bytes.NewReader(data)); err == nil {
		c.symbols, err = c.file.Symbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("its machine code is damaged: %w", err)
	}
	c.Debug = c.file.Section(".nv_debug_info_reg_sass") != nil
	if bank := c.file.Section(constantSection); bank != nil {
		c.ConstantBytes = int(bank.Size)
	}
	for _, s := range c.symbols {
		if v, ok := c.variable(s); ok && s.Section != elf.SHN_UNDEF {
			c.Variables = append(c.Variables, v)
		} else if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryPoint != 0 && s.Section != elf.SHN_UNDEF {
			c.Kernels = append(c.Kernels, s.Name)
		}
	}
	slices.SortStableFunc(c.Variables, func(a, b Variable) int { return a.Offset - b.Offset })
	slices.Sort(c.Kernels)
	return c, nil
}

// CompilerMade reports whether a variable is in no source, as a string literal or the table of sinf.
func CompilerMade(name string) bool {
	return slices.ContainsFunc([]string{"$", "__cudart_", "__unnamed_", "_ZTV", "__const_$"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// HasConstants reports whether the cubin defines a constant, or leaves one to the linker.
func (c *Cubin) HasConstants() bool { return len(newModule(c).constants) > 0 }

func (c *Cubin) variable(s elf.Symbol) (Variable, bool) {
	kind := elf.ST_TYPE(s.Info)
	if kind != elf.STT_OBJECT && kind != unlinkedObject || int(s.Section) >= len(c.file.Sections) || CompilerMade(s.Name) {
		return Variable{}, false
	}
	v := Variable{Name: s.Name, Bytes: int(s.Size), Managed: s.Other&managed != 0}
	section := c.file.Sections[s.Section].Name
	const externConstant = 0x80 // in st_other
	if v.Constant = section == constantSection || kind == unlinkedObject && s.Other&0xe0 == externConstant; v.Constant {
		v.Offset = int(s.Value)
	}
	return v, v.Constant || strings.HasPrefix(section, ".nv.global")
}

// relocation is a place that the linker or the loader fills with a symbol's address.
type relocation struct {
	symbol elf.Symbol
	addend int
}

// relocations returns those of a section, by offset.
func (c *Cubin) relocations(section string) map[int]relocation {
	found := map[int]relocation{}
	for prefix, size := range map[string]int{".rel": 16, ".rela": 24} {
		for data := c.data(prefix + section); len(data) >= size; data = data[size:] {
			index := int(binary.LittleEndian.Uint32(data[12:])) - 1 // package elf drops the null symbol
			if index < 0 || index >= len(c.symbols) {
				continue
			}
			r := relocation{symbol: c.symbols[index]}
			if size > 16 {
				r.addend = int(binary.LittleEndian.Uint64(data[16:]))
			}
			found[int(binary.LittleEndian.Uint64(data))] = r
		}
	}
	return found
}

// data returns a section's bytes, or none if it is missing or damaged.
func (c *Cubin) data(section string) []byte {
	s := c.file.Section(section)
	if s == nil {
		return nil
	}
	data, _ := s.Data()
	return data
}

// Package hostcode says what is at an address in an executable or a library.
// Addresses are those in the file, before it is loaded.
package hostcode

import (
	"debug/dwarf"
	"debug/elf"
	"strings"
	"sync"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
)

// File is an open ELF file.
type File struct {
	elf     *elf.File
	symbols []elf.Symbol
	debug   func() (*dwarf.Data, error)
	units   map[dwarf.Offset]*unit
}

// Variable is an object of the host's, named as in the source.
type Variable struct {
	Name    string `json:"name"`
	Address uint64 `json:"address"`
	Bytes   uint64 `json:"bytes"`
}

// Open reads a file's symbols.
func Open(path string) (*File, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols() // a stripped file has these at most
	}
	return &File{file, symbols, sync.OnceValues(file.DWARF), map[dwarf.Offset]*unit{}}, nil
}

// Close closes the file.
func (f *File) Close() error { return f.elf.Close() }

// Stripped reports whether the file has lost the names of its private functions and variables.
func (f *File) Stripped() bool { return f.elf.SectionByType(elf.SHT_SYMTAB) == nil }

// Variables lists the variables.
func (f *File) Variables() (all []Variable) {
	for _, s := range f.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && s.Section != elf.SHN_UNDEF {
			all = append(all, Variable{sass.SourceName(s.Name), s.Value, s.Size})
		}
	}
	return all
}

// Literal returns the string at an address in read-only data, or "".
func (f *File) Literal(address uint64) string {
	const maxBytes = 256
	data := f.elf.Section(".rodata")
	if data == nil || address-data.Addr >= data.Size {
		return ""
	}
	text := make([]byte, maxBytes)
	_, _ = data.ReadAt(text, int64(address-data.Addr)) // it may end sooner
	literal, _, _ := strings.Cut(string(text), "\x00")
	return literal
}

// Frames returns the places through which the call at an address reached a function, from the innermost: any
// jumps, the call, and the calls that were inlined around each. Without debug information there is one, with at most a function.
func (f *File) Frames(address uint64, reached string) (frames []finding.Place) {
	for _, at := range append(f.jumps(address, reached), address) {
		frames = append(frames, f.inlined(at)...)
		frames[len(frames)-1].Function = sourceName(f.functionAt(at).Name)
	}
	return frames
}

func (f *File) functionAt(address uint64) elf.Symbol {
	for _, s := range f.symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && address-s.Value < s.Size {
			return s
		}
	}
	return elf.Symbol{}
}

// sourceName drops the suffix with which gcc names the parts and the specialised copies of a function.
func sourceName(function string) string {
	name, _, _ := strings.Cut(function, ".")
	return sass.SourceName(name)
}

package inspect

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/program/sass"
)

// shadow is the host variable that nvcc makes for a device variable. Its address is how
// host code names the variable to CUDA, so the host cannot reach one whose shadow it never names.
type shadow struct {
	symbol elf.Symbol
	// unit is nil for a shadow that all files built with -rdc share.
	unit *hostUnit
	// named says that host code refers to it other than to register it.
	named bool
	// unsure says that what seems to name it may mean the end of the host's array before it.
	unsure   bool
	readOnly bool
}

// hostUnit is the host code of one source file.
type hostUnit struct {
	// number tells it from the others of a file: it is the offset of its object in an archive, and the index of its first symbol.
	number [2]int
	source string
	// id is part of the names that are private to the file.
	id string
	// fatbin is the address of its device code, if it has any.
	fatbin    uint64
	hasFatbin bool
}

// nvcc gives the host compiler a temporary file that is named for the source.
var hostSource = regexp.MustCompile(`^(?:tmpxft_[0-9a-f]+_[0-9a-f]+-\d+_)?(.*?)(?:\.compute_\w+)?\.cudafe1\.cpp$`)

// readShadows returns the shadows of some variables by their names in the source, and in the order of
// a file's modules. It returns none where the file has no symbols, or host code that is not x86-64.
func readShadows(path string, names map[string]bool) map[string][]shadow {
	byName := map[string][]shadow{}
	err := eachELF(path, func(file *elf.File, member int) error {
		if !hasFatbin(file) {
			return nil
		}
		shadows, err := shadowsIn(file, member, names)
		for _, s := range shadows {
			name := sass.SourceName(s.symbol.Name)
			byName[name] = append(byName[name], s)
		}
		return err
	})
	if err != nil {
		clear(byName)
	}
	return byName
}

// hostSymbols returns the symbols of a file whose code can be read.
func hostSymbols(file *elf.File) ([]elf.Symbol, error) {
	if file.Machine != elf.EM_X86_64 || file.Class != elf.ELFCLASS64 {
		return nil, errors.ErrUnsupported
	}
	return file.Symbols()
}

func shadowsIn(file *elf.File, member int, names map[string]bool) ([]shadow, error) {
	symbols, err := hostSymbols(file)
	if err != nil {
		return nil, err
	}
	all := slices.DeleteFunc(hostVariables(file, member, symbols), func(s shadow) bool { return !names[sass.SourceName(s.symbol.Name)] })
	counts := map[place]int{}
	for _, s := range all {
		counts[placeOf(file, s.symbol)] = 0
	}
	ends := hostEnds(file, symbols, counts)
	err = eachReference(file, symbols, func(_, to place) {
		if _, sought := counts[to]; sought {
			counts[to]++
		}
	})
	if err != nil {
		return nil, err
	}
	var shadows []shadow
	for _, s := range all {
		// A variable that nothing refers to is no shadow, or is reached in a way that is not recognised.
		if n := counts[placeOf(file, s.symbol)]; n > 0 {
			s.named = n > 1 && !s.readOnly
			s.unsure = s.named && ends[placeOf(file, s.symbol)]
			shadows = append(shadows, s)
		}
	}
	slices.SortStableFunc(shadows, func(a, b shadow) int {
		return cmp.Compare(cmp.Or(a.unit, &hostUnit{}).fatbin, cmp.Or(b.unit, &hostUnit{}).fatbin)
	})
	return shadows, nil
}

// withUnits yields each symbol with the source file that it follows, as the private symbols of that file do.
func withUnits(file *elf.File, member int, symbols []elf.Symbol) iter.Seq2[elf.Symbol, *hostUnit] {
	return func(yield func(elf.Symbol, *hostUnit) bool) {
		var unit *hostUnit
		for i, s := range symbols {
			switch kind := elf.ST_TYPE(s.Info); {
			case kind == elf.STT_FILE && s.Name == "":
				unit = nil // the hidden symbols of a shared library follow
			case kind == elf.STT_FILE:
				unit = &hostUnit{number: [2]int{member, i}, source: hostSource.ReplaceAllString(s.Name, "$1.cu")}
			case int(s.Section) < len(file.Sections) && !yield(s, unit):
				return
			}
		}
	}
}

// hostVariables lists the variables that may be shadows.
func hostVariables(file *elf.File, member int, symbols []elf.Symbol) (all []shadow) {
	for s, unit := range withUnits(file, member, symbols) {
		kind, local := elf.ST_TYPE(s.Info), elf.ST_BIND(s.Info) == elf.STB_LOCAL
		switch {
		case s.Section == elf.SHN_UNDEF:
		case unit != nil && s.Name == "fatbinData":
			unit.fatbin, unit.hasFatbin = s.Value, true
		case unit != nil && s.Name == "_ZL15__module_id_str":
			unit.id = stringAt(file.Sections[s.Section], s)
		case kind == elf.STT_OBJECT && local:
			all = append(all, shadow{symbol: s, unit: unit})
		case kind == elf.STT_OBJECT && elf.ST_VISIBILITY(s.Other) == elf.STV_HIDDEN:
			all = append(all, shadow{symbol: s})
		}
	}
	for i, s := range all {
		all[i].readOnly = file.Sections[s.symbol.Section].Flags&elf.SHF_WRITE == 0
	}
	return slices.DeleteFunc(all, func(s shadow) bool { return s.unit != nil && !s.unit.hasFatbin })
}

// hostEnds marks where the host's own arrays end, and the linker's marks of the end of a section.
func hostEnds(file *elf.File, symbols []elf.Symbol, shadows map[place]int) map[place]bool {
	ends := map[place]bool{}
	for _, s := range symbols {
		end := placeOf(file, s)
		_, isShadow := shadows[end]
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && (s.Size == 0 || s.Size > maxScalarBytes && !isShadow) {
			end.address += s.Size
			ends[end] = true
		}
	}
	return ends
}

func stringAt(section *elf.Section, s elf.Symbol) string {
	const maxBytes = 4096
	reader := section.Open()
	if _, err := reader.Seek(int64(s.Value-section.Addr), io.SeekStart); err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(reader, int64(min(s.Size, maxBytes))))
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(text)
}

// standsFor reports whether the shadow is that of a variable which -rdc keeps private to a file.
func (s shadow) standsFor(linkerName string) bool {
	if s.unit != nil && s.unit.id != "" {
		return strings.Contains(linkerName, s.unit.id+"_")
	}
	// The shadow of a variable in an anonymous namespace has the file's id in its own name.
	at := strings.Index(s.symbol.Name, "_GLOBAL__N_")
	return at >= 0 && strings.HasSuffix(linkerName, s.symbol.Name[at:])
}

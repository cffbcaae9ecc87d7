package inspect

import (
	"cmp"
	"debug/elf"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/program/sass"
)

// For each kernel, nvcc makes a host function of the same name, which is its handle. Host code
// launches a kernel through its handle, so one whose handle only the registration code reaches never runs.

// hostFunction is a function of the host, or a slot through which the loader lets code reach one.
type hostFunction struct {
	elf.Symbol
	unit    *hostUnit
	refers  []*hostFunction
	reached bool
}

// shared reports whether other source files can name the function.
func (f *hostFunction) shared() bool {
	return f.unit == nil || elf.ST_BIND(f.Info) != elf.STB_LOCAL || elf.ST_VISIBILITY(f.Other) == elf.STV_HIDDEN
}

// launches is the host code of a program, with the functions marked that it reaches.
type launches struct {
	// handles has each file's functions that share a kernel's name in the source.
	handles map[*input]map[string][]*hostFunction
	// roots are the functions that data points to, or that may be called from outside.
	roots []*hostFunction
	// defined has the functions that other files can name, and imported the names that files leave to others.
	defined  map[string][]*hostFunction
	imported []string
}

func readLaunches(program []*input) *launches {
	l := &launches{handles: map[*input]map[string][]*hostFunction{}, defined: map[string][]*hostFunction{}}
	for _, b := range program {
		handles := map[string][]*hostFunction{}
		for _, im := range b.chosen {
			for _, kernel := range im.Kernels {
				handles[sass.SourceName(kernel)] = nil
			}
		}
		if eachELF(b.path, func(file *elf.File, member int) error { return l.add(file, member, handles) }) == nil {
			l.handles[b] = handles
		}
	}
	pending := l.roots
	for _, name := range l.imported {
		pending = append(pending, l.defined[name]...)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		f := pending[0]
		registers := strings.Contains(f.Name, "__cudaRegisterAll") || strings.Contains(f.Name, "__nv_cudaEntityRegisterCallback")
		// Of a function that several files define, only one is kept, and it may be another.
		contested := elf.ST_BIND(f.Info) != elf.STB_LOCAL && len(l.defined[f.Name]) > 1
		if !f.reached && !registers && !contested {
			f.reached = true
			pending = append(pending, f.refers...)
		}
	}
	return l
}

// add reads the functions of one ELF file, and what each refers to.
func (l *launches) add(file *elf.File, member int, handles map[string][]*hostFunction) error {
	dynamic, _ := file.DynamicSymbols() // an object has none
	symbols, err := hostSymbols(file)
	if err != nil {
		symbols = dynamic
	}
	starts := map[place]*hostFunction{}
	for s, unit := range withUnits(file, member, symbols) {
		if s.Section == elf.SHN_UNDEF {
			l.imported = append(l.imported, s.Name)
		}
		if s.Section == elf.SHN_UNDEF || elf.ST_TYPE(s.Info) != elf.STT_FUNC {
			continue
		}
		// Several names can share one function.
		f := cmp.Or(starts[placeOf(file, s)], &hostFunction{Symbol: s, unit: unit})
		starts[placeOf(file, s)] = f
		if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
			f.Symbol = s
			l.defined[s.Name] = append(l.defined[s.Name], f)
		}
		name := sass.SourceName(s.Name)
		_, isHandle := handles[name]
		switch {
		case strings.Contains(s.Name, "."): // it is a part or a clone that the compiler made
		case isHandle:
			handles[name] = append(handles[name], f)
		case elf.ST_BIND(s.Info) == elf.STB_GLOBAL && !strings.Contains(s.Name, "__device_stub_"):
			l.roots = append(l.roots, f)
		}
	}
	if err != nil {
		return err
	}
	addSlots(file, dynamic, starts)
	compare := func(a, b place) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.address, b.address))
	}
	sorted := slices.SortedFunc(maps.Keys(starts), compare)
	return eachReference(file, symbols, func(from, to place) {
		target := starts[to]
		if target == nil {
			return
		}
		next, _ := slices.BinarySearchFunc(sorted, from.plus(1), compare)
		if next > 0 && compare(from, sorted[next-1].plus(int(starts[sorted[next-1]].Size))) < 0 {
			user := starts[sorted[next-1]]
			user.refers = append(user.refers, target)
		} else if target.Name != "" { // the loader's own tables point to every slot
			l.roots = append(l.roots, target)
		}
	})
}

// addSlots adds the entries of the GOT and the PLT, through which a shared library reaches the functions that it exports.
func addSlots(file *elf.File, dynamic []elf.Symbol, starts map[place]*hostFunction) {
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".plt") && section.Entsize > 0 && section.Size < maxLibraryBytes {
			for at := uint64(0); at < section.Size; at += section.Entsize {
				starts[place{address: section.Addr + at}] = &hostFunction{Symbol: elf.Symbol{Size: section.Entsize}}
			}
		}
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		data, _ := section.Data() // eachReference reports the error
		eachRelocation(data, dynamic, func(slot uint64, kind elf.R_X86_64, s elf.Symbol, _ int) {
			if f := starts[placeOf(file, s)]; f != nil && (kind == elf.R_X86_64_GLOB_DAT || kind == elf.R_X86_64_JMP_SLOT) {
				starts[place{address: slot}] = &hostFunction{refers: []*hostFunction{f}}
			}
		})
	}
}

// has reports whether host code is seen to reach a kernel of a copy's module, and every overload of it.
func (l *launches) has(c *variableCopy, kernel string) bool {
	modules := 0
	for _, im := range c.file.chosen {
		if slices.Contains(im.Kernels, kernel) {
			modules++
		}
	}
	seen := false
	for _, f := range l.handles[c.file][sass.SourceName(kernel)] {
		if !f.shared() && c.unit() != nil && f.unit.number != c.unit().number {
			continue
		}
		// A handle that several modules register may launch the kernel of any of them.
		if !f.reached || f.shared() && modules > 1 {
			return false
		}
		seen = true
	}
	return seen
}

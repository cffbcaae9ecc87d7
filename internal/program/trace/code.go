package trace

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// module is device code that a process loaded.
type module struct {
	variables []cubin.Variable
	kernels   []string
	// uses disassembles it, which takes time and is seldom needed.
	uses func() (map[string][]sass.Use, error)
}

// files is what the analysis reads besides events.
type files interface {
	module(cubin string) (*module, error)
	// shadow names the variable at an address in a program's file, or returns "".
	shadow(file string, address uint64) string
}

// savedFiles is the folder in which the injected library saves cubins.
type savedFiles string

func (dir savedFiles) module(cubin string) (*module, error) {
	c, err := sass.OpenCubin(filepath.Join(string(dir), filepath.Base(cubin)))
	if err != nil {
		return nil, err
	}
	return &module{c.Variables, c.Kernels, sync.OnceValues(func() (map[string][]sass.Use, error) {
		if c.Debug {
			return nil, errors.New("they were built with -G")
		}
		tool, err := sass.FindCuobjdump()
		if err != nil {
			return nil, err
		}
		return tool.Uses(context.Background(), c)
	})}, nil
}

func (savedFiles) shadow(file string, address uint64) string {
	f, err := elf.Open(file)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }() // only read
	symbols, _ := f.Symbols()        // a stripped file has none
	dynamic, _ := f.DynamicSymbols()
	for _, s := range append(symbols, dynamic...) {
		if s.Value == address && elf.ST_TYPE(s.Info) == elf.STT_OBJECT {
			return s.Name
		}
	}
	return ""
}

// code answers questions about one process's kernels. Where it cannot, it
// gives the answer that leads to no finding, and a note says so.
type code struct {
	modules []*module
	note    func(string)
}

func loadCode(p *process, from files, note func(string)) *code {
	c := &code{note: note}
	for _, cubin := range p.cubins {
		m, err := from.module(cubin)
		if err != nil {
			note(fmt.Sprintf("A module could not be read, so its kernels were not checked: %v.", err))
			continue
		}
		// GPUs of two architectures each load their own build of a module.
		if !slices.ContainsFunc(c.modules, m.sameAs) {
			c.modules = append(c.modules, m)
		}
	}
	return c
}

func (m *module) sameAs(other *module) bool {
	return slices.Equal(m.kernels, other.kernels) && slices.Equal(m.variables, other.variables)
}

// definition is a variable in its module.
type definition struct {
	cubin.Variable
	*module
}

func (c *code) definitions(s *symbol) []definition {
	var found []definition
	for _, m := range c.modules {
		if i := slices.IndexFunc(m.variables, func(v cubin.Variable) bool { return v.Name == s.name }); i >= 0 {
			found = append(found, definition{m.variables[i], m})
		}
	}
	return found
}

func (c *code) uses(m *module) (map[string][]sass.Use, bool) {
	uses, err := m.uses()
	if err != nil {
		c.note(fmt.Sprintf("Races, unset symbols and unchanged __device__ variables may have been missed, since the kernels could not be read: %v.", err))
	}
	return uses, err == nil
}

// reads returns the ways in which a kernel surely reads a symbol, and the symbol's size.
func (c *code) reads(k *kernel, s *symbol) (reads []sass.Use, bytes int) {
	all := c.definitions(s)
	i := slices.IndexFunc(all, func(d definition) bool { return slices.Contains(d.kernels, k.name) })
	if i < 0 {
		return nil, 0
	}
	uses, _ := c.uses(all[i].module)
	for _, u := range uses[k.name] {
		if u.Access <= sass.Load && slices.Equal(u.Variables, []string{s.name}) {
			reads = append(reads, u)
		}
	}
	if (len(all) > 1 || s.twinned) && len(reads) > 0 {
		c.note(fmt.Sprintf("Several modules define %s, so it was not checked for races or for being unset.", sass.SourceName(s.name)))
		return nil, 0
	}
	return reads, all[i].Bytes
}

// onlyHostWrites reports whether no kernel can have changed a symbol.
func (c *code) onlyHostWrites(s *symbol) bool {
	all := c.definitions(s)
	for _, d := range all {
		if d.Constant {
			continue
		}
		if s.exposed || d.Managed {
			return false
		}
		uses, ok := c.uses(d.module)
		if !ok {
			return false
		}
		for _, kernel := range uses {
			if slices.ContainsFunc(kernel, func(u sass.Use) bool { return u.Access >= sass.Atomic && slices.Contains(u.Variables, s.name) }) {
				return false
			}
		}
	}
	return len(all) > 0
}

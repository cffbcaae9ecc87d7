package sass

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/cubin"
)

// A parameter that is no larger than this is a pointer or a number, and no table.
const scalarParamBytes = 16

// Table is a piece of constant memory that a kernel can read.
type Table struct {
	// Variables has the variable's name, or those that the code leaves possible, which can be none.
	Variables []string
	// Param counts a kernel's parameter from 1, and is 0 for a variable.
	Param int

	bank, from, to int
}

// Bytes is the table's size.
func (t Table) Bytes() int { return t.to - t.from }

func (t Table) ambiguous() bool { return t.Param == 0 && len(t.Variables) != 1 }

// program is a kernel and the functions that it calls, ready to be walked.
type program struct {
	*moduleScan
	tables    []Table
	functions map[string]*function
}

// function is what a walk needs of each step of a function.
type function struct {
	*scan
	operations []operation
	units      []readcost.Unit
	indexes    map[int]*index
}

// index is a step's read of a table at a computed address.
type index struct {
	table int
	// start is the constant part of its address. memberEnd is where the array that
	// it indexes seems to end, which in a struct is before the table does.
	start, memberEnd int
}

// moduleScan is every function of a module, scanned.
type moduleScan struct {
	*module
	scans map[string]*scan
	// members remembers where the members of a table start, by its variables' names.
	members map[string][]int
}

func (c *Cubin) scanAll(functions []Kernel) *moduleScan {
	m := &moduleScan{newModule(c), map[string]*scan{}, map[string][]int{}}
	for _, function := range functions {
		m.scans[function.Name] = m.scan(function)
	}
	return m
}

// reachedFrom lists a kernel and the functions of the module that it calls.
func (m *moduleScan) reachedFrom(kernel string) (reached []string) {
	for pending := []string{kernel}; len(pending) > 0; pending = pending[1:] {
		if s := m.scans[pending[0]]; s != nil && !slices.Contains(reached, pending[0]) {
			reached = append(reached, pending[0])
			pending = append(pending, s.calleeNames()...)
		}
	}
	return reached
}

func (m *moduleScan) program(kernel string) *program {
	p := &program{moduleScan: m, functions: map[string]*function{}}
	for _, v := range m.constants {
		p.tables = append(p.tables, Table{Variables: []string{v.Name}, bank: userBank, from: v.Offset, to: v.Offset + v.Bytes})
	}
	p.tables = append(p.tables, m.paramTables(kernel)...)
	for _, name := range m.reachedFrom(kernel) {
		p.functions[name] = p.prepare(name)
	}
	return p
}

func (p *program) prepare(name string) *function {
	f := &function{scan: p.scans[name], indexes: map[int]*index{}}
	for _, s := range f.steps {
		f.operations, f.units = append(f.operations, operationOf(s)), append(f.units, s.unit())
	}
	for _, r := range f.indexed {
		table := p.tableOf(r.Variables)
		f.indexes[r.step] = &index{table, r.start(), p.memberEnd(p.tables[table], r.start())}
	}
	for _, r := range f.indexedParams {
		table := slices.IndexFunc(p.tables, func(t Table) bool { return t.Param > 0 && r.start() < t.to })
		if table >= 0 {
			f.indexes[r.step] = &index{table, r.start(), p.tables[table].to}
		}
	}
	return f
}

// tableOf returns the table that spans some variables, or all of the bank for none.
func (p *program) tableOf(variables []string) int {
	if known := slices.IndexFunc(p.tables, func(t Table) bool { return t.Param == 0 && slices.Equal(t.Variables, variables) }); known >= 0 {
		return known
	}
	t := Table{Variables: variables, bank: userBank, to: bankBytes}
	if len(variables) > 0 {
		first, last := p.variable(variables[0]), p.variable(variables[len(variables)-1])
		t.from, t.to = first.Offset, last.Offset+last.Bytes
	}
	p.tables = append(p.tables, t)
	return len(p.tables) - 1
}

func (m *module) variable(name string) cubin.Variable { return m.variables[m.number(name)-1] }

// memberEnd returns where the array at start ends. Machine code has no types, so
// that is where some function begins to read what must be another member.
func (m *moduleScan) memberEnd(t Table, start int) int {
	key := strings.Join(t.Variables, " ")
	starts, known := m.members[key]
	if !known {
		for _, s := range m.scans {
			starts = append(starts, s.memberStarts(t)...)
		}
		m.members[key] = starts
	}
	end := t.to
	for _, other := range starts {
		if other > max(start, t.from)+nearBytes {
			end = min(end, other)
		}
	}
	return end
}

// memberStarts returns where the function's first indexed read of a table begins,
// and where each run of its fixed reads does, unless those lie in even steps.
func (s *scan) memberStarts(t Table) (starts []int) {
	var indexed, fixed []int
	for _, r := range s.indexed {
		if slices.Equal(r.Variables, t.Variables) {
			indexed = append(indexed, r.start())
		}
	}
	if len(indexed) > 0 {
		starts = append(starts, slices.Min(indexed))
	}
	uses := slices.DeleteFunc(slices.Clone(s.uses), func(u Use) bool { return u.Access != Fixed || !slices.Equal(u.Variables, t.Variables) })
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Compare(a.Offset, b.Offset) })
	for i, u := range uses {
		if i == 0 || u.Offset > uses[i-1].Offset+uses[i-1].Bytes {
			fixed = append(fixed, t.from+u.Offset)
		}
	}
	if len(fixed) > 2 && fixed[1]-fixed[0] == fixed[2]-fixed[1] {
		fixed = fixed[:1]
	}
	return append(starts, fixed...)
}

// callee returns the function and the step that a call leads to, or nil if it cannot be followed.
func (p *program) callee(f *function, call int) (*function, int) {
	if name, linked := f.callees[call]; linked {
		return p.functions[name], 0
	}
	if next := f.next[call]; len(next) > 0 {
		return f, next[0]
	}
	return nil, 0
}

func (s step) constantInstruction() readcost.Instruction {
	switch {
	case s.is("LDC"):
		return readcost.Indexed
	case slices.ContainsFunc(s.sources, func(o operand) bool { return o.bank >= 0 && len(o.registers) > 0 }):
		return readcost.Uniform
	}
	return readcost.Immediate
}

// unit returns the unit that executes a step, or Issue for one that keeps up with any code.
func (s step) unit() readcost.Unit {
	switch {
	case s.is("DADD", "DMUL", "DFMA", "DSETP", "DMNMX"):
		return readcost.Double
	case s.is("MUFU", "POPC", "FLO", "BREV", "F2F", "F2I", "I2F", "FRND"):
		return readcost.Special
	case s.is(stores...) || s.is(atomics...) || s.is("LD", "LDG", "LDS", "LDL", "LDGSTS", "SHFL") || strings.HasPrefix(s.Opcode, "TEX") || s.is("TLD"):
		return readcost.Memory
	}
	return readcost.Issue
}

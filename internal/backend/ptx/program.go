// Package ptx runs NVIDIA's PTX on the CPU, in warps of 32, and counts cycles
// by a small cache model.
//
// Link reads a module's declarations. Each kernel is decoded when first needed,
// and a Machine runs it.
package ptx

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
)

// The limits of a GPU that the interpreter enforces.
const (
	ConstantBankBytes = 64 << 10
	MaxParamBytes     = 32764
	MaxThreads        = 1024
	maxSharedBytes    = 48 << 10
	maxLocalBytes     = 512 << 10
)

// Program is a linked module. It holds no device state, and is safe for
// concurrent use.
type Program struct {
	// Variables lists the __constant__ and __device__ variables.
	Variables []*Variable
	Kernels   []*Kernel
	// ConstantBytes and GlobalBytes are the sizes of an Instance's two regions.
	ConstantBytes int
	GlobalBytes   int
}

// Kernel is an entry point of a Program.
type Kernel struct {
	Name       string
	Params     []*Variable
	ParamBytes int
	// MaxThreads is the largest block that the kernel accepts.
	MaxThreads int

	unit *unit
	body int // offset of the opening brace

	once sync.Once
	code *code
	err  error
}

// unit is one text and the variables that its names stand for.
type unit struct {
	text      string
	names     map[string]*Variable
	variables []*Variable
	kernels   []*Kernel
}

// Link reads the declarations in texts, and binds each .extern variable to the
// .visible one of the same name. Any other variable is private to its text.
func Link(texts ...string) (*Program, error) {
	p := &Program{}
	units := make([]*unit, len(texts))
	exported := map[string]*Variable{}
	for i, text := range texts {
		u, err := parseUnit(text)
		if err != nil {
			return nil, err
		}
		if err := p.define(u, exported); err != nil {
			return nil, err
		}
		units[i] = u
	}
	for _, u := range units {
		if err := u.resolve(exported); err != nil {
			return nil, err
		}
	}
	if p.ConstantBytes > ConstantBankBytes {
		return nil, fmt.Errorf("%d bytes of constants do not fit the bank of %d", p.ConstantBytes, ConstantBankBytes)
	}
	return p, nil
}

func (p *Program) define(u *unit, exported map[string]*Variable) error {
	p.Kernels = append(p.Kernels, u.kernels...)
	for _, v := range u.variables {
		if v.extern || v.space == shared {
			continue
		}
		if v.visible {
			if exported[v.Name] != nil {
				return fmt.Errorf("variable %s is defined twice", v.Name)
			}
			exported[v.Name] = v
		}
		if v.Constant() {
			v.place(&p.ConstantBytes)
		} else {
			v.place(&p.GlobalBytes)
		}
		p.Variables = append(p.Variables, v)
	}
	return nil
}

func (u *unit) resolve(exported map[string]*Variable) error {
	for _, v := range u.variables {
		if v.extern && v.space != shared {
			if exported[v.Name] == nil {
				return fmt.Errorf("extern variable %s is defined nowhere", v.Name)
			}
			v = exported[v.Name]
		}
		u.names[v.Name] = v
	}
	for _, v := range u.variables {
		for i := range v.pointers {
			p := &v.pointers[i]
			p.target = u.names[p.name]
			if p.target == nil {
				return fmt.Errorf("the initial value of %s names %s, which is no variable", v.Name, p.name)
			}
		}
	}
	return nil
}

// Variable returns the variable with this name, or nil. A visible one wins over
// a private one.
func (p *Program) Variable(name string) *Variable {
	var found *Variable
	for _, v := range p.Variables {
		if v.Name == name && (found == nil || v.visible) {
			found = v
		}
	}
	return found
}

// Kernel returns the kernel with this name, or nil.
func (p *Program) Kernel(name string) *Kernel {
	for _, k := range p.Kernels {
		if k.Name == name {
			return k
		}
	}
	return nil
}

// Decode prepares the kernel to run, once. An instruction that the interpreter
// does not know is an error that names it.
func (k *Kernel) Decode() error {
	k.once.Do(func() {
		k.code, k.err = decode(k)
		if k.err != nil {
			k.err = fmt.Errorf("kernel %s: %w", k.Name, k.err)
		}
	})
	return k.err
}

func parseUnit(text string) (*unit, error) {
	u := &unit{text: text, names: map[string]*Variable{}}
	l := newLexer(text, 0)
	for l.token != "" {
		visible := l.accept(".visible") || l.accept(".weak") || l.accept(".common")
		extern := l.accept(".extern")
		switch start, word := l.start, l.token; word {
		case ".version", ".target", ".file":
			l.skipLine()
		case ".address_size":
			l.next()
			l.expect("64")
		case ".global", ".const", ".shared":
			v := l.variable(spaces[l.next()[1:]])
			v.visible, v.extern = visible, extern
			u.variables = append(u.variables, v)
			l.expect(";")
		case ".entry":
			l.next()
			u.entry(l)
		case ".func", ".section", ".pragma":
			l.skipDefinition()
		default:
			l.failAt(start, "unknown directive %q", word)
		}
	}
	return u, l.err
}

// skipDefinition moves past the next block or semicolon.
func (l *lexer) skipDefinition() {
	for l.until(";") {
		if l.token == "{" {
			l.skipBlock()
			return
		}
		l.next()
	}
}

func (u *unit) entry(l *lexer) {
	k := &Kernel{Name: l.next(), MaxThreads: MaxThreads, unit: u}
	if l.accept("(") {
		for l.until(")") {
			l.expect(".param")
			v := l.variable(param)
			v.place(&k.ParamBytes)
			k.Params = append(k.Params, v)
			l.accept(",")
		}
	}
	if k.ParamBytes > MaxParamBytes {
		l.fail("%s has %d bytes of parameters, and the limit is %d", k.Name, k.ParamBytes, MaxParamBytes)
	}
	for strings.HasPrefix(l.token, ".") {
		directive, product := l.next(), 1
		for l.atNumber() {
			product = min(product*l.count(), MaxThreads)
			l.accept(",")
		}
		if directive == ".maxntid" || directive == ".reqntid" {
			k.MaxThreads = product
		}
	}
	if l.token != "{" {
		l.expect(";")
		return
	}
	k.body = l.start
	l.skipBlock()
	u.kernels = append(u.kernels, k)
}

// Region is memory that lies at an address.
type Region struct {
	Base  uint64
	Bytes []byte
}

// Slice returns the n bytes at address, or nil unless the region holds them all.
func (r Region) Slice(address, n uint64) []byte {
	offset, size := address-r.Base, uint64(len(r.Bytes))
	if offset > size || n > size-offset {
		return nil
	}
	return r.Bytes[offset : offset+n]
}

// Instance is one device's copy of a Program's variables.
type Instance struct {
	Constant Region
	Global   Region
}

// Region returns where v lies in global memory.
func (in *Instance) Region(v *Variable) Region {
	r := in.Global
	if v.Constant() {
		r = in.Constant
	}
	return Region{r.Base + uint64(v.Offset), r.Bytes[v.Offset : v.Offset+v.Bytes]}
}

// Initialize writes the variables' initial values to a zeroed Instance.
func (p *Program) Initialize(in *Instance) {
	for _, v := range p.Variables {
		bytes := in.Region(v).Bytes
		copy(bytes, v.initial)
		for _, ptr := range v.pointers {
			address := uint64(ptr.target.Offset)
			if ptr.generic || ptr.target.space == global {
				address = in.Region(ptr.target).Base
			}
			binary.LittleEndian.PutUint64(bytes[ptr.at:], address+ptr.addend)
		}
	}
}

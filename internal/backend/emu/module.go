package emu

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/cudaerr"
)

// module is a registered image. Its PTX is read when a device first needs it.
type module struct {
	handles   *cuda.Module
	link      func() (*linked, error)
	instances []instance // by device
}

// linked is an image's program, with the image's declarations found in it.
type linked struct {
	*ptx.Program
	symbols []*ptx.Variable
	kernels []*ptx.Kernel
}

// instance is a module on one device.
type instance struct {
	once sync.Once
	*linked
	ptx.Instance
	code cudaerr.Code // of err
	err  error
}

// symbol and kernel are places in an image's declarations.
type (
	symbol struct {
		module *module
		index  int
	}
	kernel symbol
)

func (e *emulator) Register(image *cuda.Image) (*cuda.Module, error) {
	if err := e.enter(cuda.CallRegister); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, m := range e.modules {
		if m.handles.Image == image {
			return m.handles, nil
		}
	}
	m := &module{
		handles:   &cuda.Module{Image: image},
		link:      sync.OnceValues(func() (*linked, error) { return link(image) }),
		instances: make([]instance, len(e.devices)+maxContexts),
	}
	for i := range image.Symbols {
		m.handles.Symbols = append(m.handles.Symbols, e.symbols.Add(&symbol{m, i}))
	}
	for i := range image.Kernels {
		m.handles.Kernels = append(m.handles.Kernels, e.kernels.Add(&kernel{m, i}))
	}
	e.modules = append(e.modules, m)
	return m.handles, nil
}

// link reads an image's PTX and checks the image's declarations against it.
func link(image *cuda.Image) (*linked, error) {
	program, err := ptx.Link(image.PTX...)
	if err != nil {
		return nil, err
	}
	l := &linked{Program: program}
	for _, spec := range image.Symbols {
		v := program.Variable(spec.Name)
		if v == nil || v.Bytes != spec.Bytes || v.Constant() != spec.Constant {
			return nil, fmt.Errorf("the PTX has no variable %s of the declared size and space", spec.Name)
		}
		l.symbols = append(l.symbols, v)
	}
	for _, spec := range image.Kernels {
		k := program.Kernel(spec.Name)
		if k == nil || !slices.EqualFunc(k.Params, spec.Params, func(p *ptx.Variable, bytes int) bool { return p.Bytes == bytes }) {
			return nil, fmt.Errorf("the PTX has no kernel %s with the declared parameters", spec.Name)
		}
		l.kernels = append(l.kernels, k)
	}
	return l, nil
}

// load returns m's instance on d, and makes it if this is the first use.
func (e *emulator) load(c cuda.Call, m *module, d *device) (*instance, error) {
	in := &m.instances[d.ordinal]
	in.once.Do(func() { in.code, in.err = e.instantiate(in, m, d) })
	if in.err != nil {
		return nil, refuse(c, in.code, "image %s: %v", m.handles.Image.Name, in.err)
	}
	return in, nil
}

func (e *emulator) instantiate(in *instance, m *module, d *device) (code cudaerr.Code, err error) {
	if len(m.handles.Image.PTX) == 0 {
		return cudaerr.NoKernelImageForDevice, errors.New("it has no PTX for the emulator to run")
	}
	in.linked, err = m.link()
	if err != nil {
		return cudaerr.InvalidPtx, err
	}
	in.Constant, err = e.memory.reserve(d, in.ConstantBytes)
	if err != nil {
		return cudaerr.MemoryAllocation, err
	}
	in.Global, err = e.memory.reserve(d, in.GlobalBytes)
	if err != nil {
		return cudaerr.MemoryAllocation, err
	}
	in.Initialize(&in.Instance)
	for _, v := range in.Variables {
		e.memory.add(&block{Region: in.Region(v), device: d, symbol: true})
	}
	return cudaerr.Success, nil
}

// loadAll is eager loading: every module, and every kernel in it. What fails
// here is reported by the call that uses it.
func (e *emulator) loadAll(d *device) {
	e.mu.Lock()
	modules := slices.Clone(e.modules)
	e.mu.Unlock()
	for _, m := range modules {
		if in, err := e.load(cuda.CallRegister, m, d); err == nil {
			for _, k := range in.kernels {
				_ = k.Decode() // it keeps its error
			}
		}
	}
}

// located is where a device keeps a symbol.
type located struct {
	handle  cuda.Symbol
	address cuda.Ptr
	bytes   int
}

// locate returns d's instance of a symbol. After the first time that costs next
// to nothing, so a symbol copy differs from a plain one by what is planted alone.
func (e *emulator) locate(c cuda.Call, h cuda.Symbol, d *device) (*located, error) {
	known := *d.symbols.Load()
	for i := range known {
		if known[i].handle == h {
			return &known[i], nil
		}
	}
	return e.locateFirst(c, h, d)
}

func (e *emulator) locateFirst(c cuda.Call, h cuda.Symbol, d *device) (*located, error) {
	s := e.symbols.Get(h)
	if s == nil {
		return nil, refuse(c, cudaerr.InvalidSymbol, "%#x is no registered symbol", h)
	}
	in, err := e.load(c, s.module, d)
	if err != nil {
		return nil, err
	}
	at := in.Region(in.symbols[s.index])
	// Where two threads add at once, one's symbol is just located again.
	known := append(slices.Clip(*d.symbols.Load()), located{h, cuda.Ptr(at.Base), len(at.Bytes)})
	d.symbols.Store(&known)
	return &known[len(known)-1], nil
}

func (e *emulator) GetSymbolAddress(s cuda.Symbol) (cuda.Ptr, error) {
	const c = cuda.CallGetSymbolAddress
	d, err := e.begin(c)
	if err != nil {
		return 0, err
	}
	at, err := e.locate(c, s, d)
	if err != nil {
		return 0, err
	}
	return at.address, nil
}

// LoadPTX has nothing to change, since the emulator always runs PTX.
func (e *emulator) LoadPTX() {}

package opencl

import (
	"errors"
	"fmt"
	"strings"

	"gpubench/cuda"
	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// symbol is a variable of a registered image.
type symbol struct {
	cuda.SymbolSpec
	image *cuda.Image
}

// kernel is a function of a registered image.
type kernel struct {
	cuda.KernelSpec
	module *cuda.Module
}

func (b *backend) Register(image *cuda.Image) (*cuda.Module, error) {
	b.trace.Enter(cuda.CallRegister)
	if image.OpenCL == "" {
		return nil, &cuda.UnsupportedError{What: "module " + image.Name, Reason: "it has no counterpart in OpenCL C"}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if module, ok := b.modules[image]; ok {
		return module, nil
	}
	module := &cuda.Module{Image: image}
	for _, spec := range image.Symbols {
		module.Symbols = append(module.Symbols, b.symbols.Add(&symbol{spec, image}))
	}
	for _, spec := range image.Kernels {
		module.Kernels = append(module.Kernels, b.kernels.Add(&kernel{spec, module}))
	}
	b.modules[image] = module
	return module, nil
}

// GetSymbolAddress also builds the symbol's program, as it loads the module
// under CUDA. That lets a cold start time the build apart from the first launch.
func (b *backend) GetSymbolAddress(handle cuda.Symbol) (cuda.Ptr, error) {
	d, err := b.enter(cuda.CallGetSymbolAddress)
	if err != nil {
		return 0, err
	}
	defer d.Unlock()
	s := b.symbols.Get(handle)
	m, err := b.constant(d, s)
	if err != nil {
		return 0, err
	}
	if _, err := d.program(s.image); err != nil {
		return 0, err
	}
	return m.base, nil
}

// constant returns the device's buffer for s, which starts out as zeros.
func (b *backend) constant(d *device, s *symbol) (*buffer, error) {
	if m, ok := d.constants[s]; ok {
		return m, nil
	}
	if s == nil {
		return nil, &cuda.Error{
			Func: b.cl.CreateBuffer.name, Code: cudaerr.InvalidSymbol,
			Native: invalidMemObject.String(), Detail: "no such constant buffer",
		}
	}
	if !s.Constant {
		return nil, b.API().Offers(cuda.DeviceSymbols)
	}
	err := ffi.Lend(make([]byte, s.Bytes), func(zeros uintptr) error {
		m, err := b.newBuffer(d, memReadOnly|memCopyHostPtr, s.Bytes, zeros)
		if err == nil {
			d.constants[s] = m
		}
		return err
	})
	return d.constants[s], err
}

// program returns the image's program, which the first call builds. Its source
// sees the device's limit on a kernel's parameters as PARAM_BYTES.
func (d *device) program(image *cuda.Image) (uintptr, error) {
	if program, ok := d.programs[image]; ok {
		return program, nil
	}
	source, err := ffi.CString(image.OpenCL)
	if err != nil {
		return 0, err
	}
	options, err := ffi.CString(fmt.Sprintf("-cl-std=CL1.2 -cl-kernel-arg-info -D PARAM_BYTES=%d",
		d.property(deviceMaxParameterSize).number()))
	if err != nil {
		return 0, err
	}
	s := d.scratch
	program, err := d.cl.CreateProgramWithSource.create(s, d.context, 1, s.value.holding(source), 0)
	if err != nil {
		return 0, err
	}
	if outcome := d.cl.BuildProgram.status(program, 1, s.value.holding(d.id), options, 0, 0); outcome != success {
		failure := outcome.explain(d.cl.BuildProgram.name, image.Name+".cl: "+d.buildLog(program))
		return 0, errors.Join(failure, d.cl.ReleaseProgram.call(program))
	}
	d.programs[image] = program
	return program, nil
}

// buildLog returns the beginning of the compiler's messages, on one line.
func (d *device) buildLog(program uintptr) string {
	log, err := d.cl.GetProgramBuildInfo.query(d.scratch, program, d.id, programBuildLog)
	if err != nil || log.text() == "" {
		return "the compiler left no log"
	}
	return fmt.Sprintf("%.2000s", strings.Join(strings.Fields(log.text()), " "))
}

// LoadPTX has nothing to change, since every program is built from source.
func (b *backend) LoadPTX() {}

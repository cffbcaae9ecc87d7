package cuda

import (
	"fmt"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

type symbol struct {
	spec  SymbolSpec
	image *keptImage
	// name is a C string.
	name    uintptr
	address perDevice
}

// Register leaves loading to the first use on each device, as the runtime does.
// An image that does not fit a device therefore fails only there, and only for
// the calls that use it.
func (d *libcuda) Register(image *Image) (*Module, error) {
	return d.register(image, func(module *Module, kept *keptImage) error {
		for i, spec := range image.Symbols {
			handle := d.symbols.Add(&symbol{spec: spec, image: kept, name: kept.symbols[i]})
			module.Symbols = append(module.Symbols, Symbol(handle))
		}
		return nil
	})
}

// module returns an image's CUmodule on the current device, which is ordinal.
func (d *libcuda) module(c Call, image *keptImage, ordinal int) (uintptr, error) {
	if module := image.loaded.get(ordinal); module != 0 {
		return module, nil
	}
	return image.loaded.fill(ordinal, func() (uint64, error) { return d.create(c, &d.loadModule, image.fatbin) })
}

// GetSymbolAddress asks the driver every time, since that is what gets timed.
func (d *libcuda) GetSymbolAddress(handle Symbol) (Ptr, error) {
	ordinal, err := d.begin(CallGetSymbolAddress)
	if err != nil {
		return 0, err
	}
	s := d.symbols.Get(uint64(handle))
	if s == nil {
		return 0, d.noSymbol(CallGetSymbolAddress, handle)
	}
	address, err := d.lookUp(CallGetSymbolAddress, s, ordinal)
	return Ptr(address), err
}

func (d *libcuda) lookUp(c Call, s *symbol, ordinal int) (uint64, error) {
	module, err := d.module(c, s.image, ordinal)
	if err != nil {
		return 0, err
	}
	out := ffi.Borrow()
	defer out.Return()
	if err := d.call(c, &d.getGlobal, out.Addr(0), out.Addr(1), module, s.name); err != nil {
		return 0, err
	}
	// Copies are bounded by the declared size, so it had better be there.
	if out[1] < uint64(s.spec.Bytes) {
		err := d.describe(d.getGlobal.name, cudaerr.InvalidValue)
		err.Detail = fmt.Sprintf("%s is declared with %d bytes but has %d", s.spec.Name, s.spec.Bytes, out[1])
		return 0, err
	}
	return out[0], nil
}

func (d *libcuda) noSymbol(c Call, handle Symbol) error {
	return d.refuse(c, cudaerr.InvalidSymbol, "%#x is not a registered symbol", handle)
}

func (d *libcuda) LaunchKernel(handle Launch, s Stream) error {
	ordinal, err := d.begin(CallLaunchKernel)
	if err != nil {
		return err
	}
	l := d.launches.Get(uint64(handle))
	if l == nil {
		return d.unbound(handle)
	}
	function := l.kernel.loaded.get(ordinal)
	if function == 0 {
		function, err = d.loadKernel(l.kernel, ordinal)
		if err != nil {
			return err
		}
	}
	b, t := l.grid.Blocks, l.grid.Threads
	return d.call(CallLaunchKernel, &d.launchKernel, function, uintptr(b.X), uintptr(b.Y), uintptr(b.Z),
		uintptr(t.X), uintptr(t.Y), uintptr(t.Z), uintptr(l.grid.SharedBytes), uintptr(s), ffi.Addr(l.args), 0)
}

func (d *libcuda) loadKernel(k *kernel, ordinal int) (uintptr, error) {
	module, err := d.module(CallLaunchKernel, k.image, ordinal)
	if err != nil {
		return 0, err
	}
	return k.loaded.fill(ordinal, func() (uint64, error) { return d.create(CallLaunchKernel, &d.getFunction, module, k.name) })
}

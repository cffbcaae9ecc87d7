package cuda

import (
	"encoding/binary"
	"slices"

	"gpubench/internal/ffi"
	"gpubench/internal/ffi/cudaerr"
)

// keptImage is an Image's fatbin and names, outside Go's heap and never freed:
// the runtime holds on to the pointers that registration gives it.
type keptImage struct {
	fatbin           uintptr
	symbols, kernels []uintptr

	// loaded is the driver's CUmodule on each device.
	loaded perDevice
}

type kernel struct {
	spec  KernelSpec
	image *keptImage
	// name is a C string. The runtime knows the kernel by key.
	name, key uintptr
	// loaded is the driver's CUfunction on each device.
	loaded perDevice
	// maxShared is the limit of dynamic shared memory that it was given, under binding.registering.
	maxShared int
}

type launch struct {
	kernel *kernel
	grid   Grid
	// args starts with a pointer to each argument, and goes on with their values.
	// It ends with room for nodeParams.
	args []byte
}

// register checks an image, and has publish make its handles the first time.
func (b *binding) register(image *Image, publish func(*Module, *keptImage) error) (*Module, error) {
	if err := b.enter(CallRegister); err != nil {
		return nil, err
	}
	b.registering.Lock()
	defer b.registering.Unlock()
	if module, ok := b.modules[image]; ok {
		return module, nil
	}
	if err := b.admit(image); err != nil {
		return nil, err
	}
	fatbin := image.Fatbin
	if b.onlyPTX {
		fatbin = withoutCubins(fatbin)
	}
	kept, err := keepImage(image, fatbin)
	if err != nil {
		return nil, err
	}
	module := &Module{Image: image}
	for i, spec := range image.Kernels {
		k := &kernel{spec: spec, image: kept, name: kept.kernels[i]}
		k.key, err = ffi.Keep(nil)
		if err != nil {
			return nil, err
		}
		module.Kernels = append(module.Kernels, Kernel(b.kernels.Add(k)))
	}
	if err := publish(module, kept); err != nil {
		return nil, err
	}
	b.modules[image] = module
	return module, nil
}

// admit keeps from the library an image that could harm more than its own
// users. The runtime cannot refuse a registration, and with eager loading it
// loads every image along with a context. It forgives one that has no code for
// the device, but nothing says that it forgives one that it cannot read.
func (b *binding) admit(image *Image) error {
	switch {
	case image == nil:
		return b.refuse(CallRegister, cudaerr.InvalidValue, "no image")
	case len(image.Fatbin) == 0:
		return &UnsupportedError{What: "a fatbin", Reason: "image " + image.Name + " has none"}
	case !wholeFatbin(image.Fatbin):
		return b.refuse(CallRegister, cudaerr.InvalidKernelImage, "image %s is not a whole fatbin, as from nvcc -fatbin", image.Name)
	case !slices.ContainsFunc(image.Kernels, hasLargeParams):
		return nil
	}
	// With no driver at all, the next call says so better.
	if version, _ := b.queryInt(&b.driverVersion); 0 < version && version < largeParamDriver {
		return &UnsupportedError{
			What:   "more than 4,096 bytes of kernel parameters",
			Reason: "that takes a driver for CUDA 12.1 (530 or later), and this one is for " + versionText(version),
		}
	}
	return nil
}

// wholeFatbin checks the header: a magic number, a version, the header's size
// and the size of the rest. The libraries take no length, and would read on.
func wholeFatbin(data []byte) bool {
	const magic, headerBytes = 0xBA55ED50, 16
	if len(data) < headerBytes || binary.LittleEndian.Uint32(data) != magic {
		return false
	}
	rest := len(data) - int(binary.LittleEndian.Uint16(data[6:]))
	return rest >= 0 && binary.LittleEndian.Uint64(data[8:]) <= uint64(rest)
}

func hasLargeParams(k KernelSpec) bool {
	total := 0
	for _, bytes := range k.Params {
		total += bytes
	}
	return total > smallParamBytes
}

func keepImage(image *Image, fatbin []byte) (kept *keptImage, err error) {
	keep := func(data []byte) (addr uintptr) {
		if err == nil {
			addr, err = ffi.Keep(data)
		}
		return addr
	}
	kept = &keptImage{fatbin: keep(fatbin)}
	for _, s := range image.Symbols {
		kept.symbols = append(kept.symbols, keep([]byte(s.Name)))
	}
	for _, k := range image.Kernels {
		kept.kernels = append(kept.kernels, keep([]byte(k.Name)))
	}
	return kept, err
}

func (b *binding) Bind(handle Kernel, shape Shape, args ...Arg) (Launch, error) {
	return b.bind(handle, shape.grid(), args)
}

// bind checks the arguments against the kernel's declaration, which CUDA cannot:
// it reads as many bytes as the kernel takes from wherever it is pointed.
func (b *binding) bind(handle Kernel, grid Grid, args []Arg) (Launch, error) {
	k := b.kernels.Get(uint64(handle))
	switch {
	case k == nil:
		return 0, b.refuse(CallLaunchKernel, cudaerr.InvalidDeviceFunction, "%#x is not a registered kernel", handle)
	case !grid.passable():
		return 0, b.refuse(CallLaunchKernel, cudaerr.InvalidConfiguration, "%v blocks of %v threads, with %d bytes of shared memory",
			grid.Blocks, grid.Threads, grid.SharedBytes)
	case len(args) != len(k.spec.Params):
		return 0, b.refuse(CallLaunchKernel, cudaerr.InvalidValue, "%s takes %d arguments, not %d", k.spec.Name, len(k.spec.Params), len(args))
	}
	for i, arg := range args {
		if len(arg.Value) != k.spec.Params[i] {
			return 0, b.refuse(CallLaunchKernel, cudaerr.InvalidValue, "argument %d of %s takes %d bytes, not %d",
				i+1, k.spec.Name, k.spec.Params[i], len(arg.Value))
		}
	}
	block, err := packArgs(args)
	if err != nil {
		return 0, err
	}
	return Launch(b.launches.Add(&launch{k, grid, block})), nil
}

// packArgs lays out launch.args, with each value 16-aligned.
func packArgs(args []Arg) ([]byte, error) {
	aligned := func(bytes int) int { return (bytes + 15) &^ 15 }
	next := aligned(8 * len(args))
	size := next
	for _, arg := range args {
		size += aligned(len(arg.Value))
	}
	block, err := ffi.Alloc(size + nodeParamsBytes)
	if err != nil {
		return nil, err
	}
	for i, arg := range args {
		at := uint64(arg.At)
		if at == 0 {
			at = uint64(ffi.Addr(block)) + uint64(next)
			next += aligned(copy(block[next:], arg.Value))
		}
		binary.NativeEndian.PutUint64(block[8*i:], at)
	}
	return block, nil
}

// Unbind is safe while the kernel runs: a launch copies its arguments.
func (b *binding) Unbind(handle Launch) {
	if l := b.launches.Remove(uint64(handle)); l != nil {
		_ = ffi.Free(l.args) // it came from Alloc, and is freed once
	}
}

func (b *binding) unbound(handle Launch) error {
	return b.refuse(CallLaunchKernel, cudaerr.InvalidResourceHandle, "%#x is not a bound launch", handle)
}

package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Image is one module of device code, in every form that a back end can load.
type Image struct {
	Name string
	// Fatbin is nvcc's output, for NVIDIA's runtime and driver.
	Fatbin []byte
	// Archs lists the cubins in Fatbin by compute capability: 86 is sm_86.
	Archs []int
	// PTXArch is the capability that the PTX in Fatbin targets, or 0 for none.
	PTXArch int
	// PTX is what the emulator runs: one text, or several for an image that
	// was linked from relocatable files.
	PTX []string
	// OpenCL is the module's counterpart in OpenCL C, or empty for none.
	OpenCL string

	Symbols []SymbolSpec
	Kernels []KernelSpec
}

// SymbolSpec declares a __constant__ or __device__ variable.
type SymbolSpec struct {
	Name     string
	Bytes    int
	Constant bool
}

// KernelSpec declares a __global__ function.
type KernelSpec struct {
	Name string
	// Params holds the size of each parameter in bytes.
	Params []int
}

// tegra lists the capabilities of Jetson and Drive modules that share a major
// version with other GPUs.
var tegra = []int{53, 62, 72, 87, 101}

// HasCubin reports whether a device of this compute capability can run the
// image without compiling PTX. A cubin for sm_X.y runs on X.z where z ≥ y,
// except that a Tegra device and its cubins fit only each other.
func (im *Image) HasCubin(capability int) bool {
	for _, arch := range im.Archs {
		exact := slices.Contains(tegra, arch) || slices.Contains(tegra, capability)
		if arch == capability || !exact && arch/10 == capability/10 && arch < capability {
			return true
		}
	}
	return false
}

// Fits reports whether the image holds a cubin or PTX for this capability.
func (im *Image) Fits(capability int) bool {
	return im.HasCubin(capability) || im.PTXArch != 0 && im.PTXArch <= capability
}

// Module is a registered Image. Symbols and Kernels hold the handles, in the
// order of the image's declarations.
type Module struct {
	Image   *Image
	Symbols []Symbol
	Kernels []Kernel
}

// Symbol returns the handle of the variable with this name.
func (m *Module) Symbol(name string) (Symbol, error) {
	return find(m.Image, "symbol", name, m.Symbols, func(i int) string { return m.Image.Symbols[i].Name })
}

// Kernel returns the handle of the kernel with this name.
func (m *Module) Kernel(name string) (Kernel, error) {
	return find(m.Image, "kernel", name, m.Kernels, func(i int) string { return m.Image.Kernels[i].Name })
}

// find's error lists the names that there are, and first those that hold name, as its mangled form does.
func find[H Symbol | Kernel](image *Image, what, name string, handles []H, nameOf func(i int) string) (H, error) {
	var like, unlike []string
	for i, handle := range handles {
		switch other := nameOf(i); {
		case other == name:
			return handle, nil
		case strings.Contains(strings.ToLower(other), strings.ToLower(name)):
			like = append(like, other)
		default:
			unlike = append(unlike, other)
		}
	}
	const maxNames = 40
	names := slices.Concat(like, unlike)
	if len(names) > maxNames {
		names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return 0, fmt.Errorf("image %s has no %s %q: it has %s", image.Name, what, name, cmp.Or(strings.Join(names, ", "), "none"))
}

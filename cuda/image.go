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
	for i, spec := range m.Image.Symbols {
		if spec.Name == name {
			return m.Symbols[i], nil
		}
	}
	var names []string
	for _, spec := range m.Image.Symbols {
		names = append(names, spec.Name)
	}
	return 0, m.lacks("symbol", name, names)
}

// Kernel returns the handle of the kernel with this name.
func (m *Module) Kernel(name string) (Kernel, error) {
	for i, spec := range m.Image.Kernels {
		if spec.Name == name {
			return m.Kernels[i], nil
		}
	}
	var names []string
	for _, spec := range m.Image.Kernels {
		names = append(names, spec.Name)
	}
	return 0, m.lacks("kernel", name, names)
}

// lacks lists the names that there are, and first those that hold name, as its mangled form does.
func (m *Module) lacks(what, name string, names []string) error {
	const most = 40
	unlike := func(other string) bool { return !strings.Contains(strings.ToLower(other), strings.ToLower(name)) }
	like := slices.DeleteFunc(slices.Clone(names), unlike)
	names = append(like, slices.DeleteFunc(names, func(other string) bool { return !unlike(other) })...)
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return fmt.Errorf("image %s has no %s %q: it has %s", m.Image.Name, what, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Package origin says where numbers come from: which back end made them, and
// whether a GPU did.
package origin

// The back ends' names. They have no type, since results and bench.Config hold them as strings.
const (
	CUDA   = "cuda"
	Driver = "driver"
	OpenCL = "opencl"
	Emu    = "emu"
)

// Traits is what follows from a back end's name.
type Traits struct {
	// NVIDIA says that the back end goes through NVIDIA's driver.
	NVIDIA bool
	// Core is its word for a part of the device.
	Core string
}

// Backend returns the traits of the back end with this name.
func Backend(name string) Traits {
	if name == OpenCL {
		return Traits{Core: "compute unit"}
	}
	return Traits{NVIDIA: name == CUDA || name == Driver, Core: "multiprocessor"}
}

// Kind says in a word what numbers are.
type Kind string

// The kinds. Only Measured numbers are a GPU's.
const (
	Measured Kind = "measured"
	Emulated Kind = "emulated"
	CPU      Kind = "CPU"
)

// KindOf returns the kind of a device's numbers.
func KindOf(emulated, cpu bool) Kind {
	switch {
	case emulated:
		return Emulated
	case cpu:
		return CPU
	}
	return Measured
}

// Of returns the kind of a run's numbers.
func Of(run interface{ Kind() string }) Kind { return Kind(run.Kind()) }

// Badge returns the word that must stand beside the numbers, which is none for a GPU's.
func (k Kind) Badge() string {
	if k == Measured {
		return ""
	}
	return string(k)
}

// Before puts the badge, if there is one, before a sentence.
func (k Kind) Before(sentence string) string { return badged("[", k.Badge(), "] ") + sentence }

// After puts the badge, if there is one, after a name or a heading.
func (k Kind) After(name string) string { return name + badged(" [", k.Badge(), "]") }

// Aside is After for running text.
func (k Kind) Aside(text string) string { return text + badged(" (", k.Badge(), ")") }

func badged(open, badge, shut string) string {
	if badge == "" {
		return ""
	}
	return open + badge + shut
}

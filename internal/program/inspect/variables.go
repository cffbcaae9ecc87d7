package inspect

import (
	"slices"

	"gpubench/internal/program/sass"
)

// Variable is what a program's code shows about the variables of one name.
type Variable struct {
	// Users has the kernels that may use it. Opaque says that the code does not show which of them do.
	Users  []string
	Opaque bool
	// Settable is false only if it has an initialiser, and host code is seen never to name it.
	Settable bool
}

// Join adds what other code shows.
func (v Variable) Join(other Variable) Variable {
	users := slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Users, other.Users))))
	return Variable{users, v.Opaque || other.Opaque, v.Settable || other.Settable}
}

func (in *inspection) addVariables(file *input) {
	for _, own := range partition(file.copies(), func(c *variableCopy) string { return sass.SourceName(c.Name) }) {
		name := sass.SourceName(own[0].Name)
		file.withShadows(name, slices.Clone(own))
		for _, c := range own {
			in.Variables[name] = in.Variables[name].Join(c.describe())
		}
	}
}

func (c *variableCopy) describe() Variable {
	im, code := c.image(), c.file.code[c.module]
	v := Variable{Opaque: im.ptx || im.Debug || c.Constant && len(code.Uncalled) > 0, Settable: !c.Initialised || !c.unnamed()}
	// Any kernel may follow an address that has got away.
	anyKernel := v.Opaque || slices.Contains(code.Writes.Escaped, c.Name)
	for _, kernel := range im.Kernels {
		if anyKernel || slices.ContainsFunc(code.Uses[kernel], func(u sass.Use) bool { return slices.Contains(u.Variables, c.Name) }) {
			v.Users = append(v.Users, sass.SourceName(kernel))
		}
	}
	return v
}

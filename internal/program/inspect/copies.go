package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// variableCopy is one definition of a variable, with the code that can reach it.
type variableCopy struct {
	cubin.Variable
	file *input
	// module counts among the file's.
	module int
	// shadow is nil where the host code does not show what it does with this copy.
	shadow *shadow
	deviceUse
}

func (c *variableCopy) image() image { return c.file.chosen[c.module] }

// unit returns the source file whose host code has the copy to itself, or nil.
func (c *variableCopy) unit() *hostUnit { return cmp.Or(c.shadow, &shadow{}).unit }

// named reports whether host code is seen to name the copy, and unnamed whether it is seen not to.
func (c *variableCopy) named() bool   { return c.shadow != nil && c.shadow.named }
func (c *variableCopy) unnamed() bool { return c.shadow != nil && !c.shadow.named }

// private reports whether -rdc keeps a variable to its own file.
func private(linkerName string) bool { return strings.HasPrefix(linkerName, "__nv_static_") }

// twins returns each set of several variables of a program that have one name, space and size.
func twins(program []*input) (sets [][]*variableCopy) {
	byName := map[string][]*variableCopy{}
	for _, file := range program {
		for _, c := range file.copies() {
			name := sass.SourceName(c.Name)
			byName[name] = append(byName[name], c)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if len(byName[name]) < 2 {
			continue
		}
		var copies []*variableCopy
		for _, own := range partition(byName[name], func(c *variableCopy) *input { return c.file }) {
			copies = append(copies, own[0].file.withShadows(name, own)...)
		}
		kind := func(c *variableCopy) cubin.Variable { return cubin.Variable{Constant: c.Constant, Bytes: c.Bytes} }
		sets = append(sets, partition(copies, kind)...)
	}
	return slices.DeleteFunc(sets, func(set []*variableCopy) bool { return len(set) < 2 })
}

// partition groups the copies that have one key, and keeps their order.
func partition[K comparable](copies []*variableCopy, key func(*variableCopy) K) (groups [][]*variableCopy) {
	index := map[K]int{}
	for _, c := range copies {
		i, known := index[key(c)]
		if !known {
			i = len(groups)
			index[key(c)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// copies lists a file's variables in the order of its modules.
func (b *input) copies() (all []*variableCopy) {
	for i, im := range b.chosen {
		for _, v := range im.Variables {
			// The linker merges the others, or refuses them.
			if !im.relocatable || private(v.Name) {
				all = append(all, &variableCopy{Variable: v, file: b, module: i})
			}
		}
	}
	return all
}

func (b *input) variableNames() map[string]bool {
	names := map[string]bool{}
	for _, im := range b.chosen {
		for _, v := range im.Variables {
			names[sass.SourceName(v.Name)] = true
		}
	}
	return names
}

// withShadows returns a file's distinct copies of a name, with their shadows where it is sure which is whose.
func (b *input) withShadows(name string, copies []*variableCopy) []*variableCopy {
	if b.shadows == nil {
		b.shadows = readShadows(b.path, b.variableNames())
	}
	shadows := b.shadows[name]
	if first := copies[0]; len(shadows) != len(copies) {
		// One module's builds pass for several modules if they differ in what they define.
		copies = slices.DeleteFunc(copies, func(c *variableCopy) bool { return b.builtApart(c.module, first.module) })
	}
	// The order of the shadows is known only among source files, and that of the images only among one kind.
	ordered := !slices.ContainsFunc(shadows, func(s shadow) bool { return s.unit == nil }) &&
		!slices.ContainsFunc(copies, func(c *variableCopy) bool { return c.image().ptx != copies[0].image().ptx })
	for i, c := range copies {
		switch {
		case strings.Contains(c.Name, "_ZZ") && len(shadows) == 0:
			c.shadow = &shadow{} // the host cannot name a function's static variable
		case private(c.Name):
			if own := slices.IndexFunc(shadows, func(s shadow) bool { return s.standsFor(c.Name) }); own >= 0 {
				c.shadow = &shadows[own]
			}
		case len(shadows) == len(copies) && (ordered || len(copies) == 1):
			c.shadow = &shadows[i]
		}
		if c.shadow != nil && c.shadow.unsure {
			c.shadow = nil
		}
	}
	return copies
}

// builtApart reports whether two modules have no architecture in common.
func (b *input) builtApart(x, y int) bool {
	return !slices.ContainsFunc(b.modules[x], func(im image) bool {
		return slices.ContainsFunc(b.modules[y], func(other image) bool { return im.arch == other.arch })
	})
}

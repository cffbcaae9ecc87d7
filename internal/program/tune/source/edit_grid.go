package source

import (
	"errors"
	"slices"
)

// GridConstant declares a kernel's parameter const __grid_constant__, so that
// no thread needs a copy of it. The compiler then refuses any write to it.
type GridConstant struct {
	Kernel string
	// Number counts from 1.
	Number int
}

func (g GridConstant) splices(p *Project) (splices []splice, err error) {
	name, bodies := lastWord(Bare(g.Kernel)), 0
	for _, fn := range p.functions(p.holding(name)) {
		if !fn.kernel || fn.name != name {
			continue
		}
		parameters := fn.file.tokens.arguments(fn.parameters)
		if len(parameters) < g.Number || slices.ContainsFunc(parameters, func(ts tokens) bool { return ts.has(".", "#") }) {
			return nil, errors.New("its kernel's parameters are not all written out")
		}
		parameter := parameters[g.Number-1]
		if fn.hasBody() {
			bodies++
			if castsAway(fn.body(), parameter[len(parameter)-1].text) || fn.body().hasCondition() || p.hasMutableMember(fn.file) {
				return nil, errors.New("its kernel may write to it through a cast, under an #if or as a mutable member")
			}
		}
		if i := slices.IndexFunc(parameter, func(t token) bool { return t.is("const") }); i >= 0 {
			splices = append(splices, fn.file.insert(parameter[i].end(), " __grid_constant__"))
		} else {
			splices = append(splices, fn.file.insert(parameter[0].at, "const __grid_constant__ "))
		}
	}
	if bodies != 1 {
		return nil, errors.New("the source does not have just one kernel of that name")
	}
	return splices, nil
}

func (p *Project) hasMutableMember(f *File) bool {
	return slices.ContainsFunc(p.withIncluded([]*File{f}), func(f *File) bool {
		f.lexFor("mutable")
		return f.tokens.has("mutable")
	})
}

// castsAway reports whether code may take the const off a variable.
func castsAway(code tokens, name string) bool {
	for i, t := range code {
		operand := code.get(i + 1)
		if operand.is("&") {
			operand = code.get(i + 2)
		}
		if t.is("const_cast") || t.is(")") && code.get(i-1).is("*", "&") && operand.is(name) {
			return true
		}
	}
	return false
}

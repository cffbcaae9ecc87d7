package source

import "slices"

// declarationsOf returns the statements that declare s.
func (p *Project) declarationsOf(s Symbol) []*declaration {
	return slices.DeleteFunc(slices.Clone(p.declarations), func(d *declaration) bool {
		return p.space(d) != s.Space || !slices.ContainsFunc(d.declarators, func(v declarator) bool { return v.name == s.Name })
	})
}

// Qualifier returns the first of words that a declaration of s has, or "".
func (p *Project) Qualifier(s Symbol, words ...string) string {
	for _, word := range words {
		if slices.ContainsFunc(p.declarationsOf(s), func(d *declaration) bool { return p.says(d, word) }) {
			return word
		}
	}
	return ""
}

// ReadOnly reports whether the language forbids writing s.
func (p *Project) ReadOnly(s Symbol) bool {
	return !slices.ContainsFunc(p.declarationsOf(s), func(d *declaration) bool {
		// The const may belong to what a pointer leads to, or to a template's argument.
		indirect := slices.ContainsFunc(d.declarators, func(v declarator) bool { return v.pointer }) ||
			slices.ContainsFunc(d.specifiers, func(t token) bool { return t.is("<", "{") })
		return indirect || !p.says(d, "const") && !p.says(d, "constexpr")
	})
}

// AsksForAddress reports whether a call of cudaGetSymbolAddress names s.
func (p *Project) AsksForAddress(s Symbol) bool {
	const call = "cudaGetSymbolAddress"
	for _, f := range p.holding(call) {
		for i, t := range f.tokens {
			if !t.is(call) || !f.tokens.get(i+1).is("(") {
				continue
			}
			for j := i + 2; j < f.tokens.closing(i+1); j++ {
				if f.tokens.get(j).is(s.word()) {
					return true
				}
			}
		}
	}
	return false
}

// MayBeBound reports whether device code may bind a reference to a part of s. It cannot where each mention is an operand.
func (p *Project) MayBeBound(s Symbol) bool {
	declarations := p.declarationsOf(s)
	if len(declarations) == 0 {
		return false
	}
	// An operator of a class takes its operands by reference.
	_, isNumber := p.numberType(declarations[0].specifiers)
	for _, fn := range p.functions(p.withIncluded(p.seeing(s))) {
		ts := fn.file.tokens
		for i := fn.open; fn.onDevice && i < fn.end; i++ {
			if !ts[i].is(s.word()) {
				continue
			}
			_, after := ts.subscripts(i + 1)
			opens := ts[i-1].is("(", ",", "{", "?", ":", "::", "return") || ts[i-1].is("=") && ts.get(i-3).is("&", "&&", ")")
			if !isNumber || opens && ts.get(after).is(")", ",", "}", ":", ";") {
				return true
			}
		}
	}
	return false
}

package source

import "slices"

// The compiler and the machine code vouch only for what this build compiles. Under an #if, other flags may bring in more.

// branchesAt returns the offsets of the directives whose branches hold a place, from the outermost. An include guard is none.
func (f *File) branchesAt(at int) (open []int) {
	const guard = -1
	for i, t := range f.tokens {
		switch name, last := t.directive.get(0), len(open)-1; {
		case t.at >= at:
		case i == 0 && name.is("ifndef") && f.tokens.get(1).directive.get(1).is(t.directive.get(1).text):
			open = append(open, guard)
		case name.is("if", "ifdef", "ifndef"):
			open = append(open, t.at)
		case last < 0:
		case name.is("else", "elif", "elifdef", "elifndef"):
			open[last] = t.at
		case name.is("endif"):
			open = open[:last]
		}
	}
	return slices.DeleteFunc(open, func(at int) bool { return at == guard })
}

// implies reports whether every build that compiles one place also compiles another.
func (f *File) implies(at int, other *File, otherAt int) bool {
	own, needed := f.branchesAt(at), other.branchesAt(otherAt)
	return len(needed) == 0 || f == other && len(own) >= len(needed) && slices.Equal(own[:len(needed)], needed)
}

func (ts tokens) hasCondition() bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.directive.get(0).is("if", "ifdef", "ifndef") })
}

// Conditional reports whether some code that names s, or a macro that does, may be missing from a build that has s.
func (p *Project) Conditional(s Symbol) bool {
	files, words := p.withIncluded(p.seeing(s)), []string{s.word()}
	functions := p.functions(files)
	for i := 0; i < len(words); i++ {
		for _, fn := range functions {
			if fn.macro && fn.body().has(words[i]) && !slices.Contains(words, fn.name) {
				words = append(words, fn.name)
			}
		}
	}
	declarations := p.declarationsOf(s)
	for _, f := range files {
		for _, t := range f.tokens {
			sure := func(d *declaration) bool { return d.file.implies(d.end, f, t.at) }
			if (t.is(words...) || t.directive.has(words...)) && !p.declares(f, t) && !slices.ContainsFunc(declarations, sure) {
				return true
			}
		}
	}
	return false
}

// declares reports whether a token is the name in the declaration of a device variable.
func (p *Project) declares(f *File, t token) bool {
	return slices.ContainsFunc(p.declarations, func(d *declaration) bool {
		return d.file == f && slices.ContainsFunc(d.declarators, func(v declarator) bool { return v.token.at == t.at })
	})
}

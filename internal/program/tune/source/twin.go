package source

import (
	"errors"
	"slices"
)

// twin is a second table beside a variable, which device code reads in its place.
// A read that is left as it is stays right, so only the plain ones are changed.
type twin struct {
	*declaration
	// word is the table's name without namespaces, and name is the twin's.
	word, name string
	// functions has all that can see the table, and readers those that now read the twin.
	functions, readers []*function
	renames            []splice
	// branches has its declarations in this and the other branches of an #if.
	branches []*declaration
}

func (p *Project) twinOf(s Symbol, suffix string) (*twin, error) {
	d, err := p.soleDeclaration(s)
	if err != nil {
		return nil, err
	}
	files := p.withIncluded(p.seeing(s))
	t := &twin{declaration: d, word: s.word(), name: s.word() + suffix, functions: p.functions(files)}
	t.branches = slices.DeleteFunc(slices.Clone(p.declarations), func(other *declaration) bool {
		return other.file != d.file || other.declarators[0].name != s.Name
	})
	for _, f := range files {
		if f.tokens.has(t.name) || t.hasNamesake(f) {
			return nil, errors.New("something else has its name, or the name for its copy")
		}
	}
	for _, fn := range t.functions {
		if fn.end == len(fn.file.tokens) {
			return nil, errors.New("the braces of a function differ between the branches of an #if")
		}
		if fn.file == d.file && fn.holds(d.declarators[0].token) {
			return nil, errors.New("it is declared inside a function")
		}
		if renames := t.renamesIn(fn); len(renames) > 0 {
			t.readers, t.renames = append(t.readers, fn), append(t.renames, renames...)
		}
	}
	if len(t.readers) == 0 {
		return nil, errors.New("it is read only by macros, through pointers, or in functions that the host can call too")
	}
	return t, nil
}

// hasNamesake reports whether a file has the table's name outside its declarations and all functions, as a member has.
func (t *twin) hasNamesake(f *File) bool {
	return slices.ContainsFunc(f.tokens, func(word token) bool {
		own := f == t.file && slices.ContainsFunc(t.branches, func(d *declaration) bool { return word.at == d.declarators[0].token.at })
		return word.is(t.word) && !own && !slices.ContainsFunc(t.functions, func(fn *function) bool { return fn.file == f && fn.holds(word) })
	})
}

// renamesIn changes all of a function's mentions of the table or none, so that a local variable of that name stays one variable.
func (t *twin) renamesIn(fn *function) (renames []splice) {
	ts := fn.file.tokens
	for i := fn.parameters; fn.onDevice && i < fn.end; i++ {
		if !ts[i].is(t.word) || ts[i-1].is(".", "->") {
			continue
		}
		declares := i < fn.open || ts[i-1].word() && !ts[i-1].is("return", "else", "do")
		if declares || !ts[i+1].is("[", ".") {
			return nil
		}
		renames = append(renames, fn.file.replace(ts[i], t.name))
	}
	return renames
}

// declare puts lines after the table's declaration, or after the #if that chooses among several, and after a comment that ends that line.
func (t *twin) declare(lines string) splice {
	at := t.branches[len(t.branches)-1].end
	endif := slices.IndexFunc(t.file.tokens, func(word token) bool { return word.at > at && word.directive.get(0).is("endif") })
	if len(t.branches) > 1 && endif >= 0 {
		at = t.file.tokens[endif].directive[0].end()
	}
	for end := at; end < len(t.file.Text); {
		size, blank := next(t.file.Text[end:])
		if !blank || t.file.Text[end] == '\n' || t.file.Text[end] == '\r' {
			break
		}
		end += size
		at = end
	}
	if t.file.Text[at-1] == '\r' {
		at--
	}
	return t.file.insert(at, "\n"+lines)
}

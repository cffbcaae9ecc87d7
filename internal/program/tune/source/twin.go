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
	// rank counts its dimensions, and arrays has the names outside functions that have any, as a member may.
	rank   int
	arrays map[string]bool
	// branches has its declarations in this and the other branches of an #if.
	branches []*declaration
	// at is the offset at which the twin is declared.
	at int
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
	t.at, t.arrays = t.place(), map[string]bool{}
	for _, f := range files {
		for i, word := range f.tokens {
			dimensions, _ := f.tokens.subscripts(i + 1)
			switch {
			case slices.ContainsFunc(t.branches, func(d *declaration) bool { return f == d.file && d.declarators[0].token.at == word.at }):
				t.rank = max(t.rank, dimensions)
			case word.is(t.name), word.is(t.word) && !t.inFunction(f, word):
				return nil, errors.New("something else has its name, or the name for its copy")
			case dimensions > 0 && !t.inFunction(f, word):
				t.arrays[word.text] = true
			}
		}
	}
	for _, fn := range t.functions {
		if fn.end == len(fn.file.tokens) {
			return nil, errors.New("the braces of a function differ between the branches of an #if")
		}
		if fn.file == d.file && fn.holds(d.declarators[0].token) {
			return nil, errors.New("it is declared inside a function")
		}
		if renames := t.renamesIn(fn); len(renames) > 0 && t.reaches(fn) {
			t.readers, t.renames = append(t.readers, fn), append(t.renames, renames...)
		}
	}
	if len(t.readers) == 0 {
		return nil, errors.New("it is read only by macros, through pointers, in functions that the host can call too, or outside its own #if")
	}
	return t, nil
}

func (t *twin) inFunction(f *File, word token) bool {
	return slices.ContainsFunc(t.functions, func(fn *function) bool { return fn.file == f && fn.holds(word) })
}

// reaches reports whether every build that compiles a function has the twin.
func (t *twin) reaches(fn *function) bool {
	return fn.file.implies(fn.file.tokens[fn.open].at, t.file, t.at)
}

// renamesIn changes all of a function's mentions of the table or none, so that a local variable of that name stays one variable.
func (t *twin) renamesIn(fn *function) (renames []splice) {
	ts := fn.file.tokens
	for i := fn.parameters; fn.onDevice && i < fn.end; i++ {
		if !ts[i].is(t.word) || ts[i-1].is(".", "->") {
			continue
		}
		declares := i < fn.open || ts[i-1].word() && !ts[i-1].is("return", "else", "do")
		if declares || !t.readsValue(fn.file, i) {
			return nil
		}
		renames = append(renames, fn.file.replace(ts[i], t.name))
	}
	return renames
}

// readsValue reports whether the mention at i reads an entry or a member, and neither takes its address nor assigns to it.
func (t *twin) readsValue(f *File, i int) bool {
	ts := f.tokens
	before := i - 1
	for ts.get(before).is("(", "::") || ts.get(before+1).is("::") && ts.get(before).word() {
		before--
	}
	// The "&" has one operand unless a name, a number or a bracket that ends no cast comes before it.
	left := ts.get(before - 1)
	binary := left.text != "" && wordByte(left.text[0]) && !left.is("return") || left.is("]", ")") && !ts.get(before-2).is("*")
	if ts.get(before).is("&") && !binary || ts.get(before).is("++", "--") {
		return false
	}
	subscripts, after := ts.subscripts(i + 1)
	whole := subscripts >= t.rank && (subscripts > 0 || ts.get(after).is("."))
	for ts.get(after).is(".") {
		member := ts.get(after + 1).text
		subscripts, after = ts.subscripts(after + 2)
		whole = subscripts > 0 || !t.arrays[member]
	}
	return whole && !ts.get(after).is("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--")
}

func (t *twin) declare(lines string) splice { return t.file.insert(t.at, "\n"+lines) }

// place is after the table's declaration, or after the #if that chooses among several, and after a comment that ends that line.
func (t *twin) place() int {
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
	return at
}

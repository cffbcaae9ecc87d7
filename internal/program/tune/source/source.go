// Package source finds the __constant__ and __device__ variables in CUDA source
// text, and makes small edits to them and to their readers. It reads the text as
// it is written and not as it is preprocessed, so that its edits make a patch.
package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"gpubench/internal/program/inspect"
)

// File is a source file. Its text is kept byte for byte.
type File struct {
	Path, Text string

	// tokens is filled only where it is needed: a project may hold large libraries.
	tokens tokens
	// included has the names of the files that it includes, once they are needed.
	included map[string]bool
}

// lexFor lexes the file if it holds any of words.
func (f *File) lexFor(words ...string) {
	if f.tokens == nil && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.Text, word) }) {
		f.tokens = lex(f.Text)
	}
}

// Project is the source files of one program.
type Project struct {
	files        []*File
	declarations []*declaration
	// aliases holds the specifiers that a macro stands for, as in
	// "#define TABLE static __constant__".
	aliases map[string][]string
}

// Symbol is a variable, with all of its declarations.
type Symbol struct {
	// Name has its namespaces, and no template arguments.
	Name  string
	Space inspect.Space
	// Path and Line are where it is defined.
	Path string
	Line int
}

func (s Symbol) word() string { return lastWord(s.Name) }

// lastWord returns a name without its namespaces.
func lastWord(name string) string { return name[strings.LastIndex(name, ":")+1:] }

// Parse finds the variables that files declare. It accepts any text.
func Parse(files []File) *Project {
	p := &Project{aliases: map[string][]string{}}
	for _, f := range files {
		f.lexFor(constantWord, deviceWord)
		p.files = append(p.files, &f)
		for _, t := range f.tokens {
			if t.directive.get(0).is("define") && len(t.directive) > 2 {
				p.define(t.directive[1].text, t.directive[2:])
			}
		}
	}
	aliases := slices.Collect(maps.Keys(p.aliases))
	for _, f := range p.files {
		f.lexFor(aliases...)
		p.scan(f)
	}
	return p
}

func (p *Project) define(name string, body tokens) {
	var words []string
	for _, t := range body {
		switch {
		case t.is(specifierWords...):
			words = append(words, t.text)
		case p.aliases[t.text] != nil:
			words = append(words, p.aliases[t.text]...)
		default:
			return
		}
	}
	if slices.Contains(words, constantWord) || slices.Contains(words, deviceWord) && p.aliases[name] == nil {
		p.aliases[name] = words
	}
}

// means reports whether t is word, or a macro that holds it.
func (p *Project) means(t token, word string) bool {
	return t.text == word || slices.Contains(p.aliases[t.text], word)
}

func (p *Project) marker(t token) bool { return p.means(t, constantWord) || p.means(t, deviceWord) }

func (p *Project) says(d *declaration, word string) bool {
	return slices.ContainsFunc(d.specifiers, func(t token) bool { return p.means(t, word) })
}

func (p *Project) space(d *declaration) inspect.Space {
	if p.says(d, constantWord) {
		return inspect.Constant
	}
	return inspect.Global
}

// Symbols lists the variables in the order of their first declarations. One
// that is __constant__ in one branch of an #if and __device__ in another is
// listed for each.
func (p *Project) Symbols() []Symbol {
	var symbols []Symbol
	for _, d := range p.declarations {
		for _, v := range d.declarators {
			s := Symbol{Name: v.name, Space: p.space(d), Path: d.file.Path, Line: v.token.line}
			switch i := slices.IndexFunc(symbols, func(o Symbol) bool { return o.Name == s.Name && o.Space == s.Space }); {
			case i < 0:
				symbols = append(symbols, s)
			case !p.says(d, "extern"):
				symbols[i] = s
			}
		}
	}
	return symbols
}

// Mentions reports whether any code, or any macro, has __constant__, a
// __device__ variable or a kernel.
func (p *Project) Mentions() bool {
	constant := func(t token) bool { return t.is(constantWord) }
	kernel := func(f *File) bool { return f.tokens.has("__global__") }
	return len(p.declarations) > 0 || slices.ContainsFunc(p.holding("__global__"), kernel) || slices.ContainsFunc(p.files, func(f *File) bool {
		return slices.ContainsFunc(f.tokens, func(t token) bool { return slices.ContainsFunc(t.directive, constant) })
	})
}

var innermost = regexp.MustCompile(`<[^<>]*>|\([^()]*\)`)

// Bare returns a compiled variable's name without template arguments.
func Bare(name string) string {
	for innermost.MatchString(name) {
		name = innermost.ReplaceAllString(name, "")
	}
	return strings.TrimPrefix(strings.ReplaceAll(name, "::::", "::"), "::")
}

// Match returns the one of symbols that a compiled variable came from. Its name
// may have more before it than the source shows: a namespace that a macro or an
// including file opened, or the function that holds it.
func Match(symbols []Symbol, compiled inspect.Symbol) (Symbol, bool) {
	var best Symbol
	for _, s := range symbols {
		if s.Space == compiled.Space && len(s.Name) > len(best.Name) && strings.HasSuffix("::"+Bare(compiled.Name), "::"+s.Name) {
			best = s
		}
	}
	if best.Name != "" {
		return best, true
	}
	alike := slices.DeleteFunc(slices.Clone(symbols), func(s Symbol) bool {
		return s.Space != compiled.Space || s.word() != lastWord(Bare(compiled.Name))
	})
	if len(alike) != 1 {
		return Symbol{}, false
	}
	return alike[0], true
}

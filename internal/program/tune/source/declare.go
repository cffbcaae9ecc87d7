package source

import (
	"slices"
	"strings"
)

const (
	constantWord = "__constant__"
	deviceWord   = "__device__"
)

// declaration is one statement that declares variables on the device.
type declaration struct {
	file *File
	// specifiers is what all of the names share: "static __constant__ float".
	specifiers  tokens
	declarators []declarator
	// end is the offset past its semicolon.
	end int
}

// declarator is one name of a declaration.
type declarator struct {
	// name has its namespaces, and token is its last word.
	name  string
	token token
	// comma precedes every declarator but the first.
	comma   token
	pointer bool
}

// nesting follows the braces of a file, as the namespace that each opened.
type nesting struct {
	open []string
	// atIf holds open as it was at each enclosing #if: every branch starts from there.
	atIf [][]string
}

func (n *nesting) follow(ts tokens, i int) {
	switch t := ts[i]; t.text {
	case "{":
		n.open = append(slices.Clip(n.open), namespaceBefore(ts, i))
	case "}":
		n.open = n.open[:max(0, len(n.open)-1)]
	case "#":
		switch name, last := t.directive.get(0), len(n.atIf)-1; {
		case name.is("if", "ifdef", "ifndef"):
			n.atIf = append(n.atIf, n.open)
		case last < 0:
		case name.is("else", "elif", "elifdef", "elifndef"):
			n.open = n.atIf[last]
		case name.is("endif"):
			n.atIf = n.atIf[:last]
		}
	}
}

func (n *nesting) prefix() string { return strings.Join(n.open, "") }

// namespaceBefore returns "a::b::" where the brace at i opens that namespace.
func namespaceBefore(ts tokens, i int) string {
	name := ""
	for i--; ts.get(i).word() || ts.get(i).is("::"); i-- {
		switch {
		case ts[i].is("namespace"):
			return name
		case !ts[i].is("::", "inline"):
			name = ts[i].text + "::" + name
		}
	}
	return ""
}

// scan finds the declarations of a file.
func (p *Project) scan(f *File) {
	var scope nesting
	for i := 0; i < len(f.tokens); i++ {
		scope.follow(f.tokens, i)
		if !p.marker(f.tokens[i]) {
			continue
		}
		parser := parser{project: p, ts: f.tokens, start: statementStart(f.tokens, i), scope: scope.prefix()}
		if d, end := parser.parse(); d != nil {
			d.file, d.end, i = f, f.tokens[end].end(), end
			p.declarations = append(p.declarations, d)
		}
	}
}

// statementStart walks back from the marker at i over the rest of its specifiers.
func statementStart(ts tokens, i int) int {
	for line := ts[i].line; i > 0 && !ts[i-1].is(";", "{", "}", "#"); i-- {
		if ts[i-1].line != line && !ts[i-1].is(specifierWords...) && !ts[i-1].is(typeWords...) {
			break
		}
	}
	return i
}

var specifierWords = []string{"static", "extern", "const", "constexpr", "inline", "volatile", "__managed__", "__shared__", constantWord, deviceWord}

var typeWords = []string{"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}

// parser reads one statement.
type parser struct {
	project *Project
	ts      tokens
	start   int
	scope   string

	// current is the declarator being read. It starts at the index first, and
	// its name at nameStart. Nothing that follows a settled name is a name.
	current          declarator
	first, nameStart int
	settled          bool
	constant         bool
}

// parse returns the declaration and the index of its semicolon, or nil where
// the statement declares no variable.
func (p *parser) parse() (*declaration, int) {
	d := &declaration{}
	p.first = -1
	for i := p.start; i < len(p.ts); i++ {
		t := p.ts[i]
		if !t.is(",", ";") {
			var ok bool
			i, ok = p.step(i)
			if !ok {
				return nil, 0
			}
			continue
		}
		if p.current.name == "" {
			return nil, 0
		}
		if len(d.declarators) == 0 {
			if p.first < 0 {
				p.first = p.nameStart
			}
			d.specifiers = p.ts[p.start:p.first]
		}
		p.current.name = p.scope + p.current.name
		d.declarators = append(d.declarators, p.current)
		if t.is(";") {
			return d, i
		}
		p.current, p.settled = declarator{comma: t}, false
	}
	return nil, 0
}

// step reads what starts at i, and returns the index of its last token.
func (p *parser) step(i int) (last int, variable bool) {
	ts, t := p.ts, p.ts[i]
	switch {
	case t.is("}", ")", "operator"):
		return i, false
	case t.is("<"):
		return ts.closingAngle(i), true
	case t.is("{"):
		last = ts.closing(i)
		if !p.settled && opensType(ts, i) {
			p.current.name = ""
			return last, true
		}
		p.settled = true
		return last, ts.get(last+1).is(",", ";")
	case p.settled && t.is("(", "["), t.is("[") && ts.get(i+1).is("["):
		return ts.closing(i), true
	case p.settled:
		return i, !t.is(deviceWord) // as in a lambda
	case t.is("="):
		p.settled = true
	case t.is("["):
		p.settled = true
		return ts.closing(i), true
	case t.is("("):
		return p.parenthesis(i)
	case t.is("*", "&"):
		p.startPointer(i)
	case p.project.marker(t):
		p.constant = p.constant || p.project.means(t, constantWord)
	case t.word() && ts.get(i+1).is("(") && attribute(ts, i):
		return ts.closing(i + 1), true
	case t.word():
		p.name(i)
	}
	return i, true
}

func (p *parser) startPointer(i int) {
	p.current.pointer = true
	if p.first < 0 {
		p.first = i
	}
}

func (p *parser) name(i int) {
	if p.current.name == "" || !p.ts.get(i-1).is("::") {
		p.current.name, p.nameStart = "", i
	} else {
		p.current.name += "::"
	}
	p.current.name += p.ts[i].text
	p.current.token = p.ts[i]
}

// parenthesis reads "(*table[4])", an initialiser, or a function's parameters.
func (p *parser) parenthesis(i int) (last int, variable bool) {
	last, p.settled = p.ts.closing(i), true
	if !p.ts.get(i + 1).is("*") {
		return last, p.constant // no function is __constant__
	}
	p.startPointer(i)
	for j := i + 1; j < last && !p.ts[j].is("[", "("); j++ {
		if p.ts[j].word() {
			p.name(j)
		}
	}
	return last, true
}

// attribute reports whether the call at i qualifies a declaration, as
// __align__(16) does, or a macro for it.
func attribute(ts tokens, i int) bool {
	t := ts[i]
	return t.is("__align__", "alignas", "__attribute__", "__declspec", "decltype", "__typeof__") ||
		t.text == strings.ToUpper(t.text) && ts.get(ts.closing(i+1)+1).word()
}

// opensType reports whether the brace at i starts the body of a type.
func opensType(ts tokens, i int) bool {
	kinds := []string{"struct", "class", "union", "enum"}
	return ts.get(i-1).is(kinds...) || ts.get(i-2).is(kinds...)
}

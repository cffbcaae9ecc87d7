package source

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Writer says why a kernel may write the __device__ variable s, or is empty if
// the source only reads it. It goes by names, so it errs towards a writer.
func (p *Project) Writer(s Symbol) string {
	var declared []token
	var shape declarator
	for _, d := range p.declarations {
		for _, v := range d.declarators {
			if v.name != s.Name {
				continue
			}
			for _, word := range []string{"__managed__", "__shared__", "volatile"} {
				if p.says(d, word) {
					return "it is " + word
				}
			}
			if !v.pointer && (p.says(d, "const") || p.says(d, "constexpr")) {
				return ""
			}
			declared, shape = append(declared, v.token), v
		}
	}
	for _, f := range p.files {
		f.lexFor(shape.token.text)
		if how, line := p.writeIn(f.tokens, shape, declared); how != "" {
			return fmt.Sprintf("%s:%d %s", filepath.Base(f.Path), line, how)
		}
	}
	return ""
}

func (p *Project) writeIn(ts tokens, v declarator, declared []token) (how string, line int) {
	for i, t := range ts {
		if how, line := p.writeIn(t.directive, v, nil); how != "" && t.directive[0].is("define") {
			return how, line
		}
		if t.text != v.token.text || ts.get(i-1).is(".", "->") ||
			slices.ContainsFunc(declared, func(d token) bool { return d.at == t.at && d.line == t.line }) {
			continue
		}
		if how := p.use(ts, i, v); how != "" {
			return how, t.line
		}
	}
	return "", 0
}

// use says how the mention of v at i may lead to a write, or is empty for a read.
func (p *Project) use(ts tokens, i int, v declarator) string {
	start, end := i, i+1
	for ts.get(start-1).is("::") && ts.get(start-2).word() {
		start -= 2
	}
	if ts.get(end).is("<") && ts.get(ts.closingAngle(end)+1).is("[") {
		end = ts.closingAngle(end) + 1
	}
	subscripts := 0
	for ; ts.get(end).is("["); subscripts++ {
		end = ts.closing(end) + 1
	}
	if v.pointer && (subscripts > v.rank || ts.get(end).is("->")) {
		return "" // what it points to stays where it is
	}
	for ts.get(end).is(".", "[") {
		if ts[end].is(".") {
			end += 2
		} else {
			end = ts.closing(end) + 1
		}
	}
	for ts.get(start-1).is("(") && ts.get(end).is(")") && !ts.get(start-2).word() && !ts.get(start-2).is(">") {
		start, end = start-1, end+1
	}
	before, after := ts.get(start-1), ts.get(end)
	switch {
	case before.is("sizeof") || namesSymbol(callAround(ts, start)):
		return ""
	case before.is("++", "--") || after.is("++", "--", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="):
		return "writes it"
	case subscripts < v.rank, before.is("&") && !endsValue(ts, start-2), bindsReference(ts, start):
		return "takes its address"
	case after.is("(") && ts.get(end-2).is("."):
		return "calls a method of it"
	case before.is("(", ",") && after.is(")", ",") && p.takesReference(callAround(ts, start)):
		return "passes it to a function that takes a reference"
	}
	return ""
}

// takesReference reports whether a function of this name has a parameter "T& name", with no const.
func (p *Project) takesReference(function string) bool {
	if !(token{text: function}).word() {
		return false
	}
	return function == "swap" || slices.ContainsFunc(p.files, func(f *File) bool {
		f.lexFor(function)
		ts := f.tokens
		for i, t := range ts {
			// A declaration has a type before its name.
			if t.text != function || !ts.get(i+1).is("(") || ts.get(i-1).is("return", "else") || !ts.get(i-1).word() && !ts.get(i-1).is("*", "&", ">") {
				continue
			}
			for j, end := i+2, ts.closing(i+1); j < end; j++ {
				if ts[j].is("&") && ts.get(j+2).is(",", ")") && !ts[j-1].is("(", ",", "const") && !ts[j-2].is("const") {
					return true
				}
			}
		}
		return false
	})
}

// endsValue tells "mask & table[i]" from "&table[i]" and "(float*)&table[i]".
func endsValue(ts tokens, i int) bool {
	t := ts.get(i)
	return t.is("]") || t.is(")") && !ts.get(i-1).is("*") || t.text != "" && wordByte(t.text[0]) && !t.is("return")
}

// bindsReference reports whether "T& name =", with no const, precedes i.
func bindsReference(ts tokens, i int) bool {
	return ts.get(i-1).is("=", ":") && ts.get(i-3).is("&", "&&") && !ts.get(i-4).is("const") && !ts.get(i-5).is("const")
}

// callAround returns the name before the parenthesis that encloses i.
func callAround(ts tokens, i int) string {
	for depth := 0; i > 0 && !ts[i].is(";", "{", "}"); i-- {
		switch {
		case ts[i].is(")"):
			depth++
		case ts[i].is("(") && depth == 0:
			return ts[i-1].text
		case ts[i].is("("):
			depth--
		}
	}
	return ""
}

// namesSymbol reports whether a call takes a variable of either memory from the host.
func namesSymbol(call string) bool {
	return call == "sizeof" || call == "cudaGetSymbolSize" ||
		strings.HasPrefix(call, "cudaMemcpyToSymbol") || strings.HasPrefix(call, "cudaMemcpyFromSymbol")
}

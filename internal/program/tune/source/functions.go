package source

import "slices"

// function is a function's definition or declaration, or a macro.
type function struct {
	file *File
	// name has no namespace or class. Every operator is called "operator".
	name string
	// onDevice says that only the device can run it.
	kernel, onDevice, macro bool
	// These are the indices of the "(" of its parameters, of its "{" and of its "}". A
	// declaration has its semicolon for the last two, and a macro its "#" for all three.
	parameters, open, end int
}

func (fn *function) hasBody() bool { return fn.open < fn.end }

func (fn *function) body() tokens {
	if fn.macro {
		return fn.file.tokens[fn.open].directive[2:]
	}
	return fn.file.tokens[fn.open:fn.end]
}

// holds reports whether a token of its file is among its parameters or in its body.
func (fn *function) holds(t token) bool {
	ts := fn.file.tokens
	return ts[fn.parameters].at < t.at && (fn.end == len(ts) || t.at < ts[fn.end].at)
}

// functions lists those of some files.
func (p *Project) functions(files []*File) (all []*function) {
	for _, f := range files {
		f.lexFor("")
		for i, t := range f.tokens {
			if t.directive.get(0).is("define") && len(t.directive) > 2 {
				all = append(all, &function{file: f, name: t.directive[1].text, macro: true, parameters: i, open: i, end: i})
			}
		}
		for start := 0; start < len(f.tokens); start++ {
			var fn *function
			if fn, start = p.functionAt(f, start); fn != nil {
				all = append(all, fn)
			}
		}
	}
	return all
}

// Kernel returns where a compiled kernel is defined.
func (p *Project) Kernel(compiled string) (Symbol, bool) {
	name := Bare(compiled)
	for _, fn := range p.functions(p.holding(lastWord(name))) {
		if fn.kernel && fn.hasBody() && fn.name == lastWord(name) {
			return Symbol{Name: name, Path: fn.file.Path, Line: fn.file.tokens[fn.parameters].line}, true
		}
	}
	return Symbol{}, false
}

var attributeWords = []string{"__launch_bounds__", "__maxnreg__", "__cluster_dims__", "__attribute__", "__declspec", "__align__", "alignas", "decltype", "noexcept", "throw"}

// functionAt reads from the start of a statement outside all functions. It returns the function
// there, if any, and the index of the token that ends the statement or opens a class or a namespace.
func (p *Project) functionAt(f *File, start int) (*function, int) {
	ts, parameters, settled := f.tokens, 0, false
	i := start
	for ; i < len(ts) && !ts[i].is(";", "{", "}"); i++ {
		switch {
		case ts[i].is("template"):
			i = ts.closingAngle(i + 1)
		case ts[i].is("=") && !ts.get(i-1).is("operator"), ts[i].is(":") && parameters > 0:
			settled = true
		case ts[i].is("namespace", "class", "struct") && parameters > 0:
			parameters = 0 // that was a macro
		case ts[i].is("("):
			if !settled && !ts.get(i-1).is(attributeWords...) {
				parameters = i
			}
			i = min(ts.closing(i), len(ts)-1)
		}
	}
	if parameters == 0 || !ts.get(i).is(";", "{") {
		return nil, i
	}
	head := ts[start:parameters]
	says := func(word string) bool {
		return slices.ContainsFunc(head, func(t token) bool { return p.means(t, word) })
	}
	fn := &function{file: f, name: ts[parameters-1].text, kernel: says("__global__"), parameters: parameters, open: i, end: i}
	fn.onDevice = fn.kernel || says(deviceWord) && !says("__host__")
	if !ts[parameters-1].word() || head.has("operator") { // a lambda or a specialisation is as hard to follow
		fn.name = "operator"
	}
	if ts[i].is("{") {
		fn.end = ts.closing(i)
	}
	return fn, fn.end
}

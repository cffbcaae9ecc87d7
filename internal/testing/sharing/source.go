package sharing

import (
	"fmt"
	"strconv"
	"strings"
)

// files hold the symbols, each with the kernels and calls that use it. The first also holds the schedules.
var files = [...]string{"main.cu", "second.cu", "library1.cu", "library2.cu"}

// source is one seed's share of a batch's files.
type source struct {
	namespace string
	header    []string
	files     [len(files)][]string
	// names holds the name of each function by its file and text, so that a repeated call has one site.
	names map[string]string
}

func newSource(seed uint64) source {
	return source{namespace: fmt.Sprint("seed_", seed), names: map[string]string{}}
}

// define adds a function to a file unless it is there, and returns its name. The signature has a verb for the name.
func (c *source) define(file int, stem, signature string, body []string) (name string, added bool) {
	key := fmt.Sprint(file, stem, body)
	if c.names[key] != "" {
		return c.names[key], false
	}
	name = fmt.Sprint(stem, len(c.names))
	c.names[key] = name
	c.files[file] = append(c.files[file], function(fmt.Sprintf(signature, name), body))
	return name, true
}

func function(signature string, body []string) string {
	return signature + " {\n  " + strings.Join(body, "\n  ") + "\n}"
}

// export defines a host function that the schedule can call.
func (c *source) export(file int, stem, signature string, body []string) string {
	name, added := c.define(file, stem, signature, body)
	if added {
		c.header = append(c.header, fmt.Sprintf(signature, name)+";")
	}
	return name
}

// invocation is a statement that calls the function of an access.
type invocation struct {
	function, stream string
	at               int
}

func (i invocation) String() string { return fmt.Sprintf("%s(r, %s, %d)", i.function, i.stream, i.at) }

// layer returns a statement that makes an upload and a launch from one function. The upload is made if a condition holds.
func (c *source) layer(file int, upload, launch invocation, condition string) string {
	name := c.export(file, "layer", "void %s(Run& r, cudaStream_t stream, bool upload, unsigned value, unsigned result)",
		[]string{"if (upload) " + upload.function + "(r, stream, value);", launch.function + "(r, stream, result);"})
	return fmt.Sprintf("%s(r, %s, %s, %d, %d)", name, launch.stream, condition, upload.at, launch.at)
}

// call returns a statement that makes an access by its route's call or node.
func (c *source) call(a access, template, stream string) invocation {
	offset := strconv.Itoa(a.first * wordBytes)
	kernel, argument := c.kernel(a)
	code := strings.NewReplacer(
		"$symbol", a.symbol.name,
		"$address", "address_of("+a.symbol.name+") + "+offset,
		"$offset", offset,
		"$bytes", strconv.Itoa(a.count*wordBytes),
		"$staging", strconv.Itoa(a.staging()),
		"$kernel", kernel,
		"$argument", strconv.Itoa(argument),
		"$node", "&r.nodes[r.node_count++], r.graph, nullptr, 0",
	).Replace(template)
	name := c.export(a.symbol.file, "call", "void %s(Run& r, cudaStream_t stream, unsigned at)", []string{"CHECK(" + code + ");"})
	return invocation{name, stream, a.at}
}

// kernel defines the kernel of an access that needs one, and returns the argument of one that loads.
func (c *source) kernel(a access) (name string, argument int) {
	var body []string
	stem := "load"
	switch {
	case a.route.action == store:
		stem, body = "store", assignments(a.part, "n")
	case a.route.action != load:
		return "", 0
	case a.indexing == slotArgument:
		argument = a.first
		body = []string{fmt.Sprintf("out[0] = out[0] * 31 + %s[n];", a.symbol.name)}
	case a.indexing == countArgument:
		argument = a.count
		body = []string{fmt.Sprintf("for (unsigned i = 0; i < n; i++) out[i] = out[i] * 31 + %s[i];", a.symbol.name)}
	default:
		for i := range a.count {
			body = append(body, fmt.Sprintf("out[%d] = out[%[1]d] * 31 + %s;", i, a.symbol.element(a.first+i)))
		}
	}
	if a.graphOnly {
		stem = "graph_" + stem
	}
	name, _ = c.define(a.symbol.file, stem, "__global__ void %s(unsigned* out, unsigned n)", body)
	return name, argument
}

func assignments(p part, firstValue string) (body []string) {
	for i := range p.count {
		body = append(body, fmt.Sprintf("%s = %s + %d;", p.symbol.element(p.first+i), firstValue, i))
	}
	return body
}

// assignOnHost returns a statement that gives an upload's values to the symbol's shadow in host memory.
func (c *source) assignOnHost(a access) string {
	name := c.export(a.symbol.file, "assign", "void %s(unsigned at)", assignments(a.part, "at"))
	return fmt.Sprintf("%s(%d)", name, a.at)
}

// finishSource adds the symbols' definitions and the schedule.
func (s *schedule) finishSource() source {
	c := s.source
	inHeader := map[string]bool{}
	for _, v := range s.symbols {
		switch {
		case !v.inHeader:
			c.files[v.file] = append([]string{v.definition()}, c.files[v.file]...)
		case !inHeader[v.name]:
			inHeader[v.name] = true
			c.header = append(c.header, "static "+v.definition())
		}
	}
	body := []string{fmt.Sprintf("// The broken variant has the fault %s on %s.", s.want.ID, s.want.Symbol)}
	for _, step := range s.steps {
		code := step.code
		if step.thread != mainThread {
			code = fmt.Sprintf("ON(%d, %s)", step.thread, code)
		}
		body = append(body, string(step.runs)+code+";")
	}
	c.files[0] = append(c.files[0], function("void run(Run& r)", body))
	return c
}

func (c *source) inNamespace(definitions []string) string {
	return fmt.Sprintf("\nnamespace %s {\n%s\n}\n", c.namespace, strings.Join(definitions, "\n"))
}

// Source is the program's share of every file, for a person to read.
func (p Program) Source() string {
	text := "// " + headerFile + p.source.inNamespace(p.source.header)
	for i, name := range files {
		text += "// " + name + p.source.inNamespace(p.source.files[i])
	}
	return text
}

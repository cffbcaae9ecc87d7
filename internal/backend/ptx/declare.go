package ptx

import (
	"encoding/binary"
	"strings"
)

const maxVariableBytes = 1 << 30

// dataType is a PTX type such as .u32.
type dataType struct {
	class byte // 'b', 'u', 's', 'f', or 'p' for a predicate
	bytes int
}

var (
	b32  = dataType{'b', 4}
	b64  = dataType{'b', 8}
	f32  = dataType{'f', 4}
	f64  = dataType{'f', 8}
	pred = dataType{'p', 1}
)

var dataTypes = map[string]dataType{
	"b8": {'b', 1}, "b16": {'b', 2}, "b32": b32, "b64": b64,
	"u8": {'u', 1}, "u16": {'u', 2}, "u32": {'u', 4}, "u64": {'u', 8},
	"s8": {'s', 1}, "s16": {'s', 2}, "s32": {'s', 4}, "s64": {'s', 8},
	"f32": f32, "f64": f64, "pred": pred,
}

// extend widens the low bytes of v to 64 bits.
func (t dataType) extend(v uint64) uint64 {
	unused := (64 - 8*t.bytes) & 63
	if t.class == 's' {
		return uint64(int64(v<<unused) >> unused)
	}
	return v << unused >> unused
}

// space is a PTX state space.
type space uint8

const (
	generic space = iota
	global
	constant
	param
	shared
	local
)

var spaces = map[string]space{"global": global, "const": constant, "param": param, "shared": shared, "local": local}

func (s space) String() string {
	return [...]string{"generic", "global", "constant", "parameter", "shared", "local"}[s]
}

// Variable is a named piece of a state space.
type Variable struct {
	Name  string
	Bytes int
	// Offset is the variable's place in its space.
	Offset int

	space    space
	align    int
	visible  bool // to other texts
	extern   bool
	initial  []byte
	pointers []pointer
}

// Constant reports whether the variable is __constant__, and not __device__.
func (v *Variable) Constant() bool { return v.space == constant }

// pointer is an address in a variable's initial value.
type pointer struct {
	at      int
	name    string
	addend  uint64
	generic bool
	target  *Variable // set by linking
}

// place puts v at the end of a space that holds *size bytes so far.
func (v *Variable) place(size *int) {
	v.Offset = (*size + v.align - 1) / v.align * v.align
	*size = v.Offset + v.Bytes
}

// variable reads a declaration from after its state space up to its semicolon or comma.
func (l *lexer) variable(s space) *Variable {
	v := &Variable{space: s}
	element, count := l.attributes(v)
	v.Name = l.next()
	v.Bytes = element.bytes * count
	v.align = max(v.align, v.Bytes, 1)
	for l.accept("[") {
		if l.accept("]") {
			v.Bytes = 0
			continue
		}
		v.Bytes *= l.count()
		if v.Bytes > maxVariableBytes {
			l.fail("%s is too large", v.Name)
		}
		l.expect("]")
	}
	if l.accept("=") {
		l.initializer(v, element)
		v.Bytes = max(v.Bytes, len(v.initial))
	}
	return v
}

// attributes reads the directives before a variable's name, and returns the
// type and number of the values in one element.
func (l *lexer) attributes(v *Variable) (element dataType, count int) {
	count = 1
	pointee := false
	for strings.HasPrefix(l.token, ".") {
		word := l.next()[1:]
		t, isType := dataTypes[word]
		_, isSpace := spaces[word]
		switch {
		case isType:
			element = t
		case word == "v2", word == "v4":
			count = int(word[1] - '0')
		case word == "align" && !pointee:
			v.align = l.count()
		case strings.HasSuffix(word, "align"):
			l.count()
		case strings.HasPrefix(word, "ptr"), isSpace && pointee:
			pointee = true
		default:
			l.fail("unknown attribute .%s", word)
		}
	}
	if element.bytes == 0 {
		l.fail("%s has no type", l.token)
	}
	return element, count
}

func (l *lexer) initializer(v *Variable, element dataType) {
	for l.token != ";" && l.token != "" {
		if l.accept("{") || l.accept("}") || l.accept(",") {
			continue
		}
		var bits uint64
		if l.atNumber() {
			bits = l.literal(element)
		} else {
			v.pointers = append(v.pointers, l.pointer(len(v.initial), element))
		}
		v.initial = binary.LittleEndian.AppendUint64(v.initial, bits)[:len(v.initial)+element.bytes]
	}
}

func (l *lexer) pointer(at int, element dataType) pointer {
	if element.bytes != 8 {
		l.fail("unknown initial value %q", l.token)
	}
	p := pointer{at: at, name: l.next()}
	if p.name == "generic" && l.accept("(") {
		p.name, p.generic = l.next(), true
		l.expect(")")
	}
	p.addend = l.displacement()
	return p
}

package source

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Fix has device code read a const copy of an uploaded table, which the compiler can fold.
// The program is then right only for input that uploads these very values.
type Fix struct {
	Symbol
	Values []byte
}

func (f Fix) splices(p *Project) ([]splice, error) {
	t, err := p.twinOf(f.Symbol, "_fixed")
	if err != nil {
		return nil, err
	}
	kind, known := p.numberType(t.specifiers)
	if !known || t.declarators[0].pointer || len(f.Values)%kind.bytes != 0 {
		return nil, errors.New("it is no table of plain numbers")
	}
	var literals []string
	for value := range slices.Chunk(f.Values, kind.bytes) {
		literal, finite := kind.literal(value)
		if !finite {
			return nil, errors.New("it holds an infinity or a NaN")
		}
		literals = append(literals, literal+",")
	}
	text := fmt.Sprintf("// Kernels read these values, and not what is uploaded to %s.\nstatic __device__ const decltype(%[1]s) %s = {\n", t.word, t.name)
	for line := range slices.Chunk(literals, 8) {
		text += "  " + strings.Join(line, " ") + "\n"
	}
	return append(t.renames, t.declare(text+"};")), nil
}

// number is an arithmetic type.
type number struct {
	bytes              int
	floating, unsigned bool
}

// numbers has each word before those that it overrides, as short does int.
var numbers = []struct {
	words []string
	number
}{
	{[]string{"double"}, number{8, true, false}},
	{[]string{"float"}, number{4, true, false}},
	{[]string{"char", "int8_t"}, number{1, false, false}},
	{[]string{"short", "int16_t"}, number{2, false, false}},
	{[]string{"long", "int64_t"}, number{8, false, false}},
	{[]string{"int", "signed", "unsigned", "int32_t"}, number{4, false, false}},
	{[]string{"uint8_t"}, number{1, false, true}},
	{[]string{"uint16_t"}, number{2, false, true}},
	{[]string{"uint32_t"}, number{4, false, true}},
	{[]string{"uint64_t", "size_t"}, number{8, false, true}},
}

// numberType reads a type from a declaration, or from the one typedef that it names.
func (p *Project) numberType(specifiers tokens) (number, bool) {
	name := specifiers.get(len(specifiers) - 1).text
	var typedefs []tokens
	for _, f := range p.holding(name) {
		for i, t := range f.tokens {
			if !t.is("typedef") {
				continue
			}
			if end := f.tokens.statementEnd(i); f.tokens[end-1].is(name) {
				typedefs = append(typedefs, f.tokens[i:end])
			}
		}
	}
	if len(typedefs) == 1 {
		specifiers = typedefs[0]
	}
	for _, n := range numbers {
		if specifiers.has(n.words...) && !specifiers.has("<", "*", "[", "{") {
			n.unsigned = n.unsigned || specifiers.has("unsigned")
			return n.number, true
		}
	}
	return number{}, false
}

func (n number) literal(value []byte) (text string, finite bool) {
	bits := binary.LittleEndian.Uint64(append(slices.Clone(value), make([]byte, 8)...))
	switch unused := 64 - 8*n.bytes; {
	case n.unsigned:
		return strconv.FormatUint(bits, 10) + "u", true
	case !n.floating:
		return strconv.FormatInt(int64(bits)<<unused>>unused, 10), true
	}
	x, suffix := math.Float64frombits(bits), ""
	if n.bytes == 4 {
		x, suffix = float64(math.Float32frombits(uint32(bits))), "f"
	}
	return strconv.FormatFloat(x, 'e', -1, 8*n.bytes) + suffix, !math.IsNaN(x) && !math.IsInf(x, 0)
}

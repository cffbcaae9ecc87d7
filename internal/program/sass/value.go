package sass

import (
	"slices"
	"strconv"
	"strings"
)

// value is what is known of a register: a constant part, which lies between low
// and high, plus something unknown if it varies.
type value struct {
	low, high int32
	varies    bool
	// stepped says that a loop has been adding to it. Those steps are no part of low and high.
	stepped bool
	// descends says that such steps lower it, and free that it also depends on a parameter or on data.
	descends, free bool
	// thread says that it may differ among the threads of a warp.
	thread bool
	// pointer is the variable whose address it comes from, counted from 1, or 0.
	pointer int32
}

var unknown = value{varies: true}

func exactly(n int32) value { return value{low: n, high: n} }

func (v value) exact() bool { return !v.varies && v.low == v.high }

func (v value) plus(w value) value {
	return value{low: v.low + w.low, high: v.high + w.high, varies: v.varies || w.varies}
}

func (v value) times(w value) value {
	switch {
	case w.exact() && v.varies && w.low != 0 && w.low != 1:
		return unknown // what is scaled is an index, and no table's offset
	case w.exact():
		a, b := v.low*w.low, v.high*w.low
		return value{low: min(a, b), high: max(a, b), varies: v.varies && w.low != 0}
	case v.exact():
		return w.times(v)
	}
	return unknown
}

func (v value) shifted(by value) value {
	if !by.exact() || by.low < 0 || by.low > 30 {
		return unknown
	}
	return v.times(exactly(1 << by.low))
}

// either is a value that is v or w.
func (v value) either(w value) value {
	return value{
		low: min(v.low, w.low), high: max(v.high, w.high), varies: v.varies || w.varies, stepped: v.stepped || w.stepped,
		descends: v.descends || w.descends, free: v.free || w.free, thread: v.thread || w.thread, pointer: max(v.pointer, w.pointer),
	}
}

// compute returns the number that an instruction makes from its sources. It
// knows the instructions with which compilers add an index to a table's offset.
func compute(in Instruction, src []value) value {
	modifiers := strings.Split(in.Opcode, ".")[1:]
	if slices.Contains(modifiers, "HI") || slices.Contains(modifiers, "X") {
		return unknown
	}
	src = append(src, value{}, value{}, value{}, value{})
	switch strings.TrimSuffix(strings.TrimPrefix(in.Mnemonic(), "U"), "32I") {
	case "MOV", "R2UR":
		return src[0]
	case "IADD", "IADD3", "VIADD":
		return src[0].plus(src[1]).plus(src[2])
	case "IMAD":
		return src[0].times(src[1]).plus(src[2])
	case "LEA", "ISCADD":
		return src[0].shifted(src[2]).plus(src[1])
	case "SHL":
		return src[0].shifted(src[1])
	case "SHF":
		if slices.Contains(modifiers, "L") {
			return src[0].shifted(src[1])
		}
	case "SEL":
		return src[0].either(src[1])
	case "HFMA2": // -RZ × RZ plus two halves loads a constant
		if len(in.Operands) == 5 && in.Operands[1] == "-RZ" && in.Operands[2] == "RZ" && in.Operands[3] == "0" {
			return halfBits(in.Operands[4])
		}
	case "LOP3": // an aligned offset is added with OR
		const or, andThenOr = 0xfc, 0xea
		if src[3] == exactly(or) {
			return src[0].plus(src[1])
		} else if src[3] == exactly(andThenOr) {
			return unknown.plus(src[2])
		}
	}
	return unknown
}

// halfBits returns the bits of a 16-bit float.
func halfBits(text string) value {
	magnitude, negative := strings.CutPrefix(text, "-")
	f, err := strconv.ParseFloat(magnitude, 64)
	if err != nil || !(f <= 65504) {
		return unknown
	}
	// Each doubling of the step between floats adds 1024 to their bits.
	steps, bits := f*(1<<24), 0.0
	for steps >= 2048 {
		steps, bits = steps/2, bits+1024
	}
	return exactly(int32(bits+steps+0.5) | int32(bit(negative))<<15)
}

// The registers of every file share one numbering.
const (
	firstUniform          = 256
	firstPredicate        = firstUniform + 96
	firstUniformPredicate = firstPredicate + 8
	registerCount         = firstUniformPredicate + 8
	noRegister            = -1
)

// operand is an instruction's operand, taken apart.
type operand struct {
	// registers has one for a plain register, and those of an address.
	registers []int
	// number is an immediate, or the offset in an address.
	number int32
	// bank is the constant bank that it lies in, or -1.
	bank                         int
	address, predicate, isNumber bool
	negated, inverted            bool
	special                      string
}

func parseOperand(text string) operand {
	o := operand{bank: -1, negated: strings.HasPrefix(text, "-"), inverted: strings.IndexAny(text, "!~") == 0}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return operand{bank: -1, number: int32(n), isNumber: true}
	}
	text = strings.Trim(text, "-~!|")
	if open := strings.LastIndex(text, "["); open >= 0 {
		o.address = true
		if bank, ok := strings.CutPrefix(text[:open], "c["); ok {
			n, _ := strconv.ParseInt(strings.TrimSuffix(bank, "]"), 0, 0)
			o.bank = int(n)
		}
		text, _, _ = strings.Cut(text[open+1:], "]")
	}
	for term := range strings.SplitSeq(text, "+") {
		name, _, _ := strings.Cut(term, ".")
		name = strings.TrimSuffix(name, "|")
		n, err := strconv.ParseInt(term, 0, 64)
		switch r := registerNumber(name); {
		case r != noRegister:
			o.registers, o.predicate = append(o.registers, r), r >= firstPredicate
		case err == nil && o.address:
			o.number += int32(n)
		case name == "PT" || name == "UPT":
			o.predicate = true
		case name == "RZ" || name == "URZ" || name == "SRZ":
			o.isNumber = !o.address
		default:
			o.special = term
		}
	}
	return o
}

func registerNumber(name string) int {
	for _, file := range []struct {
		prefix     string
		first, end int
	}{{"R", 0, firstUniform}, {"UR", firstUniform, firstPredicate}, {"P", firstPredicate, firstUniformPredicate}, {"UP", firstUniformPredicate, registerCount}} {
		if digits, ok := strings.CutPrefix(name, file.prefix); ok {
			if n, err := strconv.Atoi(digits); err == nil && n >= 0 && file.first+n < file.end {
				return file.first + n
			}
		}
	}
	return noRegister
}

func isUniform(r int) bool {
	return r >= firstUniform && r < firstPredicate || r >= firstUniformPredicate
}

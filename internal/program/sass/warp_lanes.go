package sass

import (
	"math/bits"
	"slices"
	"strings"
)

const warpThreads = 32

// origin is how far a walk can trust a number, from most to least.
type origin uint8

const (
	// known follows from the code alone.
	known origin = iota
	// positional follows from the code and the thread's place in the grid.
	positional
	// assumed depends on a parameter, and takes that to be 1.
	assumed
	// random stands for data, or for arithmetic that the walk does not know. It is
	// a hash of its inputs, so threads with equal inputs still have equal numbers.
	random
)

// lanes is a register in each thread of a warp.
type lanes struct {
	// each is nil where every thread has the number all.
	all    uint32
	each   *[warpThreads]uint32
	origin origin
	// table is the table whose entry it follows from, counted from 1, or 0. copied says that it is that very entry.
	table  int
	copied bool
	// scale is the largest factor by which a number that is not known went into it, as a row's length does.
	scale uint32
	// gap is, for a comparison's result, how far apart its two numbers were.
	gap int32
}

func (v lanes) at(lane int) uint32 {
	if v.each == nil {
		return v.all
	}
	return v.each[lane]
}

// inputs are one thread's operands.
type inputs [6]uint32

// apply computes f in each thread.
func apply(f func(inputs) uint32, from ...lanes) lanes {
	var result lanes
	threads, data := 1, 0
	for _, v := range from {
		result.origin = max(result.origin, v.origin)
		if v.each != nil {
			threads = warpThreads
		}
		if v.origin == random || v.table != 0 {
			result.table = v.table
			data++
		}
	}
	if data > 1 {
		result.table = 0
	}
	var each [warpThreads]uint32
	for lane := range threads {
		var in inputs
		for i, v := range from[:min(len(from), len(in))] {
			in[i] = v.at(lane)
		}
		each[lane] = f(in)
	}
	result.all = each[0]
	if slices.ContainsFunc(each[:threads], func(n uint32) bool { return n != result.all }) {
		result.each = new(each)
	}
	return result
}

// scaleOf returns the scale of a linear function's result.
func scaleOf(f func(inputs) uint32, from []lanes) (scale uint32) {
	var in inputs
	from = from[:min(len(from), len(in))]
	for i, v := range from {
		in[i] = v.all
	}
	for i, v := range from {
		if moved := in; v.origin != known {
			moved[i] += max(v.scale, 1)
			scale = max(scale, distance(f(moved), f(in)))
		}
	}
	return scale
}

func distance(a, b uint32) uint32 { return min(a-b, b-a) }

// scramble makes up a number that differs wherever its inputs do.
func scramble(salt int, from ...lanes) lanes {
	v := apply(func(in inputs) uint32 {
		hash := uint32(salt)
		for _, n := range in {
			hash = (hash ^ n) * 0x9e3779b1
			hash ^= hash >> 15
		}
		return hash
	}, from...)
	v.origin = random
	return v
}

// choose gives each thread a where its condition holds, and otherwise b.
func choose(condition, a, b lanes) lanes {
	return apply(func(in inputs) uint32 {
		if in[0]&1 != 0 {
			return in[1]
		}
		return in[2]
	}, condition, a, b)
}

func bit(holds bool) uint32 {
	if holds {
		return 1
	}
	return 0
}

// operation is an instruction's arithmetic.
type operation struct {
	// results has a function for each of the instruction's targets, or nil for one that is not known.
	results []func(inputs) uint32
	// linear says that it keeps the pattern of addresses whatever value a parameter has.
	linear bool
}

// operationOf knows the integer instructions with which compilers count loops and make addresses.
func operationOf(s step) operation {
	word, carry, linear := s.wordFunction()
	if s.is("ISETP", "UISETP") {
		word = s.comparison()
	}
	op := operation{linear: linear}
	for i, r := range s.targets {
		result := word
		switch {
		case s.is("ISETP", "UISETP", "PLOP3", "UPLOP3"):
			if i > 0 {
				result = nil
			}
		case r >= firstPredicate || i > 0 && s.targets[i-1] == r-1:
			result = carry
		}
		op.results = append(op.results, result)
	}
	return op
}

// wordFunction returns the function of an instruction's first result, and of its predicate or its high word.
func (s step) wordFunction() (word, second func(inputs) uint32, linear bool) {
	signed, high, extended := !s.has("U32"), s.has("HI"), s.has("X")
	widen := func(n uint32) uint64 {
		if signed {
			return uint64(int32(n))
		}
		return uint64(n)
	}
	product := func(in inputs) uint64 { return widen(in[0]) * widen(in[1]) }
	lookUp := func(in inputs) uint32 { return truthTable(in[3], in[0], in[1], in[2]) }
	switch strings.TrimSuffix(strings.TrimPrefix(s.Mnemonic(), "U"), "32I") {
	case "MOV", "R2UR", "S2R", "S2UR", "CS2R":
		return func(in inputs) uint32 { return in[0] }, func(inputs) uint32 { return 0 }, true
	case "IADD", "IADD3", "VIADD":
		sum := func(in inputs) uint64 { return uint64(in[0]) + uint64(in[1]) + uint64(in[2]) + uint64(in[3]&1+in[4]&1) }
		return func(in inputs) uint32 { return uint32(sum(in)) }, func(in inputs) uint32 { return bit(sum(in)>>32 != 0) }, true
	case "IMAD":
		upper := func(in inputs) uint32 { return uint32(product(in) >> 32) }
		if high { // as compilers divide by a constant
			return upper, nil, false
		}
		return func(in inputs) uint32 { return in[0]*in[1] + in[2] + in[3]&1 }, upper, true
	case "LEA", "ISCADD":
		switch {
		case !high:
			return func(in inputs) uint32 { return in[0]<<in[2] + in[1] }, nil, true
		case s.has("SX32") && !extended:
			return func(in inputs) uint32 { return uint32(int32(in[0])>>(32-in[2])) + in[1] }, nil, false
		case !extended:
			return func(in inputs) uint32 { return in[0]>>(32-in[3]) + in[2]<<in[3] + in[1] }, nil, false
		}
	case "SHL":
		return func(in inputs) uint32 { return in[0] << in[1] }, nil, true
	case "SHR":
		return func(in inputs) uint32 { return uint32(widen(in[0]) >> in[1]) }, nil, false
	case "SHF":
		return s.funnelShift(), nil, s.has("L") && !high
	case "LOP3":
		return lookUp, func(in inputs) uint32 { return bit(lookUp(in) != 0) }, false
	case "PLOP3":
		return func(in inputs) uint32 { return lookUp(in) & 1 }, nil, false
	case "SEL":
		return func(in inputs) uint32 { return in[1-in[2]&1] }, nil, false
	case "IMNMX", "VIMNMX":
		return func(in inputs) uint32 { return in[bit(int64(widen(in[0])) < int64(widen(in[1])))^in[2]&1] }, nil, false
	case "IABS":
		return func(in inputs) uint32 { return distance(in[0], 0) }, nil, false
	case "PRMT":
		return permuteBytes, nil, false
	case "HFMA2":
		if v := compute(s.Instruction, nil); v.exact() {
			return func(inputs) uint32 { return uint32(v.low) }, nil, true
		}
	}
	return nil, nil, false
}

// truthTable looks each bit of a, b and c up in a table of eight bits.
func truthTable(table, a, b, c uint32) (result uint32) {
	for ; table&0xff != 0; table &= table - 1 {
		row := uint32(bits.TrailingZeros32(table))
		result |= (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
	}
	return result
}

func permuteBytes(in inputs) (result uint32) {
	pool := uint64(in[2])<<32 | uint64(in[0])
	for i := range 4 {
		selector := in[1] >> (4 * i)
		b := uint8(pool >> (8 * (selector & 7)))
		if selector&8 != 0 {
			b = uint8(int8(b) >> 7)
		}
		result |= uint32(b) << (8 * i)
	}
	return result
}

// funnelShift shifts the 64 bits of the third and first operands by the second.
func (s step) funnelShift() func(inputs) uint32 {
	left, signed, high, wraps := s.has("L"), s.has("S32") || s.has("S64"), s.has("HI"), s.has("W")
	return func(in inputs) uint32 {
		pair, by := uint64(in[2])<<32|uint64(in[0]), in[1]
		if wraps {
			by %= 32
		}
		switch {
		case left:
			pair <<= by
		case signed:
			pair = uint64(int64(pair) >> by)
		default:
			pair >>= by
		}
		return uint32(pair >> (32 * bit(high)))
	}
}

// comparison joins the order of two numbers with a predicate. Under EX they are
// high words, and a further predicate has the result for the low words.
func (s step) comparison() func(inputs) uint32 {
	less, equal := s.has("LT") || s.has("LE") || s.has("NE"), s.has("EQ") || s.has("LE") || s.has("GE")
	greater := s.has("GT") || s.has("GE") || s.has("NE")
	sign, extended, or, xor := bit(!s.has("U32"))<<31, s.has("EX"), s.has("OR"), s.has("XOR")
	return func(in inputs) uint32 {
		a, b := in[0]^sign, in[1]^sign
		holds := bit(less && a < b || equal && a == b || greater && a > b)
		if extended && a == b {
			holds = in[3] & 1
		}
		switch {
		case or:
			return holds | in[2]&1
		case xor:
			return holds ^ in[2]&1
		}
		return holds & in[2]
	}
}

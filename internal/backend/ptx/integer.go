package ptx

import (
	"math/bits"
	"slices"
)

// operation is a pure function of up to three registers, for one lane and for
// a whole warp. A result may hold anything above its type's width, so whatever
// reads a register looks only at the bits of its own type.
type operation struct {
	scalar func(a, b, c uint64) uint64
	vector func(d, a, b, c *lanes)
}

// lift makes an operation that calls f for each lane.
func lift(f func(a, b, c uint64) uint64) operation {
	return operation{f, func(d, a, b, c *lanes) { each(d, a, b, c, f) }}
}

func each(d, a, b, c *lanes, f func(a, b, c uint64) uint64) {
	for i := range d {
		d[i] = f(a[i], b[i], c[i])
	}
}

// The commonest operations name their function, so that the compiler inlines it
// into the loop.
var (
	identity     = operation{same, func(d, a, _, _ *lanes) { *d = *a }}
	add          = operation{plus, func(d, a, b, c *lanes) { each(d, a, b, c, plus) }}
	multiplyAdd  = operation{productSum, func(d, a, b, c *lanes) { each(d, a, b, c, productSum) }}
	multiplyWide = operation{wideProductSum, func(d, a, b, c *lanes) { each(d, a, b, c, wideProductSum) }}
)

func same(a, _, _ uint64) uint64           { return a }
func plus(a, b, _ uint64) uint64           { return a + b }
func productSum(a, b, c uint64) uint64     { return a*b + c }
func wideProductSum(a, b, c uint64) uint64 { return uint64(uint32(a))*uint64(uint32(b)) + c }

type integer interface {
	int16 | uint16 | int32 | uint32 | int64 | uint64
}

// The other operations that are the same at every width.
var (
	subtract  = lift(func(a, b, _ uint64) uint64 { return a - b })
	negate    = lift(func(a, _, _ uint64) uint64 { return -a })
	not       = lift(func(a, _, _ uint64) uint64 { return ^a })
	and       = lift(func(a, b, _ uint64) uint64 { return a & b })
	or        = lift(func(a, b, _ uint64) uint64 { return a | b })
	xor       = lift(func(a, b, _ uint64) uint64 { return a ^ b })
	shiftLeft = lift(func(a, b, _ uint64) uint64 { return a << uint32(b) })
	choose    = lift(func(a, b, c uint64) uint64 { return b ^ (a^b)&-(c&1) })
	// concatenate puts b above the low c bits of a.
	concatenate = lift(func(a, b, c uint64) uint64 { return a&(1<<c-1) | b<<c })
	// elementAddress is that of the 32-bit element b of an array at a.
	elementAddress = lift(func(a, b, _ uint64) uint64 { return a + 4*uint64(uint32(b)) })
	// insertField puts a into b. c holds the position, and above it the length.
	insertField = lift(func(a, b, c uint64) uint64 {
		mask := (uint64(1)<<uint8(c>>8) - 1) << uint8(c)
		return b&^mask | a<<uint8(c)&mask
	})
)

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func logic(name string) operation {
	return map[string]operation{"and": and, "or": or, "xor": xor}[name]
}

// arithmetic returns what m computes on type t and from how many operands, or
// the zero operation.
func arithmetic(m *mnemonic, t dataType) (f operation, operands int) {
	switch {
	case t == f32:
		return floatArithmetic[float32](m)
	case t == f64:
		return floatArithmetic[float64](m)
	case m.name == "and", m.name == "or", m.name == "xor":
		return logic(m.name), 2
	case m.name == "not":
		return not, 1
	}
	switch t {
	case dataType{'s', 2}:
		return integerArithmetic[int16](m, t)
	case dataType{'s', 4}:
		return integerArithmetic[int32](m, t)
	case dataType{'s', 8}:
		return integerArithmetic[int64](m, t)
	case dataType{'u', 2}, dataType{'b', 2}:
		return integerArithmetic[uint16](m, t)
	case dataType{'u', 4}, b32:
		return integerArithmetic[uint32](m, t)
	case dataType{'u', 8}, b64:
		return integerArithmetic[uint64](m, t)
	}
	return operation{}, 0
}

func integerArithmetic[T integer](m *mnemonic, t dataType) (f operation, operands int) {
	switch m.name {
	case "add":
		return add, 2
	case "sub":
		return subtract, 2
	case "mul":
		return product[T](m, t), 2
	case "mad":
		return product[T](m, t), 3
	case "div":
		return lift(func(a, b, _ uint64) uint64 {
			if T(b) == 0 {
				return ^uint64(0)
			}
			return uint64(T(a) / T(b))
		}), 2
	case "rem":
		return lift(func(a, b, _ uint64) uint64 {
			if T(b) == 0 {
				return ^uint64(0)
			}
			return uint64(T(a) % T(b))
		}), 2
	case "min":
		return lift(func(a, b, _ uint64) uint64 { return uint64(min(T(a), T(b))) }), 2
	case "max":
		return lift(func(a, b, _ uint64) uint64 { return uint64(max(T(a), T(b))) }), 2
	case "abs":
		return lift(func(a, _, _ uint64) uint64 { return uint64(max(T(a), -T(a))) }), 1
	case "neg":
		return negate, 1
	case "shl":
		return shiftLeft, 2
	case "shr":
		return shiftRight[T](), 2
	}
	return bitArithmetic(m, t)
}

func shiftRight[T integer]() operation {
	return lift(func(a, b, _ uint64) uint64 { return uint64(T(a) >> uint32(b)) })
}

// product multiplies a and b, and adds c.
func product[T integer](m *mnemonic, t dataType) operation {
	part := m.take("lo", "hi", "wide")
	switch {
	case part == "lo":
		return multiplyAdd
	case part == "wide" && t == dataType{'u', 4}:
		return multiplyWide
	case part == "wide" && t.bytes < 8:
		return lift(func(a, b, c uint64) uint64 { return uint64(T(a))*uint64(T(b)) + c })
	case part == "hi" && t.bytes < 8:
		return lift(func(a, b, c uint64) uint64 { return uint64(T(a))*uint64(T(b))>>(8*t.bytes) + c })
	case part == "hi":
		return lift(func(a, b, c uint64) uint64 {
			high, _ := bits.Mul64(a, b)
			if t.class == 's' {
				high -= a>>63*b + b>>63*a
			}
			return high + c
		})
	}
	return operation{}
}

func bitArithmetic(m *mnemonic, t dataType) (f operation, operands int) {
	width := 8 * t.bytes
	switch m.name {
	case "popc":
		return lift(func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(t.extend(a))) }), 1
	case "clz":
		return lift(func(a, _, _ uint64) uint64 { return uint64(width - bits.Len64(t.extend(a))) }), 1
	case "brev":
		return lift(func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - width) }), 1
	case "bfind":
		return findBit(t, m.take("shiftamt") != ""), 1
	case "bfe":
		return extractField(t), 3
	case "prmt":
		return lift(permute), 3
	case "shf":
		return funnelShift(m.take("l", "r") == "l", m.take("wrap", "clamp") == "wrap"), 3
	}
	return operation{}, 0
}

func findBit(t dataType, fromTop bool) operation {
	return lift(func(a, _, _ uint64) uint64 {
		a = t.extend(a)
		if t.class == 's' && int64(a) < 0 {
			a = ^a
		}
		if fromTop && a != 0 {
			return uint64(8*t.bytes - bits.Len64(a))
		}
		return uint64(bits.Len64(a) - 1)
	})
}

func extractField(t dataType) operation {
	return lift(func(a, b, c uint64) uint64 {
		position, unused := uint8(b), 64-min(uint8(c), 64)
		if t.class == 's' && unused < 64 {
			return uint64(int64(t.extend(a)) >> position << unused >> unused)
		}
		return t.extend(a) >> position << unused >> unused
	})
}

func permute(a, b, selectors uint64) (result uint64) {
	source := uint64(uint32(a)) | b<<32
	for i := range 4 {
		selector := selectors >> (4 * i)
		picked := uint8(source >> (selector & 7 * 8))
		if selector&8 != 0 {
			picked = uint8(int8(picked) >> 7)
		}
		result |= uint64(picked) << (8 * i)
	}
	return result
}

func funnelShift(left, wrap bool) operation {
	return lift(func(a, b, c uint64) uint64 {
		n := min(uint32(c), 32)
		if wrap {
			n = uint32(c) & 31
		}
		if left {
			n = 32 - n
		}
		return (uint64(uint32(a)) | b<<32) >> n
	})
}

// truthTable is lop3: bit 4a+2b+c of table is the result for bits a, b and c.
func truthTable(table uint64) operation {
	return lift(func(a, b, c uint64) (result uint64) {
		for row := range uint64(8) {
			result |= -(table >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return result
	})
}

// comparison returns setp's test, or the zero operation.
func comparison(m *mnemonic, t dataType) operation {
	switch t {
	case f32:
		return floatComparison[float32](m)
	case f64:
		return floatComparison[float64](m)
	}
	test := m.take("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs")
	if i := slices.Index([]string{"lo", "ls", "hi", "hs"}, test); i >= 0 {
		test = []string{"lt", "le", "gt", "ge"}[i]
	}
	accepted, ok := accepts[test]
	if !ok {
		return operation{}
	}
	// Moving the type's bits to the top, with the sign flipped, makes every
	// comparison an unsigned one of 64 bits.
	unused, sign := uint(64-8*t.bytes), truth(t.class == 's')<<63
	return lift(func(a, b, _ uint64) uint64 {
		return truth(order(a<<(unused&63)^sign, b<<(unused&63)^sign)&accepted != 0)
	})
}

// atomicOperation returns the new value of a word that holds a.
func atomicOperation(name string, t dataType) operation {
	switch name {
	case "exch":
		return lift(func(_, b, _ uint64) uint64 { return b })
	case "cas":
		return lift(func(a, b, c uint64) uint64 { return choose.scalar(c, a, truth(t.extend(a^b) == 0)) })
	case "inc":
		return lift(func(a, b, _ uint64) uint64 { return (a + 1) * truth(t.extend(a) < t.extend(b)) })
	case "dec":
		return lift(func(a, b, _ uint64) uint64 { return min(t.extend(a)-1, t.extend(b)) })
	}
	f, _ := arithmetic(&mnemonic{name: name}, t)
	return f
}

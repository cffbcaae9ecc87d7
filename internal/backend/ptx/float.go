package ptx

import "math"

type float interface{ float32 | float64 }

// single reports whether T is float32, which cannot tell these two apart.
func single[T float]() bool { return T(1<<24) == T(1<<24+1) }

func toFloat[T float](bits uint64) T {
	if single[T]() {
		return T(math.Float32frombits(uint32(bits)))
	}
	return T(math.Float64frombits(bits))
}

func toBits[T float](f T) uint64 {
	if single[T]() {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(float64(f))
}

// The functions of one operand. The approximate ones are as exact as Go's.
var floatFunctions = map[string]func(float64) float64{
	"abs": math.Abs, "sqrt": math.Sqrt, "sin": math.Sin, "cos": math.Cos, "tanh": math.Tanh,
	"ex2": math.Exp2, "lg2": math.Log2,
	"neg":   func(x float64) float64 { return -x },
	"rcp":   func(x float64) float64 { return 1 / x },
	"rsqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
}

func floatArithmetic[T float](m *mnemonic) (f operation, operands int) {
	m.take("rn", "approx", "full", "ftz")
	switch m.name {
	case "add":
		return lift(func(a, b, _ uint64) uint64 { return toBits(toFloat[T](a) + toFloat[T](b)) }), 2
	case "sub":
		return lift(func(a, b, _ uint64) uint64 { return toBits(toFloat[T](a) - toFloat[T](b)) }), 2
	case "mul":
		return lift(func(a, b, _ uint64) uint64 { return toBits(toFloat[T](a) * toFloat[T](b)) }), 2
	case "div":
		return lift(func(a, b, _ uint64) uint64 { return toBits(toFloat[T](a) / toFloat[T](b)) }), 2
	case "min":
		return ignoringNaN(func(x, y T) T { return min(x, y) }), 2
	case "max":
		return ignoringNaN(func(x, y T) T { return max(x, y) }), 2
	case "copysign":
		return lift(func(a, b, _ uint64) uint64 {
			return toBits(T(math.Copysign(float64(toFloat[T](b)), float64(toFloat[T](a)))))
		}), 2
	case "fma", "mad":
		if single[T]() {
			return fusedSingle(m.take("rz", "rm", "rp")), 3
		}
		return lift(func(a, b, c uint64) uint64 {
			return toBits(math.FMA(toFloat[float64](a), toFloat[float64](b), toFloat[float64](c)))
		}), 3
	}
	if function, ok := floatFunctions[m.name]; ok {
		return lift(func(a, _, _ uint64) uint64 { return toBits(T(function(float64(toFloat[T](a))))) }), 1
	}
	return operation{}, 0
}

func ignoringNaN[T float](f func(x, y T) T) operation {
	return lift(func(a, b, _ uint64) uint64 {
		x, y := toFloat[T](a), toFloat[T](b)
		switch {
		case math.IsNaN(float64(x)):
			return b
		case math.IsNaN(float64(y)):
			return a
		}
		return toBits(f(x, y))
	})
}

func widen(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }

func fusedSingle(rounding string) operation {
	if rounding != "" {
		return lift(func(a, b, c uint64) uint64 { return toBits(narrow(sumToOdd(widen(a)*widen(b), widen(c)), rounding)) })
	}
	return operation{
		func(a, b, c uint64) uint64 { return toBits(float32(sumToOdd(widen(a)*widen(b), widen(c)))) },
		func(d, a, b, c *lanes) {
			for i := range d {
				// The product is exact. Rounding the sum twice can only go wrong where
				// the first rounding leaves the bits below a float32's half step clear.
				x, y := widen(a[i])*widen(b[i]), widen(c[i])
				sum := x + y
				if math.Float64bits(sum)&(1<<28-1) == 0 && (sum-x != y || sum-y != x) {
					sum = sumToOdd(x, y)
				}
				d[i] = uint64(math.Float32bits(float32(sum)))
			}
		},
	}
}

// sumToOdd adds x and y, and makes the last bit of an inexact sum odd, so that
// rounding it again to a float32 gives what rounding once would.
func sumToOdd(x, y float64) float64 {
	sum := x + y
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

// narrow rounds x toward zero (rz), down (rm), up (rp) or else to the nearest.
func narrow(x float64, rounding string) float32 {
	f := float32(x)
	switch {
	case float64(f) > x && (rounding == "rm" || rounding == "rz" && x > 0):
		return math.Nextafter32(f, float32(math.Inf(-1)))
	case float64(f) < x && (rounding == "rp" || rounding == "rz" && x < 0):
		return math.Nextafter32(f, float32(math.Inf(1)))
	}
	return f
}

// The outcomes of comparing two numbers.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

var accepts = map[string]uint64{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"equ": unordered | equal, "neu": unordered | less | greater, "ltu": unordered | less,
	"leu": unordered | less | equal, "gtu": unordered | greater, "geu": unordered | greater | equal,
	"num": less | equal | greater, "nan": unordered,
}

func order[T float | uint64](x, y T) uint64 {
	return less*truth(x < y) | equal*truth(x == y) | greater*truth(x > y)
}

func floatComparison[T float](m *mnemonic) operation {
	if len(m.modifiers) == 0 {
		return operation{}
	}
	accepted, ok := accepts[m.take(m.modifiers[0])]
	if !ok {
		return operation{}
	}
	return lift(func(a, b, _ uint64) uint64 {
		outcome := order(toFloat[T](a), toFloat[T](b))
		return truth((outcome|unordered*truth(outcome == 0))&accepted != 0)
	})
}

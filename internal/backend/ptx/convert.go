package ptx

import "math"

var integerRoundings = map[string]func(float64) float64{
	"rni": math.RoundToEven, "rzi": math.Trunc, "rmi": math.Floor, "rpi": math.Ceil,
	"": func(x float64) float64 { return x },
}

// conversion returns what cvt computes, or the zero operation.
func conversion(m *mnemonic) operation {
	to, from := m.types[0], m.types[1]
	m.take("ftz")
	switch {
	case from.class == 'f':
		return fromFloat(m, to, from)
	case to.class == 'f':
		m.take("rn")
		if to == f32 {
			return fromInteger[float32](from)
		}
		return fromInteger[float64](from)
	case from == dataType{'u', 4} && to.bytes == 8:
		return lift(func(a, _, _ uint64) uint64 { return uint64(uint32(a)) })
	case from == dataType{'s', 4} && to.bytes == 8:
		return lift(func(a, _, _ uint64) uint64 { return uint64(int32(a)) })
	}
	return lift(func(a, _, _ uint64) uint64 { return to.extend(from.extend(a)) })
}

func fromInteger[T float](from dataType) operation {
	if from.class == 's' {
		return lift(func(a, _, _ uint64) uint64 { return toBits(T(int64(from.extend(a)))) })
	}
	return lift(func(a, _, _ uint64) uint64 { return toBits(T(from.extend(a))) })
}

func fromFloat(m *mnemonic, to, from dataType) operation {
	read := math.Float64frombits
	if from == f32 {
		read = widen
	}
	whole := integerRoundings[m.take("rni", "rzi", "rmi", "rpi")]
	rounding, saturate := m.take("rn", "rz", "rm", "rp"), m.take("sat") != ""
	return lift(func(a, _, _ uint64) uint64 {
		x := whole(read(a))
		if to.class != 'f' {
			return clampToInteger(x, to)
		}
		if saturate && x > 0 {
			x = min(x, 1)
		} else if saturate {
			x = 0
		}
		if to == f32 {
			return toBits(narrow(x, rounding))
		}
		return toBits(x)
	})
}

func clampToInteger(x float64, t dataType) uint64 {
	magnitude := 8*t.bytes - int(truth(t.class == 's'))
	limit := math.Ldexp(1, magnitude)
	switch {
	case math.IsNaN(x):
		return 0
	case x >= limit:
		return uint64(1)<<magnitude - 1
	case t.class == 's':
		return uint64(int64(max(x, -limit)))
	}
	return uint64(max(x, 0))
}

package sass

import (
	"math"
	"slices"
	"strings"
)

// Machine code does not show the launch. Blocks are taken to have rows of rowThreads.
const rowThreads = 256

// place is where in the grid a warp lies.
type place struct{ block, warp uint32 }

func (p place) lane(first uint32) lanes {
	v := lanes{each: new([warpThreads]uint32), origin: positional}
	for lane := range v.each {
		v.each[lane] = first + uint32(lane)
	}
	v.all = first
	return v
}

func (p place) thread() lanes { return p.lane(p.warp * warpThreads) }

// special returns a special register, or an immediate that is no integer.
func (p place) special(name string) lanes {
	switch {
	case name == "SR_TID.X":
		return p.thread()
	case name == "SR_LANEID":
		return p.lane(0)
	case name == "SR_TID.Y" || name == "SR_TID.Z":
		return lanes{all: p.warp, origin: positional}
	case strings.HasPrefix(name, "SR_CTAID"):
		return lanes{all: p.block, origin: positional}
	case strings.HasSuffix(name, "MASK"):
		return scramble(0, p.thread())
	case strings.HasPrefix(name, "SR_"):
		return lanes{origin: assumed}
	}
	return lanes{} // the walk knows no arithmetic on floats
}

// not negates a predicate, which is the lowest bit.
func not(v lanes) lanes {
	result := apply(func(in inputs) uint32 { return ^in[0] & 1 }, v)
	result.gap = v.gap
	return result
}

// condition returns whether each thread executes a step.
func (w *walker) condition(s step) lanes {
	holds := lanes{all: 1}
	if s.guard != noRegister {
		holds = w.registers[s.guard]
	}
	if strings.HasPrefix(s.Guard, "@!") {
		holds = not(holds)
	}
	if s.is("BRA", "EXIT") && len(s.sources) > 0 && !s.sources[0].isNumber {
		holds = choose(holds, w.plain(s.sources[0]), lanes{})
	}
	return holds
}

// plain returns an operand that is in no memory, or else its address.
func (w *walker) plain(o operand) lanes {
	v := lanes{all: uint32(o.number)}
	switch {
	case o.special != "":
		return w.place.special(o.special)
	case len(o.registers) == 1 && o.number == 0:
		v = w.registers[o.registers[0]]
	case len(o.registers) > 0:
		for _, r := range o.registers {
			scale := max(v.scale, w.registers[r].scale)
			v = apply(func(in inputs) uint32 { return in[0] + in[1] }, v, w.registers[r])
			v.scale = scale
		}
	case o.predicate:
		v.all = 1
	}
	if o.address {
		return v
	}
	return o.modify(v)
}

func (o operand) modify(v lanes) lanes {
	switch {
	case o.inverted && o.predicate:
		return not(v)
	case o.inverted:
		return apply(func(in inputs) uint32 { return ^in[0] }, v)
	case o.negated:
		return apply(func(in inputs) uint32 { return -in[0] }, v)
	}
	return v
}

// execute does a step that is no jump. It reports false for a read past the end of a table.
func (w *walker) execute(f *function, i int, condition lanes) bool {
	s := f.steps[i]
	sources := make([]lanes, len(s.sources))
	for at, o := range s.sources {
		sources[at] = w.plain(o)
		if o.bank < 0 {
			continue
		}
		content, inside := w.readBank(f, i, o.bank, sources[at])
		if !inside {
			return s.Guard != ""
		}
		sources[at] = o.modify(content)
	}
	if s.is("LDL", "STL") && len(sources) > 0 {
		w.local = append(w.local, localAccess{f, i, sources[0], sources[len(sources)-1]})
	}
	if strings.HasPrefix(s.Opcode, "LD") {
		condition = lanes{all: 1, origin: condition.origin} // a load under a guess is taken to happen
	}
	for at, r := range s.targets {
		w.write(r, w.result(s, f.operations[i], at, sources), condition)
	}
	return true
}

func (w *walker) result(s step, op operation, target int, sources []lanes) lanes {
	salt := s.Address + target
	switch {
	case len(sources) == 0:
		return scramble(salt)
	case s.is("LDC", "ULDC", "LDCU") && target > 0:
		further := sources[0]
		further.origin = max(further.origin, assumed)
		return further
	case s.is("LDC", "ULDC", "LDCU", "MOV", "UMOV") && target == 0:
		return sources[0]
	case s.Opcode == "IMAD.MOV.U32":
		return sources[len(sources)-1]
	case s.is("SHFL") && s.has("IDX") && len(sources) > 1:
		return scramble(salt, sources[1])
	case s.is("LDL", "SHFL", "LDSM") || s.is(atomics...):
		return scramble(salt, w.place.thread(), sources[0])
	case s.is("F2I") && sources[0].each == nil:
		// This is how a division begins, with the divisor's reciprocal. So i / n is the same across a warp, and i % n is not.
		return lanes{all: math.MaxUint32/rowThreads + 1, origin: random}
	case s.is("VOTE", "VOTEU", "REDUX"):
		return scramble(salt)
	case op.results[target] == nil:
		v := scramble(salt, sources...)
		if slices.ContainsFunc(s.sources, func(o operand) bool { return o.address && o.bank < 0 }) {
			v.table = 0
		}
		return v
	}
	if !op.linear || s.is("SHF", "SHL") {
		sources = keepApart(s, sources)
	}
	v := apply(op.results[target], sources...)
	if s.isCompare() && len(sources) > 1 {
		v.gap = int32(sources[0].all - sources[1].all)
	}
	if op.linear {
		v.scale = scaleOf(op.results[target], sources)
	}
	return v
}

// keepApart changes the made-up numbers that a step sets against a number of each
// thread's own, where they would make all threads alike: a small mask or limit, or a long shift.
func keepApart(s step, sources []lanes) []lanes {
	if s.is("SEL") || !slices.ContainsFunc(sources, func(v lanes) bool { return v.each != nil }) {
		return sources
	}
	sources = slices.Clone(sources)
	for i, v := range sources {
		switch {
		case v.each != nil || v.origin < assumed || s.sources[i].predicate:
		case s.is("SHF", "SHR", "SHL"):
			sources[i].all = 1
		case v.origin == assumed:
			sources[i].all = math.MaxInt32
		}
	}
	return sources
}

func (w *walker) write(r int, v, condition lanes) {
	switch {
	case condition.each != nil:
		v = choose(condition, v, w.registers[r])
	case condition.all&1 == 0 && (v.each == nil || w.registers[r].each != nil):
		// The guard is only a guess, so a write that makes threads differ is kept.
		v = w.registers[r]
	}
	if isUniform(r) {
		v.each = nil
	}
	if condition.origin != known {
		v.origin = max(v.origin, min(condition.origin, assumed))
	}
	w.registers[r] = v
}

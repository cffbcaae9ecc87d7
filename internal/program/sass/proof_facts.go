package sass

import (
	"math/big"
	"strings"
)

// set holds numbers as bits, and never changes. The zero set is empty.
type set struct{ bits *big.Int }

func setOf(n int) set { return set{new(big.Int).Lsh(big.NewInt(1), uint(n))} }

func (s set) has(n int) bool { return s.bits != nil && s.bits.Bit(n) == 1 }

func (s set) equal(t set) bool {
	return s == t || s.bits != nil && t.bits != nil && s.bits.Cmp(t.bits) == 0
}

func (s set) union(t set) set {
	switch {
	case s.bits == nil:
		return t
	case t.bits == nil:
		return s
	}
	return set{new(big.Int).Or(s.bits, t.bits)}
}

func (s set) intersect(t set) set {
	if s == t {
		return s
	}
	if s.bits == nil || t.bits == nil {
		return set{}
	}
	both := new(big.Int).And(s.bits, t.bits)
	if both.Sign() == 0 {
		return set{}
	}
	return set{both}
}

// fact is what is sure of a register. The zero fact says nothing.
type fact struct {
	// known says that it holds number, plus the address of the symbol if there is one.
	known  bool
	number uint32
	symbol string
	// from has the parts of variables that went into it.
	from set
	// packed says that its low bytes may not depend on all bytes of those parts, as
	// when one load has brought in several small variables.
	packed bool
}

func (a fact) meet(b fact) fact {
	both := fact{from: a.from.intersect(b.from), packed: a.packed || b.packed}
	if a.known && b.known && a.number == b.number && a.symbol == b.symbol {
		both.known, both.number, both.symbol = true, a.number, a.symbol
	}
	return both
}

// absorb adds the parts that went into another value.
func (a fact) absorb(b fact) fact {
	a.from = a.from.union(b.from)
	a.packed = a.packed || b.packed
	return a
}

// lowBytes returns what is left of a value for a step that ignores its high bytes.
func (a fact) lowBytes() fact {
	if a.packed {
		a.from, a.packed = set{}, false
	}
	return a
}

// work is what the ways to some place have stored.
type work struct {
	// idle says that some way has stored nothing, and done that some way has stored something.
	idle, done bool
	// used has the parts that went into the stores of every way that has any.
	used set
}

func (w work) meet(other work) work {
	switch {
	case !w.done:
		w.used = other.used
	case other.done:
		w.used = w.used.intersect(other.used)
	}
	return work{idle: w.idle || other.idle, done: w.done || other.done, used: w.used}
}

func (w work) store(from set) work {
	if !w.idle {
		from = from.union(w.used)
	}
	return work{done: true, used: from}
}

// facts is what is sure on reaching a step.
type facts struct {
	registers [registerCount]fact
	work      work
}

// meet reduces a to what b agrees with, and returns it. Nil stands for no way at all.
func meet(a, b *facts) *facts {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	for r := range a.registers {
		if a.registers[r] != b.registers[r] {
			a.registers[r] = a.registers[r].meet(b.registers[r])
		}
	}
	a.work = a.work.meet(b.work)
	return a
}

func (f *facts) equal(other *facts) bool {
	for r, a := range f.registers {
		b := other.registers[r]
		if a.from.equal(b.from) {
			a.from = b.from
		}
		if a != b {
			return false
		}
	}
	return f.work.idle == other.work.idle && f.work.done == other.work.done && f.work.used.equal(other.work.used)
}

// forget stands for code that could store anything and change any register.
func (f *facts) forget() { *f = facts{work: f.work.store(set{})} }

// condition returns whether a step is executed, as 1 or 0.
func (f *facts) condition(in step) fact {
	holds := fact{known: true, number: 1}
	if in.Guard != "" {
		holds = f.predicate(parseOperand(strings.TrimPrefix(in.Guard, "@")))
	}
	further := in.is("BRA") && len(in.sources) > 1 || in.is("EXIT") && len(in.sources) > 0
	if further && holds.number == 1 {
		return f.predicate(in.sources[0])
	}
	return holds
}

func (f *facts) predicate(o operand) fact {
	v := fact{known: o.predicate, number: 1}
	if o.predicate && len(o.registers) > 0 {
		v = f.registers[o.registers[0]]
	}
	if !v.known {
		return fact{}
	}
	return fact{known: true, number: v.number&1 ^ bit(o.inverted)}
}

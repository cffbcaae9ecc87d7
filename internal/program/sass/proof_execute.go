package sass

import "slices"

// A wide operand has this many words at most.
const maxWords = 4

// words is what is sure of each word of an operand or a result.
type words [maxWords]fact

// all returns the parts that went into any of the words.
func (w words) all() (sum fact) {
	for _, word := range w {
		sum = sum.absorb(word)
	}
	return sum
}

// execute does a step that is no jump.
func (p *proof) execute(at site, f *facts) {
	in := at.steps[at.step]
	sources := make([]words, len(in.sources))
	for k := range in.sources {
		sources[k] = p.source(at, f, k)
	}
	if !in.understood() {
		f.forget()
		return
	}
	result := flowOf(in, sources)
	if in.isA(outputs...) {
		f.work = f.work.store(sumOf(sources).from)
	}
	if r, linked := p.relocations[at.scan][in.Address]; linked {
		result = words{{known: in.isA("MOV", "MOV32I"), number: uint32(r.Addend), symbol: r.Symbol}}
	} else if in.countable() {
		result[0] = count(in, sources).absorb(result[0])
	}
	width, _ := in.widths(0)
	first := slices.IndexFunc(in.targets, func(r int) bool { return r < firstPredicate })
	for k, r := range in.targets {
		switch {
		case k == first:
			copy(f.registers[r:firstPredicate], result[:width])
		case k == 0 && in.countable():
			f.registers[r] = result[0]
		case r >= firstPredicate:
			f.registers[r] = fact{}
		}
	}
}

// source returns what is sure of one source of a step. For memory, that is of its content.
func (p *proof) source(at site, f *facts, k int) (w words) {
	in := at.steps[at.step]
	o := in.sources[k]
	_, width := in.widths(k)
	switch {
	case o.predicate:
		w[0] = f.predicate(o)
	case o.address:
		w = p.memory(at, o, f.address(in, o), width)
	case o.isNumber:
		w[0] = fact{known: true, number: uint32(o.number)}
	case len(o.registers) == 1:
		copy(w[:width], f.registers[o.registers[0]:firstPredicate])
		if in.narrowBytes() < 4 {
			w[0] = w[0].lowBytes()
		}
	}
	return w
}

// address adds up the terms of an address.
func (f *facts) address(in step, o operand) fact {
	sum := fact{known: o.special == "", number: uint32(o.number)}
	for _, r := range o.registers {
		term := f.registers[r]
		sum = sum.absorb(term)
		sum.known = sum.known && term.known && (sum.symbol == "" || term.symbol == "")
		sum.number += term.number
		sum.symbol += term.symbol
	}
	if o.bank >= 0 {
		// An offset in a bank has only 16 bits.
		return sum.lowBytes()
	}
	if len(o.registers) == 1 && o.registers[0]+1 < firstPredicate && in.has("E") && in.isA("LD", "LDG", "ST", "STG") {
		sum = sum.absorb(f.registers[o.registers[0]+1])
	}
	return sum
}

func sumOf(sources []words) (sum fact) {
	for _, w := range sources {
		sum = sum.absorb(w.all())
	}
	return sum
}

// flowOf returns a step's result, with the parts that are sure to go into it.
func flowOf(in step, sources []words) (result words) {
	var sum fact
	switch {
	case in.isA(copies...) && len(sources) == 1:
		result = sources[0]
		if in.countable() {
			result[0] = fact{}.absorb(result[0])
		}
		return result
	case in.isA(selections...) && len(sources) > 1:
		sum = sources[0].all().meet(sources[1].all())
	case in.isA(otherArithmetic...):
		sum.from = sumOf(sources).from
	case in.isA("IMAD", "LEA") && len(sources) > 2:
		sum = scaledSum(in, sources)
	case in.isA(integerArithmetic...):
		sum = sumOf(sources)
	}
	return words{sum, sum}
}

// scaledSum is sumOf for a step that can shift the high bytes of a source out, or its low bytes under HI.
func scaledSum(in step, sources []words) fact {
	const byteBits = 8
	dropsBytes := func(factor fact) bool { return factor.known && factor.number%(1<<byteBits) == 0 }
	a, b, c := sources[0][0], sources[1][0], sources[2].all()
	switch {
	case in.has("HI") || in.isA("LEA") && sources[2][0].number >= byteBits:
		a = a.lowBytes()
	case in.isA("IMAD") && (dropsBytes(a) || dropsBytes(b)):
		a, b = a.lowBytes(), b.lowBytes()
	}
	return c.absorb(a).absorb(b)
}

// count returns the number or the address that a countable step makes, if its sources are known.
func count(in step, sources []words) fact {
	op := operationOf(in)
	if op.results[0] == nil || len(sources) > len(inputs{}) {
		return fact{}
	}
	if in.is("HFMA2") { // it is countable only where it loads a constant
		return fact{known: true, number: op.results[0](inputs{})}
	}
	// The result is an address if it moves as far as the symbol does.
	const distance = 0x9e3779b1
	var still, moved inputs
	symbol := ""
	for k, w := range sources {
		v := w[0]
		if !v.known || v.symbol != "" && (symbol != "" || !op.linear) {
			return fact{}
		}
		still[k] = in.sources[k].signed(v.number)
		moved[k] = in.sources[k].signed(v.number + distance*bit(v.symbol != ""))
		symbol += v.symbol
	}
	number := op.results[0](still)
	if symbol != "" && op.results[0](moved)-number != distance {
		return fact{}
	}
	return fact{known: true, number: number, symbol: symbol}
}

// signed applies the sign or the complement that an operand asks for.
func (o operand) signed(n uint32) uint32 {
	switch {
	case o.predicate:
		return n
	case o.inverted:
		return ^n
	case o.negated:
		return -n
	}
	return n
}

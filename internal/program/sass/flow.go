package sass

import (
	"slices"
	"strconv"
	"strings"
)

// step is an instruction, taken apart.
type step struct {
	Instruction
	guard   int
	targets []int
	sources []operand
	// words is how many 32-bit registers its result or its access covers.
	words int
	// pointer is the variable whose address the loader puts in it, as in a value.
	pointer int32
}

var (
	stores    = []string{"ST", "STG", "STS", "STL", "RED", "REDG", "SUST"}
	atomics   = []string{"ATOM", "ATOMG", "ATOMS"}
	jumps     = []string{"BRA", "JMP", "CALL", "CAL"}
	farJumps  = []string{"BRX", "BRXU", "JMX", "JMXU", "SYNC", "BRK", "CONT"} // their targets are not in the listing
	endings   = []string{"EXIT", "RET"}
	noResults = slices.Concat(stores, jumps, farJumps, endings, []string{"BAR", "WARPSYNC", "NANOSLEEP", "LDGSTS", "CCTL"})
)

func (s step) is(mnemonics ...string) bool { return slices.Contains(mnemonics, s.Mnemonic()) }

func (s step) has(modifier string) bool { return strings.Contains(s.Opcode+".", "."+modifier+".") }

func newStep(in Instruction) step {
	s := step{Instruction: in, guard: registerNumber(strings.TrimLeft(in.Guard, "@!")), words: 1}
	switch {
	case s.has("128"):
		s.words = 4
	case s.has("64") || s.has("WIDE") || s.is("DADD", "DMUL", "DFMA") || s.is("CS2R") && !s.has("32"):
		s.words = 2
	}
	operands := make([]operand, len(in.Operands))
	for i, text := range in.Operands {
		operands[i] = parseOperand(text)
	}
	results := s.countResults(operands)
	for _, o := range operands[:results] {
		for _, r := range o.registers {
			s.targets = append(s.targets, r)
			for word := 1; word < s.words && r+word < firstPredicate; word++ {
				s.targets = append(s.targets, r+word)
			}
		}
	}
	s.sources = operands[results:]
	return s
}

// countResults counts the leading operands that are written: a register, with
// predicates before or after it.
func (s step) countResults(operands []operand) int {
	switch {
	case s.is(noResults...):
		return 0
	case s.isCompare() || s.is("PLOP3", "UPLOP3"):
		return min(2, len(operands))
	}
	n, registers := 0, 0
	for ; n < len(operands) && !operands[n].address; n++ {
		if !operands[n].predicate {
			registers++
			if registers > 1 {
				break
			}
		}
	}
	return n
}

// increments reports whether the step only adds a number to a register.
func (s step) increments() bool {
	if !s.is("IADD", "IADD3", "UIADD3", "VIADD", "IADD32I") || s.has("X") || len(s.targets) == 0 || len(s.sources) < 2 {
		return false
	}
	return slices.Equal(s.sources[0].registers, s.targets[:1]) && !s.sources[0].negated &&
		!slices.ContainsFunc(s.sources[1:], func(o operand) bool { return !o.isNumber })
}

// destination returns the address that the step names last, or -1.
func (s step) destination() int {
	indirect := s.is("CALL") && len(s.Operands) > 1
	if len(s.Operands) > 0 && !s.has("ABS") && !indirect {
		if to, err := strconv.ParseInt(s.Operands[len(s.Operands)-1], 0, 0); err == nil {
			return int(to)
		}
	}
	return -1
}

// conditional reports whether control may pass over a jump.
func (s step) conditional() bool {
	return s.Guard != "" || s.is("CALL", "CAL") || s.is("BRA", "EXIT") && len(s.Operands) > 0 && !s.sources[0].isNumber
}

// state is what is known on reaching an instruction.
type state struct {
	registers [registerCount]value
	// diverged says that threads of one warp may have come by different ways.
	diverged bool
}

// merge adds another way of reaching the same place, and reports whether s changed.
// A way back to the top of a loop leaves each constant part as the loop began.
func (s *state) merge(from *state, back bool, mixed func(a, b value)) bool {
	before := *s
	s.diverged = s.diverged || from.diverged
	for r, v := range before.registers {
		w := from.registers[r]
		if v == w {
			continue
		}
		mixed(v, w)
		merged := v.either(w)
		if back {
			merged.low, merged.high, merged.varies = v.low, v.high, true
		} else if s.diverged && !isUniform(r) && (v.low != w.low || v.high != w.high || v.varies != w.varies) {
			merged.thread = true
		}
		s.registers[r] = merged
	}
	return before != *s
}

// flow is the ways through a function.
type flow struct {
	steps []step
	// next lists the steps that a step can jump to.
	next   map[int][]int
	joins  map[int]bool
	looped []bool
	// stepping marks the increments of a register that its loop changes in no other way.
	stepping []bool
}

func newFlow(code []Instruction) *flow {
	f := &flow{next: map[int][]int{}, joins: map[int]bool{0: true}, looped: make([]bool, len(code)), stepping: make([]bool, len(code))}
	for _, in := range code {
		f.steps = append(f.steps, newStep(in))
	}
	var landings []int
	for i, s := range f.steps {
		to := f.index(s.destination())
		switch {
		case to < 0 || to == i:
		case s.is(jumps...):
			f.next[i], f.joins[to] = []int{to}, true
			if to < i && s.is("BRA") {
				f.addLoop(to, i)
			}
		case s.is("SSY", "PBK", "PCNT"):
			landings = append(landings, to)
		}
	}
	for i := range len(f.steps) - 1 {
		if !f.fallsThrough(i) && !f.joins[i+1] {
			landings = append(landings, i+1)
		}
	}
	for i, s := range f.steps {
		if s.is(farJumps...) {
			f.next[i] = slices.DeleteFunc(slices.Clone(landings), func(to int) bool { return to <= i })
		}
	}
	for _, to := range landings {
		f.joins[to] = true
	}
	return f
}

func (f *flow) addLoop(from, to int) {
	var computed [registerCount]bool
	for _, s := range f.steps[from:to] {
		for _, r := range s.targets {
			computed[r] = computed[r] || !s.increments()
		}
	}
	for i := from; i < to; i++ {
		f.looped[i] = true
		f.stepping[i] = f.stepping[i] || f.steps[i].increments() && !computed[f.steps[i].targets[0]]
	}
}

// index returns the step at an address, or -1. Before Volta, a jump may name the control word before it.
func (f *flow) index(address int) int {
	i, _ := slices.BinarySearchFunc(f.steps, address, func(s step, address int) int { return s.Address - address })
	if address < 0 || i == len(f.steps) {
		return -1
	}
	return i
}

func (f *flow) fallsThrough(i int) bool {
	s := f.steps[i]
	return s.conditional() || !s.is(jumps...) && !s.is(farJumps...) && !s.is(endings...)
}

// solve returns the state at each join, once no way from the starts changes any.
func (f *flow) solve(entry state, starts []int, execute func(*state, int), mixed func(a, b value)) map[int]*state {
	states, stale := map[int]*state{}, map[int]bool{}
	for _, start := range starts {
		states[start], stale[start] = new(entry), true
	}
	reach := func(s *state, from, to int) {
		if known := states[to]; known == nil {
			first := *s
			states[to], stale[to] = &first, true
		} else if known.merge(s, to <= from, mixed) {
			stale[to] = true
		}
	}
	// Tangled jumps could widen a range without end. Real code settles in a few rounds.
	const maxRounds = 50
	for round := 0; len(stale) > 0 && round < maxRounds; round++ {
		for start := range f.steps {
			if stale[start] {
				delete(stale, start)
				f.walk(*states[start], start, execute, reach)
			}
		}
	}
	return states
}

// walk executes the steps from one join up to the next.
func (f *flow) walk(s state, start int, execute func(*state, int), reach func(s *state, from, to int)) {
	for i := start; i < len(f.steps); i++ {
		execute(&s, i)
		for _, to := range f.next[i] {
			reach(&s, i, to)
			if f.steps[i].is("CALL", "CAL") {
				f.clobber(&s, to)
			}
		}
		if !f.fallsThrough(i) {
			return
		}
		if f.joins[i+1] {
			reach(&s, i, i+1)
			return
		}
	}
}

// clobber forgets the registers that the function at a step writes.
func (f *flow) clobber(s *state, callee int) {
	for _, in := range f.steps[callee:] {
		for _, r := range in.targets {
			s.registers[r] = value{varies: true, thread: !isUniform(r)}
		}
		if in.is("RET") && !in.conditional() {
			return
		}
	}
}

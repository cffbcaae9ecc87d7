package sass

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"gpubench/internal/cubin"
)

// Access is how code reaches a variable.
type Access int

// The accesses. The first three read constant memory, and come from the cheapest.
const (
	Fixed Access = iota
	// Uniform has an index that is the same across a warp.
	Uniform
	// PerThread has an index in a thread's register, which may differ from its neighbours'.
	PerThread
	// Load reads through the variable's address. A volatile or atomic read is none.
	Load
	// Atomic reads and writes through the address in one operation, as atomicAdd does.
	Atomic
	// Store writes through the address.
	Store
	// Escape passes the address on, to where it cannot be followed.
	Escape
)

// Use is one way in which a kernel reaches a variable. Only those in Effects have
// Always, and a part for an access other than Fixed.
type Use struct {
	// Variables has one name, or those that the code leaves possible, which can be none.
	Variables []string `json:"variables"`
	Access    Access   `json:"access"`
	// Offset and Bytes are the part that it reaches. Bytes is 0 where the code does not show that.
	Offset int `json:"offset,omitempty"`
	Bytes  int `json:"bytes,omitempty"`
	// Always says that what is read from that part goes into the work of every thread
	// that does any, whatever the kernel's arguments are. It is false where that is not sure.
	Always bool `json:"always,omitempty"`
}

// The constant banks.
const (
	paramBank   = 0
	literalBank = 2
	userBank    = 3
	addressBank = 4

	bankBytes = 1 << 16
)

// kernelUses returns what each kernel does with variables, itself and in the functions that it calls.
func (m *moduleScan) kernelUses() map[string][]Use {
	uses := map[string][]Use{}
	for _, kernel := range m.Kernels {
		for _, name := range m.reachedFrom(kernel) {
			uses[kernel] = append(uses[kernel], m.scans[name].uses...)
		}
	}
	return uses
}

// module is a cubin's variables, with those that it leaves to the linker.
type module struct {
	*Cubin
	variables []cubin.Variable
	constants []cubin.Variable // by offset
}

func newModule(c *Cubin) *module {
	m := &module{Cubin: c, variables: slices.Clone(c.Variables)}
	for _, v := range c.Externs {
		// An extern gets a bank's room to itself, past the real one.
		v.Offset, v.Bytes = 2*bankBytes*(1+len(m.variables)), bankBytes
		m.variables = append(m.variables, v)
	}
	m.constants = slices.DeleteFunc(slices.Clone(m.variables), func(v cubin.Variable) bool { return !v.Constant })
	return m
}

// number counts a variable from 1, and is 0 for any other symbol.
func (m *module) number(name string) int32 {
	return int32(1 + slices.IndexFunc(m.variables, func(v cubin.Variable) bool { return v.Name == name }))
}

// scan follows the values of one function's registers.
type scan struct {
	*module
	*flow
	name     string
	arch     int
	literals []byte
	// recording is set for the last pass, when the values have settled.
	recording bool
	uses      []Use
	seen      map[useKey]bool
	// byStep has the uses again, under the steps that make them. current is the step being scanned.
	byStep  map[int][]Use
	current int
	// dropped names the variables whose address may live on where the scan has let go of it:
	// in what a subroutine hands back, or in a register that only some threads overwrite.
	dropped []string
	// polled names the variables that it reads as volatile, or with an atomic operation in a loop.
	polled []string
	// callees names the function that a step calls, where the linker resolves that.
	callees map[int]string
	// indexed holds the reads of the user's bank at an index, and indexedParams those of the parameters.
	indexed, indexedParams []indexedRead
	// reached marks the steps that some way from the function's start leads to.
	reached []bool
}

type useKey struct {
	variables     string
	access        Access
	offset, bytes int
}

func (m *module) scan(function Kernel) *scan { return m.scanFrom(function, []int{0}) }

// scanFrom scans the code that some steps of a function lead to.
func (m *module) scanFrom(function Kernel, starts []int) *scan {
	s := &scan{module: m, flow: newFlow(function.Code), name: function.Name, arch: function.Arch, literals: m.Data(".nv.constant2." + function.Name),
		seen: map[useKey]bool{}, byStep: map[int][]Use{}, callees: map[int]string{}, reached: make([]bool, len(function.Code))}
	if len(s.steps) == 0 {
		return s
	}
	for address, r := range m.Relocations(".text." + function.Name) {
		s.link(address, r)
	}
	var entry state
	for r := range entry.registers {
		entry.registers[r] = value{varies: true, thread: !isUniform(r) && !slices.Contains(m.Kernels, function.Name)}
	}
	// Registers that nothing reads any more meet at joins too, so this errs toward Escape.
	states := s.solve(entry, starts, s.execute, s.mixed)
	s.recording = true
	for start := range s.steps {
		if states[start] != nil {
			s.walk(*states[start], start, s.execute, func(*state, int, int) {})
		}
	}
	s.attribute()
	return s
}

// link does what the linker or the loader will do to an instruction.
func (s *scan) link(address int, r cubin.Relocation) {
	at, n := s.index(address), s.number(r.Symbol)
	s.current = max(at, 0)
	switch {
	case r.Function:
		s.callees[at] = r.Symbol
	case n == 0 || at < 0:
	case !s.variables[n-1].Constant && s.steps[at].is("MOV", "UMOV", "MOV32I"):
		s.steps[at].pointer = n
	case !s.variables[n-1].Constant:
		s.throughPointer(n, Escape)
	default:
		sources := s.steps[at].sources
		i := slices.IndexFunc(sources, func(o operand) bool { return o.bank >= 0 })
		if i >= 0 {
			sources[i].bank = userBank
		} else {
			i = slices.Index(s.steps[at].Operands, "0x0") - (len(s.steps[at].Operands) - len(sources))
		}
		if i < 0 {
			return
		}
		sources[i].number += int32(s.variables[n-1].Offset + r.Addend)
	}
}

func (s *scan) calleeNames() []string { return slices.Sorted(maps.Values(s.callees)) }

func (s *scan) add(u Use) {
	key := useKey{strings.Join(u.Variables, " "), u.Access, u.Offset, u.Bytes}
	if !s.seen[key] {
		s.seen[key] = true
		s.uses = append(s.uses, u)
	}
	s.byStep[s.current] = append(s.byStep[s.current], u)
}

func (s *scan) throughPointer(variable int32, access Access) {
	if variable != 0 {
		s.add(Use{Variables: []string{s.variables[variable-1].Name}, Access: access})
	}
}

// mixed gives up on two addresses that meet in one register.
func (s *scan) mixed(a, b value) {
	if a.pointer != 0 && b.pointer != 0 && a.pointer != b.pointer {
		s.throughPointer(a.pointer, Escape)
		s.throughPointer(b.pointer, Escape)
	}
}

func (s *scan) execute(st *state, i int) {
	in := s.steps[i]
	s.reached[i], s.current = true, i
	var sources []value
	var all value // the thread and the pointer of all sources together
	for _, o := range in.sources {
		v := s.evaluate(st, i, o)
		if !o.predicate {
			sources = append(sources, v)
		}
		if o.address && o.bank < 0 {
			s.reach(i, v.pointer)
			v.pointer = 0 // what is loaded is no address of ours
		} else if in.is(stores...) || in.is(atomics...) {
			s.throughPointer(v.pointer, Escape)
		}
		s.mixed(all, v)
		all = all.either(v)
	}
	guarded := in.guard != noRegister && st.registers[in.guard].thread
	if len(s.next[i]) > 0 && (guarded || all.thread) {
		st.diverged = true
	}
	if in.is("CALL", "CAL", "JCAL") && len(s.next[i]) == 0 || in.is("RET") {
		s.leave(st, in)
	}

	result := compute(in.Instruction, sources)
	if in.is("LDC", "LDCU", "ULDC") && len(sources) > 0 {
		result = sources[0]
	}
	if in.increments() && (s.stepping[i] || sources[0].stepped && !s.addsTable(i)) {
		result = value{low: sources[0].low, high: sources[0].high, varies: true, stepped: true}
		all.descends = all.descends || sources[1].low < 0
	}
	if in.is("IMAD", "UIMAD") && len(sources) > 1 && sources[0].stepped && sources[1].exact() && sources[1].low < 0 {
		all.descends = !all.descends
	}
	result.descends, result.free = all.descends, all.free
	result.pointer = max(all.pointer, in.pointer)
	result.thread = all.thread || in.is("LDL", "SHFL", "LDSM") || in.is(atomics...)
	s.writeTargets(st, in, result, guarded)
}

func (s *scan) writeTargets(st *state, in step, result value, byThread bool) {
	for _, r := range in.targets {
		if old := st.registers[r].pointer; in.Guard != "" && old != result.pointer && r < firstPredicate {
			s.drop(min(old, result.pointer))
		}
		st.write(r, result, in.Guard != "", byThread)
		if r < firstPredicate { // it was the low word
			result = value{varies: true, thread: result.thread}
		}
	}
}

// addsTable reports whether an increment after a loop turns the loop's counter
// into an address, and does not move an address on.
func (s *scan) addsTable(i int) bool {
	in := s.steps[i]
	isAddress := slices.ContainsFunc(s.steps[:i], func(earlier step) bool {
		return slices.ContainsFunc(earlier.sources, func(o operand) bool { return o.bank == userBank && slices.Contains(o.registers, in.targets[0]) })
	})
	return !isAddress && slices.ContainsFunc(s.constants, func(v cubin.Variable) bool { return v.Offset == int(in.sources[1].number) })
}

// write sets a register, or under a guard may set it.
func (s *state) write(r int, v value, maybe, byThread bool) {
	if r >= firstPredicate {
		v = value{varies: true, thread: v.thread}
	}
	if old := s.registers[r]; maybe && old != v {
		// Where the register was free, its old value is of no account, and that is the usual case.
		if old.exact() == v.exact() && v.exact() {
			v = v.either(old)
		}
		v.pointer = max(v.pointer, old.pointer)
		v.thread = v.thread || byThread || old.thread
	}
	v.thread = v.thread && !isUniform(r)
	s.registers[r] = v
}

// A call passes its arguments and its results in these registers.
const firstArgument, pastArguments = 4, 16

// leave handles a call or a return, through which code that is not followed gets registers.
func (s *scan) leave(st *state, in step) {
	if in.is("RET") && in.has("REL") {
		s.handBack(st)
		return
	}
	for r := firstArgument; r < pastArguments; r++ {
		s.throughPointer(st.registers[r].pointer, Escape)
		st.registers[r] = value{varies: true, thread: true}
	}
}

// handBack notes the addresses that the subroutine which is returning has left in registers.
func (s *scan) handBack(st *state) {
	first := 0
	for from, to := range s.next {
		if s.steps[from].is("CALL", "CAL") && to[0] <= s.current {
			first = max(first, to[0])
		}
	}
	for _, in := range s.steps[first:s.current] {
		for _, r := range in.targets {
			s.drop(st.registers[r].pointer)
		}
	}
}

func (s *scan) drop(variable int32) {
	if variable != 0 && !slices.Contains(s.dropped, s.variables[variable-1].Name) {
		s.dropped = append(s.dropped, s.variables[variable-1].Name)
	}
}

// reach notes what a step does with the variable at its address.
func (s *scan) reach(i int, variable int32) {
	access, ordinary := s.steps[i].access()
	if ordinary {
		s.throughPointer(variable, access)
	}
	if variable != 0 && (!ordinary || s.steps[i].is(atomics...) && s.inLoop(i)) {
		s.polled = append(s.polled, s.variables[variable-1].Name)
	}
}

func (s *scan) inLoop(i int) bool {
	for from, to := range s.next {
		if from >= i && slices.ContainsFunc(to, func(target int) bool { return target <= i }) {
			return true
		}
	}
	return false
}

// access returns what a step does with the memory at its address. It reports false for a volatile or atomic load.
func (s step) access() (Access, bool) {
	switch {
	case s.is(atomics...) || s.is("RED", "REDG"):
		return Atomic, true
	case s.is(stores...):
		return Store, true
	case s.is("LD", "LDG", "LDGSTS"):
		return Load, !s.has("STRONG") && !s.has("CV")
	}
	return Escape, true
}

// evaluate returns an operand's value: for constant memory what it holds, and
// for other memory its address.
func (s *scan) evaluate(st *state, i int, o operand) value {
	v := exactly(o.number)
	for _, r := range o.registers {
		w := st.registers[r]
		sum := v.plus(w)
		v = v.either(w)
		v.low, v.high = sum.low, sum.high
	}
	switch {
	case o.special != "":
		v = value{varies: true, thread: strings.HasPrefix(o.special, "SR_") && !strings.HasPrefix(o.special, "SR_CTAID")}
	case o.bank >= 0:
		if s.recording {
			s.readConstant(i, o, v)
		}
		v = s.constant(o.bank, v)
	}
	v.free = v.free || o.address || o.special != ""
	if o.negated {
		v.low, v.high = -v.high, -v.low
	}
	if (o.negated || o.inverted) && v.stepped {
		v.descends = !v.descends
	}
	return v
}

func (s *scan) constant(bank int, at value) value {
	v := value{varies: true, thread: at.thread}
	switch offset := int(at.low); {
	case !at.exact() || offset < 0:
	case bank == literalBank && offset+4 <= len(s.literals):
		return exactly(int32(binary.LittleEndian.Uint32(s.literals[offset:])))
	case bank == addressBank:
		if r, ok := s.Addresses[offset]; ok {
			v.pointer = s.number(r.Symbol)
		}
	}
	return v
}

package ptx

import "strconv"

// reg is an index into a warp's registers. Literals, addresses and special
// registers have one too, so that every operand is read the same way.
type reg int32

// The registers that every kernel has.
const (
	regZero reg = iota
	regSink     // takes the results that nothing reads
	regTemp
	regThread
	regThreads
	regBlock
	regBlocks
	regLane
	regWarp
	regSM
	regSMs
	regFrame    // where the lane's local memory starts
	regConstant // where the constant bank lies in global memory
	fixedRegs
)

var specialRegs = map[string]reg{
	"%tid.x": regThread, "%ntid.x": regThreads, "%ctaid.x": regBlock, "%nctaid.x": regBlocks,
	"%tid.y": regZero, "%tid.z": regZero, "%ctaid.y": regZero, "%ctaid.z": regZero,
	"%laneid": regLane, "%warpid": regWarp, "%smid": regSM, "%nsmid": regSMs,
}

var specialValues = map[string]uint64{
	"%ntid.y": 1, "%ntid.z": 1, "%nctaid.y": 1, "%nctaid.z": 1, "WARP_SZ": warpSize,
}

type opcode uint8

const (
	opCompute opcode = iota
	opLoad
	opStore
	opAtomic
	opBranch
	opExit
	opBarrier
	opClock
	opTimer
	opCollective
	opTrap
)

// instr is a decoded instruction: d = f(a, b, c) in the lanes where guard holds.
type instr struct {
	op         opcode
	cycles     uint16
	negate     bool
	guard      reg // regZero for none
	d, a, b, c reg
	target     int32
	source     int32 // offset in the text
	operation
	access     *access
	collective collective
}

// code is a decoded kernel.
type code struct {
	instrs      []instr
	regs        int
	literals    []literal
	sharedBytes int
	localBytes  int
	barriers    bool
}

// literal is a register whose value is known at launch.
type literal struct {
	reg reg
	known
}

type known struct {
	bits uint64
	// global says that bits is an offset into the instance's global region.
	global bool
}

// scope is what one pair of braces declares.
type scope struct {
	parent    *scope
	regs      map[string]register
	families  map[string]family // "%r<8>" declares %r0 to %r7
	variables map[string]*Variable
	labels    map[string]int32
}

type register struct {
	reg   reg
	bytes int
}

type family struct{ count, bytes int }

type jump struct {
	instr int
	label string
	scope *scope
}

type decoder struct {
	*lexer
	code
	unit   *unit
	scope  *scope
	known  map[known]reg
	shared map[*Variable]*Variable // the module's shared variables, as placed for this kernel
	jumps  []jump

	// The instruction being read.
	head     instr
	mnemonic mnemonic
}

func decode(k *Kernel) (*code, error) {
	d := &decoder{
		lexer: newLexer(k.unit.text, k.body), unit: k.unit,
		known: map[known]reg{{}: regZero}, shared: map[*Variable]*Variable{},
	}
	d.regs = int(fixedRegs)
	d.open()
	for _, v := range k.Params {
		d.scope.variables[v.Name] = v
	}
	for outer := d.scope; ; {
		d.statement()
		if d.scope == outer || d.err != nil {
			break
		}
	}
	d.instrs = append(d.instrs, instr{op: opExit})
	d.resolveJumps()
	if d.sharedBytes > maxSharedBytes || d.localBytes > maxLocalBytes {
		d.failAt(k.body, "%d bytes of shared and %d of local memory are more than a GPU gives", d.sharedBytes, d.localBytes)
	}
	decoded := d.code
	return &decoded, d.err
}

func (d *decoder) open() {
	d.scope = &scope{d.scope, map[string]register{}, map[string]family{}, map[string]*Variable{}, map[string]int32{}}
}

func (d *decoder) statement() {
	switch d.token {
	case "":
		d.fail("the text ends inside a kernel")
	case "{":
		d.next()
		d.open()
	case "}":
		d.next()
		d.scope = d.scope.parent
	case ";":
		d.next()
	case ".loc":
		d.skipLine()
	case ".pragma":
		d.skipPast(";")
	case ".reg":
		d.next()
		d.declareRegisters()
	case ".shared":
		d.declareVariable(&d.sharedBytes)
	case ".local":
		d.declareVariable(&d.localBytes)
	case ".param":
		d.fail("unknown instruction \"call\": device functions must be inlined")
	default:
		d.labelOrInstruction()
	}
}

func (d *decoder) declareRegisters() {
	element, _ := d.attributes(&Variable{})
	for d.until(";") {
		name := d.next()
		if d.accept("<") {
			d.scope.families[name] = family{d.count(), element.bytes}
			d.expect(">")
		} else {
			d.scope.regs[name] = register{d.newReg(), element.bytes}
		}
		d.accept(",")
	}
}

func (d *decoder) declareVariable(size *int) {
	v := d.variable(spaces[d.next()[1:]])
	v.place(size)
	d.scope.variables[v.Name] = v
	d.expect(";")
}

func (d *decoder) labelOrInstruction() {
	d.head = instr{source: int32(d.start), cycles: 1}
	if d.accept("@") {
		d.head.negate = d.accept("!")
		d.head.guard = d.destination()
	}
	word := d.next()
	if d.accept(":") {
		d.scope.labels[word] = int32(len(d.instrs))
		return
	}
	d.mnemonic = parseMnemonic(word)
	if !d.instruction() || !d.mnemonic.understood() {
		d.err = nil
		d.failAt(int(d.head.source), "unknown instruction %q", word)
	}
	d.expect(";")
}

// emit adds an instruction under the current guard. The caller fills it in
// before the next emit.
func (d *decoder) emit(op opcode) *instr {
	d.instrs = append(d.instrs, d.head)
	in := &d.instrs[len(d.instrs)-1]
	in.op = op
	return in
}

func (d *decoder) compute(f operation, dst, a, b, c reg) {
	in := d.emit(opCompute)
	in.operation, in.d, in.a, in.b, in.c = f, dst, a, b, c
}

func (d *decoder) resolveJumps() {
	for _, j := range d.jumps {
		in := &d.instrs[j.instr]
		target, ok := j.scope.label(j.label)
		if !ok {
			d.failAt(int(in.source), "unknown label %q", j.label)
		}
		in.target = target
		// Lanes that leave early no longer count against a value being uniform.
		if to := d.instrs[target]; to.op == opExit && to.guard == regZero {
			in.op = opExit
		}
	}
}

func (s *scope) label(name string) (int32, bool) {
	for ; s != nil; s = s.parent {
		if target, ok := s.labels[name]; ok {
			return target, true
		}
	}
	return 0, false
}

func (d *decoder) newReg() reg {
	d.regs++
	return reg(d.regs - 1)
}

func (d *decoder) constant(bits uint64) reg { return d.intern(known{bits: bits}) }

func (d *decoder) intern(k known) reg {
	r, ok := d.known[k]
	if !ok {
		r = d.newReg()
		d.known[k] = r
		d.literals = append(d.literals, literal{r, k})
	}
	return r
}

func (d *decoder) findRegister(name string) (register, bool) {
	for s := d.scope; s != nil; s = s.parent {
		if r, ok := s.regs[name]; ok {
			return r, true
		}
		end := len(name)
		for end > 0 && isDigit(name[end-1]) {
			end--
		}
		if f, ok := s.families[name[:end]]; ok {
			if n, err := strconv.Atoi(name[end:]); err == nil && n < f.count {
				s.regs[name] = register{d.newReg(), f.bytes}
				return s.regs[name], true
			}
		}
	}
	return register{}, false
}

func (d *decoder) findVariable(name string) *Variable {
	for s := d.scope; s != nil; s = s.parent {
		if v := s.variables[name]; v != nil {
			return v
		}
	}
	v := d.unit.names[name]
	if v == nil || v.space != shared {
		return v
	}
	if d.shared[v] == nil {
		if v.extern {
			d.fail("%s is dynamic shared memory, which a launch cannot size", name)
		}
		placed := *v
		placed.place(&d.sharedBytes)
		d.shared[v] = &placed
	}
	return d.shared[v]
}

// addressOf returns a register that holds v's address in its own space.
func (d *decoder) addressOf(v *Variable, displacement uint64) reg {
	offset := d.intern(known{uint64(v.Offset) + displacement, v.space == global})
	if v.space != local {
		return offset
	}
	address := d.newReg()
	d.compute(add, address, regFrame, offset, regZero)
	return address
}

// destination reads a register to write.
func (d *decoder) destination() reg {
	if d.accept("_") {
		return regSink
	}
	r, ok := d.findRegister(d.token)
	if !ok {
		d.fail("unknown register %q", d.token)
		return regSink
	}
	d.next()
	return r.reg
}

// operand reads a comma and then a value of type t.
func (d *decoder) operand(t dataType) reg {
	d.expect(",")
	return d.value(t)
}

func (d *decoder) value(t dataType) reg {
	if d.atNumber() {
		return d.constant(d.literal(t))
	}
	if d.accept("!") {
		negated := d.newReg()
		d.compute(not, negated, d.destination(), regZero, regZero)
		return negated
	}
	name := d.token
	if r, ok := d.findRegister(name); ok {
		d.next()
		return r.reg
	}
	if v := d.findVariable(name); v != nil {
		d.next()
		return d.addressOf(v, d.displacement())
	}
	r, ok := specialRegs[name]
	if bits, isValue := specialValues[name]; isValue {
		r = d.constant(bits)
	} else if !ok {
		d.fail("unknown operand %q", name)
	}
	d.next()
	return r
}

// list reads one item, or several in braces.
func (d *decoder) list(item func() reg) []reg {
	if !d.accept("{") {
		return []reg{item()}
	}
	var regs []reg
	for d.until("}") {
		regs = append(regs, item())
		d.accept(",")
	}
	return regs
}

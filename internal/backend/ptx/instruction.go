package ptx

import (
	"slices"
	"strings"
)

// instruction reads the operands of d.mnemonic and emits what it does. It
// reports whether the instruction is known.
func (d *decoder) instruction() bool {
	m := &d.mnemonic
	switch {
	case m.name == "cvt" && len(m.types) == 2:
		d.head.cycles = 0
		return d.arithmetic(conversion(m), m.types[1], 1)
	case m.name == "activemask" || m.name == "vote" || m.name == "shfl":
		return len(m.types) == 1 && d.collective()
	case m.name == "tex" && len(m.types) == 2:
		return d.fetch(m.types[0])
	case len(m.types) == 0:
		return d.control()
	case len(m.types) > 1:
		return false
	}
	t := m.types[0]
	switch m.name {
	case "mov":
		d.move(t)
	case "cvta":
		return d.convertAddress(t)
	case "ld", "ldu":
		return d.load(t)
	case "st":
		return d.store(t)
	case "atom", "red":
		return d.atomic(t)
	case "setp":
		return d.setPredicate(t)
	case "selp":
		return d.arithmetic(choose, t, 3)
	case "bfi":
		d.insertField(t)
	case "lop3":
		d.lookUpLogic()
	default:
		f, operands := arithmetic(m, t)
		return d.arithmetic(f, t, operands)
	}
	return true
}

func (d *decoder) arithmetic(f operation, t dataType, operands int) bool {
	if f.scalar == nil {
		return false
	}
	dst := d.destination()
	var src [3]reg
	for i := range operands {
		src[i] = d.operand(t)
	}
	d.compute(f, dst, src[0], src[1], src[2])
	return true
}

func (d *decoder) control() bool {
	m := &d.mnemonic
	switch m.name {
	case "bra":
		m.take("uni")
		d.jumps = append(d.jumps, jump{len(d.instrs), d.next(), d.scope})
		d.emit(opBranch)
	case "ret", "exit":
		m.take("uni")
		d.emit(opExit)
	case "trap":
		d.emit(opTrap)
	case "bar", "barrier":
		m.take("cta", "aligned")
		d.value(b32)
		// The lanes of a warp meet again by themselves, so only a block has to wait.
		if m.take("warp") == "" {
			d.barriers = true
			d.emit(opBarrier)
		}
		return m.take("sync") != ""
	case "membar", "fence":
		// Warps run one at a time, so memory is always in order.
		m.take("cta", "gl", "gpu", "sys", "sc", "acq_rel")
	default:
		return false
	}
	return true
}

var counters = map[string]opcode{"%clock": opClock, "%clock64": opClock, "%globaltimer": opTimer, "%globaltimer_lo": opTimer}

func (d *decoder) move(t dataType) {
	d.head.cycles = 0
	dst := d.list(d.destination)
	d.expect(",")
	if op, ok := counters[d.token]; ok && len(dst) == 1 {
		d.next()
		in := d.emit(op)
		in.d, in.cycles = dst[0], ClockCycles
		if op == opTimer {
			in.cycles = TimerCycles
		}
		return
	}
	src := d.list(func() reg { return d.value(t) })
	switch {
	case len(dst) == 1 && len(src) == 1:
		d.compute(identity, dst[0], src[0], regZero, regZero)
	case len(dst) > 1 && len(src) == 1:
		for i, part := range dst {
			d.compute(shiftRight[uint64](), part, src[0], d.constant(uint64(i*8*t.bytes/len(dst))), regZero)
		}
	case len(dst) == 1 && len(src) > 1:
		d.compute(identity, dst[0], src[0], regZero, regZero)
		for i := 1; i < len(src); i++ {
			d.compute(concatenate, dst[0], dst[0], src[i], d.constant(uint64(i*8*t.bytes/len(src))))
		}
	default:
		d.fail("mov needs one register on one side")
	}
}

func (d *decoder) convertAddress(t dataType) bool {
	d.head.cycles = 0
	f := add
	if d.mnemonic.take("to") != "" {
		f = subtract
	}
	s := d.takeSpace()
	dst, src := d.destination(), d.operand(t)
	d.compute(f, dst, src, d.window(s), regZero)
	return s != generic
}

// window returns a register that holds the generic address at which s starts.
func (d *decoder) window(s space) reg {
	switch s {
	case generic, global:
		return regZero
	case constant:
		return regConstant
	}
	return d.constant(uint64(s) << windowShift)
}

func (d *decoder) takeSpace() space {
	name, _, _ := strings.Cut(d.mnemonic.take("global", "const", "param", "param::entry", "shared", "shared::cta", "local"), ":")
	return spaces[name]
}

func (d *decoder) setPredicate(t dataType) bool {
	m := &d.mnemonic
	m.take("ftz")
	join := m.take("and", "or", "xor")
	f := comparison(m, t)
	if f.scalar == nil {
		return false
	}
	p, q := d.destination(), regSink
	if d.accept("|") {
		q = d.destination()
	}
	a, b := d.operand(t), d.operand(t)
	if join == "" && q == regSink {
		d.compute(f, p, a, b, regZero)
		return true
	}
	combine, c := identity, regZero
	if join != "" {
		combine, c = logic(join), d.operand(pred)
	}
	d.compute(f, regTemp, a, b, regZero)
	d.head.cycles = 0
	d.compute(not, regSink, regTemp, regZero, regZero)
	d.compute(combine, regTemp, regTemp, c, regZero)
	d.compute(combine, q, regSink, c, regZero)
	d.compute(identity, p, regTemp, regZero, regZero)
	return true
}

func (d *decoder) insertField(t dataType) {
	dst, field, base, position, length := d.destination(), d.operand(t), d.operand(t), d.operand(b32), d.operand(b32)
	d.compute(concatenate, regTemp, position, length, d.constant(8))
	d.compute(insertField, dst, field, base, regTemp)
}

func (d *decoder) lookUpLogic() {
	dst, a, b, c := d.destination(), d.operand(b32), d.operand(b32), d.operand(b32)
	d.expect(",")
	d.compute(truthTable(d.literal(b32)), dst, a, b, c)
}

// newAccess takes the modifiers that loads, stores and atomics share.
func (d *decoder) newAccess(t dataType) *access {
	m := &d.mnemonic
	a := &access{space: d.takeSpace(), element: t, bytes: uint64(t.bytes)}
	vector := m.take("v2", "v4")
	if vector != "" {
		a.bytes *= uint64(vector[1] - '0')
	}
	a.skipL1 = m.take("cg", "cv", "volatile", "relaxed", "acquire") != ""
	m.take("nc", "ca", "cs", "lu", "wb", "wt", "weak", "release", "acq_rel", "cta", "gpu", "sys")
	m.modifiers = slices.DeleteFunc(m.modifiers, func(hint string) bool {
		return strings.HasPrefix(hint, "L1::") || strings.HasPrefix(hint, "L2::")
	})
	return a
}

// address reads "[base+offset]" into a.
func (d *decoder) address(a *access) {
	d.expect("[")
	a.mask = ^uint64(0)
	if r, ok := d.findRegister(d.token); ok {
		a.base, a.mask = r.reg, dataType{'u', r.bytes}.extend(a.mask)
		d.next()
	} else {
		if v := d.findVariable(d.token); v != nil && a.space == generic {
			a.space = v.space
		}
		a.base = d.value(b64)
		a.operand = a.space == constant || a.space == param
	}
	a.offset = d.displacement()
	d.expect("]")
}

func (d *decoder) emitAccess(op opcode, a *access) *instr {
	if uint64(len(a.values)*a.element.bytes) != a.bytes {
		d.fail("%d registers do not make %d bytes", len(a.values), a.bytes)
	}
	in := d.emit(op)
	in.access = a
	return in
}

func (d *decoder) load(t dataType) bool {
	a := d.newAccess(t)
	a.values = d.list(d.destination)
	d.expect(",")
	d.address(a)
	d.emitAccess(opLoad, a).cycles = 0
	return t != pred
}

// fetch reads tex1Dfetch of a texture with one channel, as a load from global
// memory. The texture object is the address of its first element.
func (d *decoder) fetch(t dataType) bool {
	if d.mnemonic.take("1d") == "" || d.mnemonic.take("v4") == "" {
		return false
	}
	channels := d.list(d.destination)
	d.expect(",")
	d.expect("[")
	texture := d.value(b64)
	d.expect(",")
	index := d.list(func() reg { return d.value(b32) })
	d.expect("]")
	if len(channels) == 0 || len(index) == 0 {
		return false
	}
	d.head.cycles = 0
	d.compute(elementAddress, regTemp, texture, index[0], regZero)
	d.emitAccess(opLoad, &access{space: global, element: t, bytes: uint64(t.bytes), values: channels[:1], base: regTemp, mask: ^uint64(0)})
	return t.bytes == 4
}

func (d *decoder) store(t dataType) bool {
	a := d.newAccess(t)
	d.address(a)
	d.expect(",")
	a.values = d.list(func() reg { return d.value(t) })
	d.emitAccess(opStore, a)
	return t != pred && a.space != constant && a.space != param
}

func (d *decoder) atomic(t dataType) bool {
	a := d.newAccess(t)
	name := d.mnemonic.take("add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec")
	f := atomicOperation(name, t)
	a.values, a.skipL1 = []reg{regSink}, true
	if d.mnemonic.name == "atom" {
		a.values[0] = d.destination()
		d.expect(",")
	}
	d.address(a)
	b, c := d.operand(t), regZero
	if name == "cas" {
		c = d.operand(t)
	}
	in := d.emitAccess(opAtomic, a)
	in.operation, in.b, in.c = f, b, c
	return f.scalar != nil && a.space != constant && a.space != param
}

func (d *decoder) collective() bool {
	m := &d.mnemonic
	synced := m.take("sync") != ""
	in := d.head
	in.op, in.d = opCollective, d.destination()
	switch m.name {
	case "activemask":
		in.collective, in.a = vote("ballot"), d.constant(1)
	case "vote":
		in.collective, in.a = vote(m.take("all", "any", "uni", "ballot")), d.operand(pred)
	case "shfl":
		inRange := regSink
		if d.accept("|") {
			inRange = d.destination()
		}
		in.collective = shuffle(m.take("up", "down", "bfly", "idx"), inRange)
		in.a, in.b, in.c = d.operand(b32), d.operand(b32), d.operand(b32)
	}
	if synced {
		d.operand(b32) // the members are the lanes that run together
	}
	d.instrs = append(d.instrs, in)
	return in.collective != nil
}

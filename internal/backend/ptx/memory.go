package ptx

import (
	"encoding/binary"
	"fmt"

	"gpubench/internal/ffi/cudaerr"
)

// A generic address holds, from this bit up, the space that it points into.
// Global addresses, and so those of the constant bank, have zeros there.
const windowShift = 60

// access is the memory side of a load, store or atomic.
type access struct {
	space   space
	element dataType
	bytes   uint64 // for each lane
	values  []reg
	base    reg
	mask    uint64 // the width of base
	offset  uint64
	skipL1  bool
	// operand marks a constant or parameter at a fixed address, which a GPU
	// reads as part of the instruction that uses it.
	operand bool
}

func (a *access) address(base uint64) uint64 { return (base + a.offset) & a.mask }

// region returns the memory around an address, and the space that it is really in.
func (m *Machine) region(w *warp, s space, address uint64) (Region, space) {
	var base uint64
	if s == generic {
		base = address >> windowShift << windowShift
		s = space(address >> windowShift)
	}
	switch s {
	case constant:
		return Region{base, m.launch.Instance.Constant.Bytes}, s
	case param:
		return Region{base, m.launch.Params}, s
	case shared:
		return Region{base, m.shared}, s
	case local:
		return Region{base, w.local}, s
	}
	for _, r := range &m.recent {
		if address-r.Base < uint64(len(r.Bytes)) {
			return r, global
		}
	}
	m.recent = [2]Region{m.memory.Find(address), m.recent[0]}
	return m.recent[0], global
}

// locate returns the bytes of one lane's access, or faults and returns nil.
func (m *Machine) locate(w *warp, in *instr, address uint64) ([]byte, space) {
	a := in.access
	r, s := m.region(w, a.space, address)
	bytes := r.Slice(address, a.bytes)
	switch {
	case bytes == nil || in.op != opLoad && s == param:
		m.fail(cudaerr.IllegalAddress, in, fmt.Sprintf("no access to %d bytes of %s memory at %#x", a.bytes, s, address))
	case address&(a.bytes-1) != 0:
		m.fail(cudaerr.MisalignedAddress, in, fmt.Sprintf("%s address %#x is not a multiple of %d", s, address, a.bytes))
	default:
		return bytes, s
	}
	return nil, s
}

// transfer runs a load or a store.
func (m *Machine) transfer(w *warp, in *instr, mask uint32) {
	a := in.access
	if mask&(mask-1) == 0 || w.cells[a.base].uniform {
		m.transferOne(w, in, mask, a.address(w.get(a.base, firstLane(mask))))
		return
	}

	// Lanes that sit the instruction out take an active lane's address.
	bases, addresses := &w.lanes[a.base], &w.scratch
	first := a.address(bases[firstLane(mask)])
	low, high, all := first, first, first
	for lane, base := range bases {
		address := a.address(base)
		if mask>>lane&1 == 0 {
			address = first
		}
		addresses[lane] = address
		low, high, all = min(low, address), max(high, address), all|address
	}
	if low == high {
		m.transferOne(w, in, mask, low)
		return
	}

	r, s := m.region(w, a.space, low)
	if r.Slice(low, a.bytes) == nil || r.Slice(high, a.bytes) == nil || all&(a.bytes-1) != 0 || in.op == opStore && s == param {
		for ; mask != 0 && m.fault == nil; mask &= mask - 1 {
			m.transferOne(w, in, mask&-mask, addresses[firstLane(mask)])
		}
		return
	}
	for i, value := range a.values {
		from := r.Base - uint64(i*a.element.bytes)
		if in.op == opLoad {
			gather(w.write(value, mask), r.Bytes, addresses, from, a.element, mask, mask == w.live)
		} else {
			scatter(w.read(value), r.Bytes, addresses, from, a.element.bytes, mask)
		}
	}
	if in.op == opLoad {
		w.cycles += m.sm.warpLatency(s, addresses, m.cacheBase(s), a.skipL1)
	}
}

// transferOne runs a load or store whose lanes all have the same address.
func (m *Machine) transferOne(w *warp, in *instr, mask uint32, address uint64) {
	bytes, s := m.locate(w, in, address)
	if bytes == nil {
		return
	}
	a := in.access
	for i, value := range a.values {
		if element := bytes[i*a.element.bytes:]; in.op == opLoad {
			w.setAll(value, readElement(element, a.element), mask)
		} else {
			writeElement(element, a.element.bytes, w.get(value, firstLane(mask)))
		}
	}
	if in.op == opLoad && !a.operand {
		w.cycles += m.sm.latency(s, address+m.cacheBase(s), a.skipL1)
	}
}

// cacheBase returns what to add to an address in s to tell it from those of
// other spaces in the caches.
func (m *Machine) cacheBase(s space) uint64 {
	switch s {
	case constant:
		return m.launch.Instance.Constant.Base
	case param:
		return uint64(param) << windowShift
	}
	return 0
}

func (m *Machine) atomic(w *warp, in *instr, mask uint32) {
	a := in.access
	var slowest uint64
	for ; mask != 0; mask &= mask - 1 {
		lane := firstLane(mask)
		address := a.address(w.get(a.base, lane))
		bytes, s := m.locate(w, in, address)
		if bytes == nil {
			return
		}
		old := readElement(bytes, a.element)
		writeElement(bytes, a.element.bytes, in.scalar(old, w.get(in.b, lane), w.get(in.c, lane)))
		w.setAll(a.values[0], old, mask&-mask)
		slowest = max(slowest, m.sm.latency(s, address, a.skipL1))
	}
	w.cycles += slowest
}

func readElement(b []byte, t dataType) uint64 {
	switch t.bytes {
	case 1:
		return t.extend(uint64(b[0]))
	case 2:
		return t.extend(uint64(binary.LittleEndian.Uint16(b)))
	case 4:
		return t.extend(uint64(binary.LittleEndian.Uint32(b)))
	}
	return binary.LittleEndian.Uint64(b)
}

func writeElement(b []byte, bytes int, v uint64) {
	switch bytes {
	case 1:
		b[0] = byte(v)
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(b, uint32(v))
	default:
		binary.LittleEndian.PutUint64(b, v)
	}
}

// gather reads an element for each lane in mask from memory, which starts at
// base. If whole is set, it may write the other lanes of d too.
func gather(d *lanes, memory []byte, addresses *lanes, base uint64, t dataType, mask uint32, whole bool) {
	if whole && t.bytes == 8 {
		for lane, address := range addresses {
			at := address - base
			d[lane] = binary.LittleEndian.Uint64(memory[at : at+8])
		}
		return
	}
	if whole && t.bytes == 4 && t.class != 's' {
		for lane, address := range addresses {
			at := address - base
			d[lane] = uint64(binary.LittleEndian.Uint32(memory[at : at+4]))
		}
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		lane := firstLane(mask)
		d[lane] = readElement(memory[addresses[lane]-base:], t)
	}
}

func scatter(values *lanes, memory []byte, addresses *lanes, base uint64, bytes int, mask uint32) {
	if mask == 1<<warpSize-1 && bytes == 4 {
		for lane, address := range addresses {
			at := address - base
			binary.LittleEndian.PutUint32(memory[at:at+4], uint32(values[lane]))
		}
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		lane := firstLane(mask)
		writeElement(memory[addresses[lane]-base:], bytes, values[lane])
	}
}

package sass

import (
	"encoding/binary"
	"slices"

	"gpubench/internal/answer/readcost"
)

// tableRead is a load, and where in the code it is.
type tableRead struct {
	readcost.Load
	function *function
	step     int
	// first is the first thread's address, before it is wrapped around its table.
	first  int
	origin origin
	// open says that it lies in a loop with no known bound.
	open bool
}

// blockWidthAt returns where the driver puts blockDim.x, among the parameters.
func blockWidthAt(arch int) int {
	switch {
	case arch < 70:
		return 0x8
	case arch < 100:
		return 0
	}
	return 0x360
}

// readBank records a read of constant memory and makes up its content. It reports
// false if the read cannot have happened, since it lies outside its table.
func (w *walker) readBank(f *function, i, bank int, address lanes) (content lanes, inside bool) {
	offset, bytes := int(int32(address.all)), f.steps[i].accessBytes()
	if offset < 0 {
		offset += bankBytes
	}
	content = scramble(bank, address)
	switch {
	case bank == literalBank && address.origin == known && offset+4 <= len(f.literals):
		return lanes{all: binary.LittleEndian.Uint32(f.literals[offset:])}, true
	case bank == paramBank && offset == blockWidthAt(f.arch) && address.origin == known:
		return lanes{all: rowThreads, origin: positional}, true
	case address.each == nil && (f.indexes[i] == nil || !f.looped[i] && address.origin == assumed):
		// A lone entry is a setting, such as a count, as a parameter is.
		content = lanes{all: 1, origin: assumed}
	}
	if index := f.indexes[i]; index != nil {
		content.table, content.copied = index.table+1, true
		return content, w.readIndexed(f, i, *index, address)
	}
	// One wide read can take in several small variables.
	for n, t := range w.tables {
		from, to := max(offset, t.from), min(offset+bytes, t.to)
		if t.bank == bank && from < to && !t.ambiguous() {
			content.table, content.copied = n+1, true
			w.record(f, i, n, to-from, address, []int{from})
		}
	}
	return content, true
}

func (w *walker) readIndexed(f *function, i int, index index, address lanes) bool {
	t := w.tables[index.table]
	size, bytes := t.to-t.from, f.steps[i].accessBytes()
	if w.leaves(row{index.table, address.scale}, index, address) || address.origin >= assumed && w.leaves(row{index.table, uint32(size)}, index, address) {
		return false
	}
	if w.open && address.origin == known {
		size = index.memberEnd - t.from
	}
	var inside, folded []int
	for lane := range warpThreads {
		if w.idle.at(lane)&1 != 0 {
			continue
		}
		if offset := int(uint16(address.at(lane) - uint32(t.from))); offset < size {
			inside = append(inside, t.from+offset)
		}
		offset := int(int16(address.at(lane) - uint32(t.from)))
		folded = append(folded, t.from+(offset%size+size)%size/bytes*bytes)
		if address.each == nil {
			break
		}
	}
	// Threads whose index is too large must be idle, unless that index is made up.
	if address.origin >= assumed && len(inside) < len(folded) || len(inside) == 0 && !w.touched[index.table] {
		inside = folded
	}
	if len(inside) > 0 {
		w.record(f, i, index.table, bytes, address, inside)
	}
	return len(inside) > 0
}

// row is a stretch of a table that a number such as a parameter selects. Where a loop
// starts at such a number, the whole table is a row too, and the loop wraps around it.
type row struct {
	table int
	bytes uint32
}

// rowVisit has the computed part of the first address in a row, and the whole of the latest.
type rowVisit struct{ first, latest uint32 }

// leaves reports whether a loop with no known bound has crept the whole length of a row, as k does in table[i][k].
func (w *walker) leaves(r row, index index, address lanes) bool {
	computed := address.all - uint32(index.start)
	visit, begun := w.rows[r]
	if !begun {
		visit.first = computed
	} else if w.open && distance(computed, visit.first) >= r.bytes && distance(address.all, visit.latest) < r.bytes {
		return r.bytes >= nearBytes
	}
	visit.latest = address.all
	w.rows[r] = visit
	return false
}

func (w *walker) record(f *function, i, table, bytes int, address lanes, addresses []int) {
	first := addresses[0]
	slices.Sort(addresses)
	load := readcost.Load{Table: table, Instruction: f.steps[i].constantInstruction(), Bytes: bytes, Times: 1, Addresses: slices.Compact(addresses)}
	for _, o := range f.steps[i].sources {
		if o.bank >= 0 && f.indexes[i] != nil {
			load.Base = int(uint16(first - int(o.number)))
		}
	}
	w.reads = append(w.reads, tableRead{load, f, i, int(int32(address.all)), address.origin, w.open && f.looped[i]})
	w.touched[table] = true
}

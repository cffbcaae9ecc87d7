package sass

import (
	"maps"
	"slices"
)

const (
	stackPointer = 1
	// minLocalEntries is more than a few scalars make.
	minLocalEntries = 8
)

// LocalCopy is an array that each thread builds in local memory.
type LocalCopy struct {
	// Table numbers the table that is copied, or that the array's indices come from.
	// It is -1 for an array of literals.
	Table int
	// Indexes says that the table holds the indices, and is not itself copied.
	Indexes bool
	// Bytes is how much a thread stores.
	Bytes int
	Spot  Spot
}

// localAccess is a load or a store of local memory.
type localAccess struct {
	function       *function
	step           int
	address, value lanes
}

func (a localAccess) instruction() step { return a.function.steps[a.step] }

func (a localAccess) isStore() bool { return a.instruction().is("STL") }

// indexesLocal reports whether the warp reads an array in local memory. Spilled registers are read back at fixed places.
func (w *walker) indexesLocal() bool {
	return slices.ContainsFunc(w.local, func(a localAccess) bool {
		return !a.isStore() && !slices.Contains(a.instruction().sources[0].registers, stackPointer)
	})
}

// spills counts, by table, the bytes that the warp moves to and from local memory because the compiler keeps entries there.
func (w *walker) spills() map[int]int {
	if w.indexesLocal() || w.callsOut {
		return nil
	}
	bytes, latest := map[int]int{}, map[uint32]lanes{}
	for _, a := range w.local {
		if a.isStore() {
			latest[a.address.all] = a.value
		}
		if held := latest[a.address.all]; held.copied {
			bytes[held.table-1] += a.instruction().accessBytes()
		}
	}
	return bytes
}

// localCopies finds the tables that the warp copied to local memory, and those that it indexed local memory with.
func (w *walker) localCopies() (copies []LocalCopy) {
	// Both are by table, counted from 1. Literals are copied from 0.
	copied, indexed := map[int][]localAccess{}, map[int][]localAccess{}
	var stores []localAccess
	computed := map[uint32]bool{}
	for _, a := range w.local {
		if a.address.table != 0 {
			indexed[a.address.table] = append(indexed[a.address.table], a)
		}
		if !a.isStore() {
			continue
		}
		stores = append(stores, a)
		if a.value.copied || a.value.origin == known {
			copied[a.value.table] = append(copied[a.value.table], a)
		} else {
			computed[a.address.all] = true
		}
	}
	for _, table := range slices.Sorted(maps.Keys(copied)) {
		all := copied[table]
		// A copy that is then changed is the start of a thread's own state, and no table.
		changed := slices.ContainsFunc(all, func(a localAccess) bool { return computed[a.address.all] })
		// A few values that nothing indexes are the arguments of a call, such as printf.
		bytes := storedBytes(all)
		isTable := w.indexesLocal() && (table > 0 || varied(all)) || table > 0 && !w.callsOut && 2*bytes > w.tables[table-1].Bytes()
		if isTable && !changed && bytes >= 4*minLocalEntries {
			copies = append(copies, LocalCopy{Table: table - 1, Bytes: bytes, Spot: all[0].function.spot(all[0].step)})
		}
	}
	for _, table := range slices.Sorted(maps.Keys(indexed)) {
		if all := indexed[table]; len(all) >= minLocalEntries && w.tables[table-1].Param == 0 && w.tables[table-1].Bytes() >= minLocalEntries {
			copies = append(copies, LocalCopy{Table: table - 1, Indexes: true, Bytes: storedBytes(stores), Spot: all[0].function.spot(all[0].step)})
		}
	}
	return copies
}

// varied reports whether stores do more than clear an array.
func varied(stores []localAccess) bool {
	return slices.ContainsFunc(stores, func(a localAccess) bool { return a.value.all != stores[0].value.all })
}

func storedBytes(stores []localAccess) (total int) {
	bytesAt := map[uint32]int{}
	for _, a := range stores {
		bytesAt[a.address.all] = a.instruction().accessBytes()
	}
	for _, bytes := range bytesAt {
		total += bytes
	}
	return total
}

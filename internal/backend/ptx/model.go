package ptx

import "slices"

// The modelled device. Its figures are round numbers of a GPU's order, and are
// those of no GPU.
//
// Stores and copies pass the caches by, volatile loads and atomics skip L1, and
// shared memory has no bank conflicts. A constant or parameter at a fixed address
// is an operand, and costs nothing. A warp waits for each instruction; a block's
// warps run side by side, and a multiprocessor's blocks one after another.
const (
	Multiprocessors = 2
	ClockKHz        = 1_250_000

	// Every cache has lines of LineBytes, in sets of four that drop the least
	// recently used.
	LineBytes     = 64
	CacheSetBytes = ways * LineBytes

	DefaultConstL1Bytes = 2 << 10
	ConstL2Bytes        = 64 << 10
	L1Bytes             = 32 << 10
	L2Bytes             = 512 << 10
)

// The cycles that a load takes, by the level that serves it. Arithmetic, a
// store or a branch takes one cycle, and a move or conversion none.
const (
	ConstL1Cycles = 32
	ConstL2Cycles = 100
	SharedCycles  = 28
	L1Cycles      = 40
	L2Cycles      = 200
	DRAMCycles    = 480
	// ExtraLineCycles is what each line after the first adds to a warp's global load.
	ExtraLineCycles = 1
	// ClockCycles is the cost of reading %clock, and TimerCycles of %globaltimer.
	ClockCycles = 8
	TimerCycles = 500
)

const ways = 4

// firstCycle makes the 32-bit %clock wrap early, as it does on a GPU every few seconds.
const firstCycle = 1<<32 - 1<<16

func nanoseconds(cycles uint64) uint64 {
	return cycles/ClockKHz*1e6 + cycles%ClockKHz*1e6/ClockKHz
}

// cache knows which lines it holds, and not their contents.
type cache struct {
	sets [][ways]uint64 // line numbers plus one, the latest first
	used bool
}

func newCache(bytes int) cache { return cache{sets: make([][ways]uint64, bytes/CacheSetBytes)} }

// touch reports whether the cache held the line at address, which it does afterwards.
func (c *cache) touch(address uint64) bool {
	line := address / LineBytes
	n, index := uint32(len(c.sets)), uint32(line)
	if n&(n-1) == 0 {
		index &= n - 1 // a division would cost more than all the rest
	} else {
		index %= n
	}
	set, tag := &c.sets[index], line+1
	c.used = true
	moved := tag
	for i := range set {
		set[i], moved = moved, set[i]
		if moved == tag {
			return true
		}
	}
	return false
}

func (c *cache) flush() {
	if c.used {
		clear(c.sets)
		c.used = false
	}
}

type multiprocessor struct {
	constL1, constL2, l1 cache
	l2                   *cache
	cycles               uint64 // when its last block ended
}

// begin starts a kernel. Only L2 keeps its lines from one kernel to the next.
func (sm *multiprocessor) begin(cycles uint64) {
	sm.cycles = cycles
	sm.constL1.flush()
	sm.constL2.flush()
	sm.l1.flush()
}

// latency returns the cycles of a load from one address.
func (sm *multiprocessor) latency(s space, address uint64, skipL1 bool) uint64 {
	switch s {
	case shared:
		return SharedCycles
	case local:
		return L1Cycles
	case constant, param:
		if sm.constL1.touch(address) {
			return ConstL1Cycles
		}
		if sm.constL2.touch(address) {
			return ConstL2Cycles
		}
	default:
		if !skipL1 && sm.l1.touch(address) {
			return L1Cycles
		}
	}
	if sm.l2.touch(address) {
		return L2Cycles
	}
	return DRAMCycles
}

// warpLatency returns the cycles of a load from base plus each of addresses,
// which it overwrites. The constant cache serves distinct addresses one after
// another, and global memory serves distinct lines together.
func (sm *multiprocessor) warpLatency(s space, addresses *lanes, base uint64, skipL1 bool) (cycles uint64) {
	switch s {
	case constant, param:
		for _, address := range distinct(addresses, 0) {
			cycles += sm.latency(s, base+address, false)
		}
		return cycles
	case global:
		lines := distinct(addresses, LineBytes-1)
		for _, line := range lines {
			cycles = max(cycles, sm.latency(s, line, skipL1))
		}
		return cycles + uint64(len(lines)-1)*ExtraLineCycles
	}
	return sm.latency(s, base, false)
}

// distinct returns, in place, the addresses that differ outside the bits of ignore.
func distinct(addresses *lanes, ignore uint64) []uint64 {
	last := addresses[0] &^ ignore
	addresses[0] = last
	n, highest := 1, last
	for _, address := range addresses[1:] {
		address &^= ignore
		if address > highest || address != last && !slices.Contains(addresses[:n], address) {
			addresses[n] = address
			n++
			highest = max(highest, address)
		}
		last = address
	}
	return addresses[:n]
}

package ptx

import (
	"math"
	"math/bits"
	"slices"
)

const warpSize = 32

// lanes holds one register for each thread of a warp.
type lanes [warpSize]uint64

// cell is a register's cheap form. While uniform is set, every live lane has
// the value bits, and the lanes are up to date only if spread is set too.
type cell struct {
	bits    uint64
	uniform bool
	spread  bool
}

// path is a set of lanes that stand at the same instruction.
type path struct {
	pc   int32
	mask uint32
}

// warp is 32 threads. Of the paths that have diverged it runs the one that is
// furthest behind in the code, so they meet again where their branches join.
type warp struct {
	cells   []cell
	lanes   []lanes
	live    uint32
	ready   []path // by descending pc
	blocked []path // at a barrier
	cycles  uint64
	local   []byte
	scratch lanes
}

// read returns r's value in every lane.
func (w *warp) read(r reg) *lanes {
	if c := &w.cells[r]; c.uniform && !c.spread {
		w.spread(r)
	}
	return &w.lanes[r]
}

func (w *warp) spread(r reg) {
	c, l := &w.cells[r], &w.lanes[r]
	c.spread = true
	for i, v := 0, c.bits; i < warpSize; i += 4 {
		l[i], l[i+1], l[i+2], l[i+3] = v, v, v, v
	}
}

// write returns r's lanes, of which the caller sets all that are in mask.
func (w *warp) write(r reg, mask uint32) *lanes {
	if mask != w.live {
		w.read(r)
	}
	w.cells[r].uniform = false
	return &w.lanes[r]
}

func (w *warp) set(r reg, v uint64) { w.cells[r] = cell{bits: v, uniform: true} }

// setAll gives the lanes in mask the same value.
func (w *warp) setAll(r reg, v uint64, mask uint32) {
	if mask == w.live {
		w.set(r, v)
		return
	}
	for l := w.write(r, mask); mask != 0; mask &= mask - 1 {
		l[firstLane(mask)] = v
	}
}

// get returns r's value in one lane.
func (w *warp) get(r reg, lane int) uint64 {
	if c := w.cells[r]; c.uniform {
		return c.bits
	}
	return w.lanes[r][lane]
}

func firstLane(mask uint32) int { return bits.TrailingZeros32(mask) & (warpSize - 1) }

// holds returns the lanes in which the predicate r is true.
func (w *warp) holds(r reg) (mask uint32) {
	if c := w.cells[r]; c.uniform {
		return -uint32(c.bits & 1)
	}
	l := &w.lanes[r]
	for i := warpSize - 4; i >= 0; i -= 4 {
		mask = mask<<4 | uint32(l[i]&1|l[i+1]&1<<1|l[i+2]&1<<2|l[i+3]&1<<3)
	}
	return mask
}

// compute runs an operation whose operands differ between lanes, or which only
// some of the lanes run.
func (w *warp) compute(in *instr, mask uint32) {
	if mask&(mask-1) == 0 || w.cells[in.a].uniform && w.cells[in.b].uniform && w.cells[in.c].uniform {
		lane := firstLane(mask)
		w.setAll(in.d, in.scalar(w.get(in.a, lane), w.get(in.b, lane), w.get(in.c, lane)), mask)
		return
	}
	a, b, c := w.read(in.a), w.read(in.b), w.read(in.c)
	d := w.write(in.d, mask)
	if mask == w.live {
		in.vector(d, a, b, c)
		return
	}
	in.vector(&w.scratch, a, b, c)
	for ; mask != 0; mask &= mask - 1 {
		d[firstLane(mask)] = w.scratch[firstLane(mask)]
	}
}

// park sets lanes aside until they are the furthest behind.
func (w *warp) park(p path) {
	if p.mask == 0 {
		return
	}
	i := len(w.ready)
	for i > 0 && w.ready[i-1].pc < p.pc {
		i--
	}
	if i > 0 && w.ready[i-1].pc == p.pc {
		w.ready[i-1].mask |= p.mask
		return
	}
	w.ready = slices.Insert(w.ready, i, p)
}

// resume returns the path to run, and the instruction at which another waits.
func (w *warp) resume() (p path, limit int32) {
	last := len(w.ready) - 1
	p, w.ready = w.ready[last], w.ready[:last]
	if last == 0 {
		return p, math.MaxInt32
	}
	return p, w.ready[last-1].pc
}

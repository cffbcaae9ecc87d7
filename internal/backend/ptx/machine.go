package ptx

import (
	"fmt"
	"slices"
	"time"

	"gpubench/internal/ffi/cudaerr"
)

// Memory is the global memory that a machine's kernels can reach.
type Memory interface {
	// Find returns the region that holds address, or the zero Region.
	Find(address uint64) Region
}

// Launch is one run of a kernel on a one-dimensional grid.
type Launch struct {
	Kernel   *Kernel
	Instance *Instance
	// Params holds Kernel.ParamBytes bytes.
	Params  []byte
	Blocks  int
	Threads int
}

// Fault is the error of a kernel that started and could not finish.
type Fault struct {
	Code cudaerr.Code
	text string
}

func (f *Fault) Error() string { return f.text }

// Timeout is how long a kernel may run before it is taken for a runaway.
const Timeout = 10 * time.Second

// The watchdog looks at the clock once in this many branches.
const watchdogBranches = 1 << 12

// Machine is one device's processors and caches. It runs one kernel at a time,
// and allocates only when a kernel needs more room than any before it.
type Machine struct {
	memory Memory
	now    func() time.Duration
	l2     cache
	sms    [Multiprocessors]multiprocessor
	cycles uint64 // when the last kernel ended

	launch   Launch
	code     *code
	sm       *multiprocessor
	warps    []*warp
	shared   []byte
	recent   [2]Region // of global memory, the latest first
	branches int
	deadline time.Duration
	fault    *Fault
}

// NewMachine returns a device whose first constant cache holds constL1Bytes, a
// multiple of CacheSetBytes. The watchdog reads now.
func NewMachine(memory Memory, constL1Bytes int, now func() time.Duration) *Machine {
	m := &Machine{memory: memory, now: now, l2: newCache(L2Bytes), cycles: firstCycle}
	for i := range m.sms {
		m.sms[i] = multiprocessor{constL1: newCache(constL1Bytes), constL2: newCache(ConstL2Bytes), l1: newCache(L1Bytes), l2: &m.l2}
	}
	return m
}

// Run runs a kernel to its end. The error is Kernel.Decode's or a *Fault.
func (m *Machine) Run(l Launch) error {
	if err := l.Kernel.Decode(); err != nil {
		return err
	}
	m.launch, m.code = l, l.Kernel.code
	m.recent, m.branches, m.deadline, m.fault = [2]Region{}, 0, 0, nil
	m.prepare()
	for i := range m.sms {
		m.sms[i].begin(m.cycles)
	}
	for block := range l.Blocks {
		m.sm = &m.sms[block%Multiprocessors]
		m.runBlock(block)
		if m.fault != nil {
			return m.fault
		}
		m.cycles = max(m.cycles, m.sm.cycles)
	}
	return nil
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// resident returns how many warps need registers at once. Without barriers
// each can run to its end before the next starts.
func (m *Machine) resident() int {
	if m.code.barriers {
		return m.warpsPerBlock()
	}
	return 1
}

func (m *Machine) warpsPerBlock() int { return (m.launch.Threads + warpSize - 1) / warpSize }

// prepare sets the registers that hold for the whole launch.
func (m *Machine) prepare() {
	m.shared = resize(m.shared, m.code.sharedBytes)
	for len(m.warps) < m.resident() {
		m.warps = append(m.warps, &warp{ready: make([]path, 0, warpSize), blocked: make([]path, 0, warpSize)})
	}
	frame := (m.code.localBytes + 15) &^ 15
	for _, w := range m.warps[:m.resident()] {
		w.cells, w.lanes = resize(w.cells, m.code.regs), resize(w.lanes, m.code.regs)
		w.local = resize(w.local, frame*warpSize)
		w.set(regZero, 0)
		w.set(regThreads, uint64(m.launch.Threads))
		w.set(regBlocks, uint64(m.launch.Blocks))
		w.set(regSMs, Multiprocessors)
		w.set(regConstant, m.launch.Instance.Constant.Base)
		w.count(regLane, 0, 1)
		w.count(regFrame, 0, uint64(frame))
		for _, l := range m.code.literals {
			w.set(l.reg, l.bits+truth(l.global)*m.launch.Instance.Global.Base)
		}
	}
}

// count gives r's lanes the values first, first+step and so on.
func (w *warp) count(r reg, first, step uint64) {
	w.cells[r].uniform = false
	l := &w.lanes[r]
	for i := range l {
		l[i] = first
		first += step
	}
}

func (m *Machine) start(w *warp, block, index int) {
	w.live = uint32(uint64(1)<<min(m.launch.Threads-index*warpSize, warpSize) - 1)
	w.ready, w.blocked = append(w.ready[:0], path{0, w.live}), w.blocked[:0]
	w.cycles = m.sm.cycles
	w.count(regThread, uint64(index*warpSize), 1)
	w.set(regBlock, uint64(block))
	w.set(regWarp, uint64(index))
	w.set(regSM, uint64(block%Multiprocessors))
}

// runBlock runs a block's warps side by side in modelled time: all start
// together, and a barrier or the block's end waits for the slowest.
func (m *Machine) runBlock(block int) {
	warps, end := m.warps[:m.resident()], m.sm.cycles
	for index := range m.warpsPerBlock() {
		w := warps[index%len(warps)]
		m.start(w, block, index)
		m.runWarp(w)
		end = max(end, w.cycles)
	}
	for waiting := m.code.barriers; waiting && m.fault == nil; {
		waiting = false
		release := end
		for _, w := range warps {
			for _, p := range w.blocked {
				w.park(p)
			}
			w.blocked, w.cycles = w.blocked[:0], release
			m.runWarp(w)
			end, waiting = max(end, w.cycles), waiting || len(w.blocked) > 0
		}
	}
	m.sm.cycles = end
}

// runWarp runs until every lane has ended or stands at a barrier.
func (m *Machine) runWarp(w *warp) {
	for len(w.ready) > 0 && m.fault == nil {
		p, limit := w.resume()
		w.park(m.runPath(w, p, limit))
	}
}

// runPath runs p until it reaches limit, splits or stops, and returns what is left of it.
func (m *Machine) runPath(w *warp, p path, limit int32) path {
	instrs, cells := m.code.instrs, w.cells
	for p.pc < limit {
		in := &instrs[p.pc]
		p.pc++
		w.cycles += uint64(in.cycles)
		mask := p.mask
		if in.guard != regZero {
			mask &= w.holds(in.guard) ^ -uint32(truth(in.negate))
			if mask == 0 {
				continue
			}
		}
		switch in.op {
		case opCompute:
			if a, b, c := &cells[in.a], &cells[in.b], &cells[in.c]; a.uniform && b.uniform && c.uniform && mask == w.live {
				cells[in.d] = cell{bits: in.scalar(a.bits, b.bits, c.bits), uniform: true}
			} else {
				w.compute(in, mask)
			}
		case opBranch:
			if m.overdue(in) {
				return path{}
			}
			if mask != p.mask {
				w.park(path{in.target, mask})
				return path{p.pc, p.mask &^ mask}
			}
			p.pc = in.target
		case opExit:
			w.live &^= mask
			m.overdue(in)
			return path{p.pc, p.mask &^ mask}
		case opBarrier:
			w.blocked = append(w.blocked, path{p.pc, mask})
			return path{p.pc, p.mask &^ mask}
		default:
			m.step(w, in, mask)
			if m.fault != nil {
				return path{}
			}
		}
	}
	return p
}

// step runs an instruction that is neither arithmetic nor a change of course.
func (m *Machine) step(w *warp, in *instr, mask uint32) {
	switch in.op {
	case opLoad, opStore:
		m.transfer(w, in, mask)
	case opAtomic:
		m.atomic(w, in, mask)
	case opClock:
		w.setAll(in.d, w.cycles, mask)
	case opTimer:
		w.setAll(in.d, nanoseconds(w.cycles), mask)
	case opCollective:
		in.collective(w, in, mask)
	default:
		m.fail(cudaerr.LaunchFailure, in, "trap")
	}
}

// overdue counts a branch, and stops a kernel that has run past Timeout.
func (m *Machine) overdue(in *instr) bool {
	m.branches++
	return m.branches%watchdogBranches == 0 && m.watchdog(in)
}

func (m *Machine) watchdog(in *instr) bool {
	if now := m.now(); m.deadline == 0 {
		m.deadline = now + Timeout
	} else if now > m.deadline {
		m.fail(cudaerr.LaunchTimeout, in, fmt.Sprintf("still running after %v", Timeout))
	}
	return m.fault != nil
}

func (m *Machine) fail(code cudaerr.Code, in *instr, what string) {
	k := m.launch.Kernel
	m.fault = &Fault{code, fmt.Sprintf("kernel %s: PTX line %d: %s", k.Name, lineAt(k.unit.text, int(in.source)), what)}
}

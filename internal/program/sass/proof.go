package sass

import (
	"maps"
	"slices"

	"gpubench/internal/cubin"
)

// A proof finds what holds on every way through a kernel, whatever its arguments are.
// It carries facts forward, and where ways meet it keeps only what they agree on. So it
// knows an address only if no other is possible, and it knows that a part of a variable is
// always used only if that part reaches a store on every way that stores anything.
// A loop whose bounds are in the code runs round by round. Any other is repeated
// until its facts settle.
const (
	// Loops are no longer run round by round after maxUnrolledSteps, and a proof is given up after maxProofSteps.
	maxUnrolledSteps, maxProofSteps = 200_000, 2_000_000
)

// systemCalls are the driver's functions that run none of the module's code.
var systemCalls = []string{"vprintf", "malloc", "free", "__assertfail"}

// proof is the work on one kernel.
type proof struct {
	*moduleScan
	// entered has the functions that the kernel is seen to run.
	entered map[string]*scan
	// reached has the parts that each step reaches, and vague marks the steps that can also reach others.
	reached map[site]map[part]bool
	vague   map[site]bool
	// sources numbers the parts that have been read, for the sets in facts.
	sources map[part]int
	// atExit is the work of the ways that have ended.
	atExit work
	// stack has the calls in progress, and covered the callees that have been run with no facts.
	stack   []site
	covered map[site]bool
	// relocations remembers those of each function, by address.
	relocations map[*scan]map[int]cubin.Relocation
	executed    int
	// unfollowed says that the kernel runs code that is not known. failed says
	// that some of its own ways were not taken, so that nothing is proved.
	unfollowed, failed bool
}

// site is a step of a function.
type site struct {
	*scan
	step int
}

func (m *moduleScan) prove(kernel string) *proof {
	p := &proof{moduleScan: m, entered: map[string]*scan{}, reached: map[site]map[part]bool{}, vague: map[site]bool{},
		sources: map[part]int{}, covered: map[site]bool{}, relocations: map[*scan]map[int]cubin.Relocation{}}
	if m.scans[kernel] == nil {
		p.unfollowed = true
		return p
	}
	p.run(site{m.scans[kernel], 0}, &facts{work: work{idle: true}})
	if p.failed {
		for _, name := range m.reachedFrom(kernel) {
			p.entered[name] = m.scans[name]
		}
	}
	return p
}

// frame is a function in progress.
type frame struct {
	*proof
	function *scan
	// waiting has the facts of the ways that have come as far as a step.
	waiting map[int]*facts
	// settled has what all rounds so far agree on, by the step that jumps back.
	settled map[int]*facts
	// returned is nil until some way returns.
	returned *facts
}

// run returns the facts with which a function returns, or nil if it never does.
func (p *proof) run(entry site, f *facts) *facts {
	if p.entered[entry.name] == nil {
		p.entered[entry.name] = entry.scan
		p.relocations[entry.scan] = p.Relocations(".text." + entry.name)
	}
	p.stack = append(p.stack, entry)
	fr := &frame{proof: p, function: entry.scan, waiting: map[int]*facts{entry.step: f}, settled: map[int]*facts{}}
	for len(fr.waiting) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(fr.waiting)))
		next := fr.waiting[first]
		delete(fr.waiting, first)
		fr.follow(first, next)
	}
	p.stack = p.stack[:len(p.stack)-1]
	return fr.returned
}

// follow takes one way as far as the next join.
func (fr *frame) follow(i int, f *facts) {
	for f != nil && i < len(fr.function.steps) {
		fr.executed++
		if fr.executed > maxProofSteps {
			fr.failed, fr.unfollowed = true, true
			return
		}
		f = fr.advance(i, f)
		i++
		if f != nil && fr.function.joins[i] {
			fr.waiting[i] = meet(fr.waiting[i], f)
			return
		}
	}
}

// advance executes a step. It returns the facts for the next one, or nil if no way leads there.
func (fr *frame) advance(i int, f *facts) *facts {
	in, at := fr.function.steps[i], site{fr.function, i}
	condition := f.condition(in)
	if condition.known && condition.number == 0 {
		return f
	}
	var skipped *facts
	if !condition.known {
		skipped = new(*f)
	}
	switch {
	case in.is("EXIT"):
		fr.atExit = fr.atExit.meet(f.work)
	case in.is("RET"):
		fr.returned = meet(fr.returned, f)
	case in.is("CALL", "CAL", "JCAL"):
		return meet(fr.call(at, f), skipped)
	case in.is("BRA", "JMP") || in.is(farJumps...):
		fr.failed = fr.failed || in.is(farJumps...)
		for _, to := range fr.function.next[i] {
			fr.jump(i, to, new(*f), condition.known && in.conditional())
		}
	default:
		fr.execute(at, f)
		return meet(f, skipped)
	}
	return skipped
}

// jump takes a way to another step. counted says that a known comparison decided on it.
func (fr *frame) jump(from, to int, f *facts, counted bool) {
	if to < from && (!counted || fr.executed > maxUnrolledSteps) {
		before := fr.settled[from]
		f = meet(f, before)
		if before != nil && f.equal(before) {
			return
		}
		fr.settled[from] = new(*f)
	}
	fr.waiting[to] = meet(fr.waiting[to], f)
}

// call returns the facts after a call.
func (p *proof) call(at site, f *facts) *facts {
	name, callee := p.callee(at, f)
	switch {
	case callee.scan == nil:
		p.unfollowed = p.unfollowed || !slices.Contains(systemCalls, name)
	case len(p.stack) < maxCallDepth && !slices.Contains(p.stack, callee):
		return p.run(callee, f)
	case !p.covered[callee]:
		// One run with no facts stands for every deeper call.
		p.covered[callee] = true
		p.run(callee, &facts{work: work{done: true}})
	}
	f.forget()
	return f
}

// callee returns the name of the function that a step calls, and its first step, as far as they are known.
func (p *proof) callee(call site, f *facts) (string, site) {
	name, linked := call.callees[call.step]
	if next := call.next[call.step]; !linked && len(next) > 0 {
		return "", site{call.scan, next[0]}
	}
	if sources := call.steps[call.step].sources; !linked && len(sources) == 1 && len(sources[0].registers) == 1 {
		name = f.registers[sources[0].registers[0]].symbol
	}
	return name, site{p.scans[name], 0}
}

package sass

import (
	"slices"

	"gpubench/internal/answer/readcost"
)

// A walk executes a kernel for one warp, with made-up data, to count what the warp
// does. A branch whose condition is not known is a guess: the walk goes on as if
// the code under it runs, and a loop goes round for as long as it moves through a
// table. A read past the end of its table refutes the latest guess, and the walk
// takes that back. So a loop with no known bound covers its array exactly.
const (
	// openRounds is how often a loop with no known bound runs if it moves through no table.
	openRounds = 4
	// A loop is left after maxLoopSteps, and a walk is given up after maxSteps.
	maxLoopSteps, maxSteps = 50_000, 1_000_000
	maxCallDepth           = 8
)

type registers [registerCount]lanes

// walker is a warp on its way through a kernel.
type walker struct {
	*program
	place     place
	registers registers
	work      readcost.Work
	reads     []tableRead
	local     []localAccess
	executed  int
	// open says that the latest loop to go round had no known bound.
	open bool
	// idle holds in the threads that skip the latest indexed read.
	idle lanes
	// callsOut says that the warp has called code that is not known.
	callsOut bool
	// touched marks the tables that have been read.
	touched map[int]bool
	rows    map[row]rowVisit
}

// fork is the way that a guess did not take, with the warp as it was there.
type fork struct {
	from, to int
	// taken is the condition under which a thread goes that way.
	taken        lanes
	registers    registers
	work         readcost.Work
	reads, local int
}

// loop is a loop in progress.
type loop struct {
	rounds int
	// steps and reads are the walk's counts after the first round, and work and gap its state then.
	steps, reads int
	work         readcost.Work
	gap          int32
	// latestRead is where the reads of the latest round begin.
	latestRead int
	// addresses and strides hold each read's latest address, and how that last changed.
	addresses, strides map[int]int
}

// call is a function in progress.
type call struct {
	*walker
	*function
	depth int
	forks []*fork
	loops map[int]*loop
	// ended is where the main way left the function. Code after it that jumps back has been walked.
	ended int
}

func (w *walker) run(f *function, entry, depth int) {
	c := &call{walker: w, function: f, depth: depth, loops: map[int]*loop{}}
	for i := entry; i < len(f.steps) && w.executed < maxSteps; w.executed++ {
		c.rejoin(i)
		i = c.advance(i)
	}
}

// advance executes a step, and returns the next.
func (c *call) advance(i int) int {
	s := c.steps[i]
	c.work[readcost.Issue]++
	if unit := c.units[i]; unit != readcost.Issue {
		c.work[unit]++
	}
	condition := c.condition(s)
	switch {
	case condition.origin == known && condition.all&1 == 0:
	case s.is("CALL", "CAL", "JCAL"):
		c.enter(i)
	case s.is("BRA", "JMP", "EXIT", "RET") || s.is(farJumps...):
		return c.branch(i, condition)
	default:
		if c.indexes[i] != nil {
			c.idle = c.idleThreads(condition)
		}
		if !c.execute(c.function, i, condition) {
			return c.refute(i)
		}
	}
	return i + 1
}

// idleThreads returns those that are known to skip a step, or none if that would be all.
func (c *call) idleThreads(condition lanes) (idle lanes) {
	skips := []lanes{not(condition)}
	for _, f := range c.forks {
		skips = append(skips, f.taken)
	}
	for _, skip := range skips {
		if skip.origin == positional {
			idle = choose(skip, lanes{all: 1}, idle)
		}
	}
	if idle.each == nil {
		return lanes{}
	}
	return idle
}

func (c *call) enter(i int) {
	callee, entry := c.callee(c.function, i)
	if callee != nil && c.depth < maxCallDepth {
		c.run(callee, entry, c.depth+1)
		return
	}
	c.callsOut = true
	for r := firstArgument; r < pastArguments; r++ {
		c.registers[r] = scramble(r, c.place.thread())
	}
}

func (c *call) branch(i int, condition lanes) int {
	targets, end := c.next[i], len(c.steps)
	if len(targets) == 0 {
		targets = []int{end}
	}
	to := targets[0]
	for _, other := range targets[1:] {
		c.guess(i, other, lanes{})
	}
	switch {
	case to <= i:
		return c.goRound(i, to, condition)
	case condition.origin != known:
		c.guess(i, to, condition)
		return i + 1
	case c.steps[i].conditional():
		c.dropForks(i, to)
	}
	return c.skip(i, to)
}

// guess notes a way that is not taken now.
func (c *call) guess(from, to int, taken lanes) {
	c.forks = slices.DeleteFunc(c.forks, func(f *fork) bool { return f.from == from && f.to == to })
	c.forks = append(c.forks, &fork{from, to, taken, c.registers, c.work, len(c.reads), len(c.local)})
}

func (c *call) dropForks(after, before int) {
	c.forks = slices.DeleteFunc(c.forks, func(f *fork) bool { return after < f.to && f.to < before })
}

// skip goes forward, but first along any way that it would pass over, as an else.
func (c *call) skip(from, to int) int {
	var first *fork
	for _, f := range c.forks {
		if from < f.to && f.to < to && (first == nil || f.to < first.to) {
			first = f
		}
	}
	if to == len(c.steps) && c.ended == 0 {
		c.ended = from
	}
	if first == nil {
		return to
	}
	c.forks = slices.DeleteFunc(c.forks, func(f *fork) bool { return f == first })
	c.discount(first)
	c.guess(from, to, not(first.taken))
	c.registers = first.registers
	return first.to
}

// rejoin merges the threads that come to a step by a way that was not taken.
func (c *call) rejoin(i int) {
	for at := len(c.forks) - 1; at >= 0; at-- {
		f := c.forks[at]
		if f.to != i {
			continue
		}
		c.forks = slices.Delete(c.forks, at, at+1)
		c.discount(f)
		for r, theirs := range f.registers {
			if f.taken.each != nil && theirs != c.registers[r] && !isUniform(r) {
				c.registers[r] = choose(f.taken, theirs, c.registers[r])
			}
		}
	}
}

// discount forgets code that only some data take, and that reads no table. Most
// such code is a slow path, as in a division or a sine.
func (c *call) discount(f *fork) {
	if f.taken.origin == random && len(c.reads) == f.reads {
		c.work, c.local = f.work, c.local[:min(f.local, len(c.local))]
	}
}

// refute takes back the latest guess.
func (c *call) refute(i int) int {
	if len(c.forks) == 0 || c.forks[len(c.forks)-1].to == len(c.steps) {
		return i + 1
	}
	f := c.forks[len(c.forks)-1]
	c.forks = c.forks[:len(c.forks)-1]
	c.dropForks(f.from, f.to)
	c.registers, c.work = f.registers, f.work
	c.reads, c.local = c.reads[:f.reads], c.local[:min(f.local, len(c.local))]
	return f.to
}

// goRound decides at the bottom of a loop whether it runs again.
func (c *call) goRound(bottom, top int, condition lanes) int {
	end := len(c.steps)
	if top < c.ended && c.ended < bottom {
		return c.skip(bottom, end)
	}
	for inner := range c.loops {
		if inner < bottom && c.next[inner][0] >= top {
			delete(c.loops, inner)
			clear(c.rows)
		}
	}
	l := c.loops[bottom]
	if l == nil {
		l = &loop{steps: c.executed, reads: len(c.reads), work: c.work, gap: condition.gap, addresses: map[int]int{}, strides: map[int]int{}}
		c.loops[bottom] = l
	}
	l.rounds++
	conditional := c.steps[bottom].conditional()
	breaks := slices.ContainsFunc(c.forks, func(f *fork) bool { return top <= f.from && f.from < bottom && f.to > bottom })
	c.open = condition.origin != known || !conditional && breaks
	long := c.executed-l.steps > maxLoopSteps
	if long && !c.open {
		c.extrapolate(l, condition.gap)
	}
	if long || c.open && !l.moves(c.reads, c.function, top, bottom) && l.rounds >= openRounds {
		if conditional {
			return bottom + 1
		}
		return c.skip(bottom, end)
	}
	if condition.origin != known {
		c.guess(bottom, bottom+1, not(condition))
	}
	return top
}

// extrapolate counts the rounds of a long loop that are not walked, from how fast it has neared its bound.
func (c *call) extrapolate(l *loop, gap int32) {
	if gap == l.gap {
		return
	}
	rest := max(float64(gap)/(float64(l.gap)-float64(gap)), 0)
	for unit := range c.work {
		c.work[unit] += rest * (c.work[unit] - l.work[unit])
	}
	for i := l.reads; i < len(c.reads); i++ {
		c.reads[i].Times *= 1 + rest
	}
}

// moves reports whether some read has kept its stride in the latest round.
func (l *loop) moves(reads []tableRead, f *function, top, bottom int) (moves bool) {
	latest := map[int]int{}
	for _, r := range reads[min(l.latestRead, len(reads)):] {
		if r.function != f || top <= r.step && r.step < bottom {
			latest[r.step] = r.first
		}
	}
	l.latestRead = len(reads)
	for step, address := range latest {
		stride := address - l.addresses[step]
		moves = moves || stride != 0 && stride == l.strides[step]
		l.addresses[step], l.strides[step] = address, stride
	}
	return moves
}

package trace

import (
	"cmp"
	"slices"

	"gpubench/internal/text/units"
)

// costs adds up the host time of a process's copies.
type costs struct {
	copies map[copyKind]*tally
	// blocked has the latest copies that may have waited for a kernel, by their ends. Kernels' times come later.
	blocked []blockedCopy
	// comparisons has the repeated writes on which the device has yet to report.
	comparisons map[uint32]*instance
	// sinceLaunch counts the small writes since the last launch.
	sinceLaunch int
}

// copyKind is the copies that one place makes to or from an instance, and that are alike.
type copyKind struct {
	instance *instance
	site     site
	reads    bool
	// setup has the flags for what the call had to do first.
	setup flags
	// repeats says that it wrote the last value again. small says that it wrote a new one which a kernel's
	// parameters could hold, and bunched that it followed another such with no launch between.
	repeats, small, bunched bool
}

// smallBytes is what a kernel's parameters hold on every GPU.
const smallBytes = 4 * units.KiB

// maxBlocked holds more copies than a program can make before the times of their kernels come.
const maxBlocked = 1 << 16

// tally is a number of calls, their bytes and their time.
type tally struct {
	calls, bytes, ns int64
	// waits counts the calls that waited for a kernel, and waitNS is that part of their time.
	waits, waitNS int64
	// hiddenNS is the most that they could save by not waiting.
	hiddenNS int64
}

func (t *tally) add(ns int64) { t.calls, t.ns = t.calls+1, t.ns+ns }

func (t tally) plus(u tally) tally {
	return tally{t.calls + u.calls, t.bytes + u.bytes, t.ns + u.ns, t.waits + u.waits, t.waitNS + u.waitNS, t.hiddenNS + u.hiddenNS}
}

type blockedCopy struct {
	tally              *tally
	start, end, waitNS int64
	// hostNS is the time since the last blocked copy ended.
	hostNS int64
}

func newCosts() *costs {
	return &costs{copies: map[copyKind]*tally{}, comparisons: map[uint32]*instance{}}
}

// count adds a copy. blocks says that it could not begin before some kernel had ended.
func (c *costs) count(in *instance, e *event, repeats, blocks bool) {
	kind := copyKind{instance: in, site: site{call: e.Site}, reads: e.Kind == read, setup: e.Flags & (madeContext | loadedModule), repeats: repeats}
	if e.has(snapshot) && !repeats && e.Bytes <= smallBytes {
		kind.small, kind.bunched = true, c.sinceLaunch > 0
		c.sinceLaunch++
	}
	t := entry(c.copies, kind)
	t.add(e.NS)
	t.bytes += int64(e.Bytes)
	if repeats && e.Status != 0 {
		c.comparisons[e.Status] = in
	}
	if kind.setup != 0 || e.Start == 0 {
		return
	}
	if blocks {
		if len(c.blocked) == maxBlocked {
			c.blocked = slices.Delete(c.blocked, 0, maxBlocked/2)
		}
		b := blockedCopy{tally: t, start: e.Start, end: e.Start + e.NS}
		if n := len(c.blocked); n > 0 {
			b.hostNS = max(0, b.start-c.blocked[n-1].end)
		}
		c.blocked = append(c.blocked, b)
	}
}

func (c *costs) compared(e *event) {
	in := c.comparisons[e.Status]
	delete(c.comparisons, e.Status)
	switch {
	case in == nil:
	case e.Object == 0:
		in.confirmed++
	default:
		in.refuted++
	}
}

// kernelRan takes each blocked copy that was under way beside a kernel to have waited for it.
func (c *costs) kernelRan(start, end int64) {
	first, _ := slices.BinarySearchFunc(c.blocked, start, func(b blockedCopy, start int64) int { return cmp.Compare(b.end, start) })
	for i := first; i < len(c.blocked) && c.blocked[i].start < end; i++ {
		b := &c.blocked[i]
		wait := min(end, b.end) - b.start
		if wait <= b.waitNS {
			continue
		}
		if b.waitNS == 0 {
			b.tally.waits++
		}
		b.tally.waitNS += wait - b.waitNS
		b.tally.hiddenNS -= b.hidden()
		b.waitNS = wait
		b.tally.hiddenNS += b.hidden()
	}
}

// hidden is what the copy could save by not waiting: the host would do its other work, and the copy's own, while the kernels run.
func (b *blockedCopy) hidden() int64 { return min(b.waitNS, b.hostNS+b.end-b.start-b.waitNS) }

package trace

import "slices"

func (p *process) access(in *instance, e *event) {
	in.exposed = in.exposed || e.Kind == symbolExposed || e.has(byAddress)
	switch {
	case e.Kind == symbolExposed || e.Kind == read && e.has(captured):
		return
	case e.Kind == touched || e.has(captured):
		noteFirst(in.context.set, in.symbol, p.now)
		in.contents, in.inGraph = nil, in.inGraph || e.has(captured)
		p.inGraphs = p.inGraphs || in.inGraph
		return
	}
	s := p.enqueue(e)
	in.bytes += int64(e.Bytes)
	if e.has(madeContext | loadedModule) {
		in.setup.add(e.NS)
	}
	if e.has(madeContext) {
		in.first.add(e.NS)
	}
	if e.Kind == read {
		in.reads.add(e.NS)
		noteFirst(in.context.read, in.symbol, s.last)
	} else {
		p.write(span{in, e.Offset, e.Offset + e.Bytes}, s, e)
	}
	if !e.has(async) {
		p.finish(s)
	}
}

func (p *process) write(w span, s *stream, e *event) {
	if w.writes.calls == 0 {
		w.firstOffset = w.from
	}
	w.slotted = w.slotted || w.from != w.firstOffset
	w.writes.add(e.NS)
	noteFirst(w.context.set, w.symbol, s.last)

	call := cost{calls: 1, ns: e.NS}
	if e.has(madeContext | loadedModule) {
		call.ns = 0 // some call pays that, whatever becomes of this one
	} else if !e.has(async) && s.followsKernel() {
		call.behindKernels = e.NS
	}

	// An asynchronous copy takes what its source holds when its turn comes.
	known := e.has(hashed) && !w.inGraph && (!e.has(async) || !s.downloads())
	if before, same := w.replace(content{w.from, w.to, e.Hash, p.launches}, known); same {
		if before.launches == p.launches {
			w.same = w.same.plus(call)
		} else {
			w.sameOverLaunch = w.sameOverLaunch.plus(call)
		}
		// It harms no reader, and stands in for an earlier write that is still under way.
		for other := range p.busy {
			if other != s {
				delete(other.writes, w)
			}
		}
		return
	}
	if e.Bytes <= smallBytes && known {
		w.small = w.small.plus(call)
		if p.launchesAtSmall == p.launches {
			w.bunched++
		}
		p.launchesAtSmall = p.launches
	}
	p.checkWrite(w, s, e.has(async))
}

// checkWrite looks for kernels that can run beside a write, and keeps an asynchronous one for the launches to come.
func (p *process) checkWrite(w span, s *stream, asynchronous bool) {
	if asynchronous && (len(s.writes) < maxPending || s.writes[w] > 0) {
		s.writes[w] = s.last
	}
	for other := range p.busy {
		// A synchronous peer copy waits for the other context.
		if other == s || other.context != w.context.handle || other.context != s.context && !asynchronous {
			continue
		}
		for k, at := range other.kernels {
			if s.overlaps(other, at) {
				p.noteOverlap(w, k)
			}
		}
	}
}

// replace records a write, and reports whether the last write to just those bytes had the same digest.
func (in *instance) replace(c content, known bool) (before content, same bool) {
	first, _ := slices.BinarySearchFunc(in.contents, c.from, func(old content, from uint64) int {
		if old.to <= from {
			return -1
		}
		return 1
	})
	end := first
	for end < len(in.contents) && in.contents[end].from < c.to {
		end++
	}
	if end > first {
		before = in.contents[first]
	}
	if !known || end == first && len(in.contents) == maxContents {
		in.contents = slices.Delete(in.contents, first, end)
		return before, false
	}
	in.contents = slices.Replace(in.contents, first, end, c)
	return before, end > first && before.from == c.from && before.to == c.to && before.hash == c.hash
}

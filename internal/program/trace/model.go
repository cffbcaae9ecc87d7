package trace

// The model answers one question: which write did each read see? It keeps the last write to each range of
// each instance of a variable, and the reads that may be under way.
//
// What a kernel reads and writes is in its machine code, which takes too long to read while the program
// runs. So the model takes each kernel to touch every variable of its module, and records a suspicion
// wherever that would be a fault. The code is asked afterwards, and only about those.

import (
	"cmp"
	"slices"

	"gpubench/internal/cubin"
	"gpubench/internal/program/finding"
)

// instance is a variable in one module of one context.
type instance struct {
	module           *module
	linkerName, name string
	bytes            uint64
	// variable is known once the run has ended, if the module's code is.
	variable cubin.Variable

	// writes has the last write to each range, and latest is the newest of them.
	writes []*write
	latest *write
	// readBacks has the copies from it that may be under way.
	readBacks []readBack
	// set is every byte that a call has written. The first write and the first and last reads are calls too.
	set                             spans
	firstWrite, firstRead, lastRead operation
	owners                          owners
	// exposed says that the program has its address, slotted that a write began past its start, inGraph that
	// a graph writes to it, and polled that the host read it again and again beside one launch.
	exposed, slotted, inGraph, polled bool
	// varies says that it was given more than one value, or one that is not known. upload holds the first.
	varies bool
	upload Piece
	// confirmed and refuted count the writes that repeated a value, by whether the device found that they changed nothing.
	confirmed, refuted int64
}

type write struct {
	span
	operation
	// value identifies what was written, or is 0 if that is not known.
	value uint64
	// earlier has the writes of the same value that this one repeats, and since is the first of them all.
	earlier []step
	since   int64
}

type readBack struct {
	span
	operation
}

// run is a launch of a kernel.
type run struct {
	kernel *kernel
	operation
}

// launches is one kernel's in one module. eager is the last outside a graph.
type launches struct{ first, last, eager operation }

// party is one side of a suspicion: a kernel, or else a call that writes or reads part of an instance.
type party struct {
	kernel   *kernel
	instance *instance
	span     span
	writes   bool
	site     site
}

// suspicion is a fault between two parties, if they really touch the same bytes.
type suspicion struct {
	id            finding.ID
	module        *module
	first, second party
	// third is the call that explains an overwritten value or a stale graph.
	third site
	// repeat says that the write was of the value that the variable had been given before.
	repeat bool
	// joined says that the thread which overwrote a value has ended, and ran other code than the one that lost it.
	joined bool
	// turns has the linker names of the kernels that were launched since the lost value was set, with spaces between.
	turns string
}

// Past these, a program that writes ever new parts of its symbols is followed only in part.
const maxWrites, maxSuspicions = 1 << 8, 1 << 16

const tooMany = "The program has too many unordered copies and kernels to follow, so some were not checked."

func (p *process) suspect(s suspicion) {
	switch {
	case len(p.unfollowed) > 0 || p.suspicions[s] > 0:
	case len(p.suspicions) < maxSuspicions:
		p.suspicions[s] = len(p.suspicions) + 1
	default:
		p.limit(tooMany)
	}
}

func (p *process) suspectRace(m *module, first, second party, repeat bool) {
	p.suspect(suspicion{id: finding.StreamRace, module: m, first: first, second: second, repeat: repeat})
}

func (in *instance) party(part span, writes bool, op operation) party {
	return party{instance: in, span: part, writes: writes, site: op.site}
}

func (r run) party() party { return party{kernel: r.kernel, site: r.site} }

// checkRead suspects a race if nothing orders a write with a reader, which is the latest operation of a stream.
func (p *process) checkRead(in *instance, w *write, reader party, s *stream) {
	if w.beside(s) {
		arrived := slices.ContainsFunc(w.earlier, func(earlier step) bool { return !earlier.beside(s) })
		p.suspectRace(in.module, in.party(w.span, true, w.operation), reader, arrived)
	}
}

// write follows a copy or a memset, and reports whether it repeats the last write to just those bytes.
func (p *process) write(in *instance, part span, e *event, op operation) (repeats bool) {
	if in.firstWrite.at == 0 {
		in.firstWrite = op
	}
	in.set, in.slotted = in.set.with(part), in.slotted || part.from > 0
	w := &write{span: part, operation: op, value: e.Hash, since: op.at}
	if e.has(strided) {
		p.limit("A copy with gaps between its rows wrote to " + in.name + ", and was not checked for races.")
		in.latest = nil
		in.cut(part)
		return false
	}
	writer := in.party(part, true, op)
	for _, old := range in.writes {
		same := old.span == part && old.value == w.value && w.value != 0
		if old.overlaps(part) && old.beside(op.stream) {
			p.suspectRace(in.module, writer, in.party(old.span, true, old.operation), same)
		}
		if same {
			repeats = true
			w.repeat(old)
		}
	}
	for _, r := range in.readBacks {
		if r.overlaps(part) && r.beside(op.stream) {
			p.suspectRace(in.module, writer, in.party(r.span, false, r.operation), r.at > w.since)
		}
	}
	for _, r := range in.module.running {
		if r.beside(op.stream) {
			p.suspectRace(in.module, writer, r.party(), r.at > w.since)
		}
	}
	p.noteOwner(in, w)
	in.cut(part)
	in.writes, in.latest = append(in.writes, w), w
	for len(in.writes) > maxWrites {
		if !in.writes[0].finished() {
			p.limit(tooMany)
		}
		in.writes = in.writes[1:]
	}
	return repeats
}

// repeat takes over from a write of the same value. Of those before it, it keeps the ones that follow no other.
func (w *write) repeat(old *write) {
	w.since, w.earlier = old.since, old.earlier
	if !slices.ContainsFunc(w.earlier, func(earlier step) bool { return !earlier.beside(old.stream) }) {
		w.earlier = append(w.earlier, old.step)
	}
}

// cut removes a range from the writes. What is left of one has no known value.
func (in *instance) cut(part span) {
	var rests []*write
	in.writes = slices.DeleteFunc(in.writes, func(old *write) bool {
		if !old.overlaps(part) {
			return false
		}
		for _, rest := range []span{{old.from, part.from}, {part.to, old.to}} {
			if rest.from < rest.to {
				rests = append(rests, &write{rest, old.operation, 0, slices.Clip(old.earlier), old.since})
			}
		}
		return true
	})
	in.writes = append(in.writes, rests...)
}

// readBack follows a copy from an instance.
func (p *process) readBack(in *instance, part span, op operation) {
	reader := in.party(part, false, op)
	for _, w := range in.writes {
		if w.overlaps(part) {
			p.checkRead(in, w, reader, op.stream)
		}
	}
	for _, r := range in.module.running {
		if r.beside(op.stream) {
			in.polled = in.polled || in.lastRead.site == op.site && in.lastRead.at > r.at
			p.suspectRace(in.module, r.party(), reader, false)
		}
	}
	in.readBacks = slices.DeleteFunc(in.readBacks, func(old readBack) bool {
		return old.finished() || old.span == part && !old.beside(op.stream)
	})
	if len(in.readBacks) < maxWrites {
		in.readBacks = append(in.readBacks, readBack{part, op})
	} else {
		p.limit(tooMany)
	}
	in.firstRead, in.lastRead = cmp.Or(in.firstRead, op), op
}

// checkLaunch follows a kernel. seen is for one that a graph launches.
func (p *process) checkLaunch(m *module, r run, seen map[*instance]uint64) {
	history := entry(m.launches, r.kernel)
	for _, in := range m.instances {
		for _, w := range in.writes {
			p.checkRead(in, w, r.party(), r.stream)
		}
		for _, back := range in.readBacks {
			if back.beside(r.stream) {
				p.suspectRace(m, r.party(), in.party(back.span, false, back.operation), false)
			}
		}
		p.checkOwner(in, r)
		if value, inGraph := seen[in]; inGraph {
			p.checkReplay(in, r, value, history.eager)
		}
	}
	m.running = slices.DeleteFunc(m.running, func(old run) bool {
		return old.finished() || old.kernel == r.kernel && !old.beside(r.stream)
	})
	if m.kernelsShare() {
		for _, old := range m.running {
			if old.beside(r.stream) {
				p.suspectRace(m, old.party(), r.party(), false)
			}
		}
	}
	m.running = append(m.running, r)
	history.first, history.last = cmp.Or(history.first, r.operation), r.operation
	if r.site.launch == 0 {
		history.eager = r.operation
	}
}

// kernelsShare reports whether the module has a variable that a kernel could write. C++ gives an
// empty object one byte, and CUDA's own headers put dozens of those in a module.
func (m *module) kernelsShare() bool {
	return m.code != nil && slices.ContainsFunc(m.code.variables, func(v cubin.Variable) bool { return !v.Constant && v.Bytes > 1 })
}

// checkReplay suspects a graph's kernel of getting a value that was set for a launch of that kernel outside the graph.
func (p *process) checkReplay(in *instance, r run, captured uint64, eager operation) {
	w := in.latest
	if w != nil && w.site.launch == 0 && w.value != captured && w.at < eager.at && w.thread == eager.thread {
		p.suspect(suspicion{id: finding.StaleGraph, module: in.module, first: in.party(w.span, true, w.operation), second: r.party(), third: eager.site})
	}
}

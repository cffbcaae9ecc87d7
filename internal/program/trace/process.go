package trace

import (
	"gpubench/internal/text/units"
)

// process sums up one process's events as they come. It grows with the number
// of symbols, kernels, streams and contexts, and never with the number of calls.
// Names in it are the linker's.
type process struct {
	*order
	names     map[uint64]string
	symbols   map[string]*symbol
	kernels   map[string]*kernel
	instances map[uint64]*instance
	// live has the contexts by handle, and contexts all that there have been.
	live     map[uint64]*cudaContext
	contexts []*cudaContext
	failures map[failure]*cost
	// overlaps counts the writes that nothing ordered with a kernel, whether or not it reads them.
	overlaps map[overlap]int64
	devices  []string
	cubins   []string
	refusal  *event
	returned returned
	// launches counts kernels and graphs, and launchesAtSmall is its value at the latest small write.
	launches, launchesAtSmall int64
	// inGraphs says that a graph writes to a symbol, and incomplete that events were lost.
	inGraphs, incomplete bool
}

// cost is a number of calls and their time.
type cost struct {
	calls, ns int64
	// behindKernels is the part of ns in calls that had to wait for a kernel.
	behindKernels int64
}

func (c *cost) add(ns int64) { c.calls, c.ns = c.calls+1, c.ns+ns }

func (c cost) plus(d cost) cost {
	return cost{c.calls + d.calls, c.ns + d.ns, c.behindKernels + d.behindKernels}
}

// symbol is a variable, in all contexts.
type symbol struct {
	name          string
	writes, reads cost
	bytes         int64
	// same is the writes of what the last write left. They come with no launch since
	// that write, or with one, which may have changed a __device__ variable.
	same, sameOverLaunch cost
	// small is the other writes that would fit a kernel's parameters, and bunched
	// counts those of them that follow another with no launch between.
	small   cost
	bunched int64
	// setup is the calls that loaded its module or created a context, and first those that did the latter.
	setup, first cost
	// exposed says that the program has its address, and slotted that writes began at different offsets.
	exposed, slotted bool
	firstOffset      uint64
	// twinned says that one context has had two variables of this name at once.
	twinned bool
}

// smallBytes is what a kernel's parameters hold on every GPU.
const smallBytes = 4 * units.KiB

type kernel struct {
	name     string
	launches int64
	timed    cost
	// squares is the sum of the squared times.
	squares float64
}

// instance is a symbol in one context.
type instance struct {
	*symbol
	context *cudaContext
	// contents has the digests of the writes that still stand, by offset.
	contents []content
	// inGraph says that a graph may write it at any time.
	inGraph bool
}

type content struct {
	from, to, hash uint64
	launches       int64
}

// span is a part of an instance.
type span struct {
	*instance
	from, to uint64
}

type overlap struct {
	symbol   *symbol
	kernel   *kernel
	from, to uint64
}

// Past these, a program that writes ever new parts of its symbols is followed only in part.
const maxContents, maxOverlaps, maxPending = 1 << 14, 1 << 16, 1 << 8

// cudaContext has the operation at which each thing first happened in a context.
type cudaContext struct {
	handle       uint64
	began, ended int64
	reset        bool
	set, read    map[*symbol]int64
	launched     map[*kernel]int64
	// loaded counts the variables that go by each symbol's name.
	loaded map[*symbol]int
}

// failure is a kind of failed copy. Its symbol has a name, a shadow on the host, both or neither.
type failure struct {
	name, file string
	shadow     uint64
	status     uint32
}

func newProcess() *process {
	return &process{order: newOrder(), names: map[uint64]string{}, symbols: map[string]*symbol{}, kernels: map[string]*kernel{},
		instances: map[uint64]*instance{}, live: map[uint64]*cudaContext{}, failures: map[failure]*cost{}, overlaps: map[overlap]int64{},
		launchesAtSmall: -1}
}

// entry returns a map's value, which it makes if there is none.
func entry[K comparable, V any](m map[K]*V, key K, fresh V) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		*v, m[key] = fresh, v
	}
	return v
}

func noteFirst[K comparable](m map[K]int64, key K, now int64) {
	if _, known := m[key]; !known {
		m[key] = now
	}
}

func (p *process) kernel(name uint64) *kernel {
	return entry(p.kernels, p.names[name], kernel{name: p.names[name]})
}

func (p *process) context(handle uint64) *cudaContext {
	if p.live[handle] == nil {
		c := &cudaContext{handle: handle, began: p.now, set: map[*symbol]int64{}, read: map[*symbol]int64{},
			launched: map[*kernel]int64{}, loaded: map[*symbol]int{}}
		p.live[handle], p.contexts = c, append(p.contexts, c)
	}
	return p.live[handle]
}

func (p *process) handle(e *event) {
	switch e.Kind {
	case named:
		p.names[e.Object] = e.Text
	case refused:
		p.refusal = new(*e)
	case deviceUsed:
		p.devices = append(p.devices, p.names[e.Object])
	case moduleLoaded:
		p.cubins = append(p.cubins, p.names[e.Object])
	case contextEnded:
		p.order.handle(e)
		c := p.context(e.Context)
		p.now++
		c.ended, c.reset = p.now, e.has(byReset)
		delete(p.live, e.Context)
	case symbolFound:
		name := p.names[e.Hash]
		in := &instance{symbol: entry(p.symbols, name, symbol{name: name}), context: p.context(e.Context)}
		p.instances[e.Object] = in
		in.context.loaded[in.symbol]++
		in.twinned = in.twinned || in.context.loaded[in.symbol] > 1
	case symbolEnded:
		if in := p.instances[e.Object]; in != nil {
			in.context.loaded[in.symbol]--
		}
		delete(p.instances, e.Object)
	case symbolExposed, wrote, read, touched:
		if in := p.instances[e.Object]; in != nil {
			p.access(in, e)
		}
	case failed:
		entry(p.failures, failure{p.names[e.Object], p.names[e.Hash], e.Offset, e.Status}, cost{}).add(e.NS)
	case launched:
		p.launch(e)
	case timed:
		k := p.kernel(e.Object)
		k.timed.add(e.NS)
		k.squares += float64(e.NS) * float64(e.NS)
	case resultDue, resultSaved, callFailed, devicePrints, fileLoaded:
		p.handleResult(e)
	default:
		p.order.handle(e)
	}
}

func (p *process) launch(e *event) {
	var k *kernel
	if e.Object != 0 {
		k = p.kernel(e.Object)
	}
	if e.has(captured) {
		if k != nil {
			noteFirst(p.context(e.Context).launched, k, unknownTime)
		}
		return
	}
	p.launches++
	s := p.enqueue(e)
	if k == nil {
		return
	}
	k.launches++
	s.kernels[k] = s.last
	noteFirst(p.context(s.context).launched, k, s.last)
	for other := range p.busy {
		if other == s {
			continue
		}
		for w, at := range other.writes {
			if w.context.handle == s.context && s.overlaps(other, at) {
				p.noteOverlap(w, k)
			}
		}
	}
}

// unknownTime is when a graph runs what it holds. It is later than any write.
const unknownTime = 1<<63 - 1

func (p *process) noteOverlap(w span, k *kernel) {
	if key := (overlap{w.symbol, k, w.from, w.to}); len(p.overlaps) < maxOverlaps || p.overlaps[key] > 0 {
		p.overlaps[key]++
	}
}

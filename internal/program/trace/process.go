package trace

import (
	"cmp"
	"slices"

	"gpubench/internal/program/sass"
)

// process follows one process's events as they come. It grows with the number of
// modules, kernels, streams and places that make calls, and never with the number of calls.
type process struct {
	*order
	*modules
	*costs
	names   map[uint64]string
	kernels map[uint64]*kernel
	graphs  graphs
	// suspicions has what is a fault if the kernels' code bears it out, numbered from the earliest.
	suspicions map[suspicion]int
	failures   map[failure]*failed
	// threads has those that have written to a symbol, and have not ended.
	threads map[uint64][]*instance
	// shadows has the host's variables that are no longer zero.
	shadows  map[address]bool
	devices  []device
	refusal  *event
	returned returned
	// unfollowed names what may have written to symbols or ordered work unseen. Nothing is suspected after it.
	unfollowed []string
	// assumed names the calls that were taken as waits.
	assumed []string
	// limits has a sentence for each way in which the process was followed only in part.
	limits []string
	// incomplete says that events were lost.
	hasLaunched, exited, incomplete bool
}

type device struct {
	name string
	// threads is how many it runs at once.
	capability int
	threads    uint64
}

// kernel is all the functions of one name.
type kernel struct {
	linkerName, name string
	launches         int64
	timed            tally
	// squares is the sum of the squared times, and fullNS the time of the launches that filled the GPU with whole warps.
	squares float64
	fullNS  int64
}

// operation is a step, and the call that made it.
type operation struct {
	step
	thread uint64
	site   site
}

// site holds the names of a call, and of the graph launch that ran it if it became a graph's node.
type site struct{ call, launch uint64 }

func newProcess(from files) *process {
	return &process{order: newOrder(), modules: newModules(from), costs: newCosts(), graphs: newGraphs(),
		names: map[uint64]string{}, kernels: map[uint64]*kernel{}, suspicions: map[suspicion]int{},
		failures: map[failure]*failed{}, threads: map[uint64][]*instance{}, shadows: map[address]bool{}}
}

// entry returns a map's value, which it makes if there is none.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

func (p *process) kernel(name uint64) *kernel {
	if p.kernels[name] == nil {
		p.kernels[name] = &kernel{linkerName: p.names[name], name: sass.SourceName(p.names[name])}
	}
	return p.kernels[name]
}

func (p *process) limit(sentence string) { p.limits = addOnce(p.limits, sentence) }

func (p *process) handle(e *event) {
	if primary, shared := p.primaries[e.Context]; shared && e.Kind != contextEnded {
		e.Context = primary
	}
	if e.Graph != 0 {
		p.describe(e)
		return
	}
	switch e.Kind {
	case named:
		p.names[e.Object] = e.Text
	case refused:
		p.refusal = new(*e)
	case deviceUsed:
		p.devices = append(p.devices, device{p.names[e.Object], int(e.Status), e.Bytes})
	case threadEnded:
		p.endThread(e.Thread)
		p.forgetThread(e.Thread)
	case exited:
		p.exited, p.returned.exitedAt = true, e.Start
	case contextMade, contextShared, contextEnded, moduleLoaded, moduleUnloaded, symbolFound, symbolEnded, symbolExposed:
		p.returned.startedAt = cmp.Or(p.returned.startedAt, e.Start)
		p.now++
		p.order.handle(e)
		p.modules.handle(e, p.names, p.now)
	case shadowChanged:
		p.shadows[address{p.names[e.Object], e.Offset}] = true
	case copyFailed:
		p.fail(e)
	case compared:
		p.compared(e)
	case timed:
		p.timed(e)
	case nodeMade, graphEnded:
		p.graphs.handle(e)
	case callFailed, resultDue, resultSaved, devicePrints, fileLoaded, uploadSaved:
		p.handleResult(e)
	case unfollowed:
		p.unfollowed = addOnce(p.unfollowed, p.names[e.Object])
	case wrote, read, launched, graphLaunched, streamDone, barrier, marked, markAwaited:
		p.run(work{event: e}, p.stream(e.Context, e.Stream), e.Thread, site{call: e.Site})
	default:
		p.noteAssumption(e)
		p.order.handle(e)
	}
}

func (p *process) noteAssumption(e *event) {
	if e.has(assumed) {
		p.assumed = addOnce(p.assumed, p.names[e.Object])
	}
}

// work is what a stream or a graph's node does.
type work struct {
	*event
	// child is the graph that a node launches, and seen has the values that a node's kernel would have read when its graph was made.
	child *graph
	seen  map[*instance]uint64
}

func (p *process) run(w work, s *stream, thread uint64, at site) {
	op := operation{p.enqueue(s), thread, at}
	switch w.Kind {
	case wrote, read:
		p.copy(w.event, op)
	case launched:
		p.launch(w, op)
	case graphLaunched:
		p.launchGraph(w, op)
	case streamDone:
		p.noteAssumption(w.event)
		p.finish(s)
	case marked:
		p.marks[w.Object] = s.frontier()
	case markAwaited:
		p.await(s, p.marks[w.Object])
	case unfollowed:
		p.unfollowed = addOnce(p.unfollowed, p.names[w.Object])
	}
}

func (p *process) copy(e *event, op operation) {
	in := p.instances[e.Object]
	if in == nil {
		return
	}
	in.exposed = in.exposed || e.has(byAddress)
	blocks := e.has(waits) && op.stream.followsKernel()
	part, repeats := span{e.Offset, e.Offset + e.Bytes}, false
	if e.Kind == read {
		p.readBack(in, part, op)
	} else {
		first := in.firstWrite.at == 0
		repeats = p.write(in, part, e, op)
		in.varies = in.varies || !e.has(snapshot) || !first && !repeats
	}
	if e.Graph == 0 && !e.has(fills) {
		p.count(in, e, repeats, blocks)
	}
	if e.has(lands) {
		p.finish(op.stream)
	} else if e.has(waits) {
		p.reach(op.stream.after)
		p.finishUpTo(op.stream, op.at-1)
	}
}

func (p *process) launch(w work, op operation) {
	k := p.kernel(w.Object)
	if w.Graph == 0 { // a graph's kernels are counted by their times
		k.launches++
	}
	p.hasLaunched, p.sinceLaunch, op.stream.lastKernel = true, 0, op.at
	if w.Module == 0 || w.Object == 0 {
		p.limit("The driver did not say which module a kernel belongs to, so that kernel was not checked.")
		return
	}
	m := p.module(w.Context, w.Module, k.linkerName, p.now)
	if m.code != nil || len(m.instances) > 0 || m.ambiguous {
		p.checkLaunch(m, run{k, op}, w.seen)
	}
}

// timed adds the time of a launch.
func (p *process) timed(e *event) {
	const warp = 32
	k := p.kernel(e.Object)
	k.timed.add(e.NS)
	k.squares += float64(e.NS) * float64(e.NS)
	fills := func(d device) bool { return e.Bytes >= d.threads/2 }
	if e.Offset >= warp && slices.ContainsFunc(p.devices, fills) {
		k.fullNS += e.NS
	}
	p.kernelRan(e.Start, e.Start+e.NS)
}

package trace

import (
	"cmp"
	"slices"
)

// graphs has a process's executable graphs, by handle.
type graphs struct {
	byHandle map[uint64]*graph
	// sites has the call that captured or added each node.
	sites map[uint64]uint64
}

// graph runs its nodes in lanes, which order their work as streams do. The first lane is the stream that launches it.
type graph struct {
	nodes    []*node
	byHandle map[uint64]*node
	// lanes holds the others, and is laid out at the first launch.
	lanes   []*stream
	laidOut bool
	// finished is the end of its last launch, for which the next one waits.
	finished frontier
}

type node struct {
	work     []work
	site     uint64
	disabled bool
	before   []*node
	lane     int
	// awaited says that a node in another lane comes after it, and finished is then what that one waits for.
	awaited  bool
	finished frontier
}

const maxLanes, maxSites = 32, 1 << 16

func newGraphs() graphs { return graphs{map[uint64]*graph{}, map[uint64]uint64{}} }

func (gs graphs) handle(e *event) {
	if e.Kind == graphEnded {
		delete(gs.byHandle, e.Object)
		return
	}
	if len(gs.sites) == maxSites {
		clear(gs.sites)
	}
	gs.sites[e.Node] = e.Site
}

// describe takes an event that builds or changes a graph.
func (p *process) describe(e *event) {
	if e.Kind == graphMade {
		g := &graph{byHandle: map[uint64]*node{}}
		if old := p.graphs.byHandle[e.Graph]; old != nil {
			g.finished = old.finished
		}
		p.graphs.byHandle[e.Graph] = g
		return
	}
	g := cmp.Or(p.graphs.byHandle[e.Graph], &graph{byHandle: map[uint64]*node{}})
	if e.Kind == nodeFound {
		// A clone's nodes were made by no call, and go by the one that made the graph executable.
		g.byHandle[e.Node] = &node{site: cmp.Or(p.graphs.sites[e.Node], e.Site)}
		g.nodes = append(g.nodes, g.byHandle[e.Node])
		return
	}
	n := g.byHandle[e.Node]
	if n == nil {
		p.unfollowed = addOnce(p.unfollowed, "a change to a node of an updated or nested graph")
		return
	}
	switch e.Kind {
	case edgeFound:
		if before := g.byHandle[e.Object]; before != nil {
			n.before = append(n.before, before)
		}
	case nodeReplaced:
		n.work = nil
	case nodeSwitched:
		n.disabled = e.Object == 0
	default:
		n.work = append(n.work, p.nodeWork(new(*e)))
	}
}

func (p *process) nodeWork(e *event) work {
	w := work{event: e}
	switch e.Kind {
	case graphLaunched:
		w.child = p.graphs.byHandle[e.Object]
		delete(p.graphs.byHandle, e.Object)
	case wrote:
		if in := p.instances[e.Object]; in != nil {
			in.inGraph = true
		}
	case launched:
		if m := p.loaded[e.Module]; m != nil && len(m.instances) > 0 {
			w.seen = map[*instance]uint64{}
			for _, in := range m.instances {
				if in.latest != nil {
					w.seen[in] = in.latest.value
				}
			}
		}
	}
	return w
}

func (p *process) launchGraph(w work, op operation) {
	p.hasLaunched, op.stream.lastKernel = true, op.at
	g := cmp.Or(w.child, p.graphs.byHandle[w.Object])
	if g == nil {
		p.unfollowed = addOnce(p.unfollowed, "a graph that was not seen to be made")
		return
	}
	if !g.laidOut && g.layOut(op.stream.context) {
		p.limit("A graph has more than 32 branches side by side, and some were not checked against each other.")
	}
	p.await(op.stream, g.finished)
	for _, lane := range g.lanes {
		p.follow(lane, op.stream)
	}
	launch := cmp.Or(op.site.launch, op.site.call)
	for _, n := range g.nodes {
		lane := op.stream
		if n.lane > 0 {
			lane = g.lanes[n.lane-1]
		}
		for _, before := range n.before {
			if before.lane != n.lane {
				p.await(lane, before.finished)
			}
		}
		if !n.disabled {
			for _, w := range n.work {
				p.run(w, lane, op.thread, site{n.site, launch})
			}
		}
		if n.awaited {
			n.finished = lane.frontier()
		}
	}
	for _, lane := range g.lanes {
		p.follow(op.stream, lane)
	}
	g.finished = op.stream.frontier()
}

// layOut sorts the nodes so that each follows those before it, and continues a lane along each edge that it can.
// It reports whether branches had to share a lane, which orders them.
func (g *graph) layOut(context uint64) (crowded bool) {
	var sorted, ends []*node // ends has the last node of each lane
	visited := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if visited[n] {
			return
		}
		visited[n] = true
		for _, before := range n.before {
			visit(before)
		}
		n.lane = slices.IndexFunc(ends, func(end *node) bool { return slices.Contains(n.before, end) })
		switch {
		case n.lane >= 0:
		case len(ends) < maxLanes:
			n.lane, ends = len(ends), append(ends, nil)
		default:
			n.lane, crowded = len(sorted)%maxLanes, true
		}
		for _, before := range n.before {
			before.awaited = before.awaited || before.lane != n.lane
		}
		ends[n.lane], sorted = n, append(sorted, n)
	}
	for _, n := range g.nodes {
		visit(n)
	}
	for range len(ends) - 1 {
		g.lanes = append(g.lanes, &stream{context: context, after: frontier{}})
	}
	g.nodes, g.laidOut = sorted, true
	return crowded
}

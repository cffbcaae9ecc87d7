package sharing

import "slices"

// freeGraph makes a graph of accesses to the shared symbols, and launches it.
func (s *schedule) freeGraph(shared []*symbol) tasks {
	var id int
	create := func() {
		var nodes []access
		for range s.between(2, 4) {
			part := s.somePart(pick(s.random, shared))
			if len(nodes) > 0 && s.oneIn(2) {
				part = pick(s.random, nodes).part
			}
			action := s.someAction(part)
			if slices.ContainsFunc(nodes, func(a access) bool { return a.part == part && a.writes() }) && s.oneIn(2) {
				action = load
			}
			node := s.newAccess(part, inGraph, action)
			// A kernel that follows its upload outside a graph, and has none inside it, would look stale.
			node.graphOnly = true
			nodes = append(nodes, node)
		}
		if s.oneIn(2) {
			id = s.buildByHand(nodes)
		} else {
			id, _ = s.capture(nodes, s.between(1, 3))
		}
		s.launch(id, s.somePlace())
	}
	replay := func() {
		// A second download would replace a result that has not been verified.
		if !slices.ContainsFunc(s.model.graphs[id].nodes, func(a access) bool { return a.route.action == download }) {
			s.launch(id, s.somePlace())
		}
	}
	return tasks{create, replay}
}

func (s *schedule) launch(id int, p place) {
	s.order(p, s.model.graphs[id].nodes...)
	s.add(p.thread, func(m *model) { m.launch(id, p) }, "CHECK(cudaGraphLaunch(r.graphs[%d], %s))", id, p.stream.name)
}

func (s *schedule) newGraph() (id int, begin func(*model)) {
	s.lastGraph++
	id = s.lastGraph
	return id, func(m *model) { m.graphs[id] = &graph{parents: map[int][]int{}, tails: map[stream][]int{}} }
}

// reaches reports whether a path of edges leads from one node to another.
func (g *graph) reaches(from, to int) bool {
	return from == to || slices.ContainsFunc(g.parents[to], func(parent int) bool { return g.reaches(from, parent) })
}

func (s *schedule) buildByHand(nodes []access) int {
	thread := s.someThread()
	id, begin := s.newGraph()
	s.add(thread, begin, "r.begin_graph()")
	for i, node := range nodes {
		s.add(thread, func(m *model) { m.graphs[id].nodes = append(m.graphs[id].nodes, node) }, "%s", s.source.call(node, node.route.node, "0"))
		for j, earlier := range slices.Backward(nodes[:i]) {
			if earlier.conflicts(node) && !s.model.graphs[id].reaches(j, i) {
				s.features[graphEdge] = true
				s.addOrdering(thread, func(m *model) { m.graphs[id].parents[i] = append(m.graphs[id].parents[i], j) }, "r.add_edge(%d, %d)", j, i)
			}
		}
	}
	s.add(thread, noEffect, "r.instantiate(%d)", id)
	return id
}

// capture spreads nodes over some streams, which fork from the first at the start and rejoin it at the end.
// It returns the graph, and the step of each node.
func (s *schedule) capture(nodes []access, width int) (id int, steps []*step) {
	thread := s.someThread()
	streams := append([]stream{perThread(thread)}, created...)
	s.random.Shuffle(len(streams), func(i, j int) { streams[i], streams[j] = streams[j], streams[i] })
	streams = streams[:width]
	id, begin := s.newGraph()
	mode := pick(s.random, []string{"Global", "ThreadLocal", "Relaxed"})
	s.add(thread, begin, "CHECK(cudaStreamBeginCapture(%s, cudaStreamCaptureMode%s))", streams[0].name, mode)
	const follow = "r.follow(%s, %s, %d)"
	for _, side := range streams[1:] {
		s.add(thread, noEffect, follow, side.name, streams[0].name, s.newEvent())
	}
	streamOf := make([]stream, len(nodes))
	for i, node := range nodes {
		in := pick(s.random, streams)
		streamOf[i] = in
		for j, earlier := range slices.Backward(nodes[:i]) {
			if earlier.conflicts(node) && !s.model.graphs[id].precedes(j, in) {
				s.features[capturedWait] = true
				s.addOrdering(thread, func(m *model) { m.graphs[id].follow(in, streamOf[j]) }, follow, in.name, streamOf[j].name, s.newEvent())
			}
		}
		steps = append(steps, s.invoke(thread, func(m *model) { m.graphs[id].capture(node, in) }, s.source.call(node, node.route.call, in.name)))
	}
	for _, side := range streams[1:] {
		s.add(thread, noEffect, follow, streams[0].name, side.name, s.newEvent())
	}
	s.add(thread, noEffect, "r.end_capture(%s, %d)", streams[0].name, id)
	return id, steps
}

// precedes reports whether the next node in a stream comes after an earlier node.
func (g *graph) precedes(node int, in stream) bool {
	return slices.ContainsFunc(g.tails[in], func(tail int) bool { return g.reaches(node, tail) })
}

func (g *graph) follow(in, other stream) { g.tails[in] = slices.Concat(g.tails[in], g.tails[other]) }

func (g *graph) capture(node access, in stream) {
	g.parents[len(g.nodes)] = g.tails[in]
	g.tails[in] = []int{len(g.nodes)}
	g.nodes = append(g.nodes, node)
}

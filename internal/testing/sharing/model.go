package sharing

// waits chooses the rules of a model.
type waits int

const (
	// promised counts only the waits that CUDA's documents promise. It proves that accesses are ordered.
	promised waits = iota
	// possible also counts every call that may wait. It proves that they are not.
	possible
)

// set has a bit for each operation, in the order of their calls.
type set uint64

const maxOperations = 64

// stream is a stream as the source names it. The owner of a per-thread stream tells it from the others.
type stream struct {
	name     string
	blocking bool
	owner    int
}

const mainThread = 0

var (
	legacy  = stream{name: "0", blocking: true}
	created = []stream{
		{name: "r.blocking[0]", blocking: true}, {name: "r.blocking[1]", blocking: true},
		{name: "r.non_blocking[0]"}, {name: "r.non_blocking[1]"}, {name: "r.non_blocking[2]"},
	}
)

func perThread(thread int) stream {
	return stream{name: "cudaStreamPerThread", blocking: true, owner: thread}
}

func (s stream) isPerThread() bool { return s == perThread(s.owner) }

// followsLegacyRule reports whether work in either stream waits for earlier work in the other.
func (s stream) followsLegacyRule(t stream) bool {
	return s.blocking && t.blocking && (s == legacy || t == legacy)
}

// place is the thread that makes a call, and the stream that it names.
type place struct {
	thread int
	stream stream
}

// operation is an access that has been queued.
type operation struct {
	access
	place
	bit set
	// idle marks a write that leaves some word as it was.
	idle bool
}

// word is the state of one word of a symbol.
type word struct {
	value  uint32
	writer int
	// written is since the last reset, and lost is before it.
	written, lost bool
	// unread holds the threads that have not read the word since they wrote it.
	unread map[int]bool
}

// model runs a variant. Threads take turns, so what one has waited for is complete for all.
type model struct {
	waits      waits
	operations []operation
	// host, streams and events hold the operations that are complete once each is reached.
	host    set
	streams map[stream]set
	events  map[int]set
	graphs  map[int]*graph
	words   map[*symbol][]word

	results   []uint32
	unchanged map[string]int
	// races holds the symbols with unordered accesses, and whether the order of some pair changes a value.
	races map[string]bool
	// misleading marks a read that no observer could tell from a fault.
	misleading bool
}

func newModel(waits waits) *model {
	return &model{
		waits: waits, streams: map[stream]set{}, events: map[int]set{}, graphs: map[int]*graph{},
		words: map[*symbol][]word{}, unchanged: map[string]int{}, races: map[string]bool{},
	}
}

func (m *model) correct() bool {
	return len(m.operations) <= maxOperations && len(m.races) == 0 && !m.misleading
}

func (m *model) everything() set { return 1<<len(m.operations) - 1 }

// before is what completes before the next work in a stream starts.
func (m *model) before(s stream) set {
	done := m.host | m.streams[s]
	for other, queued := range m.streams {
		if s.followsLegacyRule(other) {
			done |= queued
		}
	}
	return done
}

// queue adds work that touches no symbol, and that also waits for more.
func (m *model) queue(s stream, more set) set {
	m.streams[s] = m.before(s) | more
	return m.streams[s]
}

func (m *model) waitForStream(s stream) {
	m.host |= m.streams[s]
	if m.waits == possible {
		m.host |= m.before(s)
	}
}

func (m *model) waitForDevice() { m.host = m.everything() }

// call makes an access outside a graph.
func (m *model) call(a access, p place) {
	before := m.before(p.stream)
	bit, changed := m.perform(a, p, before)
	m.queue(p.stream, bit)
	if a.route.action == upload && changed == 0 {
		m.unchanged[a.symbol.qualifiedName()]++
	}
	switch {
	case a.route.blocking == blocks, a.route.blocking == mayBlock && m.waits == possible:
		m.host |= before | bit
	case a.route.blocking == mayBlockBefore && m.waits == possible:
		m.host |= before
	}
}

// perform applies an access that starts once before is complete. It returns its bit, and how many words it changed.
func (m *model) perform(a access, p place, before set) (bit set, changed int) {
	op := operation{access: a, place: p, bit: 1 << len(m.operations)}
	if a.writes() {
		changed = m.write(op)
		op.idle = changed < a.count
	} else {
		m.read(op)
	}
	for _, earlier := range m.operations {
		if earlier.conflicts(a) && before&earlier.bit == 0 {
			name := a.symbol.qualifiedName()
			m.races[name] = m.races[name] || !earlier.idle && !op.idle
		}
	}
	m.operations = append(m.operations, op)
	return op.bit, changed
}

func (m *model) wordsOf(p part) []word {
	if m.words[p.symbol] == nil {
		for i := range p.symbol.words {
			m.words[p.symbol] = append(m.words[p.symbol], word{value: p.symbol.initialValue(i), unread: map[int]bool{}})
		}
	}
	return m.words[p.symbol][p.first : p.first+p.count]
}

func (m *model) write(op operation) (changed int) {
	words := m.wordsOf(op.part)
	for i := range words {
		w := &words[i]
		if w.value != op.value(i) {
			changed++
		}
		w.value, w.writer, w.written = op.value(i), op.thread, true
		w.unread[op.thread] = true
	}
	return changed
}

// read folds each word into its result as the kernels do, so that every replay of a graph is checked.
func (m *model) read(op operation) {
	if !m.defined(op.part) {
		m.misleading = true
	}
	for len(m.results) < op.at+op.count {
		m.results = append(m.results, 0)
	}
	for i, w := range m.wordsOf(op.part) {
		m.results[op.at+i] = m.results[op.at+i]*31 + w.value
		// A thread that sets a word and then reads another thread's value looks just like one that lacks a lock.
		if w.unread[op.thread] && w.writer != op.thread && !op.symbol.overridden {
			m.misleading = true
		}
		delete(w.unread, op.thread)
	}
}

// defined reports whether every word has a value that the program meant it to have.
func (m *model) defined(p part) bool {
	hasDefault := p.symbol.initialised || p.symbol.staysZero
	for _, w := range m.wordsOf(p) {
		if !w.written && (w.lost || !hasDefault) {
			return false
		}
	}
	return true
}

func (m *model) reset() {
	clear(m.events)
	for v, words := range m.words {
		for i, w := range words {
			words[i] = word{value: v.initialValue(i), lost: w.lost || w.written, unread: map[int]bool{}}
		}
	}
}

// graph is nodes in an order that respects their edges.
type graph struct {
	nodes   []access
	parents map[int][]int
	// tails are the parents of the next node in each stream that is being captured.
	tails map[stream][]int
	// launched is complete once the latest launch is.
	launched set
}

func (m *model) launch(id int, p place) {
	g := m.graphs[id]
	start := m.before(p.stream)
	// CUDA orders the launches of one graph. No correct variant relies on that for a symbol.
	if m.waits == possible {
		start |= g.launched
	}
	done := make([]set, len(g.nodes))
	g.launched = start
	for i, node := range g.nodes {
		before := start
		for _, parent := range g.parents[i] {
			before |= done[parent]
		}
		bit, _ := m.perform(node, p, before)
		done[i] = before | bit
		g.launched |= bit
	}
	m.queue(p.stream, g.launched)
}

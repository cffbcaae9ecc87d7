package trace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/cubin"
	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
)

// A made-up program has the constants pair, of 8 bytes, and other, and a kernel
// that reads the first half of pair. Each is known by the number of its name.
const (
	cubinID, pair, other, reader, future = 1, 2, 3, 4, 5
	first, second                        = 0x100, 0x200 // blocking streams
	mainModule, secondModule             = 0x1000, 0x2000
)

var (
	loading = []event{
		{Kind: moduleLoaded, Object: cubinID},
		{Kind: symbolFound, Module: mainModule, Object: pair, Hash: pair, Bytes: 8},
		{Kind: symbolFound, Module: mainModule, Object: other, Hash: other, Bytes: 8},
	}
	naming = []event{
		{Kind: named, Object: cubinID, Text: "cubin"}, {Kind: named, Object: pair, Text: "pair"}, {Kind: named, Object: other, Text: "other"},
		{Kind: named, Object: reader, Text: "reader"}, {Kind: named, Object: future, Text: "cuFuture"},
	}
)

func scriptFiles() *recording {
	return &recording{Cubins: map[string]*recordedCubin{"cubin": {
		Variables: []cubin.Variable{{Name: "pair", Constant: true, Bytes: 8}, {Name: "other", Constant: true, Offset: 8, Bytes: 8}},
		Kernels:   []string{"reader"},
		Effects:   sass.Effects{Uses: map[string][]sass.Use{"reader": {{Variables: []string{"pair"}, Access: sass.Fixed, Bytes: 4, Always: true}}}},
	}}}
}

func script(events ...event) *Report {
	run := recordedRun{Processes: [][]event{slices.Concat(naming, loading, events)}}
	return run.replay(scriptFiles())
}

// found lists the findings as "id symbol kernel".
func found(r *Report) (all []string) {
	for _, f := range r.Findings {
		all = append(all, fmt.Sprintf("%s %s %s", f.ID, f.Symbol, f.Kernel))
	}
	return all
}

// set writes four bytes.
func set(symbol, stream, offset, value uint64) event {
	return event{Kind: wrote, Flags: snapshot, Object: symbol, Stream: stream, Offset: offset, Bytes: 4, Hash: value, NS: 5000}
}

func launch(stream uint64) event {
	return event{Kind: launched, Module: mainModule, Object: reader, Stream: stream}
}

func by(thread uint64, e event) event {
	e.Thread = thread
	return e
}

func TestRaces(t *testing.T) {
	race := []string{"stream-race pair reader"}
	unknown := event{Kind: unfollowed, Object: future}
	for name, c := range map[string]struct {
		events []event
		want   []string
	}{
		"a write beside a kernel":    {[]event{launch(first), set(pair, second, 0, 1)}, race},
		"a kernel beside a write":    {[]event{set(pair, second, 0, 1), launch(first)}, race},
		"two writes":                 {[]event{set(pair, first, 0, 1), set(pair, second, 2, 2)}, []string{"stream-race pair "}},
		"bytes that it never reads":  {[]event{set(pair, first, 0, 1), launch(first), set(pair, second, 4, 1)}, nil},
		"the same value in each":     {[]event{set(pair, first, 0, 1), set(pair, second, 0, 1), launch(first), launch(second)}, nil},
		"the same value in others":   {[]event{set(pair, first, 0, 1), set(pair, second, 0, 1), launch(0x300)}, race},
		"the legacy stream between":  {[]event{launch(first), {Kind: barrier, Stream: legacyHandle}, set(pair, second, 0, 1)}, nil},
		"a stream that it ignores":   {[]event{{Kind: streamMade, Stream: first, Flags: nonBlocking}, launch(first), set(pair, legacyHandle, 0, 1)}, race},
		"a stream that has ended":    {[]event{launch(first), {Kind: streamEnded, Stream: first}, set(pair, second, 0, 1)}, race},
		"an event recorded too soon": {[]event{{Kind: marked, Stream: first}, launch(first), {Kind: markAwaited, Stream: second}, set(pair, second, 0, 1)}, race},
		"a chain of events": {[]event{launch(first), {Kind: marked, Stream: first}, {Kind: markAwaited, Stream: 0x300},
			{Kind: marked, Stream: 0x300}, {Kind: markAwaited, Stream: second}, set(pair, second, 0, 1)}, nil},
		"after an unknown call":  {[]event{unknown, launch(first), set(pair, second, 0, 1)}, nil},
		"before an unknown call": {[]event{launch(first), set(pair, second, 0, 1), unknown}, race},
	} {
		assert.Equal(t, c.want, found(script(c.events...)), name)
	}
}

func TestOnlyThreadsThatEachSetAndLaunchOverwrite(t *testing.T) {
	one, two := by(1, set(pair, first, 0, 1)), by(2, set(pair, first, 0, 2))
	two.Site = 9
	launches := []event{by(1, launch(first)), by(2, launch(first))}
	assert.Equal(t, []string{"overwritten pair reader"}, found(script(one, two, launches[0], launches[1])))
	assert.Empty(t, found(script(one, launches[0], two, launches[1], launches[0])), "each had its turn")
	assert.Empty(t, found(script(one, two, launches[0])), "the second sets it for the first")

	joined := script(one, two, launches[1], event{Kind: threadEnded, Thread: 2}, launches[0])
	assert.Empty(t, joined.Findings, "a worker overrides a default")
	assert.Contains(t, joined.Document().String(), "Not checked: One thread set pair")
}

func TestAValueThatAKernelHasUsedIsNotLost(t *testing.T) {
	const earlier = 6
	for symbol, want := range map[string][]string{"pair": nil, "other": {"overwritten pair reader"}} {
		from := scriptFiles()
		code := from.Cubins["cubin"]
		code.Kernels = []string{"earlier", "reader"}
		code.Effects.Uses["earlier"] = []sass.Use{{Variables: []string{symbol}, Access: sass.Fixed, Bytes: 4}}
		run := recordedRun{Processes: [][]event{slices.Concat(naming, loading, []event{
			{Kind: named, Object: earlier, Text: "earlier"},
			by(1, set(pair, first, 0, 1)), {Kind: launched, Thread: 1, Module: mainModule, Object: earlier, Stream: first},
			by(2, set(pair, first, 0, 2)), by(2, launch(first)), by(1, launch(first)),
		})}}
		assert.Equal(t, want, found(run.replay(from)), "after a read of %s", symbol)
	}
}

func TestAConditionalReadRacesUnlessTheKernelHasAnotherTable(t *testing.T) {
	for symbols, want := range map[string][]string{"pair": {"stream-race pair reader"}, "pair other": nil} {
		from := scriptFiles()
		uses := from.Cubins["cubin"].Effects.Uses
		uses["reader"] = nil
		for symbol := range strings.FieldsSeq(symbols) {
			uses["reader"] = append(uses["reader"], sass.Use{Variables: []string{symbol}, Access: sass.Fixed, Bytes: 4})
		}
		events := []event{set(other, first, 0, 1), launch(first), set(pair, second, 0, 2)}
		run := recordedRun{Processes: [][]event{slices.Concat(naming, loading, events)}}
		assert.Equal(t, want, found(run.replay(from)), symbols)
	}
}

func TestARaceOfEqualValuesIsNoPass(t *testing.T) {
	report := script(set(pair, first, 0, 1), launch(first), set(pair, second, 0, 1))
	assert.Contains(t, report.Document().String(), "Not checked: A copy to pair ran beside another use")
}

// A host that is idle between its copies gains little by running ahead, however long they wait.
func TestABlockingCopyCostsTheWorkThatItDelays(t *testing.T) {
	const kernelNS, ownNS = 1e6, 5e3
	for hostNS, want := range map[int64]string{0: "", 400e3: "costs up to 7.7 ms"} {
		var events []event
		for i := range int64(20) {
			start := 1 + i*(kernelNS+ownNS+1)
			upload := set(pair, first, 0, uint64(i+1))
			upload.Flags, upload.Start, upload.NS = waits|lands, start+hostNS, kernelNS+ownNS-hostNS
			events = append(events, launch(first), upload, event{Kind: timed, Object: reader, Start: start, NS: kernelNS})
		}
		report := script(events...)
		if want == "" {
			assert.Equal(t, finding.BlockingCopy, report.Minor[0].ID)
		} else {
			assert.Contains(t, report.Findings[0].Text, want)
		}
	}
}

func TestATableThatOnlyAnEndedContextFilledIsNoPass(t *testing.T) {
	const filler = 6
	from := scriptFiles()
	code := from.Cubins["cubin"]
	code.Variables[0].Constant, code.Kernels = false, []string{"filler", "reader"}
	code.Effects.Uses["filler"] = []sass.Use{{Variables: []string{"pair"}, Access: sass.Store}}
	fill := []event{{Kind: named, Object: filler, Text: "filler"}, {Kind: launched, Module: mainModule, Object: filler, Stream: first}}
	run := recordedRun{Processes: [][]event{slices.Concat(naming, loading, fill, []event{{Kind: contextEnded, Flags: byReset}}, loading, []event{launch(first)})}}
	assert.Contains(t, run.replay(from).Document().String(), "Not checked: A kernel reads pair where nothing set it")
}

func TestAWarmUpAfterAResetIsNoLoss(t *testing.T) {
	reset := slices.Concat([]event{{Kind: contextEnded, Flags: byReset}}, loading)
	early, late := []event{launch(first), set(pair, first, 0, 1)}, []event{set(pair, first, 0, 1), launch(first)}
	assert.Empty(t, found(script(slices.Concat(early, reset, early)...)))
	assert.Equal(t, []string{"lost-in-reset pair reader"}, found(script(slices.Concat(late, reset, early)...)))
}

func TestAWriteAfterAContextHasEndedWasNotMeantForIt(t *testing.T) {
	const later = 9 // pair in the next context
	next := []event{
		{Kind: symbolFound, Context: 1, Module: secondModule, Object: later, Hash: pair, Bytes: 8},
		{Kind: wrote, Context: 1, Object: later, Stream: second, Bytes: 4},
	}
	ended := event{Kind: contextEnded, Flags: byReset}
	assert.Empty(t, found(script(launch(first), ended, next[0], next[1])))
	assert.Equal(t, []string{"unset-in-context pair reader"}, found(script(launch(first), next[0], next[1], ended)))
}

// One module for each stream is a cure for a race, and all have the same names.
func TestAModuleThatIsLoadedTwiceHasTwoVariables(t *testing.T) {
	const twin = 9
	again := []event{{Kind: moduleLoaded, Object: cubinID, Status: 1}, {Kind: symbolFound, Module: secondModule, Object: twin, Hash: pair, Bytes: 8}}
	assert.Empty(t, found(script(again[0], again[1], set(pair, first, 0, 1), launch(first), set(twin, second, 0, 2))))
	assert.Equal(t, []string{"duplicate-symbol pair reader"}, found(script(again[0], again[1], set(twin, second, 0, 2), launch(first))))
}

func TestAWriteIsUnchangedOnlyIfTheDeviceSaysSo(t *testing.T) {
	low, again := set(pair, first, 0, 1), set(pair, first, 0, 1)
	again.Status = 7
	same, changed := event{Kind: compared, Status: 7}, event{Kind: compared, Status: 7, Object: 1}
	for want, scripts := range map[int64][][]event{
		1: {{low, again, same}, {low, set(pair, first, 4, 2), launch(first), again, same}},
		0: {{low, again}, {low, again, changed}, {low, set(pair, first, 2, 2), again, same}, {low, again, same, {Kind: unfollowed, Object: future}}},
	} {
		for _, events := range scripts {
			assert.Equal(t, want, script(events...).Symbols[0].Unchanged, "%+v", events)
		}
	}
}

func TestManySmallCopiesGetTheFixThatFits(t *testing.T) {
	var alone, together []event
	for i := range uint64(minSmall) {
		alone = append(alone, set(pair, first, 0, i+1), launch(first))
		if i%2 == 0 {
			together = append(together, set(pair, first, 0, i+1), set(other, first, 0, i+1), launch(first))
		}
	}
	for fix, events := range map[string][]event{"to pair took .* Pass the value as a kernel argument": alone, "to other and pair took .* one struct": together} {
		if findings := script(events...).Findings; assert.Len(t, findings, 1) {
			assert.Regexp(t, "^100 copies .*"+fix, findings[0].Text)
		}
	}
	assert.Empty(t, script(alone[2:]...).Findings)

	long := script(append(alone, event{Kind: timed, Object: reader, Start: 1, NS: 1e9})...)
	assert.Empty(t, long.Findings)
	assert.Contains(t, long.Document().String(), "only trace.json describes them: many-small-copies (pair).")
}

func TestWhatComesAndGoesLeavesNothing(t *testing.T) {
	p := newProcess(scriptFiles())
	for _, e := range slices.Concat(naming, loading) {
		p.handle(&e)
	}
	size := func() int {
		in := p.instances[pair]
		return len(p.streams) + len(p.busy) + len(p.marks) + len(p.stream(0, first).after) + len(p.suspicions) + len(p.threads) + len(p.copies) +
			len(p.graphs.byHandle) + len(in.module.running) + len(in.writes) + len(in.latest.earlier) + len(in.readBacks) + len(in.owners.claims)
	}
	for i := range uint64(5000) {
		stream, thread := 0x1000+16*i, i+1
		for _, e := range []event{
			{Kind: streamMade, Stream: stream}, by(thread, set(pair, stream, 0, 1)), launch(stream), {Kind: read, Object: pair, Stream: stream, Bytes: 4},
			{Kind: graphMade, Graph: stream}, {Kind: graphLaunched, Object: stream, Stream: stream}, {Kind: graphEnded, Object: stream},
			{Kind: marked, Stream: stream, Object: i}, {Kind: markAwaited, Stream: first, Object: i}, {Kind: markEnded, Object: i},
			{Kind: streamEnded, Stream: stream}, {Kind: threadEnded, Thread: thread},
		} {
			p.handle(&e)
		}
	}
	assert.Less(t, size(), 8*maxBusy)
}

// The oracle is the graph's own edges: two nodes race unless a path joins them.
func TestAGraphOrdersJustWhatItsEdgesDo(t *testing.T) {
	const graph, nodes = 0x5000, 9
	random := rand.New(rand.NewPCG(1, 2))
	races := 0
	for range 300 {
		events := []event{{Kind: graphMade, Graph: graph}}
		ends := random.Perm(nodes)[:2]
		for _, n := range random.Perm(nodes) {
			events = append(events, event{Kind: nodeFound, Graph: graph, Node: uint64(n + 1)})
			if i := slices.Index(ends, n); i >= 0 {
				work := []event{set(pair, 0, 0, 0), launch(0)}[i]
				work.Graph, work.Node = graph, uint64(n+1)
				events = append(events, work)
			}
		}
		var follows [nodes]uint
		for to := range nodes {
			for from := range to {
				if random.IntN(4) == 0 {
					follows[to] |= follows[from] | 1<<from
					events = append(events, event{Kind: edgeFound, Graph: graph, Node: uint64(to + 1), Object: uint64(from + 1)})
				}
			}
		}
		// Two launches of one graph take turns, even in different streams.
		events = append(events, event{Kind: graphLaunched, Object: graph, Stream: first}, event{Kind: graphLaunched, Object: graph, Stream: second})
		joined := follows[slices.Max(ends)]&(1<<slices.Min(ends)) != 0
		got := found(script(events...))
		assert.Equal(t, joined, len(got) == 0, "%+v", events)
		races += len(got)
	}
	assert.InDelta(t, 150, races, 100)
}

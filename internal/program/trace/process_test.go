package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// A made-up program has the constants pair, of 8 bytes, and other, and a kernel
// that reads the first half of pair. Each is known by the number of its name.
const (
	cubinID, pair, other, reader = 1, 2, 3, 4
	first, second                = 0x100, 0x200 // blocking streams
)

func script(events ...event) *recording {
	return &recording{
		Modules: map[string]recordedModule{"cubin": {
			[]cubin.Variable{{Name: "pair", Constant: true, Bytes: 8}, {Name: "other", Constant: true, Offset: 8, Bytes: 8}}, []string{"reader"},
			map[string][]sass.Use{"reader": {{Variables: []string{"pair"}, Access: sass.Fixed, Bytes: 4}}}}},
		Processes: [][]event{append([]event{
			{Kind: named, Object: cubinID, Text: "cubin"}, {Kind: named, Object: pair, Text: "pair"},
			{Kind: named, Object: other, Text: "other"}, {Kind: named, Object: reader, Text: "reader"},
			{Kind: moduleLoaded, Object: cubinID},
			{Kind: symbolFound, Object: pair, Hash: pair, Bytes: 8}, {Kind: symbolFound, Object: other, Hash: other, Bytes: 8},
		}, events...)},
	}
}

// set writes four bytes.
func set(symbol, stream, offset, value uint64) event {
	return event{Kind: wrote, Flags: async | hashed, Object: symbol, Stream: stream, Offset: offset, Bytes: 4, Hash: value}
}

func launch(stream uint64) event { return event{Kind: launched, Object: reader, Stream: stream} }

func TestRaces(t *testing.T) {
	race := []string{"stream-race pair reader"}
	for name, c := range map[string]struct {
		events []event
		want   []string
	}{
		"a write beside a kernel":    {[]event{launch(first), set(pair, second, 0, 1)}, race},
		"a kernel beside a write":    {[]event{set(pair, second, 0, 1), launch(first)}, race},
		"bytes that it never reads":  {[]event{launch(first), set(pair, second, 4, 1)}, nil},
		"the same value in each":     {[]event{set(pair, first, 0, 1), launch(first), set(pair, second, 0, 1), launch(second)}, nil},
		"the legacy stream between":  {[]event{launch(first), {Kind: barrier, Stream: legacyHandle}, set(pair, second, 0, 1)}, nil},
		"a stream that it ignores":   {[]event{{Kind: streamMade, Stream: first, Flags: nonBlocking}, launch(first), set(pair, legacyHandle, 0, 1)}, race},
		"an event recorded too soon": {[]event{{Kind: marked, Stream: first}, launch(first), {Kind: markAwaited, Stream: second}, set(pair, second, 0, 1)}, race},
		"a chain of events": {[]event{launch(first), {Kind: marked, Stream: first}, {Kind: markAwaited, Stream: 0x300},
			{Kind: marked, Stream: 0x300}, {Kind: markAwaited, Stream: second}, set(pair, second, 0, 1)}, nil},
	} {
		r := script(c.events...)
		assert.Equal(t, c.want, found(r.replay(r)), name)
	}
}

func TestAWarmUpAfterAResetIsNoLoss(t *testing.T) {
	reset := []event{{Kind: contextEnded, Flags: byReset}, {Kind: symbolFound, Object: pair, Hash: pair, Bytes: 8}}
	early, late := []event{launch(first), set(pair, first, 0, 1)}, []event{set(pair, first, 0, 1), launch(first)}
	r := script(append(append(early, reset...), early...)...)
	assert.Empty(t, found(r.replay(r)))
	r = script(append(append(late, reset...), early...)...)
	assert.Equal(t, []string{"lost-in-reset pair reader"}, found(r.replay(r)))
}

func TestAWriteAfterAContextHasEndedWasNotMeantForIt(t *testing.T) {
	const later = 9 // pair in the next context
	next := []event{{Kind: symbolFound, Context: 1, Object: later, Hash: pair, Bytes: 8}, {Kind: wrote, Context: 1, Object: later, Stream: second, Bytes: 4}}
	ended := event{Kind: contextEnded, Flags: byReset}
	r := script(launch(first), ended, next[0], next[1])
	assert.Empty(t, found(r.replay(r)))
	r = script(launch(first), next[0], next[1], ended)
	assert.Equal(t, []string{"unset-in-context pair reader"}, found(r.replay(r)))
}

// One module for each stream is a cure for a race, and all have the same names.
func TestAModuleThatIsLoadedTwiceIsNoRace(t *testing.T) {
	const twin = 9
	again := event{Kind: symbolFound, Object: twin, Hash: pair, Bytes: 8}
	r := script(again, launch(first), set(twin, second, 0, 1))
	report := r.replay(r)
	assert.Empty(t, found(report))
	assert.Contains(t, report.Document().String(), "Several modules define pair")

	r = script(event{Kind: symbolEnded, Object: pair}, again, launch(first), set(twin, second, 0, 1))
	assert.Equal(t, []string{"stream-race pair reader"}, found(r.replay(r)))
}

func TestAWriteIsUnchangedOnlyIfNothingCameBetween(t *testing.T) {
	low := set(pair, first, 0, 1)
	for want, between := range map[int64][]event{
		1: {set(pair, first, 4, 2), launch(first)},
		0: {set(pair, first, 2, 2), {Kind: touched, Object: pair}, {Kind: downloading, Stream: first}},
	} {
		for _, e := range between {
			r := script(low, e, low)
			assert.Equal(t, want, r.replay(r).Symbols[0].Unchanged, "%+v", e)
		}
	}
}

func TestManySmallCopiesGetTheFixThatFits(t *testing.T) {
	var alone, together []event
	for i := range uint64(minSmall) {
		alone = append(alone, set(pair, first, 0, i), launch(first))
		if i%2 == 0 {
			together = append(together, set(pair, first, 0, i), set(other, first, 0, i), launch(first))
		}
	}
	for fix, r := range map[string]*recording{"to pair took .* Pass the value as a kernel argument": script(alone...), "to other, pair took .* one struct": script(together...)} {
		if findings := r.replay(r).Findings; assert.Len(t, findings, 1) {
			assert.Regexp(t, "^100 copies .*"+fix, findings[0].Text)
		}
	}
	r := script(alone[2:]...)
	assert.Empty(t, r.replay(r).Findings)
}

func TestStreamsThatComeAndGoLeaveNothing(t *testing.T) {
	p := newProcess()
	for i := range uint64(1000) {
		stream := 0x1000 + 16*i
		for _, e := range []event{{Kind: streamMade, Stream: stream}, launch(stream), {Kind: marked, Stream: stream, Object: i},
			{Kind: markAwaited, Stream: first, Object: i}, {Kind: markEnded, Object: i}, {Kind: streamEnded, Stream: stream}} {
			p.handle(&e)
		}
	}
	assert.Less(t, len(p.streams)+len(p.busy)+len(p.marks)+len(p.stream(0, first).after), 10)
}

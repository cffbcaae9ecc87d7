package sharing

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/program/finding"
)

func TestASeedGivesOneProgram(t *testing.T) {
	for seed := range uint64(20) {
		assert.Equal(t, Generate(seed), Generate(seed))
		assert.NotEqual(t, Generate(seed).Want, Generate(seed+1).Want)
	}
}

func TestSeedsCoverEveryFaultAndFeature(t *testing.T) {
	faults, features := map[finding.ID]int{}, map[string]int{}
	for seed := range uint64(200) {
		p := Generate(seed)
		faults[p.Want.ID]++
		for _, feature := range p.Features {
			features[feature]++
		}
		assert.Contains(t, p.Source(), ifCorrect, "seed %d removes nothing", seed)
		assert.Contains(t, p.Want.Symbol, p.source.namespace+"::")
	}
	assert.InDelta(t, 100, faults[finding.StreamRace], 20)
	for _, fault := range otherFaults {
		assert.Positive(t, faults[fault], fault)
	}
	names := []string{sameStream, legacyRule, graphEdge, capturedWait, setAfterReset}
	for _, means := range allMeans {
		names = append(names, means.name)
	}
	for _, route := range routes {
		names = append(names, route.name)
	}
	for _, idiom := range idioms {
		names = append(names, idiom.name)
	}
	for _, name := range names {
		assert.Positive(t, features[name], name)
	}
}

func TestModelTellsPromisedWaitsFromPossibleOnes(t *testing.T) {
	named := map[string]*route{}
	for _, route := range routes {
		named[route.name] = route
	}
	blocking, nonBlocking := created[0], created[2]
	for _, c := range []struct {
		write              string
		writer, reader     stream
		promised, possible bool
	}{
		{"ToSymbol from pinned", legacy, nonBlocking, true, true},
		{"ToSymbol from pageable", legacy, nonBlocking, false, true},
		{"ToSymbol from device", legacy, nonBlocking, false, false},
		{"ToSymbol from device", legacy, blocking, true, true},
		{"MemsetAsync", perThread(1), legacy, true, true},
		{"MemsetAsync", perThread(1), perThread(2), false, false},
		{"MemsetAsync", blocking, created[1], false, false},
		{"MemsetAsync", nonBlocking, legacy, false, false},
	} {
		for waits, ordered := range map[waits]bool{promised: c.promised, possible: c.possible} {
			m, all := newModel(waits), (&symbol{words: 1}).whole()
			m.call(access{part: all, route: named[c.write], at: 1}, place{stream: c.writer})
			m.call(access{part: all, route: named["kernel that loads"]}, place{stream: c.reader})
			assert.Equal(t, ordered, len(m.races) == 0, "%+v", c)
		}
	}
}

package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench"
)

// loggedRun writes its letter for each process that it takes.
type loggedRun struct {
	letter string
	left   int
	log    *strings.Builder
}

func (r *loggedRun) Next(context.Context) bool {
	if r.left > 0 {
		r.left--
		r.log.WriteString(r.letter)
	}
	return r.left > 0
}

func TestSidesTakeTurnsAtGoingFirst(t *testing.T) {
	for want, processes := range map[string][2]int{"ABBAABBA": {4, 4}, "ABBABB": {2, 4}, "ABAA": {3, 1}} {
		var log strings.Builder
		interleave(t.Context(), &loggedRun{"A", processes[0], &log}, &loggedRun{"B", processes[1], &log})
		assert.Equal(t, want, log.String())
	}
}

func TestATightThresholdTakesMoreProcesses(t *testing.T) {
	for threshold, want := range map[float64]int{0.05: 0, 0.02: 20, 0.01: 30} {
		var a, b bench.Config
		suitThreshold(&a, &b, threshold)
		assert.Equal(t, want, a.Processes)
		assert.Equal(t, a, b)
	}
	for _, chosen := range []bench.Config{{Processes: 8}, {Quick: true}} {
		c, other := chosen, bench.Config{}
		suitThreshold(&c, &other, 0.01)
		suitThreshold(&other, &c, 0.01)
		assert.Equal(t, chosen, c)
		assert.Zero(t, other, "its further processes would have no partner")
	}
}

package bench

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
)

// planOpenings declares scripts and a steady case, which all note their process.
func planOpenings(p *Plan) {
	noteProcess := func() error { return note("processes", fmt.Sprintln(os.Getpid())) }
	for _, s := range []struct {
		name string
		end  func() error
	}{
		{"well", func() error { return nil }},
		{"untidily", func() error { return nil }},
		{"failing", func() error { return errors.New("on purpose") }},
		{"crashing", func() error { panic("on purpose") }},
	} {
		p.Add(Case{Axes: []Axis{{Key: "end", Value: s.name}}, Arm: "open", Script: &Script{Harmless: s.name != "untidily", Run: func(c *Cold) error {
			return errors.Join(noteProcess(), c.Time("open", func() error { _, err := c.Open(); return err }), s.end())
		}}})
	}
	p.Add(Case{Axes: []Axis{{Key: "end", Value: "steady"}}, Prepare: func(*Env) (Trial, error) {
		return Trial{Run: func() error { return nil }, Verify: func() error { return nil }}, noteProcess()
	}})
}

func TestOnlyAHarmlessScriptThatEndsWellSharesItsProcess(t *testing.T) {
	for _, c := range []struct {
		script, devices string
		status          result.Status
		processes       int
	}{
		{"well", "1", result.OK, 1},
		{"well", "2", result.OK, 2}, // it sees one device, and the steady cases see both
		{"untidily", "1", result.OK, 2},
		{"failing", "1", result.Failed, 2},
		{"crashing", "1", result.Failed, 2},
	} {
		m := newMischief(t, "^Opening/end=(steady|"+c.script+")")
		m.config.Processes, m.config.Emu = 1, []string{"devices=" + c.devices}
		_, cases := m.run(t.Context())
		assert.Equal(t, c.status, cases["Opening/end="+c.script].Status, c)
		require.Equal(t, result.OK, cases["Opening/end=steady"].Status, c)
		noted := strings.Fields(m.noted("processes"))
		assert.Len(t, noted, 2, "each runs once")
		assert.Len(t, slices.Compact(noted), c.processes, c)
	}
}

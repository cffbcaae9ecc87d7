package overview

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/standout"
)

func onlyControl(run *result.Run) {
	run.Cases = slices.DeleteFunc(run.Cases, func(c result.Case) bool { return c.Experiment != catalog.Control })
}

func fivePercent(string, string) float64 { return 0.05 }

func TestAFleetPassesOnlyIfEveryNodeWasJudged(t *testing.T) {
	sound := []standout.Member{node("a", 1, nil), node("e", 5, nil)}
	f := NewFleet(sound)
	assert.Contains(t, f.Title, "no node stands out")
	assert.Contains(t, written(t, f.JSON), `"passed": true`)

	for _, test := range []struct {
		extra         standout.Member
		title, remedy string
	}{
		{standout.Member{Name: "x", Waiting: "job 7 is running"}, "not checked: x (pending)", "`gpubench fleet` with the same --out"},
		{node("x", 2, otherModel), "not checked: x (too few GPUs of the same model)", "gpubench compare OLD NEW"},
		{node("x", 2, onlyControl), "not checked: x (no comparable measurements)", "the same run flags"},
	} {
		f := NewFleet(append(slices.Clone(sound), test.extra))
		assert.Empty(t, f.Alarm)
		assert.Contains(t, f.Title, test.title)
		assert.Contains(t, f.Undecided, test.remedy)
		assert.Contains(t, flatText(t, f.Text), test.remedy)
		assert.Contains(t, written(t, f.JSON), `"passed": false`)
	}
	assert.False(t, NewFleet(nil).Passed())
}

func TestAComparisonPassesOnlyIfEveryNodeWasJudged(t *testing.T) {
	type nodes = []standout.Member
	x, down := nodes{node("x", 2, nil)}, nodes{{Name: "x", Failure: "the node is down"}}
	for name, test := range map[string]struct {
		before, after nodes
		state         string
	}{
		"pending":                  {x, nodes{{Name: "x", Waiting: "job 7 is running"}}, "no new results"},
		"only in the older":        {x, nil, "no new results"},
		"only in the newer":        {nil, x, "no earlier results"},
		"down twice":               {down, down, "failed both times"},
		"another model":            {x, nodes{node("x", 2, otherModel)}, "not comparable"},
		"only the control":         {x, nodes{node("x", 2, onlyControl)}, "not comparable"},
		"one GPU faster, one anew": {nodes{standout.NewMember("x", node("x", 2, slowed).GPUs[1:])}, x, "not comparable"},
	} {
		c := Compare(append(nodes{node("a", 1, nil)}, test.before...), append(nodes{node("a", 11, nil)}, test.after...), fivePercent)
		assert.Empty(t, c.Alarm, name)
		assert.Contains(t, c.Title, "not checked: x ("+test.state, name)
		assert.Contains(t, c.Undecided, leaveOut, name)
		assert.Contains(t, written(t, c.JSON), `"passed": false`, name)
	}
	assert.False(t, Compare(nil, nil, fivePercent).Passed())
}

func TestReportsGiveTheDatesOfTheMeasurements(t *testing.T) {
	later := func(run *result.Run) {
		run.Started = time.Date(2026, time.March, 4, 7, 6, 0, 0, time.FixedZone("", 7200))
	}
	undated := func(run *result.Run) { run.Started = time.Time{} }
	before := []standout.Member{node("a", 1, nil), node("e", 5, undated)}
	after := []standout.Member{node("a", 1, later), node("e", 5, nil)}
	const day, days = "on 2026-01-02 03:04 UTC", "from 2026-01-02 03:04 UTC to 2026-03-04 05:06 UTC"
	const span = `{ "first": "2026-01-02T03:04:05Z", "last": "2026-03-04T05:06:00Z" }`

	f, c := NewFleet(after), Compare(before, after, fivePercent)
	for _, write := range []func(io.Writer) error{f.Text, f.Markdown, f.HTML} {
		assert.Contains(t, flatText(t, write), "4 GPUs measured "+days)
	}
	for _, write := range []func(io.Writer) error{c.Text, c.Markdown, c.HTML} {
		assert.Contains(t, flatText(t, write), "measured "+day+", and the newer "+days)
	}
	assert.Contains(t, flatText(t, f.JSON), `"measured": `+span)
	assert.Contains(t, flatText(t, c.JSON), `"new_measured": `+span)
	assert.Contains(t, flatText(t, c.JSON), `"old_measured": { "first": "2026-01-02T03:04:05Z"`)
	assert.NotContains(t, written(t, NewFleet(before).JSON), "0001-01-01")
}

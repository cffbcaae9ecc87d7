package overview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/standout"
	"gpubench/internal/render/document"
	"gpubench/internal/render/page/pagetest"
	"gpubench/internal/testing/synthetic"
)

// node has two GPUs. change, if set, alters the second one's run.
func node(name string, seed uint64, change func(*result.Run)) standout.Member {
	var gpus []*standout.Profile
	for ordinal := range 2 {
		run := synthetic.Small(2*seed + uint64(ordinal))
		run.Environment.DriverRelease, run.Environment.Devices[0].Ordinal = "580", ordinal
		if ordinal == 1 && change != nil {
			change(run)
		}
		gpus = append(gpus, standout.NewProfile(run))
	}
	return standout.NewMember(name, gpus)
}

func slowed(run *result.Run) {
	run.Environment.DriverRelease = "575"
	for _, c := range run.Measured(catalog.SeriesUpload, catalog.ArmToConstant) {
		for _, p := range c.Metrics[0].Processes {
			for i := range p.Steady {
				p.Steady[i] += 3000
			}
		}
	}
}

func broken(run *result.Run) {
	run.Cases[3].Status, run.Cases[3].Failure = result.Failed, &result.Failure{Message: "wrong data"}
}

func otherModel(run *result.Run) {
	slowed(run)
	run.Environment.Devices[0].Name = "Older device"
}

func sample() []standout.Member {
	return []standout.Member{node("a", 1, nil), node("b", 2, slowed), node("c", 3, broken), node("d", 4, otherModel), node("e", 5, nil),
		{Name: "f", Failure: "the node is down"}, {Name: "g", Waiting: "job 7 is running"}}
}

func written(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	require.NoError(t, write(&out))
	return out.String()
}

func flatText(t *testing.T, write func(io.Writer) error) string {
	return strings.Join(strings.Fields(written(t, write)), " ")
}

func TestEachNodeHasItsStatusAndReason(t *testing.T) {
	f := NewFleet(sample())
	var data struct {
		Emulated bool
		Nodes    []struct{ Name, Status, Reason string }
	}
	require.NoError(t, json.Unmarshal([]byte(written(t, f.JSON)), &data))
	assert.True(t, data.Emulated)
	require.Len(t, data.Nodes, 7)
	for i, want := range []string{
		`^a ok $`,
		`^b stands-out \[emulated\] b GPU 1 stands out among 9 GPUs.* \(Answer/symbol-vs-memcpy\) is [34][.\d]* µs.* driver 575 \(most common: 580\)\.$`,
		`^c failed GPU 1: 1 of \d+ cases failed.*wrong data$`,
		`^d not-compared the fleet has only 1 GPU of this model \(Older device`, `^e ok $`, `^f failed the node is down$`, `^g pending job 7 is running$`,
	} {
		assert.Regexp(t, want, data.Nodes[i].Name+" "+data.Nodes[i].Status+" "+data.Nodes[i].Reason)
	}
	assert.Equal(t, "b stands out; c and f failed", f.Alarm)
	for _, write := range []func(io.Writer) error{f.Text, f.Markdown, f.HTML} {
		for _, want := range []string{"7 nodes: 2 ok, 1 stands out, 2 failed, 1 pending, 1 not compared", "b GPU 1", "job 7 is running", "Older device", "not measured on a GPU"} {
			assert.Contains(t, flatText(t, write), want)
		}
	}
}

func TestFleetsAreComparedNodeByNode(t *testing.T) {
	before := []standout.Member{node("a", 11, slowed), node("b", 12, nil), node("c", 13, nil), node("d", 14, nil), node("e", 15, nil),
		node("f", 16, nil), node("g", 17, nil), node("h", 18, nil), node("i", 19, nil)}
	after := append(sample(), standout.NewMember("h", node("h", 8, nil).GPUs[:1]), node("j", 9, nil))
	threshold := func(string, string) float64 { return 0.05 }
	c := Compare(before, after, threshold)
	verdicts := map[string]Verdict{}
	for _, n := range c.data.Nodes {
		verdicts[n.Name] = n.Verdict
	}
	assert.Equal(t, map[string]Verdict{"a": Improved, "b": Regressed, "c": Broke, "d": NotCompared, "e": Same, "f": Broke,
		"g": NotCompared, "h": Broke, "i": NotCompared, "j": NotCompared}, verdicts)
	assert.Equal(t, "b regressed; c, f and h failed", c.Alarm)
	assert.Contains(t, flatText(t, c.Text), "Its set-up changed: driver 575 (before: 580).")
	assert.Contains(t, written(t, c.JSON), `"passed": false`)

	assert.True(t, Compare(before[1:2], after[1:2], func(string, string) float64 { return 10 }).Passed())
}

func TestAnyNumberOfFailuresFitsAComment(t *testing.T) {
	var members []standout.Member
	for i := range 300 {
		members = append(members, standout.Member{Name: fmt.Sprint("n", i), Failure: fmt.Sprint(i, strings.Repeat("*", 3000))})
	}
	assert.LessOrEqual(t, len(written(t, NewFleet(members).Markdown)), document.CommentBytes)
	assert.Contains(t, flatText(t, NewFleet(members).Text), "more rows, left out to fit")
}

func TestSavingSparesOtherPeoplesFiles(t *testing.T) {
	dir, f := t.TempDir(), NewFleet(sample()[5:])
	require.NoError(t, f.Save(dir))
	require.NoError(t, f.Save(dir))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "fleet.json"), []byte("{}"), 0o600))
	assert.ErrorContains(t, f.Save(dir), "not written by gpubench")
}

func TestTextStaysTextOnAPageThatFitsAPhone(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)>\x1b[2J"
	members := slices.Concat(sample(), []standout.Member{{Name: hostile, Failure: hostile}, node(hostile+strings.Repeat("w", 90), 6, func(run *result.Run) {
		slowed(run)
		run.Environment.CPU = hostile
	})})
	f := NewFleet(members)
	for _, write := range []func(io.Writer) error{f.Text, f.Markdown, f.HTML, f.JSON} {
		assert.NotContains(t, written(t, write), "\x1b")
	}
	var html bytes.Buffer
	require.NoError(t, f.HTML(&html))
	assert.NotContains(t, html.String(), "<img")
	pagetest.Open(t, html.Bytes()).AssertSound(t)
}

package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/sass"
	"gpubench/internal/render/page/pagetest"
)

func recorded(t *testing.T, name string) *recording {
	encoded, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	require.NoError(t, err)
	r := new(recording)
	require.NoError(t, json.Unmarshal(encoded, r))
	return r
}

func (r *recording) replay(from files) *Report {
	var processes []*process
	for _, events := range r.Processes {
		p := newProcess()
		for _, e := range events {
			p.handle(&e)
		}
		processes = append(processes, p)
	}
	report := &Report{Command: []string{"./program"}, WallNS: r.WallNS}
	analyse(report, processes, from)
	return report
}

// found lists the findings as "id symbol kernel".
func found(r *Report) (all []string) {
	for _, f := range r.Findings {
		all = append(all, fmt.Sprintf("%s %s %s", f.ID, f.Symbol, f.Kernel))
	}
	return all
}

func TestRecordedRuns(t *testing.T) {
	for name, want := range map[string][]string{
		"horner":          {"unchanged-copy coefficients "},
		"cupy":            {"unchanged-copy weights "},
		"race":            {"stream-race tag report"},
		"pipeline":        {"stream-race tag read_tag"},
		"reset":           {"lost-in-reset scale ", "first-call scale "},
		"wrong-arch":      {"failed-copy taps "},
		"one-context-set": {"unset-in-context tag read_tag"},
		"routes":          {"failed-copy slots ", "unchanged-copy physics::gravity<float> ", "unchanged-copy limit "},
		"ordered":         nil,
		"reset-and-set":   nil,
		"graph":           nil,
	} {
		r := recorded(t, name)
		assert.Equal(t, want, found(r.replay(r)), name)
	}
}

func TestCopiesAreCountedByEveryRoute(t *testing.T) {
	r := recorded(t, "routes")
	got := map[string][4]int64{}
	for _, s := range r.replay(r).Symbols {
		got[s.Name] = [4]int64{s.Writes, s.Unchanged, s.Reads, s.Failed}
	}
	assert.Equal(t, map[string][4]int64{
		"counter": {3, 0, 3, 0}, // a kernel changes it between the copies
		"other":   {3, 0, 0, 0}, // and cudaMemset this one
		"tag":     {3, 0, 0, 0}, // its source is on the device
		"limit":   {3, 2, 0, 0}, "physics::gravity<float>": {3, 2, 0, 0}, "slots": {0, 0, 0, 1},
	}, got)
}

func TestWaitingForKernelsIsNotBlamedOnCopies(t *testing.T) {
	r := recorded(t, "horner")
	report := r.replay(r)
	assert.Regexp(t, `^99 of 100 copies .* 16.5 ms .* up to 16.1 ms of waiting for kernels`, report.Findings[0].Text)
	assert.InEpsilon(t, 161e3, report.Kernels[0].DeviceNS/report.Kernels[0].Launches, 0.01)
}

// The correct program is correct by its waits: without any one kind of them it has a race.
func TestEachKindOfWaitIsNeeded(t *testing.T) {
	for _, wait := range []kind{streamDone, contextDone, markAwaited, markDone} {
		r := recorded(t, "ordered")
		r.Processes[0] = slices.DeleteFunc(r.Processes[0], func(e event) bool { return e.Kind == wait })
		assert.Contains(t, found(r.replay(r)), "stream-race tag read_tag", "without kind %d", wait)
	}
}

type noCuobjdump struct{ *recording }

func (r noCuobjdump) module(cubin string) (*module, error) {
	m, err := r.recording.module(cubin)
	m.uses = func() (map[string][]sass.Use, error) { return nil, errors.New("cuobjdump was not found") }
	return m, err
}

func TestWithoutCuobjdumpNothingIsGuessed(t *testing.T) {
	r := recorded(t, "race")
	report := r.replay(noCuobjdump{r})
	assert.Empty(t, report.Findings)
	assert.Contains(t, report.Document().String(), "Races, unset symbols")

	r = recorded(t, "horner")
	report = r.replay(noCuobjdump{r})
	assert.Equal(t, []string{"unchanged-copy coefficients "}, found(report))
	assert.Empty(t, report.Notes)
}

func TestNamesStayTextInEveryOutput(t *testing.T) {
	r := recorded(t, "routes")
	report := r.replay(r)
	const hostile = "<img src=x onerror=alert(1)>\x1b[2J"
	report.Command, report.Symbols[0].Name, report.Kernels[0].Name, report.Findings[0].Text = []string{hostile}, hostile, hostile, hostile
	report.Findings[0].Symbol, report.Notes, report.Devices = hostile, []string{hostile}, []string{hostile}
	var html, encoded bytes.Buffer
	require.NoError(t, errors.Join(report.Document().HTML(&html), report.JSON(&encoded)))
	assert.NotContains(t, report.Document().String()+html.String()+encoded.String(), "\x1b")
	assert.NotContains(t, html.String(), "<img")
	pagetest.Open(t, html.Bytes()).AssertSound(t)
}

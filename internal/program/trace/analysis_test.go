package trace

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
	"gpubench/internal/program/sass"
	"gpubench/internal/render/page/pagetest"
)

func replayed(t *testing.T, program, run string) *Report {
	r := recorded(t, program)
	return r.Runs[run].replay(r)
}

func TestCopiesAreCountedByEveryRoute(t *testing.T) {
	got := map[string][4]int64{}
	for _, s := range replayed(t, "scenes", "routes").Symbols {
		got[s.Name] = [4]int64{s.Writes, s.Unchanged, s.Reads, s.Failed}
	}
	assert.Equal(t, map[string][4]int64{
		"counter": {3, 0, 3, 0}, // a kernel changes it between the copies
		"other":   {3, 0, 0, 0}, // and cudaMemset this one
		"tag":     {3, 0, 0, 0}, // its source is on the device, and changes
		"limit":   {3, 2, 0, 0}, "physics::gravity<float>": {3, 2, 0, 0}, "slots": {0, 0, 0, 1},
	}, got)
}

func TestNeededCopiesAreNotCalledUnchanged(t *testing.T) {
	for _, run := range [][2]string{{"hidden-writes", "hidden-writes"}, {"late-source", "late-source"}, {"scenes", "captured-copy"}, {"scenes", "signals"}} {
		report := replayed(t, run[0], run[1])
		require.NotEmpty(t, report.Symbols)
		for _, s := range report.Symbols {
			assert.Zero(t, s.Unchanged, "%s in %s", s.Name, run[1])
		}
	}
}

func TestAFindingGivesItsCause(t *testing.T) {
	for program, want := range map[string]string{
		"wrong-size":        `asks for 648 bytes at offset 0, and weights has 72 bytes(?s:.*)Only 8 of the 32 bytes of offsets`,
		"address-of-symbol": `given the address of limits(?s:.*)given the name of limits`,
		"extern-pointer":    `Build with -rdc=true`,
		"wrong-arch":        `no code for this GPU`,
		"header-copy":       `setup.cu:3 in set_gain writes one variable called gain, and sum_elsewhere \(launched at main.cu:10 in main\) uses another`,
		"race":              `race.cu:13 in main writes tag, and report \(launched at race.cu:15 in main\) reads it`,
	} {
		var texts string
		for _, f := range replayed(t, program, program).Findings {
			texts += f.Text + "\n"
		}
		assert.Regexp(t, want, texts)
	}
}

func TestWhatWasNotCheckedIsSaid(t *testing.T) {
	for scene, want := range map[string]string{
		"wait-for-value": "cuStreamWaitValue32", "fault": "A kernel faulted with cudaErrorIllegalAddress",
		"signals": "mailbox is polled", "few-taps": "Only 12 of the 32 bytes of taps", "ordered": "parts of slots",
	} {
		assert.Regexp(t, "No findings(?s:.*)Not checked:.*"+want, replayed(t, "scenes", scene).Document().String())
	}
	assert.Empty(t, replayed(t, "scenes", "reset-and-set").Unchecked)
}

func TestWaitingForKernelsIsNotBlamedOnCopies(t *testing.T) {
	report := replayed(t, "horner", "horner")
	s, k := report.Symbols[0], report.Kernels[0]
	assert.Equal(t, []int64{100, 99}, []int64{s.Copies, s.Unchanged})
	assert.InEpsilon(t, k.DeviceNS, s.WaitNS, 0.05)
	assert.InDelta(t, 10e3, (s.HostNS-s.SetupNS-s.WaitNS)/99, 5e3, "a copy's own time, beside a kernel of 160 µs")
	assert.Equal(t, finding.SlowRead, report.Findings[0].ID)
	assert.Equal(t, finding.FirstCall, replayed(t, "reset", "reset").Minor[0].ID)
}

// The correct program is correct by its waits: without any one kind of them it has a race.
func TestEachKindOfWaitIsNeeded(t *testing.T) {
	for _, wait := range []kind{streamDone, contextDone, markAwaited, markDone} {
		r := recorded(t, "scenes")
		run := r.Runs["ordered"]
		run.Processes[0] = slices.DeleteFunc(run.Processes[0], func(e event) bool { return e.Kind == wait })
		assert.Contains(t, found(run.replay(r)), "stream-race tag read_tag", "without kind %d", wait)
	}
}

type noCuobjdump struct{ *recording }

func (noCuobjdump) effects(string, []string) (sass.Effects, error) {
	return sass.Effects{}, errors.New("cuobjdump was not found")
}

func TestWithoutCuobjdumpNothingIsGuessed(t *testing.T) {
	r := recorded(t, "header-copy")
	report := r.Runs["header-copy"].replay(noCuobjdump{r})
	assert.Empty(t, report.Findings)
	assert.Contains(t, report.Document().String(), "Races, unset symbols")

	r = recorded(t, "horner")
	assert.Contains(t, found(r.Runs["horner"].replay(noCuobjdump{r})), "unchanged-copy coefficients ")
}

func TestNamesStayTextInEveryOutput(t *testing.T) {
	report := replayed(t, "scenes", "routes")
	const hostile = "<img src=x onerror=alert(1)>\x1b[2J"
	report.Command, report.Symbols[0].Name, report.Kernels[0].Name = []string{hostile}, hostile, hostile
	report.Unchecked, report.Devices = []string{hostile}, []string{hostile}
	for _, f := range []*finding.Finding{&report.Findings[0], &report.Minor[0]} {
		f.Symbol, f.Text, f.File, f.Function = hostile, hostile, hostile, hostile
	}
	var html, encoded bytes.Buffer
	require.NoError(t, errors.Join(report.Document().HTML(&html), report.JSON(&encoded)))
	assert.NotContains(t, report.Document().String()+html.String()+encoded.String(), "\x1b")
	assert.NotContains(t, html.String(), "<img")
	p := pagetest.Open(t, html.Bytes())
	p.AssertSound(t)
	t.Run("downloads", func(t *testing.T) { assertDownloads(t, p) })
}

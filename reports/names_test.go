package reports

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/render/chart"
)

func TestRunsAreNamedByWhatDiffers(t *testing.T) {
	runs := []*result.Run{ownRun(), ownRun(), ownRun()}
	names := func() string {
		full, short := runNames(runs)
		return strings.Join(full, "; ") + " | " + strings.Join(short, "; ")
	}
	assert.Equal(t, "run 1; run 2; run 3 | run 1; run 2; run 3", names())
	runs[0].Name, runs[1].Name, runs[2].Name = "mon", "tue", "wed"
	assert.Equal(t, "mon; tue; wed | mon; tue; wed", names())
	runs[0].Environment.DriverRelease, runs[1].Environment.DriverRelease, runs[2].Environment.DriverRelease = "550", "575", "575"
	assert.Equal(t, "driver 550, mon; driver 575, tue; driver 575, wed | mon; tue; wed", names())
	runs[2].Environment.DriverRelease = "580"
	assert.Equal(t, "driver 550; driver 575; driver 580 | driver 550; driver 575; driver 580", names())
}

func TestABackEndIsNamedThoughTheCardsDifferToo(t *testing.T) {
	g := galleryOf(t, recorded(t, "h200"), recorded(t, "opencl"))
	for i, want := range []string{"NVIDIA H200, cuda", "NVIDIA H100 80GB HBM3, opencl"} {
		assert.Equal(t, want, g.runs[i].name)
		assert.Equal(t, want, g.runs[i].shortName)
	}
	assert.Equal(t, "NVIDIA H200 · cuda back end", g.byAnswer[g.questions[0]][0].Source, "a picture names only the runs in it")
	assert.Equal(t, "A start, phase by phase, with lazy loading", g.sheetOf("phases").title)
}

func TestTwoBackEndsOnOneH100(t *testing.T) {
	runs := []*result.Run{recorded(t, "default"), recorded(t, "opencl")}
	g := galleryOf(t, runs...)
	for _, q := range g.questions {
		for _, a := range q.replies {
			assert.False(t, strings.Contains(q.Question, "cuda") && a.run.Environment.Backend == "opencl", q.Question)
		}
	}
	latency := bodyOf[chart.Lines](t, g, "read-latency-constant.png")
	require.Len(t, latency.Lines, 2)
	assert.Equal(t, "time per load", latency.Y.Label)
	for _, line := range latency.Lines {
		assert.InDelta(t, 18, line.Points[0].Y, 5, line.Label)
	}
	assert.Contains(t, g.panelOf("symbol-first").title, "starts with cudaMemcpyToSymbol to __constant__ / clEnqueueWriteBuffer")
	assert.NotRegexp(t, `\b[Rr]uns? [12]\b`, written(t, Text, runs...))
}

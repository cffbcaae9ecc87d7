package reports

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/render/chart"
	"gpubench/internal/testing/synthetic"
)

func bodyOf[T chart.Body](t *testing.T, g *gallery, file string) T {
	i := slices.IndexFunc(g.all, func(p *picture) bool { return p.file == file })
	require.GreaterOrEqual(t, i, 0, file)
	body, ok := g.all[i].Body.(T)
	require.True(t, ok, file)
	return body
}

func TestTheAnswersPicturesComeFirst(t *testing.T) {
	g := galleryOf(t, recorded(t, "costs"))
	var files []string
	next := 0
	for _, q := range g.questions {
		require.Same(t, g.all[next], g.byAnswer[q][0])
		files = append(files, g.all[next].file)
		next += len(g.byAnswer[q])
	}
	assert.Equal(t, []string{"1-symbol-vs-memcpy.png", "2-first-call.png", "3-const-vs-global.png", "4-const-cache.png",
		"5-divergence.png", "6-broadcast.png", "7-update-filling.png", "8-read-latency.png"}, files)
}

func TestPicturesOfAnH100(t *testing.T) {
	g := galleryOf(t, recorded(t, "default"))
	titles := map[string]string{}
	for _, p := range g.all {
		titles[p.file] = p.Title
		assert.LessOrEqual(t, len(p.file), 40, p.file)
	}
	assert.Equal(t, "Upload from pinned memory: synchronous, until the call returns", titles["copy-upload-pinned-return.png"])

	extra := bodyOf[chart.Lines](t, g, "1-symbol-vs-memcpy.png")
	require.Len(t, extra.Lines, 2)
	assert.Equal(t, []chart.Mark{{X: 4096, Label: "4 KiB: +470 ns"}}, extra.Marks)
	assert.InDelta(t, 470, extra.Lines[0].Points[2].Y, 1)
	assert.InDelta(t, 58, extra.Lines[1].Points[2].Y, 1, "the saved address")
	assert.InDelta(t, 0.05*8420, extra.Reference.Band[2].High, 1)

	reads := bodyOf[chart.Lines](t, g, "7-read-latency.png").Lines[0].Points
	assert.InDelta(t, 0.878, reads[0].Y, 0.001)
	assert.InDelta(t, 64<<10, reads[len(reads)-1].X, 0, "it ends where constant memory does")
	assert.Less(t, len(bodyOf[chart.Lines](t, g, "6-update.png").Lines), len(bodyOf[chart.Lines](t, g, "update.png").Lines))
}

func TestTheRulesAreDrawnAndTabled(t *testing.T) {
	run := recorded(t, "costs")
	g := galleryOf(t, run)
	plot := bodyOf[chart.Lines](t, g, "3-const-vs-global.png")
	require.Len(t, plot.Lines, 3)
	assert.Equal(t, []chart.Mark{{X: 256, Label: "in a loop, constant is faster up to 256 B"}}, plot.Marks)
	for _, p := range plot.Lines[1].Points {
		assert.Equal(t, p.X <= 256, p.Y < 1, "the loop at %v B", p.X)
	}
	assert.NotEmpty(t, bodyOf[chart.Lines](t, g, "7-update-pipelined.png").Lines)
	assert.Len(t, bodyOf[chart.Lines](t, galleryOf(t, run, run), "3-const-vs-global.png").Lines, 2)

	page := written(t, HTML, run)
	assert.Regexp(t, `(?s)global memory\?</h3>\n<p class="headline">[^<]*</p>\n<figure class="table".*?up to 256 B`, page, "no one word sums up the rules")
	assert.Regexp(t, `reach my kernel\?</h3>\n<p class="headline">For a kernel`, page, "the way to use leads, and not its time")
	assert.Regexp(t, `uniform cache 5 59 256 B 64 B 64 B 4`, flowing(t, run))
}

func TestPlotsShowWhatWasPlanted(t *testing.T) {
	g := galleryOf(t, synthetic.Small(1))
	assert.InDelta(t, 1000, bodyOf[chart.Lines](t, g, "1-symbol-vs-memcpy.png").Lines[0].Points[0].Y, 250)
	assert.Equal(t, []chart.Mark{{X: 2048, Label: "constant 2 KiB"}}, bodyOf[chart.Lines](t, g, "read-latency.png").Marks)
	assert.InEpsilon(t, 9e7, bodyOf[chart.Rows](t, g, "coldstart-phases.png").Rows[1].Value, 0.03)
	spread := bodyOf[chart.Rows](t, g, "copy-upload-samples.png").Rows[0]
	assert.Len(t, spread.Samples, 6*24)
	assert.InEpsilon(t, 9410, spread.Value, 0.02)
}

func TestSettlingIsDrawnCallByCall(t *testing.T) {
	run := synthetic.Small(1)
	for _, c := range run.Cases {
		if c.Arm == catalog.ArmSteady {
			c.Name, c.Arm = c.Name+"/settling", catalog.ArmSettling
			run.Cases = append(run.Cases, c)
		}
	}
	lines := bodyOf[chart.Lines](t, galleryOf(t, run), "2-first-call-settling.png").Lines
	require.Len(t, lines, 2)
	for i, want := range []float64{24000, 8000} {
		assert.InEpsilon(t, want, lines[0].Points[i].Y, 0.05)
	}
}

func TestAnArmKeepsItsOwnColour(t *testing.T) {
	g := galleryOf(t, synthetic.Full(1))
	for _, e := range g.entries {
		for _, other := range e.panel.arms {
			assert.Equal(t, other == e.arm, g.styles[other.id] == g.styles[e.arm.id], e.Name)
		}
	}
}

func TestTheNaiveProgramsColourEachCallAlike(t *testing.T) {
	run := synthetic.Small(1)
	for _, c := range run.Cases {
		if c.Series == catalog.SeriesSymbolFirst {
			c.Name, c.Series = c.Name+"/other", catalog.SeriesMemcpyFirst
			run.Cases = append(run.Cases, c)
		}
	}
	g := galleryOf(t, run)
	const symbolStyle, bufferStyle = 0, 1
	for series, want := range map[string][2]chart.Style{
		catalog.SeriesSymbolFirst: {symbolStyle, bufferStyle}, catalog.SeriesMemcpyFirst: {bufferStyle, symbolStyle},
	} {
		assert.Equal(t, want[0], bodyOf[chart.Rows](t, g, "coldstart-"+series+".png").Rows[0].Style)
		assert.Equal(t, want[1], g.style(&sheet{sheetKey: sheetKey{series: series}}, &arm{id: catalog.ArmSecond}))
	}
}

// threeArms sweeps three arms over two device counts. The last has the given samples.
func threeArms(last ...float64) *result.Run {
	run := ownRun()
	model := run.Cases[0]
	run.Cases = nil
	for i := range 6 {
		c := model
		c.Name, c.Arm, c.X = fmt.Sprint(i), fmt.Sprint("arm", i/2), result.Sweep{Key: "devices", Value: 1 + i%2}
		if i/2 == 2 {
			c.Metrics = []result.Metric{{Unit: result.TimeUnit, Processes: []result.Samples{{Steady: last}}}}
		}
		run.Cases = append(run.Cases, c)
	}
	return run
}

func TestOneSlowArmDoesNotFlattenTheRest(t *testing.T) {
	for slowest, want := range map[float64]chart.Scale{3000: chart.FromZero, 50_000: chart.Log} {
		assert.Equal(t, want, bodyOf[chart.Lines](t, galleryOf(t, threeArms(slowest)), "memset-fill.png").Y.Scale)
	}
}

func TestAnArmWithFewSamplesLeavesTheOthersTheirHistograms(t *testing.T) {
	run := threeArms(1000, 1001)
	assert.Len(t, bodyOf[chart.Rows](t, galleryOf(t, run), "memset-fill-samples.png").Rows, 2)
	assert.Contains(t, written(t, HTML, run), "Left out: 1 case")
}

func TestAPictureSaysWhatItLacks(t *testing.T) {
	run := threeArms(1000)
	assert.Equal(t, linesNote, galleryOf(t, run).all[0].Note)
	for i := range 4 {
		run.Cases[i].Status = result.Failed
	}
	assert.Equal(t, "Each value is a median across processes. There were too few processes for confidence intervals. Left out: 4 cases that failed.", galleryOf(t, run).all[0].Note)
}

func TestAnUndeclaredAxisGetsALineForEachValue(t *testing.T) {
	run := ownRun()
	model := run.Cases[0]
	run.Cases = nil
	for i := range 4 {
		c := model
		c.X = result.Sweep{Key: "blocks", Value: 2 - i%2}
		c.Name = fmt.Sprintf("Memset/streams=%d/blocks=%d", i/2, c.X.Value)
		run.Cases = append(run.Cases, c)
	}
	lines := bodyOf[chart.Lines](t, galleryOf(t, run), "memset-fill.png").Lines
	require.Len(t, lines, 2)
	assert.Equal(t, "a plain fill streams=1", lines[1].Label)
	assert.Equal(t, []chart.Point{{X: 1, Y: 1080, Low: 1050, High: 1110}, {X: 2, Y: 1080, Low: 1050, High: 1110}}, lines[1].Points)
}

func TestPlotsPastTheLimitAreCounted(t *testing.T) {
	run := ownRun()
	c := run.Cases[0]
	c.Metrics = []result.Metric{{Unit: "x", Processes: []result.Samples{{Steady: []float64{1}}}}}
	run.Cases = nil
	for i := range maxPlots + 2 {
		c.Name, c.Panel = fmt.Sprint(i), fmt.Sprint(i)
		run.Cases = append(run.Cases, c)
	}
	assert.Contains(t, written(t, HTML, run), "2 more are not drawn")
}

func folder(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	for _, pattern := range []string{"*.*", "plots/*"} {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			files[filepath.Base(path)] = string(data)
		}
	}
	return files
}

func TestWriteReplacesOnlyItsOwnFiles(t *testing.T) {
	dir, fresh, earlier := filepath.Join(t.TempDir(), "new", "out"), t.TempDir(), ownRun()
	earlier.Cases[0].Series = "earlier"
	require.NoError(t, Write(dir, earlier))
	kept := folder(t, dir)["memset-earlier.png"]
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plots", "kept.png"), []byte(kept), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plots", "notes.txt"), []byte("mine"), 0o600))

	require.NoError(t, Write(dir, ownRun()))
	require.NoError(t, Write(fresh, ownRun()))
	want := folder(t, fresh)
	want["kept.png"], want["notes.txt"] = kept, "mine"
	assert.True(t, assert.ObjectsAreEqual(want, folder(t, dir)))

	file, err := os.Open(filepath.Join(dir, "plots", "memset-fill.png"))
	require.NoError(t, err)
	_, err = png.Decode(file)
	assert.NoError(t, err)
	assert.NoError(t, file.Close())
}

func TestWriteRefusesToReplaceAnotherFile(t *testing.T) {
	for _, name := range []string{"report.html", "plots/memset-fill.png"} {
		dir := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "plots"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		assert.ErrorContains(t, Write(dir, ownRun()), "was not written by gpubench")
		assert.Equal(t, map[string]string{filepath.Base(name): "mine"}, folder(t, dir))
	}
}

func TestAPlotShowsTheSizeOfItsAnswer(t *testing.T) {
	run := synthetic.Small(1)
	for i, c := range run.Cases {
		if c.Series == catalog.SeriesUpload && c.X.Value == 4096 {
			run.Cases[i].X.Value = 8192 // nearer by ratio than the 1024 that is nearer by difference
		}
	}
	g := galleryOf(t, run)
	assert.Contains(t, g.questions[0].Text, "copies of 1 KiB")
	assert.InEpsilon(t, 9102, bodyOf[chart.Rows](t, g, "copy-upload-samples.png").Rows[0].Value, 0.02)
}

func TestARunOfOneSizeShowsTheExtraTimeAsRows(t *testing.T) {
	g := galleryOf(t, recorded(t, "busy-neighbour"))
	rows := bodyOf[chart.Rows](t, g, "1-symbol-vs-memcpy.png").Rows
	require.Len(t, rows, 2)
	assert.InDelta(t, *g.questions[0].Value, rows[0].Value, 1)
	assert.InDelta(t, *g.questions[0].High, rows[0].High, 1)
	assert.Contains(t, rows[1].Label, "saved address")
}

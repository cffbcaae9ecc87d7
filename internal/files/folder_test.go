package files

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func plant(t *testing.T, f *Folder, file File, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(f.PathOf(file)), 0o700))
	require.NoError(t, os.WriteFile(f.PathOf(file), []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

const ownResults = `{"format":"gpubench-results","version":1}`

func TestAFileThatLooksAlikeIsNeitherReplacedNorRemoved(t *testing.T) {
	for _, test := range []struct {
		file    File
		content string
	}{
		{Results, ""},
		{Results, `{"format": "other", "note": "gpubench-results"}`},
		{Results, `{"copy": ` + ownResults + `}`},
		{Benchmarks, "goos: linux\ngoarch: amd64\npkg: mine\nBenchmarkA 1 1 ns/op\n"},
		{Benchmarks, "backend: emu\ndevice: x\nnumbers: emulated\ngoos: linux\ngoarch: amd64\npkg: gpubench/bench\ncpu: x\n"},
		{Summary, "## Regression\n\nWe found one with gpubench.\n"},
		{Summary, "## Nothing was judged\n\nThe jury left.\n\nMore follows.\n"},
		{Summary, "## Release 2\n\n- New: a faster copy\n\n**Thanks**\n"},
		{CompareMarkdown, "# Notes\n\n## Regression\n\n- Old: a\n- New: b\n- Threshold: 5%\n"},
		{CompareJSON, `{"passed": true, "rows": []}`},
		{HistoryPage, "<!doctype html><title>gpubench</title>"},
		{Fleet, `{"format": "gpubench-fleet-jobs"}`},
		{Trace, `{"traceEvents": [], "kernels": []}`},
		{TunePatch, "--- a/a.cu\n+++ b/a.cu\n"},
	} {
		f := &Folder{Path: t.TempDir()}
		plant(t, f, test.file, test.content)
		want := f.PathOf(test.file) + " was not written by gpubench"
		_, err := Prepare(f.Path, true, test.file)
		assert.ErrorContains(t, err, want, test.content)
		assert.ErrorContains(t, f.WriteBytes(test.file, nil), want, test.content)
		assert.ErrorContains(t, f.Remove(test.file), want, test.content)
		assert.Equal(t, test.content, read(t, f.PathOf(test.file)))
	}
}

func TestTheSummariesOfEveryReleaseAreKnown(t *testing.T) {
	for _, content := range []string{
		"## Nothing was measured\n\nThe log says why, and gpubench doctor says what the runner lacks.\n\n",
		"## No baseline yet\n\nThere is nothing to compare this run with. Its figures are in report.html.\n\nThis run is now the baseline.\n\n",
		"## The run could not be compared with the baseline\n\nThe log says why. After a change of GPU or back end, accept a new baseline.\n\n",
		"## Nothing was judged\n\nno CUDA device is visible\n",
		"## Regression: 1 regressed\n\n- Old: a\n- New: b\n- Threshold: 5%\n\n> A note.\n\n",
		"## No baseline yet: 4 added\n\n> This run is now the baseline.\n\n- New: this run\n\n**Added (4)**\n",
		"## No baseline yet: 4 added\n\n- New: this run\n\n> This run is now the baseline.\n\n**Added (4)**\n",
		"## Regression: 1 regressed\n\n> A note.\n\n- Old: a\n- New: b\n- Threshold: 5%\n",
	} {
		assert.True(t, Summary.Mark("", strings.NewReader(content)), content)
	}
}

func TestALinkIsLeftAloneWhereverItLeads(t *testing.T) {
	own := &Folder{Path: t.TempDir()}
	plant(t, own, Results, ownResults)
	absent := filepath.Join(own.Path, "absent")
	for _, target := range []string{own.PathOf(Results), absent} {
		f := &Folder{Path: t.TempDir()}
		if err := os.Symlink(target, f.PathOf(Results)); err != nil {
			t.Skip("this system makes no links:", err)
		}
		assert.ErrorContains(t, f.WriteBytes(Results, nil), "is a link")
		assert.ErrorContains(t, f.Remove(Results), "is a link")
	}
	assert.Equal(t, ownResults, read(t, own.PathOf(Results)))
	assert.NoFileExists(t, absent)
}

func TestRemoveDeletesNothingIfOneFileIsForeign(t *testing.T) {
	f := &Folder{Path: t.TempDir()}
	plant(t, f, Results, ownResults)
	plant(t, f, Summary, "mine")
	require.Error(t, f.Remove(Results, Summary))
	assert.FileExists(t, f.PathOf(Results))

	require.NoError(t, f.Remove(Results, Benchmarks))
	assert.NoFileExists(t, f.PathOf(Results))
}

func TestAPatchIsKnownByTheReportThatHoldsIt(t *testing.T) {
	f := &Folder{Path: t.TempDir()}
	plant(t, f, Tune, `{"format": "gpubench-tune", "variants": [{"patch": "--- a/a.cu\n+// caf\ufffd\n"}]}`)
	plant(t, f, TunePatch, "--- a/a.cu\n+// edited\n")
	require.ErrorContains(t, f.Remove(TunePatch), "was not written by gpubench")

	plant(t, f, TunePatch, "--- a/a.cu\n+// caf\xe9\n")
	require.NoError(t, f.Remove(TunePatch))
	assert.NoFileExists(t, f.PathOf(TunePatch))
}

func TestOnlyAForeignPlotWithALikelyNameIsInTheWay(t *testing.T) {
	f, names := &Folder{Path: t.TempDir()}, regexp.MustCompile(`^copy`)
	require.NoError(t, f.CheckPlots(names))
	image := func() ([]byte, error) { return bytes.Repeat([]byte{1}, 2*pngHeaderBytes), nil }
	require.NoError(t, f.WriteReport([]byte(Generator), []Plot{{"copy.png", image}}, nil))
	plant(t, f, plotFile("holiday.png"), "mine")
	require.NoError(t, f.CheckPlots(names))

	plant(t, f, plotFile("copy-2.png"), "mine")
	assert.ErrorContains(t, f.CheckPlots(names), "copy-2.png was not written by gpubench")
}

func TestSetAsideLosesNothing(t *testing.T) {
	f, log := &Folder{Path: t.TempDir()}, File{Name: "n.log"}
	stem := filepath.Join(f.Path, "n.earlier")
	require.NoError(t, SetAside(f.PathOf(log), stem, ".log"))
	for _, content := range []string{"first", "second"} {
		plant(t, f, log, content)
		require.NoError(t, SetAside(f.PathOf(log), stem, ".log"))
	}
	assert.NoFileExists(t, f.PathOf(log))
	assert.Equal(t, "first", read(t, stem+".log"))
	assert.Equal(t, "second", read(t, stem+"-2.log"))
}

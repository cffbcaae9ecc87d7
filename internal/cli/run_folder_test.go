package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
)

func runWith(seed uint64) *result.Run {
	return &result.Run{
		Format: result.Format, Version: result.Version, Seed: seed, Emulated: true, Environment: result.Environment{Backend: "emu"},
		Cases: []result.Case{{Name: "Copy/size=4B", Experiment: "Copy", Status: result.Skipped}},
	}
}

func save(t *testing.T, d *runFolder, seed uint64) {
	t.Helper()
	require.NoError(t, d.save(runWith(seed)))
}

func seedIn(t *testing.T, dir string) uint64 {
	t.Helper()
	run, err := result.Load(filepath.Join(dir, "results.json"))
	require.NoError(t, err)
	return run.Seed
}

func prepare(t *testing.T, path string, overwrite bool) *runFolder {
	t.Helper()
	d, err := prepareRunFolder(path, overwrite)
	require.NoError(t, err)
	return d
}

func TestResultsAreReplacedOnlyOnRequest(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "deep")
	save(t, prepare(t, path, false), 1)
	_, err := prepareRunFolder(path, false)
	require.ErrorContains(t, err, "--overwrite")

	d := prepare(t, path, true)
	assert.EqualValues(t, 1, seedIn(t, path), "the old results stand until there are new ones")
	save(t, d, 2)
	assert.EqualValues(t, 2, seedIn(t, path))
}

func TestTwoRunsAtOnceBothKeepTheirResults(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"", "shared"} {
		first, second := prepare(t, path, false), prepare(t, path, false)
		save(t, first, 1)
		save(t, second, 2)
		assert.EqualValues(t, 1, seedIn(t, first.Path))
		assert.EqualValues(t, 2, seedIn(t, second.Path))
	}
}

func TestAnUnwritableFolderIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err := prepareRunFolder(filepath.Join(file, "out"), false)
	require.ErrorContains(t, err, "cannot be written")

	out := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(out, "bench.txt"), 0o700))
	_, err = prepareRunFolder(out, true)
	assert.ErrorContains(t, err, "bench.txt is a folder")
}

func TestResultsSurviveAFolderThatFailsDuringTheRun(t *testing.T) {
	temp, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	d := prepare(t, out, false)
	require.NoError(t, os.Remove(out))
	require.NoError(t, os.WriteFile(out, nil, 0o600))
	unsaved := d.save(runWith(5))

	rescued, err := filepath.Glob(filepath.Join(temp, "*"))
	require.NoError(t, err)
	require.Len(t, rescued, 1)
	require.ErrorContains(t, unsaved, rescued[0])
	assert.EqualValues(t, 5, seedIn(t, rescued[0]))
}

func TestAFailedReportSaysWhereTheResultsAre(t *testing.T) {
	out := t.TempDir()
	d := prepare(t, out, false)
	require.NoError(t, os.WriteFile(filepath.Join(out, "report.html"), []byte("mine"), 0o600))
	require.ErrorContains(t, d.save(runWith(5)), "saved in "+filepath.Join(out, "results.json"))
	assert.EqualValues(t, 5, seedIn(t, out))
}

func TestAbandonRemovesOnlyAnEmptyFolderOfItsOwnMaking(t *testing.T) {
	theirs := t.TempDir()
	prepare(t, theirs, false).Abandon()
	assert.DirExists(t, theirs)

	ours := filepath.Join(theirs, "ours")
	prepare(t, ours, false).Abandon()
	assert.NoDirExists(t, ours)
}

func TestAPartialRunReplacesOnlyAnotherPartialOne(t *testing.T) {
	path := t.TempDir()
	savePartial := func(seed uint64) *runFolder {
		d, run := prepare(t, path, true), runWith(seed)
		run.Partial = true
		require.NoError(t, d.save(run))
		return d
	}
	savePartial(1)
	assert.Equal(t, path, savePartial(2).Path)
	assert.EqualValues(t, 2, seedIn(t, path))

	save(t, prepare(t, path, true), 3)
	assert.EqualValues(t, 4, seedIn(t, savePartial(4).Path))
	assert.EqualValues(t, 3, seedIn(t, path))
}

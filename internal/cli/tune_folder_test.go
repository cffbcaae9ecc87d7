package cli

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/files"
	"gpubench/internal/program/tune"
	"gpubench/internal/testing/testenv"
)

func recordedTune(t *testing.T, name string) *tune.Report {
	t.Helper()
	text, err := os.ReadFile(testenv.Root("internal", "testing", "e2e", "testdata", "kernels", name, "tune.json"))
	require.NoError(t, err)
	report := new(tune.Report)
	require.NoError(t, json.Unmarshal(text, report))
	return report
}

func TestAnEarlierPatchGoesUnlessItWasEdited(t *testing.T) {
	dir, advising := &files.Folder{Path: t.TempDir()}, recordedTune(t, "tune-slow")
	patch := dir.PathOf(files.TunePatch)
	require.NoError(t, saveTune(dir, advising))
	require.FileExists(t, patch)
	require.NoError(t, saveTune(dir, recordedTune(t, "tune")))
	assert.NoFileExists(t, patch)

	require.NoError(t, saveTune(dir, advising))
	require.NoError(t, os.WriteFile(patch, []byte(advising.Patch()+"+mine\n"), 0o600))
	assert.ErrorContains(t, saveTune(dir, advising), patch+" was not written by gpubench")
	assert.FileExists(t, patch)
}

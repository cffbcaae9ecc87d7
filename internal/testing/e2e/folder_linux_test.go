package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// filesIn returns the content of every file under dir, by its path from there.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[path] = textOf(t, dir, path)
		}
		return err
	}))
	return found
}

// The files to plant are those that a command really writes, so a new one is covered too.
func TestACommandReplacesItsOwnFilesAndNoOthers(t *testing.T) {
	measure, results := append([]string{"--backend", "emu", "--processes", "1"}, oneCopy...), testenv.H100(t, "repeat-1")
	for name, args := range map[string][]string{
		"run":          append([]string{"run", "--overwrite", "--each-device", "--devices", "0,1"}, measure...),
		"ab":           append([]string{"ab", "--overwrite", "--b", ""}, measure...),
		"gate":         append([]string{"gate", "--dir", t.TempDir(), "--accept", "--backend", "emu"}, oneCopy...),
		"gate of file": {"gate", results, "--dir", t.TempDir(), "--record"},
		"report":       {"report", testenv.Root("internal", "testing", "e2e", "testdata", "version1")},
		"fleet report": {"report", "--fleet", results},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			into := func(dir string) Outcome { return Gpubench(t, slices.Concat(args, []string{"--out", dir})...) }
			own := t.TempDir()
			for range 3 {
				require.NotContains(t, into(own).Stderr, "not written by gpubench")
			}
			written := filesIn(t, own)
			require.NotEmpty(t, written)
			for path := range written {
				dir := t.TempDir()
				require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
				require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte("mine"), 0o600))
				outcome := into(dir)
				assert.Equal(t, 2, outcome.Status, path)
				assert.Contains(t, outcome.Stderr, filepath.Join(dir, path)+" was not written by gpubench")
				assert.NotContains(t, outcome.Stderr, "Measuring", path)
				assert.Equal(t, map[string]string{path: "mine"}, filesIn(t, dir))
			}
		})
	}
}

func TestAGateKnowsItsFilesWhateverItsVerdictWas(t *testing.T) {
	state, out, failed := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "failed.txt")
	require.NoError(t, os.WriteFile(failed, []byte("--- FAIL: BenchmarkA\nFAIL\n"), 0o600))
	fast, slow := benchmarkFile(t, "A", 8, 1), benchmarkFile(t, "A", 8, 2)
	for _, job := range []struct{ input, headline string }{
		{"absent.txt", "Nothing was judged"}, {failed, "A run failed"}, {fast, "No baseline yet"},
		{slow, "Regression"}, {failed, "A run failed"}, {fast, "No regression"},
	} {
		outcome := Gpubench(t, "gate", job.input, "--dir", state, "--record", "--out", out)
		assert.True(t, strings.HasPrefix(textOf(t, out, "summary.md"), "## "+job.headline), outcome.Stderr)
	}
}

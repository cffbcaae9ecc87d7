package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// planted is in every secret. No format escapes its letters.
const planted = "hunter"

// requireNoSecret searches every file under dir, of which there must be some.
func requireNoSecret(t *testing.T, dir string) {
	t.Helper()
	saved := filesIn(t, dir)
	require.NotEmpty(t, saved)
	for path, content := range saved {
		assert.False(t, strings.Contains(path+content, planted), "%s holds a secret", path)
	}
}

// saveFormats saves in dir what a command prints in each format.
func saveFormats(t *testing.T, dir string, formats []string, args ...string) {
	t.Helper()
	for _, format := range formats {
		outcome := Gpubench(t, slices.Concat(args, []string{"--format", format})...)
		require.NotEmpty(t, outcome.Stdout, outcome.Stderr)
		require.NoError(t, os.WriteFile(filepath.Join(dir, args[0]+"-printed."+format), []byte(outcome.Stdout), 0o600))
	}
}

var sharedFormats = []string{"json", "html", "markdown"}

func TestWhatAWorkerIsGivenOrPrintsIsInNoSavedFile(t *testing.T) {
	t.Setenv("CUDA_API_KEY", planted+"1")
	t.Setenv("GPUBENCH_WORKER_PREFIX", `sh -c 'echo $CUDA_API_KEY `+planted+`2; exec "$0"'`)
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	crash := append([]string{"--backend", "emu", "--processes", "1", "--emu", "crash.MemcpyToSymbol=1"}, oneCopy...)
	ab := []string{"ab", "--env", "COMMON=" + planted + "3", "--a", "--env=TOKEN=" + planted + "4",
		"--b", "--env 'TOKEN=two " + planted + "5' --env CUDA_MODULE_LOADING=EAGER"}
	for _, args := range [][]string{
		{"run", "--out", in("run")},
		{"gate", "--dir", in("state"), "--record", "--out", in("gate")},
		slices.Concat(ab, []string{"--out", in("ab")}),
	} {
		outcome := Gpubench(t, slices.Concat(args, crash)...)
		require.Equal(t, 1, outcome.Status, outcome.Stderr)
		assert.Contains(t, outcome.Stdout+outcome.Stderr, planted+"1 "+planted+"2", "the terminal shows the worker's output")
	}
	saveFormats(t, dir, sharedFormats, slices.Concat(ab, crash)...)
	saveFormats(t, dir, append([]string{"csv", "benchfmt"}, sharedFormats...), "report", in("ab/a"), in("ab/b"))
	requireNoSecret(t, dir)

	assert.Contains(t, textOf(t, dir, "ab-printed.markdown"), `environment: COMMON=\<hidden\> TOKEN=\<hidden-a\> → `+
		`COMMON=\<hidden\> CUDA\_MODULE\_LOADING=EAGER TOKEN=\<hidden-b\>`)
	apart := Gpubench(t, "compare", in("ab/a"), in("ab/b")).Stdout
	assert.Contains(t, apart, "TOKEN=<hidden-b>")
	assert.Contains(t, apart, "Whether COMMON changed is not checked")

	fleet, job := fleetJob(t, 0, "--backend", "emu", "--devices", "0", "--emu", "crash.Memcpy=1", "--emu", "crash.MemcpyAsync=1")
	require.Equal(t, 1, job.Status, job.Stderr)
	assert.NotContains(t, job.Stderr, planted, "Slurm saves this as the job's log")
	Gpubench(t, "report", fleet, "--out", fleet)
	assert.FileExists(t, filepath.Join(fleet, "fleet.json"))
	requireNoSecret(t, fleet)

	t.Setenv("GPUBENCH_WORKER_PREFIX", "TOKEN="+planted+" numactl")
	_, job = fleetJob(t, 0, "--backend", "emu")
	assert.Contains(t, job.Stderr, "GPUBENCH_WORKER_PREFIX")
	assert.NotContains(t, job.Stderr, planted)
}

func TestWhatALogSaysIsInNoSavedFile(t *testing.T) {
	dir, log := t.TempDir(), filepath.Join(t.TempDir(), "log.txt")
	gate := func(input, out string) Outcome {
		return Gpubench(t, "gate", input, "--dir", filepath.Join(dir, "state"), "--record", "--out", filepath.Join(dir, out))
	}
	require.Zero(t, gate(benchmarkFile(t, "A", 8, 1), "first").Status)
	for out, text := range map[string]string{
		"failed":     "--- FAIL: BenchmarkA\n    a_test.go:9: " + planted + "\nFAIL\n",
		"skipped":    "BenchmarkB\t1\t1 ns/op\n--- SKIP: BenchmarkA\n    a_test.go:9: " + planted + "\n",
		"died":       "BenchmarkA\t1\t1 ns/op\npanic: " + planted + "\n",
		"unreadable": "export TOKEN=" + planted + "\n",
	} {
		require.NoError(t, os.WriteFile(log, []byte(text), 0o600))
		outcome := gate(log, out)
		assert.Contains(t, outcome.Stdout+outcome.Stderr, planted, out)
	}
	requireNoSecret(t, dir)
}

func TestASecretInAnEarlierReleasesFileGoesNoFurther(t *testing.T) {
	m := Measure(t, 0, append([]string{"--backend", "emu"}, oneCopy...)...)
	old, state, dir := filepath.Join(t.TempDir(), "old.json"), t.TempDir(), t.TempDir()
	text := strings.NewReplacer(`"command":[`, `"command":["env","TOKEN=`+planted+`",`,
		`"environment":{`, `"environment":{"variables":["TOKEN=`+planted+`"],`).Replace(textOf(t, m.Path))
	require.NoError(t, os.WriteFile(old, []byte(text), 0o600))
	saveFormats(t, dir, sharedFormats, "report", old)
	saveFormats(t, dir, sharedFormats, "compare", old, m.Path)

	require.Zero(t, Gpubench(t, "gate", m.Path, "--dir", state, "--record").Status)
	for path, content := range filesIn(t, state) {
		content = strings.Replace(content, `"facts":{`, `"facts":{"variables":"TOKEN=two `+planted+`",`, 1)
		content = strings.Replace(content, `"id":"`, `"id":"0`, 1)
		require.NoError(t, os.WriteFile(filepath.Join(state, filepath.Dir(path), "old.json"), []byte(content), 0o600))
		require.NoError(t, os.Remove(filepath.Join(state, path)))
	}
	outcome := Gpubench(t, "gate", m.Path, "--dir", state, "--record", "--out", dir)
	assert.Contains(t, outcome.Stdout, "TOKEN=<hidden>", outcome.Stderr)
	assert.Contains(t, textOf(t, dir, "history.html"), "TOKEN=&lt;hidden&gt;")
	requireNoSecret(t, dir)
}

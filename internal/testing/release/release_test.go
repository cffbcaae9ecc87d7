//go:build release && linux && amd64

package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/testenv"
)

// shell is a folder and more environment variables to run commands with.
type shell struct {
	dir string
	env []string
}

func repository(env ...string) shell { return shell{testenv.Root(), env} }

func emptyFolder(t *testing.T, env ...string) shell { return shell{t.TempDir(), env} }

func (s shell) try(t *testing.T, words ...string) (status int, output string) {
	t.Helper()
	// A file and no pipe, which Wine's server would hold open.
	log, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = append(cmd.Environ(), s.env...)
	err = cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	require.NoError(t, log.Close())
	return cmd.ProcessState.ExitCode(), read(t, log.Name())
}

func (s shell) run(t *testing.T, words ...string) string {
	t.Helper()
	status, output := s.try(t, words...)
	require.Zero(t, status, "%q\n%s", words, output)
	return output
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(bytes.TrimSpace(data))
}

// only returns the one file that matches a pattern.
func only(t *testing.T, pattern ...string) string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(t, err)
	require.Len(t, matches, 1, "%q", pattern)
	return matches[0]
}

// requireRun checks the files of a run, in which each of experiments has a measured case.
func requireRun(t *testing.T, dir, backend string, experiments ...string) *result.Run {
	t.Helper()
	run, err := result.Load(filepath.Join(dir, "results.json"))
	require.NoError(t, err)
	assert.Equal(t, backend, run.Environment.Backend)
	assert.True(t, run.Emulated)
	assert.False(t, run.Failed())
	for _, name := range experiments {
		assert.True(t, slices.ContainsFunc(run.Cases, func(c result.Case) bool { return c.Experiment == name && c.Status == result.OK }), name)
	}
	assert.Contains(t, read(t, dir, "bench.txt"), "\nBenchmark"+experiments[0])
	assert.FileExists(t, filepath.Join(dir, "report.html"))
	plots, _ := filepath.Glob(filepath.Join(dir, "plots", "*.png"))
	assert.NotEmpty(t, plots)
	return run
}

// mainJob has a binary measure and report in an empty folder, with no tool on PATH.
func mainJob(t *testing.T, binary string) *result.Run {
	t.Helper()
	s := emptyFolder(t, "PATH=")
	output := s.run(t, binary, "run", "--backend", "emu", "--processes", "2", "--budget", "200us")
	assert.Contains(t, strings.ToLower(output), "emulated")
	return requireRun(t, only(t, s.dir, "gpubench-*"), "emu", "ColdStart", "Copy", "Read", "Broadcast", "Update")
}

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	s := emptyFolder(t)
	s.run(t, testenv.Program(t, "git"), "clone", "--quiet", "file://"+testenv.Root(), ".")
	bin := t.TempDir()
	s.env = []string{"GOBIN=" + bin}
	s.run(t, "go", "install", "./cmd/gpubench")
	mainJob(t, filepath.Join(bin, "gpubench"))
}

func TestTheExampleModule(t *testing.T) {
	t.Parallel()
	shell{dir: testenv.Root("examples", "polynomial")}.run(t, "go", "test", "-count=1", ".")
}

func TestTheExamplesImageIsWhatItsSourceBuilds(t *testing.T) {
	t.Parallel()
	example := testenv.Root("examples", "polynomial")
	s := emptyFolder(t, "PATH="+testenv.Tool(t, "cuda-12.9", "bin")+":"+os.Getenv("PATH"))
	require.NoError(t, os.CopyFS(s.dir, os.DirFS(example)))
	require.NoError(t, os.Remove(filepath.Join(s.dir, "go.mod")))
	s.run(t, "go", "generate", "main.go")
	assert.True(t, read(t, example, "polynomial.fatbin") == read(t, s.dir, "polynomial.fatbin"), "run `go generate` in %s", example)
}

// Package e2e tests gpubench as a user meets it: as a program with arguments,
// output, files and an exit status.
package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/cli"
)

// asProgram tells a test binary to be gpubench.
const asProgram = "GPUBENCH_TEST_AS_PROGRAM"

// Main is TestMain for a package whose tests start gpubench. The test binary
// itself plays the program and its workers, so they are built as it is, with the
// race detector or without.
func Main(m *testing.M) {
	cli.ServeWorkers()
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	// The race detector otherwise sleeps for a second at the end of each process.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Command returns gpubench with these arguments, to run in an empty folder.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), asProgram+"=1")
	return cmd
}

// Outcome is how a command ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// Finish runs cmd to its end.
func Finish(t testing.TB, cmd *exec.Cmd) Outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return Outcome{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Gpubench runs gpubench with these arguments.
func Gpubench(t testing.TB, args ...string) Outcome {
	t.Helper()
	return Finish(t, Command(t, args...))
}

// Measured is the outcome of `gpubench run`.
type Measured struct {
	Outcome
	// Dir holds the run's files, and Path is its results.json.
	Dir, Path string
	Run       *result.Run
}

// Measure runs `gpubench run` with these flags, and requires that it saves
// results and exits with status.
func Measure(t testing.TB, status int, flags ...string) Measured {
	t.Helper()
	m := Measured{Dir: t.TempDir()}
	m.Path = filepath.Join(m.Dir, "results.json")
	m.Outcome = Gpubench(t, append([]string{"run", "--out", m.Dir}, flags...)...)
	require.Equal(t, status, m.Status, "%s\n%s", m.Stdout, m.Stderr)
	var err error
	m.Run, err = result.Load(m.Path)
	require.NoError(t, err)
	return m
}

// Answers returns the answers that `gpubench report` gives for the run, by id.
func (m Measured) Answers(t testing.TB) map[string]answer.Answer {
	t.Helper()
	report := Gpubench(t, "report", m.Path, "--format", "json")
	var parsed struct{ Answers []answer.Answer }
	require.NoError(t, json.Unmarshal([]byte(report.Stdout), &parsed), report.Stderr)
	answers := map[string]answer.Answer{}
	for _, a := range parsed.Answers {
		answers[a.ID] = a
	}
	return answers
}

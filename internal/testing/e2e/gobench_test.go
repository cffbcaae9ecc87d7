package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/testenv"
)

func goCommand(t *testing.T, env []string, args ...string) Outcome {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "go"), args...)
	cmd.Dir, cmd.Env = testenv.Root(), append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	return Finish(t, cmd)
}

func TestGoBenchmarksAreTheSameCases(t *testing.T) {
	bench := goCommand(t, []string{"GPUBENCH_BACKEND=emu", "GPUBENCH_EMU=devices=3,const-l1=4KiB", "GPUBENCH_DEVICES=1,2"},
		"test", "-run", "^$", "-bench", ".", "-benchtime", "1x", "-cpu", "1", "./bench")
	require.Zero(t, bench.Status, bench.Stdout+bench.Stderr)
	path := filepath.Join(t.TempDir(), "bench.txt")
	require.NoError(t, os.WriteFile(path, []byte(bench.Stdout), 0o600))

	want := map[string]int{}
	for _, c := range Measure(t, 0, append(brief, "--emu", "devices=3", "--devices", "1,2")...).Run.Cases {
		if c.Status == result.OK {
			want[c.Name] = 1
		}
	}
	assert.Equal(t, want, benchmarkLines(t, path))

	table := goCommand(t, nil, "tool", "benchstat", path)
	require.Zero(t, table.Status)
	assert.Empty(t, warnings(table.Stderr))
	assert.Contains(t, table.Stdout, "numbers: emulated")
	assert.Contains(t, table.Stdout, "Control/work=floor")
}

// warnings returns the lines of stderr that are not the go command's own.
func warnings(stderr string) (lines []string) {
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, "go: downloading") {
			lines = append(lines, line)
		}
	}
	return lines
}

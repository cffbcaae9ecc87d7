package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/machine/discover"
	"gpubench/internal/program/sandbox"
	"gpubench/internal/testing/testenv"
)

func TestTuneRefusesABadRequestAndLeavesNothing(t *testing.T) {
	requests := map[string][]string{
		"name the source files":           {},
		"name the program after --":       {"--build", "make"},
		"leave out -o":                    {"a.cu", "--nvcc", "-O2 -o app"},
		"leave out -MF":                   {"a.cu", "--nvcc", "-MD -MF a.d"},
		"write a name and nvcc's flags":   {"a.cu", "--variant", "-DTILE=4"},
		"another variant has this name":   {"a.cu", "--variant", "a=", "--variant", "a=-G"},
		"the source declares no such sym": {"--build", "make", "--symbol", "tap", "--", "./app"},
	}
	if _, installed := discover.Host().Driver(); !installed {
		requests["tune needs an NVIDIA GPU"] = []string{"--build", "make", "--", "./app"}
	}
	if _, installed := discover.Host().Tool("nvcc"); !installed {
		requests["nvcc was not found"] = []string{"a.cu"}
	}
	for message, args := range requests {
		cmd := Command(t, append([]string{"tune"}, args...)...)
		require.NoError(t, os.WriteFile(filepath.Join(cmd.Dir, "a.cu"), []byte("__constant__ float taps[4];"), 0o666))
		outcome := Finish(t, cmd)
		assert.Equal(t, 2, outcome.Status, message)
		assert.Contains(t, outcome.Stderr, message)
		left, _ := os.ReadDir(cmd.Dir)
		assert.Len(t, left, 1, message)
	}
}

// Linux lets only one program supervise a process, so a sandbox makes a system that has none to offer.
func TestTuneRefusesToRunUnconfined(t *testing.T) {
	if sandbox.Available() != nil {
		testenv.Missing(t, "Landlock and seccomp")
	}
	for flag, refused := range map[string]bool{"--overwrite": true, "--no-sandbox": false} {
		cmd := Command(t, "tune", flag, "--build", "make", "--", "./app")
		var said strings.Builder
		cmd.Stderr, cmd.Env = &said, append(cmd.Env, "TMPDIR="+cmd.Dir)
		box, err := sandbox.Start(cmd, cmd.Dir)
		require.NoError(t, err)
		assert.Error(t, cmd.Wait())
		assert.Empty(t, box.Close())
		assert.Equal(t, refused, strings.Contains(said.String(), "could overwrite yours: --no-sandbox"), said.String())
		assert.Equal(t, !refused, strings.Contains(said.String(), "nothing to edit"), said.String())
	}
}

// The files are horner.cu at 64 terms on an H200. The slow ones have its table in global memory.
func TestATeamCanGateItsOwnKernels(t *testing.T) {
	recorded := func(name string) string {
		return testenv.Root("internal", "testing", "e2e", "testdata", "kernels", name)
	}
	for _, c := range []struct {
		before, after string
		status        int
	}{{"trace-a", "trace-b", 0}, {"trace-a", "trace-slow", 1}, {"tune", "trace-b", 0}, {"tune", "tune-slow", 1}} {
		outcome := Gpubench(t, "compare", recorded(c.before), recorded(c.after))
		assert.Equal(t, c.status, outcome.Status, "%v\n%s", c, outcome.Stdout+outcome.Stderr)
		assert.Contains(t, outcome.Stdout, "Kernel/horner")
	}
	state := t.TempDir()
	assert.Zero(t, Gpubench(t, "gate", recorded("tune/tune.json"), "--dir", state, "--record").Status)
	assert.Equal(t, 1, Gpubench(t, "gate", recorded("tune-slow/tune.json"), "--dir", state).Status)
}

package hostcode

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// callers builds testdata/calls.cpp, and returns the frames above each of its calls of report, as "function:line".
func callers(t *testing.T, flags ...string) (all []string) {
	if runtime.GOOS != "linux" {
		t.Skip("trace runs only on Linux")
	}
	program := filepath.Join(t.TempDir(), "calls")
	said, err := exec.CommandContext(t.Context(), testenv.Program(t, "g++"), append(flags, "-no-pie", "-o", program, "testdata/calls.cpp")...).CombinedOutput()
	require.NoError(t, err, "%s", said)
	said, err = exec.CommandContext(t.Context(), program).Output()
	require.NoError(t, err)
	file, err := Open(program)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	for line := range strings.Lines(string(said)) {
		var next uint64
		_, err := fmt.Sscan(line, &next)
		require.NoError(t, err)
		var frames []string
		for _, frame := range file.Frames(next-1, "report") {
			frames = append(frames, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
		}
		all = append(all, strings.Join(frames, " "))
	}
	return all
}

func TestOptimisationHidesNoFrame(t *testing.T) {
	assert.Equal(t, []string{
		"inlined:5 main:13",
		"jumps:6 main:14",
		"jumps:6 jumps_twice:7 main:15",
		"main:16", // either of two jumps may have led there
	}, callers(t, "-O2", "-gdwarf-5"))
}

func TestWithoutDebugInformationThereIsTheFunction(t *testing.T) {
	assert.Equal(t, []string{"inlined:0", "jumps:0", "jumps:0", "branches:0"}, callers(t, "-O0"))
}

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

// runScript runs scripts/test.sh on some of testdata/sample's tests.
func runScript(t *testing.T, args ...string) (status int, output string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), append([]string{"scripts/test.sh", "./scripts/testsummary/testdata/sample"}, args...)...)
	cmd.Dir = testenv.Root()
	cmd.Env = append(os.Environ(), "GPUBENCH_REQUIRE_TOOLS=", "GPUBENCH_TEST_GPU=", "GPUBENCH_SKIP_LOG=", "GPUBENCH_TOOLS="+t.TempDir())
	text, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return cmd.ProcessState.ExitCode(), string(text)
}

func TestSkipsTakeOneLineForEachTool(t *testing.T) {
	status, output := runScript(t, "-run", "Pass|Skip")
	assert.Zero(t, status)
	first, rest, _ := strings.Cut(output, "\n")
	assert.Regexp(t, `^ok\s+gpubench/scripts/testsummary/testdata/sample`, first)
	assert.Equal(t, `
   3 skipped without cuda-12.9: scripts/tools.sh cuda-12.9
   2 skipped without gcc, ld: apt install gcc
   1 skipped without a GPU: run make verify-gpu on a machine that has one
   1 skipped as not applying to this machine or back end: `+"`go test -v`"+` gives each reason
2 passed, 0 failed, 7 skipped
`, rest)
}

func TestAFailureKeepsItsOutputAndItsStatus(t *testing.T) {
	status, output := runScript(t, "-run", "Pass|Fail")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "--- FAIL: TestFail/inner")
	assert.Contains(t, output, "the reason for the failure")
	assert.NotContains(t, output, "the log of a test that passed")
	assert.True(t, strings.HasSuffix(output, "\n2 passed, 1 failed, 0 skipped; FAIL in 1 of the packages\n"), output)
}

func TestATestThatNeverEndsKeepsItsOutput(t *testing.T) {
	status, output := runScript(t, "-run", "Hang", "-timeout", "100ms")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "panic: test timed out")
	assert.Contains(t, output, "0 passed, 1 failed")
}

func TestAPackageThatDoesNotBuildFails(t *testing.T) {
	status, output := runScript(t, "-tags", "broken")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "undefined: undeclared")
	assert.Contains(t, output, "FAIL in 1 of the packages")
}

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/inspect"
	"gpubench/internal/testing/testenv"
)

func junitAt(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestFindingsOfTraceInCI(t *testing.T) {
	program, junit := tracedProgram(t), filepath.Join(t.TempDir(), "new", "trace.xml")
	traced := func(args ...string) Outcome {
		return Gpubench(t, append([]string{"trace", "--error-exitcode", "9", "--junit", junit}, args...)...)
	}

	assert.Equal(t, 9, traced(program, "fail").Status)
	assert.Regexp(t, `<testcase name="failed-copy .*\s*<failure `, junitAt(t, junit))

	assert.Equal(t, 7, traced("sh", "-c", `"$0" fail; exit 7`, program).Status)
	assert.Regexp(t, `<error message="the program exited with status 7"`, junitAt(t, junit))

	dir := t.TempDir()
	got := traced("--ignore", "failed-copy", "--out", dir, program, "fail")
	assert.Zero(t, got.Status, got.Stderr)
	assert.NotContains(t, got.Stderr+junitAt(t, junit), "failed-copy")
	assert.Contains(t, LoadTrace(t, dir, got.Stderr).Unchecked, "gpubench ignored 1 finding, as --ignore asks.")

	assert.Equal(t, 2, traced("true").Status)
	assert.Contains(t, junitAt(t, junit), `tests="1" failures="0" errors="1"`)
}

func TestBadFlagsForCIAreRefusedBeforeTheProgramRuns(t *testing.T) {
	tracedProgram(t)
	dir := t.TempDir()
	theirs := filepath.Join(dir, "theirs.xml")
	require.NoError(t, os.WriteFile(theirs, []byte("<testsuites/>"), 0o600))
	for want, flags := range map[string][]string{
		"no kind of finding": {"--ignore", "race"},
		"from 0 to 255":      {"--error-exitcode", "256"},
		"name a file":        {"--junit", dir + "/"},
		"is a folder":        {"--junit", dir},
		"not written by":     {"--junit", theirs},
		"cannot be written":  {"--junit", filepath.Join(theirs, "below.xml")},
		"another file":       {"--out", dir, "--junit", filepath.Join(dir, "trace.json")},
	} {
		got := Gpubench(t, append(append([]string{"trace"}, flags...), "echo", "ran")...)
		assert.Equal(t, Outcome{2, "", got.Stderr}, got, want)
		assert.Contains(t, got.Stderr, want)
	}
	assert.Equal(t, "<testsuites/>", junitAt(t, theirs))
}

func TestFindingsOfInspectInCI(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "cuda-12.9", "bin", "cuobjdump"))+":"+os.Getenv("PATH"))
	dir := t.TempDir()
	ptx, junit := filepath.Join(dir, "tables.ptx"), filepath.Join(dir, "inspect.xml")
	inspected := func(bytes string, flags ...string) Outcome {
		require.NoError(t, os.WriteFile(ptx, []byte(".target sm_90\n.const .align 4 .b8 _ZN6filter4tapsIfLi4EEE["+bytes+"];\n"), 0o600))
		return Gpubench(t, append([]string{"inspect", ptx, "--arch", "sm_90", "--junit", junit}, flags...)...)
	}

	assert.Zero(t, inspected("70000").Status)
	assert.Equal(t, 9, inspected("70000", "--error-exitcode", "9").Status)
	assert.Contains(t, junitAt(t, junit), `name="over-limit filter::taps&lt;float, 4&gt;"`)

	assert.Zero(t, inspected("60000", "--error-exitcode", "9").Status, "a finding of severity slow")
	assert.Contains(t, junitAt(t, junit), `type="slow"`)

	ignore := []string{"--error-exitcode", "9", "--ignore", "over-limit:filter::taps<float, 4>"}
	got := inspected("70000", ignore...)
	assert.Zero(t, got.Status)
	assert.Regexp(t, `No findings.*ignored 1 finding`, strings.Join(strings.Fields(got.Stdout), " "))
	assert.Contains(t, junitAt(t, junit), `<testcase name="no findings"`)
	var report inspect.Report
	require.NoError(t, json.Unmarshal([]byte(inspected("70000", append(ignore, "--format", "json")...).Stdout), &report))
	assert.NotNil(t, report.Findings)
	assert.Empty(t, report.Findings)

	before := junitAt(t, junit)
	assert.Equal(t, 2, Gpubench(t, "inspect", junit, "--junit", junit).Status)
	assert.Equal(t, before, junitAt(t, junit))
}

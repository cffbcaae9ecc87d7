package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/testing/synthetic"
)

func TestReportCommand(t *testing.T) {
	var results bytes.Buffer
	run := synthetic.Small(1)
	run.Cases = run.Cases[:4]
	require.NoError(t, run.WriteJSON(&results))
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("results.json", results.Bytes(), 0o600))
	require.NoError(t, os.WriteFile("cut.json", results.Bytes()[:200], 0o600))
	call := func(args string) (status int, stdout, stderr string) {
		var out, err strings.Builder
		status = Main(strings.Fields("report "+args), bytes.NewReader(results.Bytes()), &out, &err)
		return status, out.String(), err.String()
	}

	for args, start := range map[string]string{
		"results.json":                "gpubench: Synthetic device [emulated]",
		". - results.json":            "gpubench: 3 runs side by side",
		"- --format JSON":             "{",
		". --format markdown":         "## gpubench",
		". --format csv":              "run,kind,",
		". --format benchfmt":         "goos: linux",
		". --format html":             "<!doctype html>",
		". --format csv --out both/a": "run,kind,",
	} {
		status, stdout, _ := call(args)
		assert.Equal(t, exitOK, status, args)
		assert.True(t, strings.HasPrefix(stdout, start), args)
	}
	assert.FileExists(t, filepath.Join("both", "a", "plots", "coldstart-phases.png"))

	status, stdout, stderr := call(". --format html --out page")
	assert.Equal(t, exitOK, status)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, filepath.Join("page", "report.html"))

	for args, cause := range map[string]string{
		"":                     "needs a results file",
		". --format pdf":       `"pdf"`,
		". absent.json":        "absent.json",
		"cut.json":             "cut.json",
		"- -":                  "only once",
		". --out=":             "--out",
		". --out results.json": "--out",
		strings.Repeat(". ", 257) + "--format csv": "257 files",
	} {
		status, stdout, stderr := call(args)
		assert.Equal(t, exitUsage, status, args)
		assert.Empty(t, stdout, args)
		assert.Contains(t, stderr, cause)
		assert.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
	}
}

func TestAnswersAreRepeatedOnlyOnceTheyHaveScrolledAway(t *testing.T) {
	runs := []*result.Run{synthetic.Small(1)}
	var piped, tall, short strings.Builder
	require.NoError(t, printText(&piped, runs...))
	require.NoError(t, printOnScreen(&tall, 5000, runs))
	require.NoError(t, printOnScreen(&short, 50, runs))

	assert.Equal(t, 1, strings.Count(piped.String(), "== Answers"))
	assert.Equal(t, piped.String(), tall.String())
	ending, whole := strings.CutPrefix(short.String(), piped.String())
	require.True(t, whole)
	assert.Regexp(t, `(?s)results are emulated.*== Answers.*symbol-vs-memcpy.*\(update`, ending)
	assert.Less(t, strings.Count(ending, "\n"), 50)
}

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
	"gpubench/internal/text/safe"
)

func textOf(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	lint := exec.CommandContext(t.Context(), testenv.Tool(t, "actionlint", "bin", "actionlint"), testenv.Root("scripts", "ci", "github-actions.yml"))
	outcome := Finish(t, lint)
	assert.Zero(t, outcome.Status, outcome.Stdout+outcome.Stderr)
}

// recipe is what a CI file tells its runner to do, after building gpubench.
type recipe struct{ program, gate, state, report string }

func githubRecipe(t *testing.T) (r recipe) {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct {
				Run, Uses string
				With      struct{ Path string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(textOf(t, testenv.Root("scripts", "ci", "github-actions.yml"))), &workflow))
	r.program = workflow.Jobs["gate"].Env["GPUBENCH"]
	for _, step := range workflow.Jobs["gate"].Steps {
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "":
			r.gate = step.Run
		case "actions/cache/save":
			r.state = step.With.Path
		case "actions/upload-artifact":
			r.report = step.With.Path
		}
	}
	return r
}

func gitlabRecipe(t *testing.T) recipe {
	t.Helper()
	var jobs map[string]struct {
		Variables        map[string]string
		Script           []string
		Cache, Artifacts struct{ Paths []string }
	}
	require.NoError(t, yaml.Unmarshal([]byte(textOf(t, testenv.Root("scripts", "ci", "gitlab-ci.yml"))), &jobs))
	job := jobs["gpubench"]
	return recipe{job.Variables["GPUBENCH"], job.Script[len(job.Script)-1], job.Cache.Paths[0], filepath.Clean(job.Artifacts.Paths[0])}
}

func TestTheRecipesGateAProjectsLife(t *testing.T) {
	r := githubRecipe(t)
	require.Equal(t, r, gitlabRecipe(t))
	bash, flags := testenv.Program(t, "bash"), safe.Command(append([]string{"--cudart", standin.Runtime(t)}, oneCopy...))
	checkout, program := filepath.Join(t.TempDir(), "a checkout"), Command(t)
	require.NoError(t, os.Mkdir(checkout, 0o755))
	require.NoError(t, os.Symlink(program.Path, filepath.Join(checkout, r.program)))
	require.NoError(t, os.Symlink(testenv.Root("scripts"), filepath.Join(checkout, "scripts")))

	job := func(status, entries int, env ...string) (summary string) {
		t.Helper()
		path := filepath.Join(t.TempDir(), "summary")
		cmd := exec.CommandContext(t.Context(), bash, "-c", r.gate+" "+flags)
		cmd.Dir, cmd.Env = checkout, append(append(program.Environ(), "GPUBENCH="+r.program, "GITHUB_STEP_SUMMARY="+path), env...)
		outcome := Finish(t, cmd)
		require.Equal(t, status, outcome.Status, outcome.Stdout+outcome.Stderr)
		history, err := os.ReadDir(filepath.Join(checkout, r.state, "history"))
		require.NoError(t, err)
		assert.Len(t, history, entries)
		return textOf(t, path)
	}
	const main, usual, slow = "GPUBENCH_RECORD=true", "STANDIN_DELAY=cudaMemcpyToSymbol=20us", "STANDIN_DELAY=cudaMemcpyToSymbol=1ms"

	assert.Contains(t, job(0, 0, usual), "No baseline yet")
	assert.Regexp(t, `(?s)No baseline yet.*now the baseline`, job(0, 1, usual, main, "GPUBENCH_LABEL=$(first) one"))
	assert.Contains(t, textOf(t, checkout, r.report, "history.html"), "$(first) one")
	baseline := textOf(t, checkout, r.state, "baseline.json")
	assert.Contains(t, baseline, `"cuda"`)

	assert.Contains(t, job(0, 1, slow, "GPUBENCH_THRESHOLD=5% Copy/.*=100000%"), "No regression found (emulated)")
	assert.Contains(t, job(1, 2, slow, main), "## Regression (emulated)")
	for _, name := range []string{"report.html", "compare.html", "compare.json", "history.html"} {
		assert.Contains(t, textOf(t, checkout, r.report, name), "emulated", name)
	}
	assert.Contains(t, job(1, 3, "STANDIN_CORRUPT=cudaMemcpyToSymbol", "GPUBENCH_ACCEPT=true"), "cannot become the baseline")
	assert.Contains(t, job(2, 3, "STANDIN_DEVICES=0", main), "Nothing was measured")
	require.Equal(t, baseline, textOf(t, checkout, r.state, "baseline.json"))

	otherGPU := regexp.MustCompile(`("ordinal": ?0,\s*"name": ?")`).ReplaceAllString(baseline, "${1}another ")
	require.NoError(t, os.WriteFile(filepath.Join(checkout, r.state, "baseline.json"), []byte(otherGPU), 0o600))
	assert.Contains(t, job(2, 3, usual), "could not be compared")
	assert.Contains(t, job(0, 4, slow, "GPUBENCH_ACCEPT=true"), "now the baseline")
	assert.Contains(t, job(0, 5, usual, main), "1 improved")
}

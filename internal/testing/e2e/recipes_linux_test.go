package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// recipe is what a CI file tells its runner to do.
type recipe struct{ lock, gate, state, report string }

func githubRecipe(t *testing.T) (r recipe) {
	t.Helper()
	var workflow struct {
		Concurrency struct{ Group string }
		Jobs        map[string]struct {
			Env   map[string]string
			Steps []struct {
				Run, Uses string
				With      struct{ Path string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(textOf(t, testenv.Root("scripts", "ci", "github-actions.yml"))), &workflow))
	assert.NotContains(t, workflow.Concurrency.Group, "${{", "every branch must wait in one group")
	r.lock = workflow.Jobs["gate"].Env["GPUBENCH_LOCK"]
	for _, step := range workflow.Jobs["gate"].Steps {
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "":
			r.gate = cmp.Or(r.gate, strings.ReplaceAll(step.Run, "GITHUB_SHA", "CI_COMMIT_SHORT_SHA"))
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
	require.Len(t, job.Script, 1)
	return recipe{job.Variables["GPUBENCH_LOCK"], job.Script[0], job.Cache.Paths[0], filepath.Clean(job.Artifacts.Paths[0])}
}

// runner runs a command as jobs in one checkout, which holds nothing of gpubench's.
type runner struct {
	command, checkout string
	env               []string
}

func newRunner(t *testing.T, command string) runner {
	t.Helper()
	checkout, bin, program := filepath.Join(t.TempDir(), "a checkout"), t.TempDir(), Command(t)
	require.NoError(t, os.Mkdir(checkout, 0o755))
	require.NoError(t, os.Symlink(program.Path, filepath.Join(bin, "gpubench")))
	return runner{command + " " + safe.Command(append([]string{"--cudart", standin.Runtime(t)}, oneCopy...)), checkout,
		append(program.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "GPUBENCH_LOCK="+filepath.Join(bin, "lock"),
			"GPUBENCH_RECORD=false", "GPUBENCH_ACCEPT=false")}
}

// job requires an exit status and a number of history entries, and returns the summary.
func (r runner) job(t *testing.T, status, entries int, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-c", r.command)
	cmd.Dir, cmd.Env = r.checkout, slices.Concat(r.env, env)
	outcome := Finish(t, cmd)
	require.Equal(t, status, outcome.Status, outcome.Stdout+outcome.Stderr)
	history, err := filepath.Glob(filepath.Join(r.checkout, "gpubench-state", "history", "*"))
	require.NoError(t, err)
	assert.Len(t, history, entries)
	return textOf(t, r.checkout, "gpubench-report", "summary.md")
}

const (
	onMain    = "GPUBENCH_RECORD=true"
	accepting = "GPUBENCH_ACCEPT=true"
	usualCopy = "STANDIN_DELAY=cudaMemcpyToSymbol=20us"
	slowCopy  = "STANDIN_DELAY=cudaMemcpyToSymbol=1ms"
)

func TestTheRecipesGateAProjectsLife(t *testing.T) {
	recipe := githubRecipe(t)
	require.Equal(t, recipe, gitlabRecipe(t))
	testenv.Program(t, "flock")
	r := newRunner(t, recipe.gate)

	assert.Contains(t, r.job(t, 2, 0, usualCopy), "No baseline yet")
	assert.Regexp(t, `(?s)No baseline yet.*now the baseline`, r.job(t, 0, 1, usualCopy, onMain, "CI_COMMIT_SHORT_SHA=$(first) one"))
	assert.Contains(t, textOf(t, r.checkout, recipe.report, "history.html"), "$(first) one")
	assert.DirExists(t, filepath.Join(r.checkout, recipe.state, "baselines"))

	assert.Contains(t, r.job(t, 1, 2, slowCopy, onMain), "## Regression (emulated)")
	for _, name := range []string{"report.html", "compare.html", "compare.json", "history.html"} {
		assert.Contains(t, textOf(t, r.checkout, recipe.report, name), "emulated", name)
	}
	assert.Contains(t, r.job(t, 1, 3, "STANDIN_CORRUPT=cudaMemcpyToSymbol", accepting), "cannot become the baseline")
	assert.Contains(t, r.job(t, 2, 3, "STANDIN_DEVICES=0", onMain), "Nothing was judged")
	assert.NoFileExists(t, filepath.Join(r.checkout, recipe.report, "compare.json"))
	assert.Contains(t, r.job(t, 0, 4, slowCopy, accepting), "now the baseline")
	assert.Contains(t, r.job(t, 0, 5, usualCopy, onMain), "The baseline keeps its old values")
}

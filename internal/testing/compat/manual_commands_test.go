package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
)

const oneCopy = "ToSymbol/from=pageable/to=constant/mode=sync/until=done/size"

// briefly makes a command that measures do so on the emulator, and in little time.
var briefly = []string{"--backend", "emu", "--quick", "--sizes", "4", "--budget", "100us"}

// Each block's gpubench commands run in turn in one folder, up to any pipe or redirection.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	results := textOf(t, e2e.Measure(t, 0, slices.Concat(briefly, []string{"--only", oneCopy})...).Path)
	count := 0
	for _, page := range pages(t) {
		for _, block := range blocks(t, page, "sh") {
			commands := commandsIn(t, block)
			if len(commands) == 0 {
				continue
			}
			count += len(commands)
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				dir := inputsOf(t, block, results)
				for _, args := range commands {
					runAsShown(t, dir, args)
				}
			})
		}
	}
	require.Greater(t, count, 20)
}

// commandsIn returns the arguments of each gpubench command in a block.
func commandsIn(t *testing.T, block string) [][]string {
	t.Helper()
	var commands [][]string
	for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, " # ")
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(line, "./"), "gpubench "); ok {
			args, err := shellwords.Parse(rest)
			require.NoError(t, err, line)
			commands = append(commands, args)
		}
	}
	return commands
}

// inputsOf returns a folder that holds results under each name that the manual reads from.
func inputsOf(t *testing.T, block, results string) string {
	t.Helper()
	dir := t.TempDir()
	paths := []string{"results.json", "nvbench.json"}
	for _, folder := range []string{"old", "new", "before", "after", "gathered/node1", "gathered/node2", "gathered/node3"} {
		if !strings.Contains(block, "gpubench run") || !strings.Contains(block, "--out "+folder) {
			paths = append(paths, folder+"/results.json")
		}
	}
	for _, path := range paths {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(results), 0o600))
	}
	return dir
}

// runAsShown runs a command. If that needs NVIDIA's libraries, the toolkit or Slurm,
// only its flags are parsed.
func runAsShown(t *testing.T, dir string, shown []string) {
	t.Helper()
	args := expandGlobs(t, dir, shown)
	name, allowed := args[0], []int{0}
	switch {
	case slices.Contains([]string{"fleet", "inspect", "trace", "tune"}, name) || strings.Contains(strings.Join(args, " "), "--cudart"):
		args = slices.Insert(args, 1, "--help")
	case name == "doctor" || name == "check":
		args = append(args, "--backend", "emu")
	case name == "run" || name == "ab" || name == "gate" && slices.Contains(args, "--backend"):
		args = append(args, briefly...)
		if !slices.Contains(args, "--only") {
			args = append(args, "--only", oneCopy)
		}
	}
	cmd := e2e.Command(t, args...)
	cmd.Dir = dir
	outcome := e2e.Finish(t, cmd)
	// Two brief emulated runs may differ, or be too noisy to tell.
	if name == "ab" || name == "compare" || name == "gate" {
		allowed = append(allowed, 1)
		if strings.Contains(outcome.Stderr, "could be neither proved nor ruled out") {
			allowed = append(allowed, 2)
		}
	}
	require.Contains(t, allowed, outcome.Status, "gpubench %q\n%s", args, outcome.Stderr)
}

// expandGlobs replaces each word that ends in "/*" with the paths in dir that it matches.
func expandGlobs(t *testing.T, dir string, words []string) []string {
	t.Helper()
	var expanded []string
	for _, word := range words {
		if !strings.HasSuffix(word, "/*") {
			expanded = append(expanded, word)
			continue
		}
		matches, err := filepath.Glob(filepath.Join(dir, word))
		require.NoError(t, err)
		for _, match := range matches {
			expanded = append(expanded, filepath.Join(filepath.Dir(word), filepath.Base(match)))
		}
	}
	return expanded
}

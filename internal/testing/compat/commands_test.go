package compat

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"gpubench/internal/cli"
)

// gpubench runs a command that starts no worker, in this process.
func gpubench(args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = cli.Main(args, strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

// completions returns what a shell would offer after a command, for a word that begins with prefix.
func completions(t *testing.T, command []string, prefix string) []string {
	t.Helper()
	status, stdout, stderr := gpubench(slices.Concat([]string{"__completeNoDesc"}, command, []string{prefix})...)
	require.Zero(t, status, stderr)
	words := strings.Fields(stdout)
	return words[:len(words)-1] // the last is a directive to the shell
}

func addCommand(t *testing.T, today names, command ...string) {
	t.Helper()
	line := strings.Join(append([]string{"gpubench"}, command...), " ")
	today.add(line)
	for _, flag := range completions(t, command, "-") {
		today.add(line, flag)
	}
	for _, word := range completions(t, command, "") {
		if word != "help" && !strings.HasPrefix(word, "-") && len(command) < 2 {
			addCommand(t, today, append(slices.Clone(command), word)...)
		}
	}
}

func TestCommandsAndFlags(t *testing.T) {
	today := names{}
	addCommand(t, today)
	// No shell completes the flags inside --a. One that exists asks for its value.
	for _, flag := range append(completions(t, []string{"run"}, "--"), "--binary", "--env") {
		if _, _, stderr := gpubench("ab", "--backend", "none", "--a", flag); strings.Contains(stderr, "needs an argument") {
			today.add("gpubench ab --a", flag)
		}
	}
	keeps(t, "commands", today)
}

package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mattn/go-shellwords"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// transcriptParts finds a page's console blocks, and their input: the comments that name
// recorded runs, and the CUDA blocks that begin with the name of their file.
var transcriptParts = regexp.MustCompile("(?ms)^<!-- recorded: (?P<recorded>.*?) -->" +
	"|^```console\n(?P<commands>.*?)^```" +
	"|^```cuda\n(?P<source>// (?P<file>\\w+\\.cuh?)\n.*?)^```")

// The console blocks of a page run in turn in one folder, and must print what the page shows.
func TestTheManualsTranscripts(t *testing.T) {
	t.Parallel()
	count := 0
	for _, page := range pages(t) {
		parts := transcriptParts.FindAllStringSubmatch(textOf(t, page), -1)
		if len(parts) == 0 {
			continue
		}
		count++
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, part := range parts {
				field := func(name string) string { return part[transcriptParts.SubexpIndex(name)] }
				if file := field("file"); file != "" {
					require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(field("source")), 0o600))
				}
				unpackRecorded(t, dir, field("recorded"))
				replay(t, dir, field("commands"))
			}
		})
	}
	require.Positive(t, count)
}

// unpackRecorded takes pairs such as "before=repeat-1", and puts that recorded run
// in before/results.json. A path that ends in .json is the file itself.
func unpackRecorded(t *testing.T, dir, pairs string) {
	t.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		path, name, _ := strings.Cut(pair, "=")
		path = filepath.Join(dir, path)
		if filepath.Ext(path) != ".json" {
			path = filepath.Join(path, "results.json")
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.Rename(testenv.H100(t, name), path))
	}
}

// replay runs each command of a block, which is gpubench, nvcc or `echo $?`.
func replay(t *testing.T, dir, block string) {
	t.Helper()
	var last e2e.Outcome
	for _, step := range strings.Split("\n"+strings.ReplaceAll(block, "\\\n", " "), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(step, "\n")
		if command == "echo $?" {
			assert.Equal(t, strings.TrimSpace(shown), strconv.Itoa(last.Status), last.Stderr)
			continue
		}
		args, err := shellwords.Parse(command)
		require.NoError(t, err, command)
		cmd := commandOf(t, expandGlobs(t, dir, args))
		cmd.Dir = dir
		last = e2e.Finish(t, cmd)
		assert.NoError(t, shows(shown, last.Stdout+last.Stderr), "$ %s\n%s%s", command, last.Stdout, last.Stderr)
	}
}

func commandOf(t *testing.T, args []string) *exec.Cmd {
	t.Helper()
	if args[0] == "nvcc" {
		testenv.Program(t, "g++")
		return exec.CommandContext(t.Context(), testenv.Tool(t, "cuda-12.9", "bin", "nvcc"), args[1:]...)
	}
	require.Equal(t, "gpubench", args[0], "a console block can hold no other command")
	cmd := e2e.Command(t, args[1:]...)
	if args[1] == "inspect" {
		cmd.Env = append(cmd.Env, "PATH="+testenv.Tool(t, "cuda-12.9", "bin"))
	}
	return cmd
}

// shows returns an error unless shown is the whole of printed, where "…" stands for
// any text and white space does not count.
func shows(shown, printed string) error {
	pattern := "^"
	for piece := range strings.SplitSeq(shown, "…") {
		pattern += regexp.QuoteMeta(oneLine(piece))
		if !regexp.MustCompile(pattern).MatchString(oneLine(printed)) {
			return fmt.Errorf("the manual shows what is not printed there: %q", oneLine(piece))
		}
		pattern += ".*"
	}
	if !regexp.MustCompile(strings.TrimSuffix(pattern, ".*") + "$").MatchString(oneLine(printed)) {
		return fmt.Errorf("the output goes on after %q", oneLine(shown))
	}
	return nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestATranscriptMustMarkWhatItLeavesOut(t *testing.T) {
	const printed = "one two\n  three (4)\n"
	for _, shown := range []string{"one two three (4)", "one …", "…\n(4)", "one\n…\nthree …"} {
		assert.NoError(t, shows(shown, printed), shown)
	}
	for _, shown := range []string{"", "one two", "two …", "one (4)", "… three … two …", "one … (5)"} {
		assert.Error(t, shows(shown, printed), shown)
	}
}

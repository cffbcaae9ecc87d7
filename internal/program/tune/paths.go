package tune

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// inCopy rewrites a program's arguments for the copy at dir. A path into the
// root leads into the copy, and one that leaves the root leads where it did.
func (t *tuner) inCopy(dir string, args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		prefix, path := "", arg
		if name, value, ok := strings.Cut(arg, "="); ok {
			prefix, path = name+"=", value
		}
		if strings.HasPrefix(path, "../") && !within(t.Root, t.path(path)) {
			args[i] = prefix + t.textInCopy(dir, t.path(path))
		} else {
			args[i] = t.textInCopy(dir, arg)
		}
	}
	return args
}

// pathStart ends where an absolute path starts in a command, an argument or a list.
var pathStart = regexp.MustCompile(`(?:^|[\s'"=:,;<>(|&]|(?:^|\s)-[A-Za-z])(/|~/|\$HOME/|\$\{HOME\}/)`)

// textInCopy turns each absolute path into the root to one into the copy at dir.
func (t *tuner) textInCopy(dir, text string) string {
	var out strings.Builder
	done := 0
	for _, at := range pathStart.FindAllStringSubmatchIndex(text, -1) {
		// /dev/stdout is a link to this process's output, and not to the program's.
		start := at[2]
		if start >= done && !slices.ContainsFunc([]string{t.work, "/dev/fd/", "/dev/std", "/proc/"}, func(own string) bool { return strings.HasPrefix(text[start:], own) }) {
			if size, inside := t.entersRoot(text[start:]); size > 0 {
				out.WriteString(text[done:start] + dir + inside)
				done = start + size
			}
		}
	}
	return out.String() + text[done:]
}

// entersRoot finds the shortest start of text that names a place in the root,
// and returns its size and that place. A shell's $PWD often leads through a link.
func (t *tuner) entersRoot(text string) (size int, inside string) {
	for size = 1; size <= len(text); size++ {
		if size < len(text) && !strings.ContainsRune(" \t\n'\":,;)|&/", rune(text[size])) {
			continue
		}
		path := strings.ReplaceAll(text[:size], `\ `, " ")
		if path[0] != '/' {
			_, rest, _ := strings.Cut(path, "/")
			path = os.Getenv("HOME") + "/" + rest
		}
		inside, err := filepath.EvalSymlinks(path)
		switch {
		case err == nil && within(t.Root, inside):
			if strings.Contains(text[:size], `\ `) {
				inside = strings.ReplaceAll(inside, " ", `\ `)
			}
			return size, inside
		case err != nil && strings.HasPrefix(text[size:], "/"):
			return 0, ""
		}
	}
	return 0, ""
}

// commandIn returns a command that runs in the copy at dir. Its environment leads
// there too: LD_LIBRARY_PATH could give every variant the user's own build.
func (t *tuner) commandIn(ctx context.Context, dir string, argv ...string) *exec.Cmd {
	cmd := command(ctx, filepath.Join(dir, t.Dir), argv...)
	for i, entry := range cmd.Env {
		cmd.Env[i] = t.textInCopy(dir, entry)
	}
	return cmd
}

func (t *tuner) relative(path string) string {
	relative, err := filepath.Rel(t.Dir, t.path(path))
	if err != nil {
		return path
	}
	return relative
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// physical returns the absolute path without links, in which ".." means what it says.
func physical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// behindLinks returns the file that path leads to, or path if there is none.
func behindLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

package tune

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/safe"
)

// commandBuilder runs the user's command in a copy of the project for each build.
type commandBuilder struct {
	*tuner
}

func (c *commandBuilder) sources(ctx context.Context) ([]source.File, error) {
	if configured(c.Dir) {
		return nil, errors.New("this is a configured build folder, whose commands compile the original files and not a copy: " +
			"run tune in the project's folder, with --build 'cmake -B build && cmake --build build'")
	}
	var paths []string
	err := c.walkRoot(ctx, func(path string, info fs.FileInfo) error {
		if info.Mode().IsRegular() && isSource(path) {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return readSources(paths)
}

func (c *commandBuilder) make(ctx context.Context, b *build) ([]string, error) {
	began := time.Now().Add(-time.Second) // a file's time can lag the clock
	b.runDir = b.dir
	if err := c.copyRoot(ctx, b.dir, true); err != nil {
		return nil, err
	}
	if err := writeChanges(b.dir, b.changes); err != nil {
		return nil, err
	}
	here := filepath.Join(b.dir, c.Dir)
	cmd := c.commandIn(ctx, b.dir, "sh", "-c", c.textInCopy(b.dir, c.Build))
	if flags := slices.Concat(c.Flags, b.flags); len(flags) > 0 {
		// nvcc reads this itself, whatever runs it.
		cmd.Env = append(cmd.Env, c.textInCopy(b.dir, "NVCC_APPEND_FLAGS="+os.Getenv("NVCC_APPEND_FLAGS")+" "+strings.Join(flags, " ")))
	}
	if err := runCompiler(cmd, b); err != nil {
		if p, ok := errors.AsType[*Problem](err); ok && b == c.original {
			p.Text += " in a copy of " + safe.Line(c.Root) + ", which leaves out configured build folders: " +
				"the command must configure too, and --root must hold all that it reads"
		}
		return nil, err
	}

	b.argv = c.inCopy(b.dir, c.Args)
	if program := filepath.Join(here, b.argv[0]); !filepath.IsAbs(b.argv[0]) && exists(program) {
		b.argv[0] = program
	}
	made := binariesSince(b.dir, began)
	if program := behindLinks(b.argv[0]); slices.Contains(made, program) {
		made = slices.DeleteFunc(made, func(path string) bool { return path != program && !loadable(path) })
	}
	return made, nil
}

// loadable reports whether a program may load the file at path as it runs.
func loadable(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name+".", ".so.") || strings.HasSuffix(name, ".cubin") || strings.HasSuffix(name, ".fatbin")
}

// binariesSince lists the executables and libraries that a build wrote.
func binariesSince(root string, since time.Time) []string {
	var found []string
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error { // what cannot be read is not listed
		switch {
		case err != nil || info.Name() == "CMakeFiles":
			return filepath.SkipDir
		case info.Mode().IsRegular() && info.ModTime().After(since) && (loadable(path) || info.Mode()&0o100 != 0):
			found = append(found, path)
		}
		return nil
	})
	return found
}

func (c *commandBuilder) describe() (build string, run []string) { return c.Build, c.Args }

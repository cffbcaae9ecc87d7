package tune

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/textfile"
)

// nvccBuilder compiles the sources in one call. Each build gets a copy of them
// and of the headers that they include, and all run in one copy of the folder.
type nvccBuilder struct {
	*tuner
	files []source.File
}

func (n *nvccBuilder) sources(ctx context.Context) ([]source.File, error) {
	for _, path := range n.Sources {
		if info, err := os.Stat(n.path(path)); err != nil {
			return nil, textfile.Named(path, err)
		} else if info.IsDir() {
			return nil, fmt.Errorf("%s is a folder: name source files, or give the project's command with --build", path)
		}
	}
	if !slices.ContainsFunc(n.Sources, isSource) {
		return nil, fmt.Errorf("%s is not CUDA source: tune builds the program itself, from .cu files or with --build", n.Sources[0])
	}
	// A variant's flags may bring in other headers. If they are wrong, its build will say so.
	found := make([][]string, 1+len(n.Variants))
	var group sync.WaitGroup
	for i, v := range n.Variants {
		group.Go(func() { found[i+1], _ = n.dependencies(ctx, v.Flags) })
	}
	var err error
	found[0], err = n.dependencies(ctx, nil)
	if group.Wait(); err != nil {
		return nil, err
	}
	n.files, err = readSources(slices.Compact(slices.Sorted(slices.Values(slices.Concat(found...)))))
	return n.files, err
}

var makeWord = regexp.MustCompile(`(?:\\[ #]|[^\s\\]|\\[^\s])+`)

// dependencies asks nvcc which files it reads, apart from the system's and the toolkit's.
func (n *nvccBuilder) dependencies(ctx context.Context, more []string) ([]string, error) {
	var paths []string
	for _, file := range n.Sources {
		if !isSource(file) {
			continue
		}
		// This runs among the user's files, so it must leave none.
		flags := slices.DeleteFunc(n.flags(more), func(f string) bool {
			return slices.Contains([]string{"-keep", "-save-temps", "-MD", "-MMD",
				"-generate-dependencies-with-compile", "-generate-nonsystem-dependencies-with-compile"}, strings.Replace(f, "--", "-", 1))
		})
		var said strings.Builder
		cmd := command(ctx, n.Dir, slices.Concat([]string{n.NVCC}, flags, []string{"-MM", "-MT", "target", n.path(file)})...)
		cmd.Stderr, cmd.Env = &said, append(cmd.Env, "TMPDIR="+n.work)
		rule, err := cmd.Output()
		if err != nil {
			return nil, &Problem{fmt.Sprintf("%s does not build (%v)", file, err), excerpt(said.String())}
		}
		_, needs, _ := strings.Cut(string(rule), ":")
		paths = append(paths, n.path(file))
		for _, word := range makeWord.FindAllString(needs, -1) {
			paths = append(paths, n.path(strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$").Replace(word)))
		}
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == "cuda_runtime.h" }); i >= 0 {
		toolkit := filepath.Dir(paths[i])
		paths = slices.DeleteFunc(paths, func(path string) bool { return within(toolkit, path) })
	}
	return paths, nil
}

// flags returns the user's flags, after defaults for what they leave open.
func (n *nvccBuilder) flags(more []string) []string {
	flags := slices.Concat(n.Flags, more)
	lacks := func(prefixes ...string) bool {
		return !slices.ContainsFunc(flags, func(f string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f, prefix) })
		})
	}
	var defaults []string
	if lacks("-O", "--optimize") {
		defaults = append(defaults, "-O3")
	}
	if lacks("-arch", "--gpu-architecture", "-gencode", "--generate-code") {
		for _, capability := range slices.Compact(slices.Sorted(slices.Values(n.capabilities))) {
			defaults = append(defaults, fmt.Sprintf("-gencode=arch=compute_%[1]d,code=sm_%[1]d", capability))
		}
	}
	return append(defaults, flags...)
}

func (n *nvccBuilder) make(ctx context.Context, b *build) ([]string, error) {
	b.runDir = filepath.Join(n.work, "run")
	if b == n.original {
		if err := n.copyRoot(ctx, b.runDir, false); err != nil {
			return nil, err
		}
	}
	files := make([]source.Change, len(n.files))
	for i, f := range n.files {
		files[i] = source.Change{Path: f.Path, After: f.Text}
	}
	if err := writeChanges(b.dir, append(files, b.changes...)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(b.dir, n.Dir), 0o777); err != nil {
		return nil, err
	}
	program := filepath.Join(b.dir, "gpubench-program")
	b.argv = append([]string{program}, n.inCopy(b.runDir, n.Args)...)
	cmd := command(ctx, filepath.Join(b.dir, n.Dir),
		slices.Concat([]string{n.NVCC}, n.relocate(n.Sources), n.relocate(n.flags(b.flags)), []string{"-o", program})...)
	cmd.Env = append(cmd.Env, "TMPDIR="+b.dir)
	return []string{program}, runCompiler(cmd, b)
}

var pathFlag = regexp.MustCompile(`^(-I|-L|(?:--include-path|--library-path|-isystem|--system-include|-include|--pre-include)(?:=|$))=?(.*)`)

// relocate rewrites nvcc's arguments for a copy. Copied files get relative
// paths, so that __FILE__ is the same in every build, and others absolute ones.
func (n *nvccBuilder) relocate(words []string) []string {
	var out []string
	for i := 0; i < len(words); i++ {
		match := pathFlag.FindStringSubmatch(words[i])
		if match == nil {
			out = append(out, n.relocateFile(words[i]))
			continue
		}
		flag, value := strings.TrimSuffix(match[1], "="), match[2]
		if value == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		for path := range strings.SplitSeq(value, ",") {
			switch flag {
			case "-I", "--include-path":
				out = append(out, flag, n.relative(path), flag, n.path(path))
			case "-include", "--pre-include":
				out = append(out, flag, n.relocateFile(path))
			default:
				out = append(out, flag, n.path(path))
			}
		}
	}
	return out
}

func (n *nvccBuilder) relocateFile(word string) string {
	if slices.ContainsFunc(n.files, func(f source.File) bool { return f.Path == n.path(word) }) {
		return n.relative(word)
	}
	if info, err := os.Stat(n.path(word)); err == nil && !info.IsDir() && strings.ContainsAny(word, "./") {
		return n.path(word)
	}
	return word
}

func (n *nvccBuilder) describe() (build string, run []string) {
	program := strings.TrimSuffix(filepath.Base(n.Sources[0]), filepath.Ext(n.Sources[0]))
	return safe.Command(slices.Concat([]string{"nvcc"}, n.Sources, n.flags(nil))), append([]string{"./" + program}, n.Args...)
}

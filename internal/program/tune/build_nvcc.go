package tune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"gpubench/internal/parallel"
	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/textfile"
)

// nvccBuilder compiles each source by itself, unless the original's object will do. Each build
// gets a copy of the sources and of their headers, and all run in one copy of the folder.
type nvccBuilder struct {
	*tuner
	files []source.File
	site  *site
	// needs has the files that the original reads for each source.
	needs map[string][]string
}

func (n *nvccBuilder) jobs() int { return runtime.GOMAXPROCS(0) }

func (n *nvccBuilder) firstBatch() int { return n.jobs() }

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
	builds := append([]UserVariant{{}}, n.Variants...)
	found, errs := make([]map[string][]string, len(builds)), make([]error, len(builds))
	parallel.Each(len(builds), func(i int) { found[i], errs[i] = n.dependencies(ctx, builds[i].Flags) })
	err := errs[0]
	if err != nil {
		return nil, err
	}
	n.needs = found[0]
	var paths []string
	for _, needs := range found {
		paths = append(paths, slices.Concat(slices.Collect(maps.Values(needs))...)...)
	}
	n.files, err = readSources(slices.Compact(slices.Sorted(slices.Values(paths))))
	return n.files, err
}

var makeWord = regexp.MustCompile(`(?:\\[ #]|[^\s\\]|\\[^\s])+`)

// dependencies asks nvcc which files it reads, apart from the system's and the toolkit's.
func (n *nvccBuilder) dependencies(ctx context.Context, more []string) (map[string][]string, error) {
	sources := slices.DeleteFunc(slices.Clone(n.Sources), func(file string) bool { return !isSource(file) })
	needs := make([][]string, len(sources))
	err := parallel.Loop{Goroutines: n.jobs()}.Run(len(sources), func(i int) (err error) {
		needs[i], err = n.needsOf(ctx, sources[i], more)
		return err
	})
	all := map[string][]string{}
	for i, file := range sources {
		all[file] = needs[i]
	}
	return all, err
}

func (n *nvccBuilder) needsOf(ctx context.Context, file string, more []string) ([]string, error) {
	// This runs among the user's files, where it can write none.
	flags := slices.DeleteFunc(n.flags(more), func(f string) bool {
		return slices.Contains([]string{"-keep", "-save-temps", "-MD", "-MMD",
			"-generate-dependencies-with-compile", "-generate-nonsystem-dependencies-with-compile"}, strings.Replace(f, "--", "-", 1))
	})
	var rule, said strings.Builder
	cmd := n.command(ctx, filepath.Join(n.work, "includes"), n.Dir, nvccEnviron(),
		slices.Concat([]string{n.NVCC}, flags, []string{"-MM", "-MT", "target", n.path(file)})...)
	cmd.Stdout, cmd.Stderr = &rule, &said
	if err := cmd.run(); err != nil {
		return nil, cmd.problem(fmt.Sprintf("%s does not build (%v)", file, err), said.String())
	}
	_, needs, _ := strings.Cut(rule.String(), ":")
	paths := []string{n.path(file)}
	for _, word := range makeWord.FindAllString(needs, -1) {
		paths = append(paths, n.path(strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$").Replace(word)))
	}
	return withoutToolkit(paths), nil
}

func withoutToolkit(paths []string) []string {
	if i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == "cuda_runtime.h" }); i >= 0 {
		toolkit := filepath.Dir(paths[i])
		paths = slices.DeleteFunc(paths, func(path string) bool { return scratch.Within(toolkit, path) })
	}
	return paths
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
		defaults = append(defaults, gencodeFlags(n.capabilities)...)
	}
	return append(defaults, flags...)
}

// programName is what each build is called in the copy of the current folder.
const programName = "gpubench-program"

func (n *nvccBuilder) make(ctx context.Context, b *build) (binaries []string, err error) {
	if b == n.original {
		if n.site, err = n.newSite(ctx, filepath.Join(n.work, "run")); err != nil {
			return nil, err
		}
	}
	b.site = n.site
	b.argv = append([]string{n.site.Path(n.path(programName))}, n.site.translateAll(n.Args)...)

	dir, program := filepath.Join(filesIn(b.home), n.Dir), filepath.Join(b.home, programName)
	if err := errors.Join(os.MkdirAll(dir, 0o777), n.writeSources(b)); err != nil {
		return nil, fmt.Errorf("cannot be copied: %w", err)
	}
	inputs, commands := n.compilations(b)
	run := func(arguments []string) *command {
		return n.command(ctx, b.home, dir, nvccEnviron(), append([]string{n.NVCC}, arguments...)...)
	}
	err = parallel.Loop{Goroutines: n.jobs()}.Run(len(commands), func(i int) error { return runCompiler(run(commands[i]), b) })
	if err != nil {
		return nil, err
	}
	return []string{program}, runCompiler(run(slices.Concat(inputs, withoutLanguage(n.relocate(n.flags(b.flags))), []string{"-o", program})), b)
}

// compilations returns what a build links, and the arguments that compile those of its objects which the original's cannot stand for.
func (n *nvccBuilder) compilations(b *build) (inputs []string, commands [][]string) {
	// A library or an object among the flags is for the linker.
	flags := slices.DeleteFunc(n.relocate(n.flags(b.flags)), isLinked)
	for i, file := range n.Sources {
		name := fmt.Sprintf("%d-%s.o", i, filepath.Base(file))
		edited := slices.ContainsFunc(b.changes, func(c source.Change) bool { return slices.Contains(n.needs[file], c.Path) })
		switch {
		case isLinked(file):
			inputs = append(inputs, n.relocateFile(file))
		case len(b.changes) > 0 && !edited:
			inputs = append(inputs, filepath.Join(n.original.home, name))
		default:
			inputs = append(inputs, filepath.Join(b.home, name))
			commands = append(commands, slices.Concat([]string{"-c", n.relocateFile(file)}, flags, []string{"-o", filepath.Join(b.home, name)}))
		}
	}
	return inputs, commands
}

func isLinked(word string) bool {
	return !strings.HasPrefix(word, "-") && (slices.Contains([]string{".o", ".a"}, filepath.Ext(word)) || loadable(word))
}

// withoutLanguage drops -x, with which nvcc would take objects for source.
func withoutLanguage(flags []string) (kept []string) {
	for i := 0; i < len(flags); i++ {
		switch flag, _, hasValue := strings.Cut(flags[i], "="); {
		case flag != "-x" && flag != "--x":
			kept = append(kept, flags[i])
		case !hasValue:
			i++
		}
	}
	return kept
}

func (n *nvccBuilder) writeSources(b *build) error {
	for _, f := range n.files {
		if i := slices.IndexFunc(b.changes, func(c source.Change) bool { return c.Path == f.Path }); i >= 0 {
			f.Text = b.changes[i].After
		}
		path := filepath.Join(filesIn(b.home), f.Path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(f.Text), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func (n *nvccBuilder) install(b *build) error {
	return os.Link(filepath.Join(b.home, programName), b.argv[0])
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

func (n *nvccBuilder) describe() (build, program string) {
	words := append([]string{"nvcc"}, n.Sources...)
	build = safe.Command(append(words, slices.DeleteFunc(n.flags(nil), func(flag string) bool { return !harmlessFlag.MatchString(flag) })...))
	if slices.ContainsFunc(n.Flags, func(flag string) bool { return !harmlessFlag.MatchString(flag) }) {
		build += " …"
	}
	return build, "./" + strings.TrimSuffix(filepath.Base(n.Sources[0]), filepath.Ext(n.Sources[0]))
}

// harmlessFlag matches those of nvcc's own settings that bear on speed, and that have no room for a secret.
var harmlessFlag = regexp.MustCompile(`^(-O\d|-G|-lineinfo|--?use_fast_math|-rdc=true|-arch=(native|sm_\d+\w?)|-gencode=arch=compute_\d+\w?,code=sm_\d+\w?)$`)

package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/secret"
)

// commandBuilder runs the user's command in a copy of the project for each build.
type commandBuilder struct {
	*tuner
	// reuse guards the original's copy, in which one build at a time is made on top of the original's.
	reuse sync.Mutex
}

// The command may well run several compilers.
func (c *commandBuilder) jobs() int { return max(1, runtime.GOMAXPROCS(0)/4) }

// The first verdict on a project that is slow to build does not wait for the other variants.
func (c *commandBuilder) firstBatch() int {
	const slow = 10 * time.Second
	if c.buildTime > slow {
		return 1
	}
	return math.MaxInt
}

func (c *commandBuilder) sources(context.Context) ([]source.File, error) {
	if configured(c.Dir) {
		return nil, errors.New("this is a configured build folder, whose commands compile the original files and not a copy: " +
			"run tune in the project's folder, with --build 'cmake -B build && cmake --build build'")
	}
	// A Makefile that does not know its headers must compile them again too.
	return readSources(c.listing.Renew(isSource))
}

func (c *commandBuilder) make(ctx context.Context, b *build) (binaries []string, err error) {
	// A command that cannot run twice in one folder gets a new one, and so does an edit that does not compile.
	if c.leavesMost(b) {
		if binaries, err = c.rebuild(ctx, b); err == nil {
			return binaries, nil
		}
	}
	if b.site, err = c.newSite(ctx, b.home); err != nil {
		return nil, err
	}
	for _, change := range b.changes {
		if err := b.site.Write(change.Path, change.After); err != nil {
			return nil, fmt.Errorf("cannot be copied: %w", err)
		}
	}
	if err := c.runBuild(ctx, b); err != nil {
		return nil, err
	}
	b.argv = b.site.translateAll(c.Args)
	if program := b.site.Path(c.path(b.argv[0])); !filepath.IsAbs(b.argv[0]) && exists(program) {
		b.argv[0] = program
	}
	binaries = b.builtBinaries()
	if err := b.site.Save(b.home + "-built"); err != nil {
		return nil, fmt.Errorf("cannot be copied: %w", err)
	}
	return binaries, nil
}

// leavesMost reports whether an edit leaves most of the project's CUDA files as they were compiled.
func (c *commandBuilder) leavesMost(b *build) bool {
	affected := 0
	for _, change := range b.affected {
		if filepath.Ext(change.Path) == ".cu" {
			affected++
		}
	}
	return affected > 0 && 2*affected < c.project.Count(".cu")
}

// rebuild runs the command again where the original was built, and keeps what it writes.
// It renews the files that include an edited one, since a Makefile may not know its headers.
func (c *commandBuilder) rebuild(ctx context.Context, b *build) (binaries []string, err error) {
	c.reuse.Lock()
	defer c.reuse.Unlock()
	b.site, b.argv = c.original.site, c.original.argv
	for _, change := range b.affected {
		err = cmp.Or(err, b.site.Write(change.Path, change.After))
	}
	if err == nil {
		err = c.runBuild(ctx, b)
	}
	overlay, lost := b.site.Take(b.home, func(path string) bool { return !slices.Contains([]string{".o", ".a", ".d"}, filepath.Ext(path)) })
	if err := cmp.Or(err, lost); err != nil {
		return nil, err
	}
	rebuilt := false
	for _, built := range c.original.binaries {
		path := strings.TrimPrefix(built, b.site.Top)
		place, isNew := overlay.Place(path)
		if !isNew {
			place = b.site.Saved(path)
		}
		binaries, rebuilt = append(binaries, place), rebuilt || isNew
	}
	if !rebuilt {
		return nil, errors.New("nothing was built again")
	}
	b.overlay = overlay
	return binaries, nil
}

func (c *commandBuilder) runBuild(ctx context.Context, b *build) error {
	cmd := c.command(ctx, b.site.home, b.site.Path(c.Dir), b.site.translateAll(buildEnviron()), "sh", "-c", b.site.Translate(c.Build))
	// nvcc reads this variable itself, whatever runs it. With --time it lists its steps in a file.
	flags, steps := slices.Concat(c.Flags, b.flags), filepath.Join(b.home, "nvcc-steps")
	if len(flags) > 0 {
		appended := b.site.Translate(os.Getenv("NVCC_APPEND_FLAGS") + " " + strings.Join(flags, " "))
		cmd.Env = append(cmd.Env, "NVCC_APPEND_FLAGS="+appended+" --time "+steps)
	}
	err := runCompiler(cmd, b)
	if p, ok := errors.AsType[*Problem](err); ok && b == c.original && len(b.blocked) == 0 {
		p.Text += " in a copy of " + safe.Line(c.Root) + ", which leaves out configured build folders: the command must configure too"
	}
	if err != nil || len(flags) == 0 {
		return err
	}
	// cicc is the step that compiles device code.
	if listed, _ := os.ReadFile(steps); !strings.Contains(string(listed), "cicc") {
		return errors.New("was not compiled with its flags: they go through NVCC_APPEND_FLAGS, which a cache or another compiler does not read")
	}
	return nil
}

// builtBinaries lists the executables and libraries that a build wrote. Of a
// project's executables, only the one that runs counts.
func (b *build) builtBinaries() []string {
	var made []string
	for _, path := range b.site.Written() {
		place := b.site.Path(path)
		info, err := os.Stat(place)
		if err == nil && !strings.Contains(path, "/CMakeFiles/") && (loadable(path) || info.Mode()&0o100 != 0) {
			made = append(made, place)
		}
	}
	if program := behindLinks(b.argv[0]); slices.Contains(made, program) {
		return slices.DeleteFunc(made, func(path string) bool { return path != program && !loadable(path) })
	}
	return made
}

// loadable reports whether a program may load the file at path as it runs.
func loadable(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(name+".", ".so.") || strings.HasSuffix(name, ".cubin") || strings.HasSuffix(name, ".fatbin")
}

func (c *commandBuilder) install(b *build) error {
	if b.overlay == nil { // it has a copy of its own
		return nil
	}
	return b.site.Put(b.overlay)
}

// A command starts with assignments and then a program. Only plain words are
// taken for either, since a quoted or computed value can hold any text.
var (
	assignment = regexp.MustCompile(`^\s*(\w+)=([\w./:,+=@%-]*(?:\s|$))?`)
	plainWord  = regexp.MustCompile(`^\s*([\w./+-]+)(?:\s|$)`)
)

func (c *commandBuilder) describe() (build, program string) {
	var words []string
	rest := c.Build
	for m := assignment.FindStringSubmatch(rest); m != nil; m = assignment.FindStringSubmatch(rest) {
		if m[2] == "" {
			return strings.Join(append(words, m[1]+"="+secret.Hidden, "…"), " "), c.Args[0]
		}
		words = append(words, secret.Variable(strings.TrimSpace(m[0])))
		rest = rest[len(m[0]):]
	}
	if m := plainWord.FindStringSubmatch(rest); m != nil {
		words, rest = append(words, m[1]), rest[len(m[0]):]
	}
	if strings.TrimSpace(rest) != "" {
		words = append(words, "…")
	}
	return strings.Join(words, " "), c.Args[0]
}

package tune

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gpubench/internal/measure/worker"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/units"
)

// builder makes the program from a copy of its source.
type builder interface {
	// sources reads the files that may declare the program's symbols.
	sources(ctx context.Context) ([]source.File, error)
	// make builds in b.dir with b's changes and flags, and sets b.runDir and
	// b.argv. It returns the files that may hold device code.
	make(ctx context.Context, b *build) ([]string, error)
	// describe returns the commands that build and run the original.
	describe() (build string, run []string)
}

// build is the original or a variant.
type build struct {
	name string
	// dir is its own. In a copy, a file lies at its absolute path below that.
	dir     string
	moves   []*candidate
	changes []source.Change
	flags   []string

	// argv runs in the copy at runDir.
	runDir string
	argv   []string
	code   *inspect.Report

	// status is empty until it fails or is judged.
	status       Status
	problem, log string

	pairs   []pair
	results results
	total   Effect
	kernels []KernelEffect
}

// Problem is an error with what a compiler or a program printed.
type Problem struct {
	Text, Log string
}

func (p *Problem) Error() string { return p.Text }

func (b *build) err() error { return &Problem{b.name + " " + b.problem, b.log} }

// drop ends a build's part in the measurement. The error's text follows its name.
func (b *build) drop(status Status, err error) {
	b.status, b.problem = status, err.Error()
	if p, ok := errors.AsType[*Problem](err); ok {
		b.log = p.Log
	}
}

func (t *tuner) newBuild(name string) *build {
	t.builds++
	return &build{name: name, dir: filepath.Join(t.work, strconv.Itoa(t.builds))}
}

// compileAll builds side by side. Nothing is timed meanwhile.
func (t *tuner) compileAll(ctx context.Context, builds []*build) {
	t.say("Building %s", units.Count(len(builds), "variant"))
	jobs := runtime.GOMAXPROCS(0)
	if t.Build != "" {
		jobs = max(1, jobs/4) // the command may well run several compilers
	}
	slots := make(chan struct{}, jobs)
	var group sync.WaitGroup
	for _, b := range builds {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			limit := (time.Minute + 20*t.buildTime).Round(time.Second)
			limited, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			switch t.compile(limited, b); {
			case b.status == "":
			case ctx.Err() != nil:
				b.status, b.problem, b.log = Unfinished, "", ""
			case limited.Err() != nil:
				b.problem = fmt.Sprintf("was still building after %s", limit)
			}
		})
	}
	group.Wait()
}

func (t *tuner) compile(ctx context.Context, b *build) {
	var symbols []source.Symbol
	for _, c := range b.moves {
		symbols = append(symbols, c.Symbol)
	}
	var err error
	if b.changes, err = t.project.Move(symbols); err != nil {
		b.drop(Failed, fmt.Errorf("cannot be written: %w", err))
		return
	}
	binaries, err := t.builder.make(ctx, b)
	if err == nil && (b == t.original || len(b.moves) > 0) {
		if b.code, err = t.inspect(ctx, binaries); err == nil {
			err = b.confirmMoves()
		}
	}
	if err != nil {
		b.drop(Failed, err)
	}
}

// inspect joins the device code of those binaries that have any.
func (t *tuner) inspect(ctx context.Context, binaries []string) (*inspect.Report, error) {
	var all *inspect.Report
	last := errors.New("the build made no executable or library in its copy: it must write to relative paths")
	for _, path := range binaries {
		switch code, err := t.Tools.Inspect(ctx, path, t.capabilities[0]); {
		case err != nil:
			last = err
		case all == nil:
			all = code
		default:
			all.Symbols, all.Reads = append(all.Symbols, code.Symbols...), append(all.Reads, code.Reads...)
			all.Findings = append(all.Findings, code.Findings...)
		}
	}
	if all == nil {
		return nil, fmt.Errorf("cannot be inspected: %w", last)
	}
	return all, nil
}

// confirmMoves looks for each symbol where it was. It need not be in the other
// memory: the compiler drops a static table whose values it has folded in.
func (b *build) confirmMoves() error {
	for _, c := range b.moves {
		if slices.ContainsFunc(b.code.Symbols, func(s inspect.Symbol) bool { return s.Space == c.Space && slices.Contains(c.compiled, s.Name) }) {
			return fmt.Errorf("still has %s in %s memory: the build did not compile the edited copy of %s, or the symbol is declared elsewhere too",
				c.label(), c.Space, filepath.Base(c.Path))
		}
		if c.tried == b && c.to() == inspect.Constant {
			c.learnReads(b.code)
		}
	}
	return nil
}

// command returns a command that the end of ctx kills, with all that it started.
func command(ctx context.Context, dir string, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = cmd.Environ()
	cmd.SysProcAttr = worker.OwnGroup()
	cmd.Cancel = func() error { worker.Kill(cmd.Process); return nil }
	return cmd
}

// runCompiler runs a step of b's build, and words its failure in the user's paths.
func runCompiler(cmd *exec.Cmd, b *build) error {
	said, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a compiler cache may leave its server behind
		return nil
	}
	return &Problem{fmt.Sprintf("does not build (%v)", err), excerpt(strings.ReplaceAll(string(said), b.dir, ""))}
}

// excerpt returns the lines of a log around its first error, or else its last lines.
func excerpt(log string) string {
	const most = 15
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	start := max(0, len(lines)-most)
	if i := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "error") && !strings.Contains(line, "-Werror") || strings.Contains(line, "Error")
	}); i >= 0 {
		start = min(start, max(0, i-2))
	}
	return strings.Join(lines[start:min(len(lines), start+most)], "\n")
}

// Package tune measures how each of a program's tables is best declared and read.
// It builds copies of the program with small edits, runs them in turns with the
// original, and compares their results and their kernels' device time.
package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"gpubench/internal/program/inspect"
	"gpubench/internal/program/sandbox"
	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/results"
	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/program/tune/source"
	"gpubench/internal/text/safe"
)

// Config is one request.
type Config struct {
	// Dir is the folder that paths and commands start from. Root, which holds
	// it, is the folder that is copied; it is Dir if empty.
	Dir, Root string
	// Sources are compiled with NVCC and Flags, and run with Args. If Build is
	// set, that shell command builds the program and Args starts with its name.
	Sources, Flags, Args []string
	NVCC, Build          string
	// Stdin is what every run reads.
	Stdin io.Reader
	// NoSandbox lets builds and runs write wherever the user can.
	NoSandbox bool

	// Symbols, if any, are the only ones tried.
	Symbols  []string
	Variants []UserVariant

	// Outputs names the files that the program writes its results to.
	Outputs []string
	// Check is a shell command that judges a run's results in place of a comparison.
	Check string

	// Limit is the time for everything, and Timeout for one run. Zero is no
	// limit, and a timeout worked out from the original's time.
	Limit, Timeout time.Duration
	// Log takes a line for each step.
	Log io.Writer

	Tools Tools
}

// UserVariant is a build with more flags for nvcc.
type UserVariant struct {
	Name  string
	Flags []string
}

// Tools are the parts that need a GPU or the toolkit.
type Tools struct {
	// Capabilities lists those of the GPUs, or says why a program cannot be traced here.
	Capabilities func(context.Context) ([]int, error)
	// Inspect stands for inspect.Files, and Trace for a Tracer's Run.
	Inspect func(context.Context, []string, inspect.Options) (*inspect.Report, error)
	Trace   func(trace.Tracer, *exec.Cmd) (*trace.Report, error)
}

// tuner is the state of one Run.
type tuner struct {
	Config
	started time.Time
	// work holds every copy and build.
	work      string
	rootAlias string
	listing   *scratch.Listing
	sites     []*scratch.Copy
	sitesLock sync.Mutex
	input     *input
	store     *results.Store

	builds       int
	capabilities []int
	builder      builder
	project      *source.Project

	original   *build
	buildTime  time.Duration
	candidates []*candidate
	variants   []*build
	// together makes each symbol's best edit.
	together *build

	baseline baseline
	lastSaid time.Time
}

// Run tunes a program. Once the original has run, neither a variant's failure
// nor the end of ctx is an error: the Report holds what is known.
func Run(ctx context.Context, c Config) (*Report, error) {
	if c.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Limit, timeLimitError(c.Limit))
		defer cancel()
	}
	t := &tuner{Config: c, started: time.Now()}
	defer t.removeWork()
	if err := t.makeWork(); err != nil {
		return nil, err
	}

	if err := t.start(ctx); err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, fmt.Errorf("nothing was measured: %w", context.Cause(ctx))
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, err
	}
	err := t.search(ctx)
	t.judgeRest()
	report := t.report()
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		report.Stopped = "interrupted"
	case ctx.Err() != nil:
		report.Stopped = context.Cause(ctx).Error()
	case err != nil:
		report.Stopped = err.Error()
	}
	return report, nil
}

// timeLimitError is saved in tune.json, where the gate knows it by its first words.
func timeLimitError(limit time.Duration) error {
	return fmt.Errorf("the time limit of %s ran out (raise it with --time-limit)", limit)
}

func (t *tuner) makeWork() error {
	if err := t.findFolders(); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "gpubench-tune-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for the builds: %w: choose another with TMPDIR", err)
	}
	if t.work, err = physical(work); err != nil {
		return err
	}
	if !t.NoSandbox {
		if err := sandbox.Available(); err != nil {
			return fmt.Errorf("%w, so a build or a run could overwrite yours: --no-sandbox runs them all the same", err)
		}
	}
	if t.store, err = results.NewStore(filepath.Join(t.work, "results")); err != nil {
		return err
	}
	t.input, err = newInput(t.Stdin, t.work)
	return err
}

// removeWork ignores failures to close, since the files are removed.
func (t *tuner) removeWork() {
	for _, site := range t.sites {
		_ = site.Close()
	}
	if t.store != nil {
		_ = t.store.Close()
	}
	if t.input != nil {
		_ = t.input.file.Close()
	}
	if t.work != "" {
		scratch.RemoveAll(t.work)
	}
}

// start builds and runs the original, and chooses what to try.
func (t *tuner) start(ctx context.Context) error {
	// A fault in the request comes before the machine's, which another machine may lack.
	var noGPU error
	t.capabilities, noGPU = t.Tools.Capabilities(ctx)
	t.builder = (&nvccBuilder{tuner: t})
	if t.Build != "" {
		t.builder = &commandBuilder{tuner: t}
	}
	if err := t.listFolder(ctx); err != nil {
		return err
	}
	files, err := t.builder.sources(ctx)
	if err != nil {
		return err
	}
	t.project = source.Parse(files)
	if !t.project.Mentions() && len(t.Variants) == 0 {
		return errors.New("the source declares no __constant__ symbol, no __device__ table and no kernel, so there is nothing to edit: " +
			"name builds of your own with --variant")
	}
	if err := t.checkSymbols(); err != nil {
		return err
	}
	if noGPU != nil {
		return noGPU
	}

	t.say("Building the original")
	began := time.Now()
	t.original = t.newBuild("the original")
	t.compile(ctx, t.original)
	if t.original.status != "" {
		return t.original.err()
	}
	t.buildTime = time.Since(began)
	if err := t.dropNamesakes(ctx); err != nil {
		return err
	}
	if err := t.chooseCandidates(); err != nil {
		return err
	}
	t.say("Running the original")
	if err := t.warmUp(ctx); err != nil {
		return err
	}
	// The run has shown which addresses the host takes.
	return t.checkCandidates()
}

func (t *tuner) say(pattern string, args ...any) {
	t.lastSaid = time.Now()
	fmt.Fprintln(t.Log, safe.Line(fmt.Sprintf(pattern, args...)))
}

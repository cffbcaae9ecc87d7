package tune

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune/scratch"
	"gpubench/internal/text/units"
)

// refusal is a wrong result, and not a failure to give one.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

// timeout is the time after which a run has hung. Constant memory can make a
// kernel some 30 times slower, which is an answer and no hang.
func (t *tuner) timeout() time.Duration {
	switch first := t.baseline.first; {
	case t.Timeout > 0:
		return t.Timeout
	case first == nil:
		return math.MaxInt64
	default:
		return (10*time.Second + time.Duration(3*float64(first.WallNS)+40*deviceTime(first))).Round(time.Second)
	}
}

// run traces one process of b, and keeps its results. An error's text follows b's name.
func (t *tuner) run(ctx context.Context, b *build) (*trace.Report, error) {
	return t.runWith(ctx, b, trace.Tracer{KeepResults: true})
}

func (t *tuner) runWith(ctx context.Context, b *build, tracer trace.Tracer) (run *trace.Report, err error) {
	tracer.Dir = filepath.Join(b.site.home, "process")
	if err := os.Mkdir(tracer.Dir, 0o700); err != nil {
		return nil, err
	}
	defer func() {
		scratch.RemoveAll(tracer.Dir)
		dirty := b.site.Restore()
		if dirty != nil && err == nil {
			err = &Problem{"leaves files in its copy that cannot be put back", dirty.Error()}
		}
	}()
	if err := t.builder.install(b); err != nil {
		return nil, err
	}
	printed := capture{stdout: filepath.Join(t.work, "stdout"), stderr: filepath.Join(t.work, "stderr")}
	limited, cancel := context.WithTimeout(ctx, t.timeout())
	defer cancel()
	cmd := t.commandIn(limited, b.site, b.argv...)

	run, err = t.trace(cmd, tracer, printed)
	b.noteBlocked(cmd)
	switch {
	case limited.Err() != nil:
		err = fmt.Errorf("was still running after %s (allow more with --timeout)", t.timeout())
	case err != nil:
		err = fmt.Errorf("cannot be run: %w", err)
	default:
		countUntimed(run)
		err = t.checkEnd(b, run, cmd.blocked)
	}
	if err == nil && tracer.KeepResults {
		err = t.keepResults(ctx, b, run, printed)
	}
	if _, worded := errors.AsType[*Problem](err); err == nil || worded {
		return run, err
	}
	problem := cmd.problem(err.Error(), printed.tail())
	if isRefusal(err) {
		return nil, refusal{problem}
	}
	return nil, problem
}

// trace runs a program. A crash, or a program that never uses CUDA, is no error.
func (t *tuner) trace(cmd *command, tracer trace.Tracer, printed capture) (*trace.Report, error) {
	stdin, done, err := t.input.open()
	if err != nil {
		return nil, err
	}
	defer done()
	stdout, err := os.Create(printed.stdout)
	if err != nil {
		return nil, err
	}
	defer stdout.Close() //nolint:errcheck // a failed write fails the run
	stderr, err := os.Create(printed.stderr)
	if err != nil {
		return nil, err
	}
	defer stderr.Close() //nolint:errcheck // likewise
	// The program gets pipes, since it could not open /dev/stdout if that were a file outside its home.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, io.MultiWriter(stdout), io.MultiWriter(stderr)

	defer cmd.end()
	tracer.Start = cmd.start
	run, err := t.Tools.Trace(tracer, cmd.Cmd)
	if errors.Is(err, trace.ErrNoCUDA) {
		return run, nil
	}
	return run, err
}

// capture names the files that hold what a run printed.
type capture struct{ stdout, stderr string }

// tail returns the end of standard error, or if that is empty of standard output.
func (c capture) tail() string {
	for _, path := range []string{c.stderr, c.stdout} {
		said, _ := os.ReadFile(path) // it only adds to a message
		if len(said) > 0 {
			return string(said[max(0, len(said)-4*units.KiB):])
		}
	}
	return ""
}

// countUntimed gives launches whose time was lost, as at _exit, the mean of the
// others. They would otherwise pass for a gain.
func countUntimed(run *trace.Report) {
	for i, k := range run.Kernels {
		if timed := k.Launches - k.Untimed; timed > 0 {
			run.Kernels[i].DeviceNS += k.DeviceNS / timed * k.Untimed
		}
	}
}

// checkEnd looks at how a run ended, apart from its results.
func (t *tuner) checkEnd(b *build, run *trace.Report, blocked []string) error {
	first := t.baseline.first
	if err := t.checkErrors(b, run); err != nil {
		return err
	}
	switch {
	case run.Signal != "":
		return errors.New("crashed with " + run.Signal)
	case first == nil && run.ExitStatus != 0 && len(blocked) > 0:
		return fmt.Errorf("exits with status %d", run.ExitStatus)
	case first != nil && run.ExitStatus != first.ExitStatus:
		return refusal{fmt.Errorf("exits with status %d, and not %d", run.ExitStatus, first.ExitStatus)}
	case deviceTime(run) == 0 && b != t.original:
		return refusal{errors.New("runs no kernel that could be timed")}
	case deviceTime(run) == 0:
		return fmt.Errorf("ran no kernel that could be timed, and exited with status %d", run.ExitStatus)
	}
	if err := t.checkLoaded(b, run); err != nil {
		return err
	}
	return t.checkLaunches(b, run)
}

// checkErrors refuses an error that the original does not have. A launch that fails takes no time, and few programs check.
func (t *tuner) checkErrors(b *build, run *trace.Report) error {
	for _, e := range run.Results.Errors {
		// A program may well try a call and go on without it, but not go on after a kernel's fault.
		tolerated := b == t.original || slices.ContainsFunc(t.baseline.all(), func(r *trace.Report) bool { return slices.Contains(r.Results.Errors, e) })
		if !tolerated || e.Code.Sticky() {
			return refusal{fmt.Errorf("has a CUDA error: %s", e)}
		}
	}
	return nil
}

// checkLaunches refuses an edit that loses a kernel. A user's variant may have other kernels.
func (t *tuner) checkLaunches(b *build, run *trace.Report) error {
	if len(b.trials) == 0 {
		return nil
	}
	for _, k := range t.baseline.first.Kernels {
		always := !slices.ContainsFunc(t.baseline.all(), func(r *trace.Report) bool { return kernelOf(r, k.Name).DeviceNS == 0 })
		if always && kernelOf(run, k.Name).DeviceNS == 0 {
			return refusal{fmt.Errorf("never runs the kernel %s", k.Name)}
		}
	}
	return nil
}

// checkLoaded finds a run of the user's installed program or library, which would be timed as every variant.
func (t *tuner) checkLoaded(b *build, run *trace.Report) error {
	for _, built := range b.binaries {
		var namesakes []string
		for _, path := range run.Results.Loaded {
			if filepath.Base(path) == filepath.Base(built) {
				namesakes = append(namesakes, path)
			}
		}
		if len(namesakes) > 0 && !slices.ContainsFunc(namesakes, func(path string) bool { return scratch.Within(t.work, path) }) {
			return &Problem{"uses your own " + filepath.Base(built) + " and not the one that was built in the copy: name it by a relative path", namesakes[0]}
		}
	}
	return nil
}

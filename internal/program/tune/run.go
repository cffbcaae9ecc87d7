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
	"strings"
	"time"

	"gpubench/internal/program/trace"
	"gpubench/internal/stat"
	"gpubench/internal/text/units"
)

// Verdicts are looked at where the median's interval first sheds an outlier:
// after 6, 9, 12 and 15 rounds.
const (
	roundsPerLook = 3
	mostRounds    = 15
)

// baseline is what the original does.
type baseline struct {
	// first is left out of the times: it filled the caches of files and of the JIT.
	first *trace.Report
	runs  []*trace.Report
}

// pair is a variant's process, and the original's of the same round.
type pair struct{ before, after *trace.Report }

// refusal is a wrong result, and not a failure to give one.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func (t *tuner) warmUp(ctx context.Context) error {
	var err error
	if t.baseline.first, err = t.run(ctx, t.original); err != nil {
		if _, wrong := errors.AsType[refusal](err); !wrong {
			err = fmt.Errorf("%w: it runs in a copy of the current folder, or of --root, with the arguments after --", err)
		}
		t.original.drop(Failed, err)
		return t.original.err()
	}
	return t.unshare()
}

// sample runs the builds in turns with the original, each until its verdict is
// clear. Every other round goes backwards, so that drift favours none.
func (t *tuner) sample(ctx context.Context, builds []*build) error {
	defer t.judgeAll(builds)
	for round := 1; ; round++ {
		open := slices.DeleteFunc(slices.Clone(builds), func(b *build) bool { return b.status != "" })
		if len(open) == 0 {
			return ctx.Err()
		}
		t.sayRound(round, len(open))
		turns := append([]*build{t.original}, open...)
		if round%2 == 0 {
			slices.Reverse(turns)
		}
		if err := t.round(ctx, turns); err != nil {
			return err
		}
		if round < stat.FewestForInterval || round%roundsPerLook != 0 {
			continue
		}
		for _, b := range open {
			if b.status != "" {
				continue
			}
			if t.judge(b); b.status == Measured && !b.clear() && round < mostRounds {
				b.status = ""
			}
		}
	}
}

func (t *tuner) sayRound(round, variants int) {
	const quiet = 3 * time.Second
	switch left := time.Duration(t.baseline.first.WallNS) * time.Duration((stat.FewestForInterval-round+1)*(variants+1)); {
	case round > 1 && time.Since(t.lastSaid) < quiet:
	case left > 0:
		t.say("Round %d of at least %d, the original and %s in turns: about %s left",
			round, stat.FewestForInterval, units.Count(variants, "variant"), max(left.Round(time.Second), time.Second))
	default:
		t.say("Round %d of at most %d, for %s with no clear verdict yet", round, mostRounds, units.Count(variants, "variant"))
	}
}

func (t *tuner) round(ctx context.Context, turns []*build) error {
	runs := map[*build]*trace.Report{}
	defer func() {
		for b, run := range runs {
			if b == t.original {
				t.baseline.runs = append(t.baseline.runs, run)
			} else if runs[t.original] != nil {
				b.pairs = append(b.pairs, pair{runs[t.original], run})
			}
		}
	}()
	for _, b := range turns {
		run, err := t.run(ctx, b)
		_, wrong := errors.AsType[refusal](err)
		switch {
		case err == nil:
			runs[b] = run
		case ctx.Err() != nil:
			return ctx.Err()
		case b == t.original:
			return fmt.Errorf("on a repeat, the original %w", err)
		case wrong:
			b.drop(Refused, err)
		default:
			b.drop(Failed, err)
		}
	}
	return nil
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
	stdout, err := os.Create(filepath.Join(t.work, "stdout"))
	if err != nil {
		return nil, err
	}
	defer stdout.Close() //nolint:errcheck // only the program writes to it
	limited, cancel := context.WithTimeout(ctx, t.timeout())
	defer cancel()
	var stderr tail
	cmd := t.commandIn(limited, b.runDir, b.argv...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	if t.Stdin != nil {
		cmd.Stdin = io.NewSectionReader(t.Stdin, 0, math.MaxInt64)
	}
	stamps := t.clearOutputs(b)

	run, err := t.Tools.Trace(cmd)
	switch {
	case limited.Err() != nil:
		err = fmt.Errorf("was still running after %s (allow more with --timeout)", t.timeout())
	case err != nil:
		err = fmt.Errorf("cannot be run: %w", err)
	default:
		countUntimed(run)
		if err = t.checkEnd(b, run); err == nil {
			return run, t.keepResults(ctx, b, stamps)
		}
	}
	if len(stderr) == 0 {
		_, _ = io.Copy(&stderr, io.NewSectionReader(stdout, 0, units.MiB)) // it only adds to the message
	}
	problem := &Problem{err.Error(), excerpt(strings.ReplaceAll(string(stderr), b.dir, ""))}
	if _, wrong := errors.AsType[refusal](err); wrong {
		return nil, refusal{problem}
	}
	return nil, problem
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

// checkEnd compares how a run ended with the original's first.
func (t *tuner) checkEnd(b *build, run *trace.Report) error {
	first := t.baseline.first
	switch {
	case run.Signal != "":
		return errors.New("crashed with " + run.Signal)
	case first != nil && run.ExitStatus != first.ExitStatus:
		return refusal{fmt.Errorf("exits with status %d, and not %d", run.ExitStatus, first.ExitStatus)}
	case deviceTime(run) == 0:
		return fmt.Errorf("ran no kernel that could be timed, and exited with status %d", run.ExitStatus)
	case len(b.moves) == 0:
		return nil
	}
	// A launch that fails takes no time, and few programs check.
	for _, k := range first.Kernels {
		inAll := !slices.ContainsFunc(t.baseline.runs, func(r *trace.Report) bool { return kernelOf(r, k.Name).DeviceNS == 0 })
		if inAll && k.DeviceNS > 0 && kernelOf(run, k.Name).DeviceNS == 0 {
			return refusal{fmt.Errorf("never runs the kernel %s", k.Name)}
		}
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-4*units.KiB):]
	return len(p), nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
)

// abSide is one of the two configurations of ab.
type abSide struct {
	// letter is "a" or "b", and flags is the value of that flag.
	letter, flags string
	// given holds those flags, parsed.
	given   []givenFlag
	other   *abSide
	config  bench.Config
	dir     *runFolder
	session *bench.Session
	run     *result.Run
}

// givenFlag is a flag as it was parsed. A bare one needs no value.
type givenFlag struct {
	name, value string
	bare        bool
}

func abCommand() *cobra.Command {
	common := newConfig()
	sides := [2]*abSide{{letter: "a"}, {letter: "b"}}
	sides[0].other, sides[1].other = sides[1], sides[0]
	var gate gateFlags
	var out string
	var overwrite bool
	cmd := &cobra.Command{
		Use:   "ab --a 'RUN FLAGS' --b 'RUN FLAGS'",
		Short: "Measure two configurations in turns, and exit with 1 if B is worse",
		Long: `Measure two configurations and compare B with A. Their processes take turns, so
a change in the host's speed affects both alike. Run flags outside --a and --b
apply to both.`,
		Example: `  gpubench ab --a '--cudart /usr/local/cuda-12/lib64/libcudart.so' --b '--cudart /usr/local/cuda-13/lib64/libcudart.so'
  gpubench ab --b '--env CUDA_MODULE_LOADING=EAGER' --only '^ColdStart/'
  gpubench ab --a '--binary ./gpubench-old' --only '^Copy/'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("a") && !cmd.Flags().Changed("b") {
				return errors.New("say what differs with --a 'RUN FLAGS' and --b 'RUN FLAGS'; --a '' --b '' compares a configuration with itself")
			}
			if err := gate.prepare(); err != nil {
				return err
			}
			for _, side := range sides {
				err := side.configure(common)
				if err == nil && out != "" {
					side.dir, err = prepareRunFolder(filepath.Join(out, side.letter), overwrite)
					if err == nil {
						defer side.dir.Abandon()
					}
				}
				if err != nil {
					return err
				}
			}
			suitThreshold(&sides[0].config, &sides[1].config, gate.options.Thresholds.Default())
			return runAB(cmd, sides, &gate)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&sides[0].flags, "a", "", "the run `FLAGS` of the baseline")
	flags.StringVar(&sides[1].flags, "b", "", "the run `FLAGS` of the configuration under test")
	addWorkerFlags(flags, &common)
	gate.register(cmd)
	flags.StringVar(&out, "out", "", "save the two runs in `DIR`/a and DIR/b")
	flags.BoolVar(&overwrite, "overwrite", false, "replace the results that --out already holds")
	return cmd
}

// addWorkerFlags binds the run flags, and those that change the workers.
func addWorkerFlags(flags *pflag.FlagSet, c *bench.Config) {
	addRunFlags(flags, c)
	flags.StringVar(&c.Binary, "binary", c.Binary, "measure with the gpubench program at `PATH`")
	flags.Var(appended(&c.Env), "env", "set `NAME=VALUE` in the workers' environment; repeatable")
}

// configure lays the side's own flags over the common ones.
func (s *abSide) configure(common bench.Config) error {
	s.config = common
	words, err := splitWords(s.flags)
	if err == nil {
		flags := pflag.NewFlagSet(s.letter, pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		addWorkerFlags(flags, &s.config)
		err = flags.ParseAll(words, func(flag *pflag.Flag, value string) error {
			s.given = append(s.given, givenFlag{flag.Name, value, value != "" && value == flag.NoOptDefVal})
			return flags.Set(flag.Name, value)
		})
		if err == nil && flags.NArg() > 0 {
			err = fmt.Errorf("%q is not a flag", flags.Arg(0))
		}
	}
	if err != nil {
		return fmt.Errorf("--%s takes run flags, --binary and --env: %w", s.letter, err)
	}
	return nil
}

// suitThreshold takes more processes for a tight threshold, unless the user has
// chosen for either side. Processes differ by about 1% even at an equal pace, so
// ten a side cannot show that a change is under 1%.
func suitThreshold(a, b *bench.Config, threshold float64) {
	if a.Processes != 0 || b.Processes != 0 || a.Quick || b.Quick || threshold > 0.02 {
		return
	}
	processes := 20
	if threshold <= 0.01 {
		processes = 30
	}
	a.Processes, a.FewProcesses = processes, stat.MinForInterval
	b.Processes, b.FewProcesses = processes, stat.MinForInterval
}

// splitWords splits text as a shell would, and expands nothing.
func splitWords(text string) ([]string, error) {
	if runtime.GOOS == "windows" {
		text = strings.ReplaceAll(text, `\`, `\\`) // it separates folders there
	}
	parser := shellwords.NewParser()
	words, err := parser.Parse(text)
	if err != nil || parser.Position >= 0 {
		return nil, fmt.Errorf("cannot split %q into words: close each quotation, and quote any of ( ) | & ; < > `", text)
	}
	return words, nil
}

func (s *abSide) name() string {
	return strings.TrimSuffix(strings.ToUpper(s.letter)+" ["+safe.Clip(s.savedFlags(), 200)+"]", " []")
}

func runAB(cmd *cobra.Command, sides [2]*abSide, gate *gateFlags) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	stderr := cmd.ErrOrStderr()
	shown := newProgress(stderr)
	var done [2]float64
	var planned [2]regress.Side
	var estimate time.Duration
	for i, side := range sides {
		side.config.Progress = func(share float64) {
			done[i] = share
			shown.show((done[0] + done[1]) / 2)
		}
		var err error
		if side.session, err = bench.Start(ctx, side.config); err != nil {
			return fmt.Errorf("%s: %w", side.name(), err)
		}
		for _, notice := range side.session.Notices() {
			printNotices(stderr, []string{strings.ToUpper(side.letter) + ": " + notice})
		}
		planned[i] = regress.Side{Name: side.name(), Target: dataset.TargetOf(side.session.Planned())}
		estimate += side.session.Estimate()
	}
	if err := regress.Comparable(planned[0], planned[1]); err != nil && !gate.options.Force {
		return err
	}
	fmt.Fprintf(stderr, "Measuring A and B in turns: about %s.\n", max(estimate.Round(time.Second), time.Second))
	interleave(ctx, sides[0].session, sides[1].session)
	shown.end()

	unsaved := errors.Join(sides[0].finish(ctx, stderr), sides[1].finish(ctx, stderr))
	a, b := dataset.FromRun(sides[0].run, sides[0].name()), dataset.FromRun(sides[1].run, sides[1].name())
	// Both sides were measured just now, so a failure on either fails the gate.
	for i := range b.Failures {
		b.Failures[i].Cause = "B: " + b.Failures[i].Cause
	}
	for _, f := range a.Failures {
		f.Cause = "A: " + f.Cause
		b.Failures = append(b.Failures, f)
	}
	a.Failures, gate.options.Interleaved = nil, true
	return errors.Join(unsaved, gate.judge(cmd, a, b))
}

// stepper is a run that goes one process at a time.
type stepper interface{ Next(context.Context) bool }

// interleave takes the processes in the order A B B A A B…, so that neither a
// steady drift nor going first favours one side.
func interleave(ctx context.Context, first, second stepper) {
	for more := true; more && ctx.Err() == nil; first, second = second, first {
		more = first.Next(ctx)
		more = second.Next(ctx) || more
	}
}

func (s *abSide) finish(ctx context.Context, stderr io.Writer) error {
	s.run = s.session.Finish(ctx)
	s.run.Environment.Variables = s.savedVariables(s.run.Environment.Variables)
	fmt.Fprint(stderr, workerOutput(s.run))
	s.config.Backend = s.run.Environment.Backend
	s.run.Command = repeatCommand(s.config)
	if s.config.Binary != "" {
		s.run.Command[0] = s.config.Binary
	}
	if len(s.config.Env) > 0 {
		s.run.Command = append(append([]string{"env"}, s.savedVariables(s.config.Env)...), s.run.Command...)
	}
	if s.dir == nil {
		return nil
	}
	if err := s.dir.save(s.run); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Saved %s in %s\n", strings.ToUpper(s.letter), safe.Line(s.dir.Path))
	return nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpubench/bench"
	"gpubench/internal/files"
	"gpubench/internal/gate"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/textfile"
)

// gateJob is one call of gate.
type gateJob struct {
	gate    gate.Gate
	compare gateFlags
	config  bench.Config
	out     string
	// reports takes the verdict, and results a measured run. Both are nil without --out.
	reports *files.Folder
	results *runFolder
}

func gateCommand() *cobra.Command {
	job := gateJob{config: newConfig()}
	runFlags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	cmd := &cobra.Command{
		Use:   "gate [FILE] --dir DIR",
		Short: "Judge a run against the baseline kept in a folder: the one command of a CI job",
		Long: `Judge FILE, which is any input of compare, or with no FILE measure first. DIR
keeps a history, and a baseline for each device and CPU model. A baseline holds
still until a row clearly improves or you accept another.

The exit status is 1 for a regression, a failed case or a missing row, and 2 if
the run was disturbed or no row could have failed.`,
		Example: `  gpubench gate --dir state --backend cuda --record --label "$COMMIT" --out report
  gpubench gate nvbench.json --dir state`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var given string
			runFlags.VisitAll(func(f *pflag.Flag) {
				if f.Changed {
					given = f.Name
				}
			})
			switch {
			case len(args) > 1:
				return fmt.Errorf(`gate takes one FILE ("-" for standard input) or none, and got %d`, len(args))
			case len(args) == 1 && given != "":
				return fmt.Errorf("--%s is a run flag, and with a FILE gate measures nothing", given)
			case job.gate.Dir == "":
				return errors.New("name the folder of the baselines and the history with --dir DIR")
			}
			return job.run(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&job.gate.Dir, "dir", "", "the folder `DIR` of the baselines and the history")
	flags.BoolVar(&job.gate.Record, "record", false, "add the run to the history; if it passes, let it start or improve the baseline")
	flags.BoolVar(&job.gate.Accept, "accept", false, "record the run, and make it the whole baseline whatever the comparison says")
	flags.BoolVar(&job.compare.options.AllowMissing, "allow-missing", false, "pass although rows of the baseline are missing, or DIR has no baseline at all")
	flags.StringVar(&job.gate.Label, "label", "", "`TEXT` that names the run in the history, such as a commit")
	flags.StringVar(&job.out, "out", "", "write summary.md, the comparison, the history's page and a measured run in `DIR`, over an earlier job's")
	addRunFlags(runFlags, &job.config)
	flags.AddFlagSet(runFlags)
	job.compare.register(cmd)
	return cmd
}

func (j *gateJob) run(cmd *cobra.Command, inputs []string) error {
	if err := j.prepareOut(len(inputs) == 0); err != nil {
		return err
	}
	c, err := j.judge(cmd, inputs)
	if c == nil {
		return errors.Join(err, j.saveNoVerdict())
	}
	warnOf(cmd, c.Warnings...)
	unprinted := comparisonWriters[j.compare.format](c, cmd.OutOrStdout())
	return cmp.Or(err, exitOf(c), unprinted)
}

// judge does all that writes to a folder, which a signal must not cut short.
func (j *gateJob) judge(cmd *cobra.Command, inputs []string) (*regress.Comparison, error) {
	if err := cmp.Or(j.compare.prepare(), history.CheckLabel(j.gate.Label), j.prepareDir()); err != nil {
		return nil, err
	}
	sets, err := readSets(cmd, inputs)
	if err != nil {
		return nil, err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if len(inputs) > 0 {
		j.gate.Label = cmp.Or(j.gate.Label, fileLabel(inputs[0]))
	} else if sets, err = j.measure(ctx, cmd.ErrOrStderr()); err != nil {
		return nil, err
	}
	warnOf(cmd, sets[0].Warnings...)
	if err := j.compare.learnNoise(cmd, sets[0]); err != nil {
		return nil, err
	}
	j.gate.Options = j.compare.options
	c, err := j.gate.Judge(sets[0], time.Now())
	if c == nil {
		return nil, err
	}
	return c, errors.Join(err, j.saveReports(c))
}

// prepareDir finds out before anything is measured whether the folder can be used.
func (j *gateJob) prepareDir() error {
	_, err := os.ReadDir(j.gate.Dir)
	if j.gate.Record || j.gate.Accept {
		err = os.MkdirAll(gate.HistoryDir(j.gate.Dir), 0o777)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return textfile.Named("--dir "+j.gate.Dir, err)
	}
	return nil
}

func (j *gateJob) measure(ctx context.Context, stderr io.Writer) ([]*dataset.Set, error) {
	run, _, err := measure(ctx, j.config, stderr)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(stderr, workerOutput(run))
	if j.results != nil {
		err = j.results.save(run)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return []*dataset.Set{dataset.FromRun(run, "this run")}, nil
}

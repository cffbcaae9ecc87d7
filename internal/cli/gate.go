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
	"gpubench/internal/backend/origin"
	"gpubench/internal/files"
	"gpubench/internal/gate"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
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
	job.config.Backend = origin.CUDA // with auto, a runner that lost CUDA would measure something else, and pass
	runFlags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	cmd := &cobra.Command{
		Use:   "gate [FILE] --dir DIR",
		Short: "Compare a run with the baseline kept in a folder, to pass or fail a CI job",
		Long: `Compare FILE with the baseline in DIR. FILE is any input that compare takes. With
no FILE, gate runs gpubench's own benchmarks, on the cuda back end unless you
name another.

DIR keeps a history of runs, and a baseline for each combination of device, back
end, CPU model and timing method. A baseline is made of the first five recorded
runs that pass. After that its values change only when three runs in a row show
an improvement, or when you pass --accept.

The exit status is 1 for a regression, a failed benchmark or a missing one. It is
2 if there is no baseline, if another process used the GPU, or if a benchmark
looks worse and cannot be judged because its values are too few or too noisy.`,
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
			if !runFlags.Changed("backend") && len(job.config.Emu) > 0 {
				job.config.Backend = origin.Emu
			}
			return job.run(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&job.gate.Dir, "dir", "", "the folder `DIR` of the baselines and the history")
	flags.BoolVar(&job.gate.Record, "record", false, "add the run to the history; if it passes, also use it to start or update the baseline")
	flags.BoolVar(&job.gate.Accept, "accept", false, "record the run, and replace the baseline with it even if it regressed")
	flags.BoolVar(&job.compare.options.AllowMissing, "allow-missing", false, "pass even if the run lacks benchmarks that the baseline has, or DIR has no baseline at all")
	flags.StringVar(&job.gate.Label, "label", "", "`TEXT` that names the run in the history, such as a commit")
	flags.StringVar(&job.out, "out", "", "write the reports, and any run that gate measured, to `DIR`, replacing an earlier job's")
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
	} else {
		run, err := measureSet(ctx, j.config, j.results, cmd.ErrOrStderr())
		if err != nil {
			return nil, err
		}
		sets = append(sets, run)
		j.gate.MeasureAgain = func(rows []regress.Row) (*dataset.Set, error) {
			fmt.Fprintf(cmd.ErrOrStderr(), "Measuring again, since %s looked much worse but could not be judged.\n", units.Count(len(rows), "measurement"))
			return measureSet(ctx, j.selecting(rows), nil, cmd.ErrOrStderr())
		}
	}
	warnOf(cmd, sets[0].Warnings...)
	if err := j.compare.learnNoise(cmd, sets[0]); err != nil {
		return nil, err
	}
	j.gate.Options = j.compare.options
	c, err := j.gate.Judge(ctx, sets[0], time.Now())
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

// measureSet saves the run in folder, unless that is nil.
func measureSet(ctx context.Context, config bench.Config, folder *runFolder, stderr io.Writer) (*dataset.Set, error) {
	run, _, err := measure(ctx, config, stderr)
	if err != nil {
		return nil, err
	}
	fmt.Fprint(stderr, workerOutput(run))
	if folder != nil {
		err = folder.save(run)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return dataset.FromRun(run, "this run"), nil
}

// selecting narrows the run to the cases of rows, unless an answer or --control may need others.
func (j *gateJob) selecting(rows []regress.Row) bench.Config {
	config := j.config
	var names []string
	for _, row := range rows {
		if row.NewSeries.Pairing != nil || j.compare.control != "" {
			return config
		}
		names = append(names, row.Name)
	}
	config.Only = bench.OnlyThese(names)
	return config
}

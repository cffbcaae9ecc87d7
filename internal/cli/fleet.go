package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpubench/bench"
	"gpubench/internal/fleet"
	"gpubench/internal/fleet/overview"
	"gpubench/internal/fleet/slurm"
	"gpubench/internal/machine/probe"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

type fleetFlags struct {
	out, partition, nodes   string
	slurm                   []string
	maxJobs                 int
	dryRun, noWait, collect bool
	config                  bench.Config
	// run holds the flags that set config.
	run *pflag.FlagSet
}

func fleetCommand() *cobra.Command {
	f := &fleetFlags{config: newConfig(), run: pflag.NewFlagSet("run", pflag.ContinueOnError)}
	cmd := &cobra.Command{
		Use:   "fleet --out DIR",
		Short: "Measure every GPU of a Slurm cluster, and name the nodes that differ",
		Long: `Measure every GPU of a Slurm cluster, and exit with 1 if a node stands out or failed.
Otherwise the exit status is 2 if a node is pending or could not be compared.

Each node gets one exclusive job. This binary and DIR must be on a file system that
the nodes share. Run it again on the same DIR to measure what is missing.`,
		Example: `  gpubench fleet --out before --partition gpu --slurm '--account=ops --time=30'
  gpubench fleet --out after --nodes 'gpu[001-064]' --no-wait
  gpubench fleet --out after --collect
  gpubench compare before after`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.execute(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "keep the results, the logs and the report in `DIR`")
	flags.StringVar(&f.partition, "partition", "", "measure the GPU nodes of the partition `NAME` (default every partition)")
	flags.StringVar(&f.nodes, "nodes", "", "measure the nodes in this `LIST`, such as gpu[01-04],dgx7")
	flags.StringArrayVar(&f.slurm, "slurm", nil, "pass these `FLAGS` on to sbatch, such as '--account=ops --time=30'")
	flags.Var(parsed(&f.maxJobs, parseCount), "max-jobs", "keep at most `N` jobs in the queue (default as many as Slurm accepts)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print what would be submitted, and change nothing")
	flags.BoolVar(&f.noWait, "no-wait", false, "submit the jobs, and exit without waiting for them")
	flags.BoolVar(&f.collect, "collect", false, "report what the jobs have measured so far, and submit nothing")
	addRunFlags(f.run, &f.config)
	flags.AddFlagSet(f.run)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "collect")
	cmd.MarkFlagsMutuallyExclusive("no-wait", "collect")
	_ = cmd.MarkFlagDirname("out") // it fails only for a flag that does not exist
	return cmd
}

func (f *fleetFlags) execute(cmd *cobra.Command) error {
	for _, name := range []string{"partition", "nodes"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%s is empty: leave it out to measure every GPU node", name)
		}
	}
	switch {
	case f.out == "":
		return errors.New("fleet needs --out DIR, on a file system that the nodes share")
	case f.collect && !fleet.IsFolder(f.out):
		return fmt.Errorf("--collect: no jobs were submitted from %s", f.out)
	}
	// A lost terminal is no wish to cancel: it ends this process and leaves the jobs.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	survey, err := f.prepare(ctx, cmd)
	if err != nil {
		return err
	}
	if f.dryRun {
		return survey.DryRun(ctx, cmd.OutOrStdout())
	}
	if err := overview.CheckFolder(f.out); err != nil {
		return err
	}
	unlock, err := survey.Folder.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if f.collect {
		err = survey.Collect(ctx)
	} else {
		err = survey.Start(ctx)
		if err == nil && !f.noWait {
			err = survey.Wait(ctx)
		}
	}
	interrupted := ctx.Err() != nil && !f.collect
	stop() // a second Ctrl-C ends the process
	if interrupted {
		err = survey.Cancel(cmd.Context())
	}
	if err != nil && survey.Active() > 0 {
		return fmt.Errorf("%w; %s may go on: run fleet again to follow them", err, units.Count(survey.Active(), "job"))
	} else if err != nil {
		return err
	}
	return f.finish(cmd, survey, interrupted)
}

// prepare finds every fault in the flags before anything is submitted.
func (f *fleetFlags) prepare(ctx context.Context, cmd *cobra.Command) (*fleet.Survey, error) {
	folder, err := fleet.Open(f.out)
	if err != nil {
		return nil, err
	}
	survey := &fleet.Survey{Folder: folder, Cluster: slurm.Cluster{}, MaxJobs: f.maxJobs, Log: cmd.ErrOrStderr()}
	if f.collect {
		return survey, nil
	}
	if survey.Binary, err = os.Executable(); err != nil {
		return nil, err
	}
	if err := errors.Join(f.setRunFlags(folder, survey.Log), f.setSlurmFlags(folder, survey.Log)); err != nil {
		return nil, err
	}
	for _, word := range append([]string{folder.Path, survey.Binary}, folder.Run...) {
		if safe.Line(word) != word || word == folder.Path && strings.Contains(filepath.ToSlash(word), `\`) {
			return nil, fmt.Errorf("%q holds a character that cannot go into a Slurm job", word)
		}
	}
	return survey, survey.Choose(ctx, f.partition, f.nodes)
}

// setRunFlags keeps the folder's run flags unless some are given.
func (f *fleetFlags) setRunFlags(folder *fleet.Folder, log io.Writer) (err error) {
	given := false
	f.run.VisitAll(func(flag *pflag.Flag) { given = given || flag.Changed })
	if !given && len(folder.Run) > 0 {
		printNotices(log, []string{"measuring as before, with " + safe.Command(folder.Run)})
		return nil
	}
	c := f.config
	// The library need exist only on the nodes, where the job starts in another folder.
	if c.Cudart != "" {
		if c.Cudart, err = filepath.Abs(c.Cudart); err != nil {
			return err
		}
	}
	_, err = probe.Request{Backend: c.Backend, Emu: c.Emu, Devices: c.Devices}.Settled()
	if err := errors.Join(err, c.Check()); err != nil {
		return err
	}
	if i := slices.Index(folder.Run, "--seed"); i >= 0 && i+1 < len(folder.Run) && !f.run.Lookup("seed").Changed {
		if c.Seed, err = parseSeed(folder.Run[i+1]); err != nil {
			return err
		}
	}
	flags := repeatCommand(c)[2:]
	if len(folder.Run) > 0 && !slices.Equal(flags, folder.Run) {
		printNotices(log, []string{"from now on this folder uses your new run flags, in place of " + safe.Command(folder.Run) +
			"; a node that already has results is measured again only if you move its folder out of nodes/"})
	}
	folder.Run = flags
	return nil
}

// setSlurmFlags keeps the folder's sbatch flags unless some are given.
func (f *fleetFlags) setSlurmFlags(folder *fleet.Folder, log io.Writer) error {
	if f.slurm != nil {
		folder.Slurm = nil
	} else if len(folder.Slurm) > 0 {
		printNotices(log, []string{"submitting as before, with " + safe.Command(folder.Slurm)})
	}
	for _, text := range f.slurm {
		parser := shellwords.NewParser()
		words, err := parser.Parse(text)
		if err != nil || parser.Position >= 0 {
			return fmt.Errorf("--slurm %q: close every quote, and quote any of ;&|<>()", text)
		}
		folder.Slurm = append(folder.Slurm, words...)
	}
	if err := slurm.CheckFlags(folder.Slurm); err != nil {
		return fmt.Errorf("--slurm: %w", err)
	}
	return nil
}

// finish saves and prints the report, and returns the outcome.
func (f *fleetFlags) finish(cmd *cobra.Command, survey *fleet.Survey, interrupted bool) error {
	members, err := survey.Members(cmd.Context())
	if err != nil {
		return err
	}
	report := overview.NewFleet(members)
	if err := report.Save(f.out); err != nil {
		return err
	}
	again := safe.Command([]string{"gpubench", "fleet", "--out", f.out})
	if interrupted {
		return failure("interrupted: the jobs are cancelled, and `" + again + "` measures what is missing")
	}
	if f.noWait && survey.Active()+survey.Unsent() > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "%s in the queue. Report with `%s --collect`, or wait with `%[2]s`.\n", units.Count(survey.Active(), "job"), again)
		if survey.Unsent() > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "The limit on jobs held back %s. To submit the rest, run fleet again without --collect.\n", units.Count(survey.Unsent(), "node"))
		}
		return nil
	}
	if err := report.Text(cmd.OutOrStdout()); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Saved fleet.json, report.html and plots in %s\n", safe.Line(f.out))
	if f.noWait && report.Alarm == "" {
		return nil
	}
	return fleetOutcome(report.Outcome)
}

// fleetOutcome returns the error that ends a command as a fleet, or a comparison of two, came out.
func fleetOutcome(o overview.Outcome) error {
	switch {
	case o.Alarm != "":
		return failure(o.Alarm)
	case o.Undecided != "":
		return errors.New(o.Undecided)
	}
	return nil
}

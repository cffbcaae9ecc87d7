package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/text/safe"
	"gpubench/reports"
)

// runJob is a run with its files.
type runJob struct {
	config                         bench.Config
	out                            string
	overwrite, eachDevice, verbose bool
	// inFleet leaves it to the fleet's report, which has more GPUs to go by, to fail a device that stands out.
	inFleet bool
}

func runCommand() *cobra.Command {
	job := runJob{config: newConfig()}
	cmd := &cobra.Command{
		Use:     "run",
		Short:   "Measure this machine, print the answers, and save results and reports",
		Example: "  gpubench run\n  gpubench run --quick --only '^Copy/' --sizes 4,1KiB,64KiB --out copies",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return job.run(cmd, cmd.OutOrStdout()) },
	}
	addRunFlags(cmd.Flags(), &job.config)
	cmd.Flags().BoolVar(&job.eachDevice, "each-device", false, "also measure Copy, Read and Update on each further device, into DIR/device-N, and exit with 1 if one stands out")
	cmd.Flags().StringVar(&job.out, "out", "", "save the files in `DIR` (default a new folder, gpubench-DATE-TIME)")
	cmd.Flags().BoolVar(&job.verbose, "verbose", false, "print every table too, as gpubench report does")
	cmd.Flags().BoolVar(&job.overwrite, "overwrite", false, "replace the results that --out already holds")
	return cmd
}

// run measures, saves, and prints the answers to stdout.
func (j runJob) run(cmd *cobra.Command, stdout io.Writer) error {
	dir, err := prepareRunFolder(j.out, j.overwrite)
	if err != nil {
		return err
	}
	defer dir.Abandon()
	stderr := &lineCounter{Writer: cmd.ErrOrStderr()}
	devices := eachDevice{config: j.config, dir: dir, stderr: stderr}
	if j.eachDevice {
		if devices.earlier, err = dir.deviceFolders(); err != nil {
			return err
		}
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	run, leftOut, err := measure(ctx, j.config, stderr)
	if err != nil {
		return err
	}
	unsaved := dir.save(run)
	if j.eachDevice && unsaved == nil {
		devices.measureRest(ctx, run, leftOut)
	}
	stop() // a signal may now end a write that nobody reads
	summary, odd := devices.summary()
	short := cmp.Or(shortfall(run), devices.short)
	if !j.inFleet {
		short = cmp.Or(short, odd)
	}
	if !j.verbose {
		// This goes to standard output, since a fleet saves its jobs' standard error.
		summary = workerOutput(run) + summary
	}
	// One line says where the files are, and another may say why the run failed.
	lines := maxRunLines - stderr.lines - strings.Count(summary, "\n") - 1
	if short != nil {
		lines--
	}
	unprinted := printRun(stdout, run, j.verbose, lines)
	if unprinted == nil && summary != "" {
		_, unprinted = io.WriteString(stdout, summary)
	}
	if unsaved != nil {
		return unsaved
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Saved results.json, bench.txt, report.html and plots in %s\n", safe.Line(dir.Path))
	return cmp.Or(short, unprinted)
}

// maxRunLines is one screen, for all that a run prints on both streams.
const maxRunLines = 50

// printRun prints the answers in so many lines, or else the whole report.
func printRun(w io.Writer, run *result.Run, verbose bool, lines int) error {
	if verbose {
		return printText(w, run)
	}
	return reports.Brief(w, lines, run)
}

// measure does a run, with notices and progress on stderr. leftOut is as in bench.Session.
func measure(ctx context.Context, config bench.Config, stderr io.Writer) (run *result.Run, leftOut []string, err error) {
	return measureWith(ctx, config, newProgress(stderr), "")
}

// measureWith is measure, and puts prefix before its notices and its plan.
func measureWith(ctx context.Context, config bench.Config, shown *progress, prefix string) (run *result.Run, leftOut []string, err error) {
	config.Progress = shown.show
	session, err := bench.Start(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	for _, notice := range session.Notices() {
		printNotices(shown.out, []string{prefix + notice})
	}
	planned := session.Planned()
	fmt.Fprintf(shown.out, "%sMeasuring %d cases in %d processes on %s (%s back end): about %s.\n", prefix, len(planned.Cases), planned.Processes,
		safe.Line(planned.DeviceName()), planned.Environment.Backend, max(session.Estimate().Round(time.Second), time.Second))
	for session.Next(ctx) {
	}
	shown.end()
	run = session.Finish(ctx)
	config.Backend = run.Environment.Backend
	run.Command = repeatCommand(config)
	return run, session.LeftOut(), nil
}

func printNotices(stderr io.Writer, notices []string) {
	for _, notice := range notices {
		fmt.Fprintln(stderr, "Note:", safe.Line(notice))
	}
}

// shortfall returns the failure of a run that did not measure all it set out to.
func shortfall(run *result.Run) error {
	failed := 0
	for _, c := range run.Cases {
		if c.Status == result.Failed {
			failed++
		}
	}
	switch {
	case run.Partial:
		return failure("interrupted: what was measured is saved, and marked partial")
	case failed > 0:
		return failure(fmt.Sprintf("%d of %d cases failed", failed, len(run.Cases)))
	case run.SelfTest != nil:
		return failure("the self-test failed: " + run.SelfTest.Message)
	}
	return nil
}

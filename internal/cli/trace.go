package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"gpubench/internal/files"
	"gpubench/internal/program/trace"
	"gpubench/internal/render/document"
	"gpubench/internal/text/safe"
)

func traceCommand() *cobra.Command {
	var out string
	var overwrite bool
	var ci findingFlags
	cmd := &cobra.Command{
		Use:   "trace [flags] -- PROGRAM [ARG...]",
		Short: "Run your program, and find the symbols that it reads wrongly or copies wastefully",
		Long: "Run an unchanged program under CUPTI. Find where a kernel gets the wrong value of a\n" +
			"symbol, and which copies and reads waste time. Build with -g for files and lines.\n\n" +
			"The program keeps its input, output, signals and exit status. The summary goes to\n" +
			"standard error. The status is 2 if the program succeeds and nothing could be traced.\n\n" + findingsHelp,
		Example: "  gpubench trace -- ./blur input.png\n  gpubench trace --out step -- python train.py\n" +
			"  gpubench trace --error-exitcode 1 --junit trace.xml --ignore overwritten:params -- ./tests",
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the program to trace: gpubench trace -- PROGRAM [ARG...]")
			}
			program := exec.Command(args[0], args[1:]...)
			if err := cmp.Or(findProgram(args[0]), trace.Available()); err != nil {
				return err
			}
			dir, err := files.Prepare(out, overwrite, files.Trace, files.TracePage)
			if err != nil {
				return err
			}
			defer dir.Abandon()
			if err := ci.prepare("trace "+args[0], append([]string{dir.PathOf(files.Trace), dir.PathOf(files.TracePage)}, args...)...); err != nil {
				return err
			}
			program.Stdin, program.Stdout, program.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
			start, stop := relaySignals(program)
			defer stop()
			report, err := trace.Tracer{Start: start}.Run(program)
			if err == nil {
				report.Findings, report.Unchecked = ci.filter(report.Findings, report.Unchecked)
				err = saveTrace(cmd, dir, report)
			}
			if report != nil && report.ExitStatus != 0 {
				err = programStatus{report.ExitStatus, err}
			}
			return ci.finish(err)
		},
	}
	cmd.Flags().SetInterspersed(false) // the program's flags are its own, with or without --
	cmd.Flags().StringVar(&out, "out", "", "save trace.json and trace.html in this `DIR` (default: a new one, named for the time)")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "replace a trace that is already in --out")
	ci.bind(cmd.Flags())
	return cmd
}

func findProgram(name string) error {
	_, err := exec.LookPath(name)
	if err == nil {
		return nil
	}
	if _, here := exec.LookPath("./" + name); here == nil {
		return fmt.Errorf("%s is not on PATH: write ./%[1]s for the one in this folder", name)
	}
	return fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
}

func saveTrace(cmd *cobra.Command, dir *files.Folder, report *trace.Report) error {
	saved := cmp.Or(dir.Write(files.Trace, report.JSON), dir.Write(files.TracePage, report.Document().HTML))
	fmt.Fprint(cmd.ErrOrStderr(), "\n", report.Document().Render(document.Text, document.Limit{Lines: maxRunLines}))
	if saved == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "\nSaved %s and %s\n", safe.Line(dir.PathOf(files.TracePage)), files.Trace.Name)
	}
	return saved
}

// programStatus is an outcome that ends with the traced program's exit status or that of
// --error-exitcode, and with cause if there is one.
type programStatus struct {
	status int
	cause  error
}

func (p programStatus) Error() string {
	return fmt.Sprintf("the program exited with status %d", p.status)
}

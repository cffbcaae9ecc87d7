// Package cli turns command lines into calls, and outcomes into exit statuses.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gpubench/internal/text/safe"
)

// Exit statuses.
const (
	exitOK     = 0
	exitFailed = 1 // a regression, or a failed case or check
	exitUsage  = 2 // bad usage, unreadable input, no such device, or nothing that could be judged
	// exitNoReader is what a shell shows for a program that SIGPIPE ended.
	exitNoReader = 141
)

// failure is an outcome that ends with exitFailed. Any other error ends with exitUsage.
type failure string

func (f failure) Error() string { return string(f) }

// Main runs the command line args and returns the exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "gpubench",
		Short:         "Measure CUDA symbol memory on this machine, with error bars",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(runCommand(), reportCommand(), compareCommand(), abCommand(), historyCommand(), gateCommand(),
		inspectCommand(), traceCommand(), tuneCommand(),
		fleetCommand(), fleetJobCommand(),
		checkCommand(), doctorCommand(), listCommand(), versionCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.Execute()
	if program, ok := errors.AsType[programStatus](err); ok {
		exitStatus(program.cause, stderr)
		return program.status
	}
	return exitStatus(err, stderr)
}

// exitStatus prints an outcome that needs words, and returns its status.
func exitStatus(err error, stderr io.Writer) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, syscall.EPIPE):
		return exitNoReader
	case errors.Is(err, context.Canceled):
		err = failure("interrupted")
	}
	fmt.Fprintln(stderr, "gpubench:", safe.Line(strings.Join(strings.Fields(err.Error()), " ")))
	if _, failed := errors.AsType[failure](err); failed {
		return exitFailed
	}
	return exitUsage
}

// interruptible returns a context that Ctrl-C, SIGTERM and a lost terminal
// cancel, for a command that has workers to stop or results to save. From here
// on, a write to a closed pipe fails and does not end the process.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), signals...)
}

// uninterrupted calls write, which saves files, to its end: a signal would leave a
// temporary one behind. A signal that came meanwhile is then its error.
func uninterrupted(cmd *cobra.Command, write func() error) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	return cmp.Or(write(), ctx.Err())
}

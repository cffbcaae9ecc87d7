package cli

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"gpubench/bench/result"
	"gpubench/internal/backend/origin"
	"gpubench/internal/machine/check"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
	"gpubench/internal/text/safe"
)

func checkCommand() *cobra.Command {
	config := newConfig()
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Show on the device how symbols behave, and the fix for each common mistake",
		Long: `Run a small CUDA program for each rule of __constant__ and __device__ symbols that often
surprises people. "ok" means that this GPU behaved as CUDA documents. The "saw" lines say what
the program observed, and the "fix" line says how to write your own code so that the rule does
no harm. This command does not look at your code: inspect and trace do.

The exit status is 1 if a check fails.`,
		Example: "  gpubench check\n  gpubench check --devices 2,3\n  gpubench check --contexts 4",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request := probe.Request{Backend: config.Backend, Cudart: config.Cudart, Emu: config.Emu, Devices: config.Devices}
			return runChecks(cmd, worker.Launcher{Timeout: config.Timeout}, request, config.Contexts)
		},
	}
	addDeviceFlags(cmd.Flags(), &config)
	addContextsFlag(cmd.Flags(), &config)
	return cmd
}

func runChecks(cmd *cobra.Command, launcher worker.Launcher, request probe.Request, contexts int) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	machine, err := probe.Run(ctx, launcher, request)
	if err != nil {
		return err
	}
	printNotices(cmd.ErrOrStderr(), machine.Notices)
	// The writer keeps the first error, for the last flush to return.
	out, mark := bufio.NewWriter(cmd.OutOrStdout()), origin.KindOf(machine.Kind() == origin.Emulated, false).Before("")
	fmt.Fprintf(out, "%sChecking %s (%s back end)\n\n", mark, safe.Line(machine.Devices[0].Name), machine.API.Backend)
	if err := out.Flush(); err != nil {
		return err
	}

	count := map[result.Status]int{}
	err = check.Run(ctx, launcher, machine, contexts, func(o check.Outcome) {
		count[o.Status]++
		fmt.Fprintln(out, o)
		_ = out.Flush()
	})
	if err != nil {
		return failure("interrupted before the last check")
	}
	fmt.Fprintf(out, "%s%d passed, %d failed, %d skipped\n", mark, count[result.OK], count[result.Failed], count[result.Skipped])
	if count[result.OK]+count[result.Failed] == 0 {
		fmt.Fprintln(out, "Nothing was checked, because these are rules about CUDA's symbols, and this back end has no symbols.")
	}
	unprinted := out.Flush()
	switch {
	case count[result.Failed] > 0:
		return failure(fmt.Sprintf("%d of the checks failed", count[result.Failed]))
	case machine.SelfTest != nil:
		return failure("the self-test failed: " + machine.SelfTest.Message)
	}
	return unprinted
}

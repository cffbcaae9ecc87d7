package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"gpubench/internal/fleet/slurm"
	"gpubench/internal/machine/doctor"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
	"gpubench/internal/program/sandbox"
	"gpubench/internal/program/sass"
	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune"
	"gpubench/internal/text/safe"
)

func doctorCommand() *cobra.Command {
	config := newConfig()
	var format string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which commands will work on this machine, and what to install for the others",
		Long: `Say which commands will work on this machine, and what to install for the others.
Then list the libraries and devices that were found, the back end that run would use with
the same flags, and anything that would disturb its measurements.

The exit status is about run alone. It is 1 if the self-test fails, which copies data to a
__constant__ symbol and reads it back in a kernel, and 2 if nothing can be measured.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("--format %q: choose text or json", format)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			findings, err := doctor.Examine(ctx, worker.Launcher{Timeout: config.Timeout},
				probe.Request{Backend: config.Backend, Cudart: config.Cudart, Emu: config.Emu, Devices: config.Devices}, doctorTools(config.Timeout))
			if err != nil {
				return err
			}
			if err := writeFindings(cmd.OutOrStdout(), findings, format); err != nil {
				return err
			}
			if findings.Choice == nil {
				return errors.New(findings.Problem)
			}
			if f := findings.Choice.SelfTest; f != nil {
				return failure("the self-test failed: " + f.Message)
			}
			return nil
		},
	}
	addDeviceFlags(cmd.Flags(), &config)
	cmd.Flags().StringVar(&format, "format", "text", "write this `FORMAT`: text or json")
	return cmd
}

// doctorTools gives doctor the functions that trace, inspect, tune and fleet call.
func doctorTools(timeout time.Duration) doctor.Tools {
	return doctor.Tools{
		FindCUPTI: trace.Available,
		Trace: func(ctx context.Context) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			// list starts CUDA in its workers, and measures nothing.
			_, err = trace.Run(exec.CommandContext(ctx, self, "list", "--backend", "driver", "--timeout", timeout.String()))
			return err
		},
		Cuobjdump: sass.TryCuobjdump,
		NVCC:      tune.TryNVCC,
		Sandbox:   sandbox.Available,
		Slurm:     slurm.Cluster{}.Installed,
	}
}

func writeFindings(w io.Writer, findings *doctor.Findings, format string) error {
	if format == "text" {
		return findings.Document().Text(w)
	}
	return safe.WriteJSON(w, findings)
}

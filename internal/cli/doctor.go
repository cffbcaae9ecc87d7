package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"gpubench/internal/machine/doctor"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
	"gpubench/internal/text/safe"
)

func doctorCommand() *cobra.Command {
	config := newConfig()
	var format string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show the libraries and devices found, what a run would use, and what would disturb it",
		Long: "Show the libraries and devices found, what a run with the same flags would use and why,\n" +
			"the outcome of the self-test, and what would disturb measurements, each with its remedy.\n\n" +
			"The exit status is 1 if the self-test fails, and 2 if nothing can be measured.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("--format %q: choose text or json", format)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			findings, err := doctor.Examine(ctx, worker.Launcher{Timeout: config.Timeout},
				probe.Request{Backend: config.Backend, Cudart: config.Cudart, Emu: config.Emu, Devices: config.Devices})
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

func writeFindings(w io.Writer, findings *doctor.Findings, format string) error {
	if format == "text" {
		return findings.Document().Text(w)
	}
	return safe.WriteJSON(w, findings)
}

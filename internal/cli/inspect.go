package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"gpubench/internal/program/inspect"
	"gpubench/internal/text/safe"
)

func inspectCommand() *cobra.Command {
	var arch, format string
	cmd := &cobra.Command{
		Use:   "inspect FILE...",
		Short: "Read your program's machine code, and show how its kernels read constant memory",
		Long: "List the architectures and the __constant__ and __device__ symbols of an executable, library,\n" +
			"object, fatbin or cubin, and how each kernel reads each constant. It needs cuobjdump, and no GPU.\n\n" +
			"Findings do not change the exit status.",
		Example: "  gpubench inspect ./blur\n  gpubench inspect libsolver.so --arch sm_120 --format json",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("name a file to inspect: an executable, a library, an object, a fatbin or a cubin")
			}
			if format != "text" && format != "json" {
				return fmt.Errorf("--format %q: choose text or json", format)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			var options inspect.Options
			if cmd.Flags().Changed("arch") {
				var err error
				if options.Arch, err = inspect.ParseArch(arch); err != nil {
					return fmt.Errorf("--arch %w", err)
				}
			} else if here, _ := gpuCapabilities(ctx); len(here) > 0 { // with no GPU, none is checked
				options.Arch, options.OtherArchs = here[0], slices.Compact(here[1:])
			}
			report, err := inspect.Files(ctx, files, options)
			if report == nil {
				return err
			}
			return cmp.Or(writeInspection(cmd.OutOrStdout(), report, format), err)
		},
	}
	cmd.Flags().StringVar(&arch, "arch", "", "read and require the code for this `ARCH`, such as sm_90 (default: this machine's GPUs, or else the newest code)")
	cmd.Flags().StringVar(&format, "format", "text", "write this `FORMAT`: text or json")
	return cmd
}

func writeInspection(w io.Writer, report *inspect.Report, format string) error {
	if format == "text" {
		_, err := io.WriteString(w, report.Document().String())
		return err
	}
	return safe.WriteJSON(w, report)
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/inspect"
	"gpubench/internal/text/safe"
)

func inspectCommand() *cobra.Command {
	var arch, format, results string
	var ci findingFlags
	cmd := &cobra.Command{
		Use:   "inspect FILE...",
		Short: "Read your program's machine code, and estimate which memory suits each constant table",
		Long: "List the architectures and the __constant__ and __device__ symbols of an executable, library,\n" +
			"object, fatbin, cubin or PTX file, and how each kernel reads each constant. Estimate whether the\n" +
			"kernel would be faster with it in global memory, and say why. It needs cuobjdump, and no GPU.\n\n" +
			"Find a variable that has a copy in several files of a program, or in the shared libraries that\n" +
			"it links, and objects from nvcc -dc that pass 64 KiB of constant memory once linked.\n\n" + findingsHelp,
		Example: "  gpubench inspect ./blur\n  gpubench inspect libsolver.so --arch sm_120 --format json\n  gpubench inspect ./blur --results results.json\n" +
			"  gpubench inspect *.o --error-exitcode 1 --junit inspect.xml",
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				return errors.New("name a file to inspect: an executable, a library, an object, a fatbin or a cubin")
			}
			if format != "text" && format != "json" {
				return fmt.Errorf("--format %q: choose text or json", format)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			options := inspect.Options{Libraries: true}
			var err error
			if cmd.Flags().Changed("results") {
				if options.Model, err = loadModel(cmd, results); err != nil {
					return fmt.Errorf("--results %w", err)
				}
				options.Arch = options.Model.Capability
			}
			if cmd.Flags().Changed("arch") {
				if options.Arch, err = inspect.ParseArch(arch); err != nil {
					return fmt.Errorf("--arch %w", err)
				}
			}
			if options.Arch == 0 {
				if here, _ := gpuCapabilities(ctx); len(here) > 0 { // with no GPU, none is checked
					options.Arch, options.OtherArchs = here[0], slices.Compact(here[1:])
				}
			}
			if err := ci.prepare("inspect "+safe.Clip(strings.Join(files, " "), 100), files...); err != nil {
				return err
			}
			report, err := inspect.Files(ctx, files, options)
			if report != nil {
				report.Findings, report.Unchecked = ci.filter(report.Findings, report.Unchecked)
				err = cmp.Or(writeInspection(cmd.OutOrStdout(), report, format), err)
			}
			return ci.finish(err)
		},
	}
	cmd.Flags().StringVar(&arch, "arch", "", "read and require the code for this `ARCH`, such as sm_90 (default: this machine's GPUs, or else the newest code)")
	cmd.Flags().StringVar(&results, "results", "", "estimate from the run in this `FILE` or folder, and read the code for its GPU (default: the measurements that gpubench ships)")
	cmd.Flags().StringVar(&format, "format", "text", "write this `FORMAT`: text or json")
	ci.bind(cmd.Flags())
	return cmd
}

func loadModel(cmd *cobra.Command, path string) (*readcost.Model, error) {
	run, err := loadRun(cmd, path)
	if err != nil {
		return nil, err
	}
	model, err := readcost.Of(run)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func writeInspection(w io.Writer, report *inspect.Report, format string) error {
	if format == "text" {
		_, err := io.WriteString(w, report.Document().String())
		return err
	}
	return safe.WriteJSON(w, report)
}

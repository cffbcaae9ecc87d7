package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gpubench/internal/files"
	"gpubench/internal/program/inspect"
	"gpubench/internal/program/trace"
	"gpubench/internal/program/tune"
	"gpubench/internal/text/safe"
)

func tuneCommand() *cobra.Command {
	config := tune.Config{Dir: ".", Limit: 15 * time.Minute}
	var out string
	var overwrite bool
	cmd := &cobra.Command{
		Use:   "tune SOURCE... [flags] [-- ARG...]\n  gpubench tune --build 'COMMAND' [flags] -- PROGRAM [ARG...]",
		Short: "Measure small edits to your program's tables, and get the fastest as a patch",
		Long: `Build the program as it is, and again with each edit that may speed up a table: a move
between constant and global memory, const, alignment, unrolling or a copy in shared memory.
Run the builds in turns, check that their results agree, and compare their kernels' device time.
All work is on copies, and the system keeps each build and run from changing any other file.`,
		Example: `  gpubench tune blur.cu -- input.png
  gpubench tune blur.cu --variant shared='-DUSE_SHARED' --output out.png -- input.png out.png
  gpubench tune --build 'cmake -B build && cmake --build build -j' -- build/blur input.png`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := takeProgram(&config, args, cmd.ArgsLenAtDash()); err != nil {
				return err
			}
			dir, err := files.Prepare(out, overwrite, files.Tune, files.TunePage, files.TunePatch)
			if err != nil {
				return err
			}
			defer dir.Abandon()
			return runTune(cmd, config, dir)
		},
	}
	flags := cmd.Flags()
	flags.Var(setter(func(text string) error {
		words, err := nvccFlags(text)
		config.Flags = append(config.Flags, words...)
		return err
	}), "nvcc", "add these `FLAGS` to nvcc's (default -O3 and this GPU's architecture)")
	flags.StringVar(&config.Build, "build", "", "build with this shell `COMMAND`, in a copy of the current folder")
	flags.StringVar(&config.Root, "root", "", "copy this `DIR`, where the build or the program reads files above the current folder")
	flags.Var(appended(&config.Symbols), "symbol", "try only the symbol `NAME`; repeatable")
	flags.Var(setter(func(text string) error { return addVariant(&config, text) }), "variant",
		"also rank a build with more nvcc flags, as `NAME='FLAGS'`; repeatable")
	flags.Var(appended(&config.Outputs), "output", "this `FILE`, which the program writes, holds its results; repeatable")
	flags.StringVar(&config.Check, "check", "", "judge each run's results by this shell `COMMAND`, which reads its output, and compare nothing")
	flags.Var(parsed(&config.Limit, parseDuration), "time-limit", "stop after this `TIME`, and report what is known (default 15m)")
	flags.Var(parsed(&config.Timeout, parseDuration), "timeout", "give up on a run after this `TIME` (default: from the original's time)")
	flags.BoolVar(&config.NoSandbox, "no-sandbox", false, "let builds and runs change your files, where the system cannot prevent it")
	flags.StringVar(&out, "out", "", "save tune.json, tune.html and tune.patch in `DIR` (default: a new one, named for the time)")
	flags.BoolVar(&overwrite, "overwrite", false, "replace the results that --out already holds")
	return cmd
}

// takeProgram reads the words before and after "--", which is at dash or -1.
func takeProgram(c *tune.Config, args []string, dash int) error {
	if dash < 0 {
		dash = len(args)
	}
	c.Sources, c.Args = args[:dash], args[dash:]
	switch {
	case c.Build != "" && (len(c.Sources) > 0 || len(c.Args) == 0):
		return errors.New("with --build, name no sources, and name the program after --: gpubench tune --build 'make' -- ./app ARG")
	case c.Build != "":
		return nil
	case len(c.Sources) == 0:
		return errors.New("name the source files, or a command with --build: gpubench tune blur.cu -- ARG")
	}
	var err error
	c.NVCC, err = tune.FindNVCC()
	return err
}

func nvccFlags(text string) ([]string, error) {
	words, err := splitWords(text)
	for _, word := range words {
		switch flag, _, _ := strings.Cut(word, "="); flag {
		case "-o", "--output-file", "-c", "--compile", "-run", "--run":
			return nil, fmt.Errorf("leave out %s: tune links the program, names it and runs it", flag)
		case "-MF", "--dependency-output", "-odir", "--output-directory", "-keep-dir", "--keep-dir", "-time", "--time":
			return nil, fmt.Errorf("leave out %s: tune writes none of nvcc's files among yours", flag)
		}
	}
	return words, err
}

func addVariant(c *tune.Config, text string) error {
	name, flags, ok := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	switch {
	case !ok || name == "" || name[0] == '-':
		return errors.New("write a name and nvcc's flags, such as shared='-DUSE_SHARED'")
	case slices.ContainsFunc(c.Variants, func(v tune.UserVariant) bool { return v.Name == name }):
		return errors.New("another variant has this name")
	}
	words, err := nvccFlags(flags)
	c.Variants = append(c.Variants, tune.UserVariant{Name: name, Flags: words})
	return err
}

func runTune(cmd *cobra.Command, config tune.Config, dir *files.Folder) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	stderr := cmd.ErrOrStderr()
	config.Stdin = cmd.InOrStdin()
	config.Log = stderr
	config.Tools = tuneTools

	report, err := tune.Run(ctx, config)
	if problem, ok := errors.AsType[*tune.Problem](err); ok {
		fmt.Fprint(stderr, problem.Quote())
	}
	if err != nil {
		return err
	}
	unsaved := saveTune(dir, report)
	_, err = io.WriteString(cmd.OutOrStdout(), "\n"+report.Document().String())
	if unsaved == nil {
		fmt.Fprintf(stderr, "\nSaved %s and %s\n", safe.Line(dir.PathOf(files.TunePage)), files.Tune.Name)
		if report.Patch() != "" {
			fmt.Fprintf(stderr, "To make the edit: %s\n", report.PatchCommand(dir.PathOf(files.TunePatch)))
		}
	}
	if report.Suggestion != "" {
		unsaved = cmp.Or(unsaved, offerSuggestion(stderr, report))
	}
	if err := cmp.Or(unsaved, err, ctx.Err()); err != nil || report.Judged() {
		return err
	}
	return errors.New("no variant could be judged")
}

// offerSuggestion saves a patch that holds the program's data. The output folder is for sharing, so it goes in a private file.
func offerSuggestion(w io.Writer, report *tune.Report) error {
	file, err := os.CreateTemp("", "gpubench-suggestion-*.patch")
	if err != nil {
		return err
	}
	_, err = file.WriteString(report.Suggestion)
	fmt.Fprintf(w, "To take the suggestion instead, if no input can change the table: %s\n", report.PatchCommand(file.Name()))
	return errors.Join(err, file.Close())
}

func saveTune(dir *files.Folder, report *tune.Report) error {
	// An earlier run's patch must not pass for this one's advice. It goes first, since its tune.json vouches for it.
	err := cmp.Or(dir.Remove(files.TunePatch), dir.Write(files.Tune, report.JSON), dir.Write(files.TunePage, report.Document().HTML))
	if err != nil || report.Patch() == "" {
		return err
	}
	return dir.WriteBytes(files.TunePatch, []byte(report.Patch()))
}

var tuneTools = tune.Tools{
	Capabilities: func(ctx context.Context) ([]int, error) {
		capabilities, err := gpuCapabilities(ctx)
		if err != nil {
			return nil, fmt.Errorf("tune needs an NVIDIA GPU to time the kernels: %w (`gpubench inspect` needs none)", err)
		}
		return capabilities, trace.Available()
	},
	Inspect: inspect.Files,
	Trace:   trace.Tracer.Run,
}

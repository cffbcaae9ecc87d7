package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"gpubench/internal/fleet"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/stat"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
	"gpubench/internal/text/wrap"
)

func compareCommand() *cobra.Command {
	var flags gateFlags
	var asFleets bool
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Compare two runs, and exit with 1 on a regression",
		Long: `Compare two runs, and exit with 1 on a regression or a failed benchmark. The
exit status is 2 if another process used the GPU during a run, if the runs have
no benchmark in common, or if one looks worse and cannot be judged because its
values are too few or too noisy.

` + wrap.Paragraph("", "", "OLD and NEW are each "+dataset.Accepted()+`, gzipped or not. A run's folder stands for its results, and "-" for standard input.`) +
			"Two folders of gpubench fleet are compared node by node.",
		Example: `  gpubench compare before/results.json after/results.json
  go test -bench . -count 10 | gpubench compare old.txt - --threshold 'Parse=10%'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf(`compare takes two inputs, OLD and NEW ("-" for standard input), and got %d`, len(args))
			}
			if err := flags.prepare(); err != nil {
				return err
			}
			if asFleets || slices.ContainsFunc(args, fleet.IsFolder) {
				return compareFleets(cmd, args, &flags, asFleets)
			}
			sets, err := readSets(cmd, args)
			if err != nil {
				return err
			}
			if fleet.FurtherGPUs(args) > 0 {
				printNotices(cmd.ErrOrStderr(), []string{"these folders hold several runs or GPUs, which are not judged one by one: --fleet compares each GPU with its own earlier results"})
			}
			return flags.judge(cmd, sets[0], sets[1])
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asFleets, "fleet", false, "compare each GPU with its own earlier results; OLD and NEW each hold a run's folder for every node, or are one run's folder")
	return cmd
}

// readSets reads each path, of which one may be "-". It reads two at a time, and
// reports the first fault in the order of paths.
func readSets(cmd *cobra.Command, paths []string) ([]*dataset.Set, error) {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return nil, errors.New(`only one input can be "-", standard input`)
	}
	sets := make([]*dataset.Set, len(paths))
	read := func(i int) <-chan error {
		done := make(chan error, 1)
		go func() {
			var err error
			if i < len(paths) && paths[i] == "-" {
				sets[i], err = dataset.Read(cmd.InOrStdin(), "standard input")
			} else if i < len(paths) {
				sets[i], err = dataset.Load(paths[i])
			}
			done <- err
		}()
		return done
	}
	for i, current := 0, read(0); i < len(paths); i++ {
		next := read(i + 1)
		if err := <-current; err != nil {
			return nil, err
		}
		current = next
	}
	return sets, nil
}

// gateFlags are the flags that compare, ab and gate share.
type gateFlags struct {
	options                     regress.Options
	control, format, historyDir string
}

var comparisonWriters = map[string]func(*regress.Comparison, io.Writer) error{
	"text": (*regress.Comparison).Text, "json": (*regress.Comparison).JSON,
	"markdown": (*regress.Comparison).Markdown, "html": (*regress.Comparison).HTML,
}

func (g *gateFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&g.options.Thresholds, "threshold", "the smallest change that counts; with REGEXP, only for benchmarks whose name or unit matches (repeatable)")
	flags.StringVar(&g.control, "control", "", "use the benchmarks that match `REGEXP` to correct the others for the host's speed, and do not judge them")
	flags.StringVar(&g.historyDir, "history", "", "estimate each benchmark's run-to-run noise from the history folder `DIR`")
	flags.BoolVar(&g.options.Force, "force", false, "compare even different devices or back ends, emulated with measured results, or a run that shared its GPU")
	flags.StringVar(&g.format, "format", "text", "text, json, markdown or html")
	_ = cmd.RegisterFlagCompletionFunc("format", // fails only for a flag that does not exist
		cobra.FixedCompletions([]string{"text", "json", "markdown", "html"}, cobra.ShellCompDirectiveNoFileComp))
}

// prepare finds every fault in the flags before any work is done.
func (g *gateFlags) prepare() (err error) {
	if comparisonWriters[g.format] == nil {
		return fmt.Errorf("--format %q is not text, json, markdown or html", g.format)
	}
	if g.control != "" {
		if g.options.Control, err = regexp.Compile(g.control); err != nil {
			return fmt.Errorf("--control: %w", err)
		}
	}
	if g.historyDir != "" {
		if _, err := os.ReadDir(g.historyDir); err != nil {
			return textfile.Named("--history "+g.historyDir, err)
		}
	}
	return nil
}

// learnNoise sets the noise of the run's rows from --history, if that was given.
func (g *gateFlags) learnNoise(cmd *cobra.Command, run *dataset.Set) error {
	if g.historyDir == "" {
		return nil
	}
	past, err := history.OpenRecent(g.historyDir, run)
	if err != nil {
		return err
	}
	warnOf(cmd, past.Warnings...)
	var runs int
	g.options.Noise, runs = past.Noise(run)
	if runs < stat.MinForNoise {
		warnOf(cmd, fmt.Sprintf("%s holds %s with this device, CPU model and timing method, and estimating the noise needs at least %d",
			g.historyDir, units.Count(runs, "usable earlier run"), stat.MinForNoise))
	}
	return nil
}

// judge compares, writes the comparison, and fails if it does not pass.
func (g *gateFlags) judge(cmd *cobra.Command, before, after *dataset.Set) error {
	if err := g.learnNoise(cmd, after); err != nil {
		return err
	}
	comparison, err := regress.Compare(before, after, g.options)
	if err != nil {
		return err
	}
	warnOf(cmd, before.Warnings...)
	warnOf(cmd, after.Warnings...)
	warnOf(cmd, comparison.Warnings...)
	if err := comparisonWriters[g.format](comparison, cmd.OutOrStdout()); err != nil {
		return err
	}
	return exitOf(comparison)
}

// exitOf returns the error that ends a command as the comparison came out.
func exitOf(c *regress.Comparison) error {
	switch {
	case c.Undecided != "":
		return errors.New(c.Undecided)
	case !c.Passed:
		return failure(c.Headline())
	}
	return nil
}

func warnOf(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", safe.Line(warning))
	}
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gpubench/internal/gate"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/safe"
)

var errNoHistoryDir = errors.New("name the history folder with --dir DIR")

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Keep runs in a folder, and find the run in which a benchmark changed",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("history needs a subcommand: add or show") },
	}
	cmd.AddCommand(historyAddCommand(), historyShowCommand())
	return cmd
}

func historyAddCommand() *cobra.Command {
	var dir, label string
	var force bool
	cmd := &cobra.Command{
		Use:   "add FILE... --dir DIR",
		Short: "Add runs to a history; adding one twice changes nothing",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`history add takes at least one FILE ("-" for standard input)`)
			}
			if dir == "" {
				return errNoHistoryDir
			}
			sets, err := readSets(cmd, args)
			if err != nil {
				return err
			}
			return addRuns(cmd, dir, sets, force, func(i int) string { return cmp.Or(label, fileLabel(args[i])) })
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the history folder `DIR`, which is created if need be")
	cmd.Flags().StringVar(&label, "label", "", "`TEXT` that names the run, such as a commit (default the file's name)")
	cmd.Flags().BoolVar(&force, "force", false, "add a run even if another process used its GPU; it is not used to estimate noise")
	return cmd
}

// addRuns stores every run before it prints anything, so that neither a signal
// nor a reader that has gone leaves the work half done.
func addRuns(cmd *cobra.Command, dir string, sets []*dataset.Set, force bool, label func(int) string) error {
	_, stop := interruptible(cmd)
	var report strings.Builder
	var faults error
	now := time.Now()
	for i, set := range sets {
		if err := regress.Undisturbed(set); err != nil && !force {
			faults = errors.Join(faults, err)
			continue
		}
		// Runs with no time of their own keep the order of the arguments.
		path, added, err := history.Add(dir, set, label(i), now.Add(time.Duration(i)))
		if err != nil {
			faults = errors.Join(faults, err)
			break
		}
		outcome := "%s is in the history already, as %s"
		if added {
			outcome = "added %s as %s"
		}
		fmt.Fprintln(&report, safe.Line(fmt.Sprintf(outcome, set.Name, path)))
	}
	stop()
	for _, set := range sets {
		warnOf(cmd, set.Warnings...)
	}
	_, unprinted := io.WriteString(cmd.OutOrStdout(), report.String())
	return cmp.Or(faults, unprinted)
}

// fileLabel names a run after its file, unless every run's file has that name.
func fileLabel(path string) string {
	if name := filepath.Base(path); !slices.Contains([]string{"-", ".", "results.json", "results.json.gz", "bench.txt"}, name) {
		return name
	}
	return ""
}

var historyWriters = map[string]func(*history.History, io.Writer) error{
	"text": (*history.History).Text, "json": (*history.History).JSON, "html": (*history.History).HTML,
}

func historyShowCommand() *cobra.Command {
	var dir, format, only string
	var thresholds regress.Thresholds
	cmd := &cobra.Command{
		Use:   "show --dir DIR",
		Short: "Plot each benchmark over the runs, and name the run in which each step began",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pattern, err := regexp.Compile(only)
			switch {
			case err != nil:
				return fmt.Errorf("--only: %w", err)
			case dir == "":
				return errNoHistoryDir
			case historyWriters[format] == nil:
				return fmt.Errorf("--format %q is not text, json or html", format)
			}
			shown := slowProgress(cmd.ErrOrStderr(), "reading")
			past, err := history.Open(dir, shown.show)
			shown.end()
			if err != nil {
				return err
			}
			warnOf(cmd, past.Warnings...)
			if len(past.Runs) == 0 {
				return fmt.Errorf("%s: holds no runs: add one with gpubench history add, or if this is a gate's folder, give --dir %s", dir, gate.HistoryDir(dir))
			}
			past.Series = slices.DeleteFunc(past.Series, func(s *history.Series) bool { return !pattern.MatchString(s.Name) })
			if len(past.Series) == 0 && only != "" {
				return fmt.Errorf("--only %q matches no benchmark in %s", only, dir)
			}
			warnOf(cmd, thresholds.Unused(len(past.Series), func(i int) (string, string) { return past.Series[i].Name, past.Series[i].Unit })...)
			past.FindShifts(&thresholds)
			return historyWriters[format](past, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the history folder `DIR`")
	cmd.Flags().StringVar(&format, "format", "text", "text, json or html")
	cmd.Flags().StringVar(&only, "only", "", "show only the benchmarks whose names match `REGEXP`")
	cmd.Flags().Var(&thresholds, "threshold", "the smallest step or drift that is reported; with REGEXP, only for benchmarks whose name or unit matches (repeatable)")
	return cmd
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/safe"
)

var errNoHistoryDir = errors.New("name the history folder with --dir DIR")

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Keep runs in a folder, and find where a series shifted",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("history needs a subcommand: add or show") },
	}
	cmd.AddCommand(historyAddCommand(), historyShowCommand())
	return cmd
}

func historyAddCommand() *cobra.Command {
	var dir, label string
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
			now := time.Now()
			for i, set := range sets {
				warnOf(cmd, set.Warnings...)
				// Runs with no time of their own keep the order of the arguments.
				path, added, err := history.Add(dir, set, cmp.Or(label, fileLabel(args[i])), now.Add(time.Duration(i)))
				if err != nil {
					return err
				}
				outcome := "%s is in the history already, as %s"
				if added {
					outcome = "added %s as %s"
				}
				fmt.Fprintln(cmd.OutOrStdout(), safe.Line(fmt.Sprintf(outcome, set.Name, path)))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the history folder `DIR`, which is created if need be")
	cmd.Flags().StringVar(&label, "label", "", "`TEXT` that names the run, such as a commit (default the file's name)")
	return cmd
}

// fileLabel names a run after its file, unless every run's file has that name.
func fileLabel(path string) string {
	if name := filepath.Base(path); !slices.Contains([]string{"-", ".", "results.json", "bench.txt"}, name) {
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
		Short: "Plot each series, and name the run where each lasting shift began",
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
			past, err := openHistory(cmd, dir)
			if err != nil {
				return err
			}
			if len(past.Runs) == 0 {
				return fmt.Errorf("%s: holds no runs: add one with gpubench history add", dir)
			}
			past.Series = slices.DeleteFunc(past.Series, func(s *history.Series) bool { return !pattern.MatchString(s.Name) })
			if len(past.Series) == 0 && only != "" {
				return fmt.Errorf("--only %q matches no series in %s", only, dir)
			}
			past.FindShifts(&thresholds)
			return historyWriters[format](past, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the history folder `DIR`")
	cmd.Flags().StringVar(&format, "format", "text", "text, json or html")
	cmd.Flags().StringVar(&only, "only", "", "show the series whose names match `REGEXP`")
	cmd.Flags().Var(&thresholds, "threshold", "the least shift that is reported; with REGEXP, for the series that match (repeatable)")
	return cmd
}

func openHistory(cmd *cobra.Command, dir string) (*history.History, error) {
	past, err := history.Open(dir)
	if err == nil {
		warnOf(cmd, past.Warnings...)
	}
	return past, err
}

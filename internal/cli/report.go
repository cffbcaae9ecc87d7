package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"gpubench/bench/result"
	"gpubench/internal/answer/facts"
	"gpubench/internal/fleet"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
	"gpubench/reports"
)

// maxReportFiles keeps the samples of a report that lists every case within the memory of a small machine.
const maxReportFiles = 256

type reportWriter func(io.Writer, ...*result.Run) error

var reportFormats = []string{"text", "json", "markdown", "csv", "benchfmt", "html"}

var reportWriters = map[string]reportWriter{
	"text": printText, "json": reports.JSON, "markdown": reports.Markdown,
	"csv": reports.CSV, "benchfmt": reports.Benchfmt, "html": reports.HTML,
}

// printText writes the text report for whatever reads w.
func printText(w io.Writer, runs ...*result.Run) error {
	rows := 0
	if file, ok := w.(*os.File); ok {
		_, rows, _ = term.GetSize(int(file.Fd())) // it fails where w is no terminal
	}
	return printOnScreen(w, rows, runs)
}

// printOnScreen writes the text report, and then its summary again if that has
// scrolled off a screen of so many rows. A file or a pipe has none.
func printOnScreen(w io.Writer, rows int, runs []*result.Run) error {
	var text bytes.Buffer
	if err := reports.Text(io.MultiWriter(w, &text), runs...); err != nil {
		return err
	}
	if rows <= 0 || bytes.Count(text.Bytes(), []byte("\n")) < rows {
		return nil
	}
	if _, err := io.WriteString(w, "\n"+strings.Repeat("=", 64)+"\nThe tables are above. The summary, again:\n\n"); err != nil {
		return err
	}
	return reports.Summary(w, runs...)
}

func reportCommand() *cobra.Command {
	var format, dir string
	var asFleet bool
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Report saved results, or several side by side",
		Long: "Report saved results, or several side by side. It needs no GPU.\n\n" +
			"FILE is a results.json, the folder that holds one, or - for standard input.\n" +
			fmt.Sprintf("More than %d, or the folder of gpubench fleet, give the report on a fleet.", maxSideBySide),
		Example: "  gpubench report results.json --format markdown\n" +
			"  gpubench report nodes/*/results.json --out cluster",
		RunE: func(cmd *cobra.Command, files []string) error {
			if cmd.Flags().Changed("out") && dir == "" {
				return errors.New("--out needs a folder")
			}
			format = strings.ToLower(format)
			if reportWriters[format] == nil {
				return fmt.Errorf("--format %q is not one of %s", format, strings.Join(reportFormats, ", "))
			}
			if len(files) == 0 {
				return errors.New("report needs a results file: gpubench report DIR/results.json")
			}
			if asFleet || slices.ContainsFunc(files, fleet.IsFolder) || len(files) > maxSideBySide && !cmd.Flags().Changed("fleet") {
				return reportFleet(cmd, files, format, dir, asFleet)
			}
			return report(cmd, files, format, dir)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "print in this `FORMAT`: "+strings.Join(reportFormats, ", "))
	cmd.Flags().StringVar(&dir, "out", "", "write report.html and plots/*.png into `DIR`")
	cmd.Flags().BoolVar(&asFleet, "fleet", false, "report any number of files as a fleet; exit with 1 if a node stands out or failed, and with 2 if one was not judged")
	// Registering fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(reportFormats, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("out")
	return cmd
}

func report(cmd *cobra.Command, files []string, format, dir string) error {
	runs, err := loadReportFiles(cmd, files)
	if err != nil {
		return err
	}
	if dir != "" {
		shown := slowProgress(cmd.ErrOrStderr(), "drawing")
		err := uninterrupted(cmd, func() error { return reports.Folder{Path: dir, Progress: shown.show}.Write(runs...) })
		shown.end()
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), safe.Line("Wrote "+filepath.Join(dir, "report.html")+" and "+filepath.Join(dir, "plots")))
		if format == "html" {
			return nil
		}
	}
	return reportWriters[format](cmd.OutOrStdout(), runs...)
}

func loadReportFiles(cmd *cobra.Command, paths []string) ([]*result.Run, error) {
	if len(paths) > maxReportFiles {
		return nil, fmt.Errorf("%d files are more than the %d whose every case one report lists: a fleet's text, markdown, html or json takes more", len(paths), maxReportFiles)
	}
	if n := fleet.FurtherGPUs(paths); n > 0 {
		printNotices(cmd.ErrOrStderr(), []string{"this leaves out the results of " + units.Count(n, "further GPU") + ", in subfolders: --fleet reads them too"})
	}
	runs, names, shown := make([]*result.Run, len(paths)), facts.PathNames(paths), slowProgress(cmd.ErrOrStderr(), "reading")
	defer shown.end()
	for i, path := range paths {
		if path == "-" && slices.Index(paths, "-") < i {
			return nil, errors.New("standard input (-) can be read only once")
		}
		var err error
		runs[i], err = loadRun(cmd, path)
		if err != nil {
			return nil, err
		}
		runs[i].Name = names[i]
		shown.show(float64(i+1) / float64(len(paths)))
	}
	return runs, nil
}

// loadRun reads a file of results, the one in a folder, or for "-" standard input.
func loadRun(cmd *cobra.Command, path string) (*result.Run, error) {
	if path == "-" {
		return result.Read(cmd.InOrStdin(), "standard input")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "results.json")
	}
	return result.Load(path)
}

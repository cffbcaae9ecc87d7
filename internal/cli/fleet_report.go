package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"gpubench/internal/answer/standout"
	"gpubench/internal/fleet"
	"gpubench/internal/fleet/overview"
	"gpubench/internal/text/safe"
)

// maxSideBySide is the most runs that a report shows in a column each, unless asked.
const maxSideBySide = 8

// summary is a report on a fleet, or on two.
type summary interface {
	Text(io.Writer) error
	Markdown(io.Writer) error
	HTML(io.Writer) error
	JSON(io.Writer) error
}

var summaryWriters = map[string]func(summary, io.Writer) error{
	"text": summary.Text, "markdown": summary.Markdown, "html": summary.HTML, "json": summary.JSON,
}

// reportFleet is report for many files. Unless --fleet was asked for, it exits
// with 0, and the formats that list every case go on doing so while they can.
func reportFleet(cmd *cobra.Command, files []string, format, dir string, asked bool) error {
	asked = asked || slices.ContainsFunc(files, fleet.IsFolder)
	everyCase := summaryWriters[format] == nil || format == "json" && len(files) <= maxReportFiles
	if asked && summaryWriters[format] == nil {
		return fmt.Errorf("--format %s is not for a fleet: use text, markdown, html or json", format)
	}
	var members []standout.Member
	var write func(io.Writer) error
	if everyCase && !asked {
		runs, err := loadReportFiles(cmd, files)
		if err != nil {
			return err
		}
		members, write = fleet.Members(runs, files), func(w io.Writer) error { return reportWriters[format](w, runs...) }
	} else {
		var err error
		if members, err = gatherFleet(cmd, files, asked); err != nil {
			return err
		}
		if !asked && len(files) <= maxReportFiles {
			printNotices(cmd.ErrOrStderr(), []string{fmt.Sprintf("more than %d results are reported as a fleet: --fleet=false sets them side by side", maxSideBySide)})
		}
	}
	report := overview.NewFleet(members)
	if write == nil {
		write = func(w io.Writer) error { return summaryWriters[format](report, w) }
	}
	if dir != "" {
		if err := uninterrupted(cmd, func() error { return report.Save(dir) }); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), safe.Line("Wrote "+filepath.Join(dir, "report.html")+", with fleet.json and plots"))
	}
	if dir == "" || format != "html" {
		if err := write(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	if asked {
		return fleetOutcome(report.Outcome)
	}
	return nil
}

func gatherFleet(cmd *cobra.Command, paths []string, spare bool) ([]standout.Member, error) {
	shown := slowProgress(cmd.ErrOrStderr(), "reading")
	defer shown.end()
	return fleet.Gather(cmd.Context(), paths, cmd.InOrStdin(), spare, shown.show)
}

// compareFleets is compare for the folders of two fleets. If asked, they may have been gathered without Slurm.
func compareFleets(cmd *cobra.Command, dirs []string, flags *gateFlags, asked bool) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "format" && flag.Name != "threshold" && flag.Name != "fleet" {
			err = fmt.Errorf("--%s is not for fleets, which take --threshold and --format", flag.Name)
		}
	})
	if !asked && (!fleet.IsFolder(dirs[0]) || !fleet.IsFolder(dirs[1])) {
		err = errors.New("a fleet's folder is compared with another; for one node, give the folder nodes/NAME within it")
	}
	var sides [2][]standout.Member
	for i := 0; i < len(sides) && err == nil; i++ {
		sides[i], err = gatherFleet(cmd, dirs[i:i+1], true)
	}
	if err != nil {
		return err
	}
	comparison := overview.Compare(sides[0], sides[1], flags.options.Thresholds.For)
	if err := summaryWriters[flags.format](comparison, cmd.OutOrStdout()); err != nil {
		return err
	}
	return fleetOutcome(comparison.Outcome)
}

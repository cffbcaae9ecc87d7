package cli

import (
	"bufio"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/text/safe"
)

func listCommand() *cobra.Command {
	config := newConfig()
	var reasons bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Print the names of the cases that run would measure here",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			session, err := bench.Start(ctx, config)
			if err != nil {
				return err
			}
			defer session.Finish(ctx)
			printNotices(cmd.ErrOrStderr(), session.Notices())
			only := regexp.MustCompile(config.Only) // Start has checked it
			out := bufio.NewWriter(cmd.OutOrStdout())
			for _, c := range session.Planned().Cases {
				switch {
				case !only.MatchString(c.Name):
				case reasons && c.Status == result.Skipped:
					fmt.Fprintf(out, "%s\tskipped: %s\n", c.Name, safe.Line(c.Reason))
				default:
					fmt.Fprintln(out, c.Name)
				}
			}
			return out.Flush()
		},
	}
	addDeviceFlags(cmd.Flags(), &config)
	addCaseFlags(cmd.Flags(), &config)
	cmd.Flags().BoolVar(&config.Quick, "quick", false, "list the cases of a quick run")
	cmd.Flags().BoolVar(&reasons, "reasons", false, "say which cases will be skipped, and why")
	return cmd
}

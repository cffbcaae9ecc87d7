package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"gpubench/bench/result"
	"gpubench/internal/machine/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print gpubench's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "gpubench %s (%s, %s/%s, results format %d)\n",
				version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH, result.Version)
			return err
		},
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/cli/fleet"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
	"gpubench/internal/text/origin"
	"gpubench/internal/text/units"
)

// fleetJobCommand is what each of fleet's jobs runs. Its last line of error
// becomes the reason that the node failed.
func fleetJobCommand() *cobra.Command {
	config := newConfig()
	cmd := &cobra.Command{
		Use:    fleet.JobCommand + " DIR NODE GPUS",
		Hidden: true,
		Args:   cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			gpus, err := strconv.Atoi(args[2])
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			if config.Backend, err = checkNode(ctx, config, gpus); err != nil {
				return err
			}
			var outcome error
			err = fleet.Deliver(args[0], args[1], func(out string) bool {
				run := runCommand()
				run.SilenceErrors, run.SilenceUsage = true, true
				run.SetArgs(append(repeatCommand(config)[2:], "--out", out))
				run.SetOut(io.Discard)
				run.SetErr(cmd.ErrOrStderr())
				outcome = run.Execute()
				return ctx.Err() == nil
			})
			return cmp.Or(err, outcome)
		},
	}
	addRunFlags(cmd.Flags(), &config)
	return cmd
}

// checkNode returns the back end to measure with, and fails on a node that has
// lost a GPU. Left to itself, a run would fall back on OpenCL or the emulator.
func checkNode(ctx context.Context, c bench.Config, gpus int) (backend string, err error) {
	found, err := probe.Run(ctx, worker.Launcher{Timeout: c.Timeout}, probe.Request{Backend: c.Backend, Cudart: c.Cudart, Emu: c.Emu, Devices: c.Devices})
	if err != nil {
		return "", err
	}
	nvidia := origin.Backend(found.API.Backend).NVIDIA
	switch {
	case !nvidia && found.API.Backend != c.Backend && len(c.Emu) == 0:
		return "", errors.New("the node has no NVIDIA driver or GPU; fleet uses another back end only where --backend names it")
	case nvidia && len(c.Devices) == 0 && len(found.Devices) < gpus && !slices.ContainsFunc(found.Devices, isSlice):
		return "", fmt.Errorf("the node has %s that can be used, and Slurm lists %d", units.Count(len(found.Devices), "GPU"), gpus)
	}
	return found.API.Backend, nil
}

// isSlice tells a MIG instance. Slurm counts each as a GPU, but a process does not see them all.
func isSlice(d cuda.Device) bool { return strings.Contains(d.Name, " MIG ") }

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"gpubench/bench"
	"gpubench/cuda"
	"gpubench/internal/backend/origin"
	"gpubench/internal/fleet"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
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
			found, err := checkNode(ctx, config, gpus)
			if err != nil {
				return err
			}
			config.Backend = found.API.Backend
			return fleet.Deliver(ctx, args[0], args[1], len(found.Devices), func(out string) error {
				return runJob{config: config, out: out, eachDevice: true, inFleet: true}.run(cmd, io.Discard)
			})
		},
	}
	addRunFlags(cmd.Flags(), &config)
	return cmd
}

// checkNode fails on a node that has lost a GPU, where a run would go on with the
// others, or fall back on OpenCL or the emulator. MIG instances are not counted,
// since a process does not see all that Slurm lists.
func checkNode(ctx context.Context, c bench.Config, gpus int) (*probe.Report, error) {
	found, err := probe.Run(ctx, worker.Launcher{Timeout: c.Timeout}, probe.Request{Backend: c.Backend, Cudart: c.Cudart, Emu: c.Emu, Devices: c.Devices})
	if err != nil {
		return nil, err
	}
	nvidia := origin.Backend(found.API.Backend).NVIDIA
	switch {
	case !nvidia && found.API.Backend != c.Backend && len(c.Emu) == 0:
		return nil, errors.New("the node has no NVIDIA driver or GPU; fleet uses another back end only where --backend names it")
	case nvidia && len(c.Devices) == 0 && len(found.Devices) < gpus && !slices.ContainsFunc(found.Devices, cuda.Device.MIG):
		return nil, fmt.Errorf("the node has %s that can be used, and Slurm lists %d", units.Count(len(found.Devices), "GPU"), gpus)
	}
	return found, nil
}

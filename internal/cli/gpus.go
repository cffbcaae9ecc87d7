package cli

import (
	"context"
	"errors"

	"gpubench/internal/backend"
	"gpubench/internal/machine/probe"
	"gpubench/internal/measure/worker"
)

// gpuCapabilities asks the driver, in a worker, for each visible GPU's compute capability.
func gpuCapabilities(ctx context.Context) ([]int, error) {
	prober := probe.New(worker.Launcher{Timeout: worker.DefaultTimeout})
	driver, installed := prober.Machine.Driver()
	if !installed {
		return nil, errors.New("this machine has no NVIDIA driver")
	}
	inventory, err := prober.Inspect(ctx, backend.Config{Name: backend.Driver, Library: driver.Path})
	var capabilities []int
	for _, device := range inventory.Devices {
		capabilities = append(capabilities, device.Capability)
	}
	return capabilities, err
}

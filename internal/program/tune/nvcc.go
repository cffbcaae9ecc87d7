package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gpubench/internal/machine/discover"
	"gpubench/internal/text/safe"
)

// FindNVCC returns the absolute path of the nvcc that compiles sources.
func FindNVCC() (string, error) {
	path, found := discover.Host().Tool("nvcc")
	if !found {
		return "", errors.New("nvcc was not found, and tune needs it to compile your program: " +
			"install gpubench's conda package, or install the CUDA toolkit and set CUDA_HOME to its folder")
	}
	return path, nil
}

// nvccEnviron is the environment in which the nvcc of FindNVCC finds its host compiler.
func nvccEnviron() []string { return append(os.Environ(), discover.Host().CompilerEnviron()...) }

// buildEnviron is the environment of the user's build command. That keeps the nvcc which is
// on PATH, and where there is none, gets the one that was installed with gpubench.
func buildEnviron() []string {
	if _, err := exec.LookPath("nvcc"); err == nil {
		return os.Environ()
	}
	return nvccEnviron()
}

// gencodeFlags asks for machine code for each of some compute capabilities.
func gencodeFlags(capabilities []int) (flags []string) {
	for _, capability := range slices.Compact(slices.Sorted(slices.Values(capabilities))) {
		flags = append(flags, fmt.Sprintf("-gencode=arch=compute_%[1]d,code=sm_%[1]d", capability))
	}
	return flags
}

const trialSource = "__global__ void kernel() {}\nint main() { kernel<<<1, 1>>>(); }\n"

// TryNVCC builds a small program for these compute capabilities, or for nvcc's default if there are
// none. It fails if nvcc has no host compiler that it supports, or does not know the GPUs.
func TryNVCC(ctx context.Context, nvcc string, capabilities []int) error {
	dir, err := os.MkdirTemp("", "gpubench-nvcc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is temporary
	if err := os.WriteFile(filepath.Join(dir, "trial.cu"), []byte(trialSource), 0o600); err != nil {
		return err
	}
	t := tuner{Config: Config{NoSandbox: true}}
	cmd := t.command(ctx, dir, dir, nvccEnviron(), append([]string{nvcc, "trial.cu"}, gencodeFlags(capabilities)...)...)
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.run(); err != nil {
		return fmt.Errorf("%s cannot build a small CUDA program (%w): %s", nvcc, err, safe.Clip(strings.Join(strings.Fields(said.String()), " "), 400))
	}
	return nil
}

package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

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

// TryNVCC finds nvcc, and has it build a small program for these compute capabilities, or for its
// default if there are none. That fails if it has no host compiler that it supports, or does not know the GPUs.
func TryNVCC(ctx context.Context, capabilities []int) (nvcc string, err error) {
	if nvcc, err = FindNVCC(); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "gpubench-nvcc-")
	if err != nil {
		return nvcc, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is temporary
	if err := os.WriteFile(filepath.Join(dir, "trial.cu"), []byte(trialSource), 0o600); err != nil {
		return nvcc, err
	}
	t := tuner{Config: Config{NoSandbox: true}, started: time.Now()}
	cmd := t.command(ctx, dir, dir, nvccEnviron(), append([]string{nvcc, "trial.cu"}, gencodeFlags(capabilities)...)...)
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.run(); err != nil {
		return nvcc, fmt.Errorf("%s cannot build a small CUDA program (%s): install a version of nvcc that supports this GPU, and a g++ that it supports",
			nvcc, cmp.Or(safe.Clip(strings.Join(strings.Fields(said.String()), " "), 400), err.Error()))
	}
	return nvcc, nil
}

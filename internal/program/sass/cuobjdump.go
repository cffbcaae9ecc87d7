package sass

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gpubench/internal/machine/discover"
	"gpubench/internal/text/safe"
)

// Cuobjdump is the path of the toolkit's cuobjdump.
type Cuobjdump string

// FindCuobjdump looks where the toolkit, conda and pip put it.
func FindCuobjdump() (Cuobjdump, error) {
	path, ok := discover.Host().Tool("cuobjdump")
	if !ok {
		return "", errors.New("cuobjdump was not found: " + getCuobjdump)
	}
	return Cuobjdump(path), nil
}

const getCuobjdump = "install gpubench's conda package, or conda-forge's cuda-cuobjdump and cuda-nvdisasm, or set CUDA_HOME to a CUDA toolkit"

// TryCuobjdump finds cuobjdump, checks that it and its nvdisasm run, and returns its path.
func TryCuobjdump(ctx context.Context) (string, error) {
	tool, err := FindCuobjdump()
	if err != nil {
		return "", err
	}
	for _, program := range []string{string(tool), tool.nvdisasm()} {
		if _, err := outputOf(ctx, exec.CommandContext(ctx, program, "--version")); err != nil {
			return string(tool), fmt.Errorf("%s does not run (%w): %s", filepath.Base(program), err, getCuobjdump)
		}
	}
	return string(tool), nil
}

// Run runs cuobjdump in dir, and returns what it prints.
func (tool Cuobjdump) Run(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, string(tool), args...)
	cmd.Dir = dir
	// It runs nvdisasm, which it seeks on PATH.
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(tool.nvdisasm())+string(os.PathListSeparator)+os.Getenv("PATH"))
	return outputOf(ctx, cmd)
}

// nvdisasm returns the one beside cuobjdump, or else any that is installed.
func (tool Cuobjdump) nvdisasm() string {
	beside := filepath.Join(filepath.Dir(string(tool)), "nvdisasm")
	if _, err := exec.LookPath(beside); err != nil {
		if elsewhere, ok := discover.Host().Tool("nvdisasm"); ok {
			return elsewhere
		}
	}
	return beside
}

func outputOf(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && stderr.Len() > 0:
		return "", errors.New(safe.Clip(strings.Join(strings.Fields(stderr.String()), " "), 500))
	case err != nil:
		return "", fmt.Errorf("%s: %w", cmd.Path, err)
	}
	return string(out), nil
}

// Disassemble returns the functions of a cubin.
func (tool Cuobjdump) Disassemble(ctx context.Context, c *Cubin) ([]Kernel, error) {
	listing, err := tool.Run(ctx, "", "-sass", c.Path)
	return Parse(listing), err
}

package probe

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gpubench/internal/backend"
	"gpubench/internal/backend/emu"
)

// Request is what the user asked for.
type Request struct {
	// Backend is a back end's name, backend.Auto or empty.
	Backend string
	Cudart  string
	Emu     []string
	// Devices lists ordinals, or is empty for every usable device.
	Devices []int
}

// Settled returns r with the back end that its other settings imply and an
// absolute Cudart, or an error that names the flag at fault.
func (r Request) Settled() (Request, error) {
	r.Backend = cmp.Or(r.Backend, backend.Auto)
	switch {
	case !slices.Contains([]string{backend.Auto, backend.CUDA, backend.Driver, backend.OpenCL, backend.Emu}, r.Backend):
		return r, fmt.Errorf("unknown back end %q: choose auto, cuda, driver, opencl or emu", r.Backend)
	case r.Cudart != "" && len(r.Emu) > 0:
		return r, errors.New("--cudart and --emu belong to different back ends: give one of them")
	case r.Backend == backend.Auto && r.Cudart != "":
		r.Backend = backend.CUDA
	case r.Backend == backend.Auto && len(r.Emu) > 0:
		r.Backend = backend.Emu
	case r.Backend != backend.CUDA && r.Cudart != "":
		return r, fmt.Errorf("--cudart is for the cuda back end, and not for --backend %s", r.Backend)
	case r.Backend != backend.Emu && len(r.Emu) > 0:
		return r, fmt.Errorf("--emu is for the emu back end, and not for --backend %s", r.Backend)
	}
	for i, ordinal := range r.Devices {
		if ordinal < 0 {
			return r, fmt.Errorf("--devices %d: devices are numbered from 0", ordinal)
		}
		if slices.Contains(r.Devices[:i], ordinal) {
			return r, fmt.Errorf("--devices lists device %d twice", ordinal)
		}
	}
	_, err := emu.ParseSettings(r.Emu)
	if r.Cudart != "" {
		r.Cudart, err = libraryFile(r.Cudart)
	}
	return r, err
}

// libraryFile makes path absolute, so that the loader takes that file and
// searches for no other.
func libraryFile(path string) (string, error) {
	const next = "give the path of libcudart.so.12, cudart64_12.dll or a later one; `gpubench doctor` lists the runtimes that it finds"
	info, err := os.Stat(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("--cudart %s: %w; %s", path, cause.Err, next)
	}
	if err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("--cudart %s: not a file; %s", path, next)
	}
	return filepath.Abs(path)
}

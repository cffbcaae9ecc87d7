package sass

import (
	"fmt"
	"os"

	"gpubench/internal/cubin"
)

// Cubin is a cubin in a file, where cuobjdump can read it.
type Cubin struct {
	cubin.File
	Path string
}

// OpenCubin reads the tables of a cubin.
func OpenCubin(path string) (*Cubin, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := cubin.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("its machine code is damaged: %w", err)
	}
	return &Cubin{File: *file, Path: path}, nil
}

// HasConstants reports whether the cubin defines a constant, or leaves one to the linker.
func (c *Cubin) HasConstants() bool { return len(newModule(c).constants) > 0 }

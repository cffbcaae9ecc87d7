//go:build !linux || !(amd64 || arm64)

package trace

import (
	"fmt"
	"os/exec"
)

// Available returns why no program can be traced here.
func Available() error { return fmt.Errorf("%w: tracing needs Linux on x86-64 or Arm", ErrNoCUPTI) }

// Run fails as Available does.
func (Tracer) Run(*exec.Cmd) (*Report, error) { return nil, Available() }

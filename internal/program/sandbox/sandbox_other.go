//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"fmt"
	"os/exec"
)

// Available returns why no command can be confined here.
func Available() error { return fmt.Errorf("%w: that needs Linux on x86-64 or Arm", ErrUnavailable) }

// Box is a confined command.
type Box struct{}

// Start fails as Available does.
func Start(*exec.Cmd, string) (*Box, error) { return nil, Available() }

// Close has nothing to report.
func (*Box) Close() []string { return nil }

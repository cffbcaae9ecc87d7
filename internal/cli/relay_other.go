//go:build !linux

package cli

import "os/exec"

// relaySignals has nothing to do where no program can be traced.
func relaySignals(*exec.Cmd) (start func(*exec.Cmd) error, stop func()) { return nil, func() {} }

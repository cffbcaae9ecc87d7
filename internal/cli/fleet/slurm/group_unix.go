//go:build unix

package slurm

import (
	"os/exec"
	"syscall"
)

// ownGroup keeps a terminal's Ctrl-C from cmd, so that it cannot cut scancel short.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

//go:build unix

package worker

import (
	"os"
	"syscall"
)

// OwnGroup keeps a terminal's Ctrl-C from the child: the parent decides its end,
// and so never mistakes an interrupt for a crash.
func OwnGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Kill ends the child and any compiler that it started.
func Kill(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it fails only if they are gone
}

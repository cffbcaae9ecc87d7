//go:build unix

package tune

import (
	"os/exec"
	"syscall"
)

// ownGroup keeps a terminal's Ctrl-C from cmd, so that it is never taken for a crash.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

package worker

import (
	"os"
	"syscall"
)

// OwnGroup keeps a console's Ctrl-C from the child: the parent decides its end,
// and so never mistakes an interrupt for a crash.
func OwnGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends the child.
func Kill(p *os.Process) {
	_ = p.Kill() // it fails only if the child is gone
}

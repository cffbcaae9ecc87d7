package cli

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// relaySignals makes a signal that is sent to gpubench reach a program instead,
// from when start has started it until stop is called.
func relaySignals(program *exec.Cmd) (start func(*exec.Cmd) error, stop func()) {
	program.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // the one that cannot be relayed
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM} {
		if !signal.Ignored(s) { // the program inherits that, as under nohup
			signal.Notify(signals, s)
		}
	}
	relay := func() {
		for s := range signals {
			// The terminal sends its keys to the program itself.
			if s != syscall.SIGINT && s != syscall.SIGQUIT || !inForeground() {
				_ = program.Process.Signal(s) // it may have ended
			}
		}
	}
	start = func(cmd *exec.Cmd) error {
		err := cmd.Start()
		if err == nil {
			go relay()
		}
		return err
	}
	return start, func() { signal.Stop(signals); close(signals) }
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }() // only asked
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

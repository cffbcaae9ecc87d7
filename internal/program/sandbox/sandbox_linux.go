//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// Available returns why no command can be confined here, or nil. It tries a
// write, since a kernel or a container may accept the rules and not apply them.
func Available() error {
	outside, err := os.MkdirTemp("", "gpubench-sandbox-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w: choose another with TMPDIR", err)
	}
	defer func() { _ = os.RemoveAll(outside) }() // it is temporary
	if outside, err = filepath.EvalSymlinks(outside); err != nil {
		return err
	}
	inside, forbidden := filepath.Join(outside, "inside"), filepath.Join(outside, "forbidden")
	if err := os.Mkdir(inside, 0o700); err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `: >"$1/allowed" && : >"$2"`, "sh", inside, forbidden)
	box, err := Start(cmd, inside)
	if err != nil {
		return err
	}
	_ = cmd.Wait() // its second write must fail
	if !slices.Equal(box.Close(), []string{forbidden}) {
		return fmt.Errorf("%w: it does not let gpubench see which files its child opens", ErrUnavailable)
	}
	return nil
}

// Box is a confined command.
type Box struct {
	supervisor *supervisor
}

// Start starts cmd so that it can change only what is below dir, a path with no
// links in it. Devices, pipes and new shared memory stay open to it, since CUDA
// needs them. The caller waits for cmd, and then closes the Box.
func Start(cmd *exec.Cmd, dir string) (*Box, error) {
	box := &Box{}
	started := make(chan error)
	go func() {
		// The rules bind this thread for good, and the child inherits them.
		// Go discards a thread whose goroutine ends while it is locked.
		runtime.LockOSThread()
		started <- box.start(cmd, dir)
	}()
	if err := <-started; err != nil {
		box.Close()
		return nil, err
	}
	return box, nil
}

func (b *Box) start(cmd *exec.Cmd, dir string) error {
	if err := restrictThread(dir); err != nil {
		return fmt.Errorf("%w: Landlock, which came with Linux 5.13, is missing or turned off (%w)", ErrUnavailable, err)
	}
	// A descriptor that gpubench inherited may be open on a file of the user's.
	if err := unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	listener, err := filterThread()
	if errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("%w: another program already supervises its system calls", ErrUnavailable)
	}
	if err != nil {
		return fmt.Errorf("%w: seccomp is missing or turned off (%w)", ErrUnavailable, err)
	}
	if b.supervisor, err = supervise(listener, dir); err != nil {
		return err
	}
	return cmd.Start()
}

// Close returns the first of the paths that the command was kept from changing.
// A process that outlives it can change no file at all.
func (b *Box) Close() []string {
	if b.supervisor == nil {
		return nil
	}
	return b.supervisor.stop()
}

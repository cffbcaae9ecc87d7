//go:build unix

package standin

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock waits until no other process holds the file, as far as the system can tell.
func lock(path string) (unlock func()) {
	file, err := os.Create(path)
	if err != nil {
		return func() {}
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	return func() { _ = file.Close() }
}

//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxBlocked is how many paths are kept, of a program that tries to clear a large folder.
const maxBlocked = 100

// supervisor answers the calls that the filter stops.
type supervisor struct {
	dir      string
	listener int
	// wake is an eventfd that ends serve, which then closes done.
	wake int
	done chan struct{}

	blocked []string
	// ownShared lists what the command has made in sharedMemory.
	ownShared []string
}

func supervise(listener int, dir string) (*supervisor, error) {
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, unix.Close(listener))
	}
	s := &supervisor{dir: dir, listener: listener, wake: wake, done: make(chan struct{})}
	go s.serve()
	return s, nil
}

func (s *supervisor) stop() []string {
	_, _ = unix.Write(s.wake, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // an eventfd that is at 0 takes it
	<-s.done
	_ = unix.Close(s.wake)
	for _, path := range s.ownShared {
		_ = os.RemoveAll(path) // most are gone already
	}
	return s.blocked
}

// serve answers until it is woken, or until no process has the filter.
func (s *supervisor) serve() {
	defer close(s.done)
	defer unix.Close(s.listener) //nolint:errcheck // nothing was written to it
	for {
		fds := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}, {Fd: int32(s.wake), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || fds[1].Revents != 0 || fds[0].Revents&unix.POLLHUP != 0 {
			return
		}
		s.answer()
	}
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func (s *supervisor) answer() {
	var r request
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&r))); errno != 0 {
		return // the caller was interrupted, or has ended
	}
	reply := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if fd, ok := s.lendNamelessFile(&r); ok {
		reply = response{id: r.id, value: int64(fd)}
	} else if !s.permits(&r) {
		reply = response{id: r.id, errno: -int32(unix.EACCES)}
	}
	for errno := unix.EINTR; errno == unix.EINTR; {
		_, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&reply)))
	}
}

// lendNamelessFile serves tmpfile(), which ignores TMPDIR, with a file in the
// command's own folder. It returns the caller's descriptor for it.
func (s *supervisor) lendNamelessFile(r *request) (fd uintptr, ok bool) {
	flags := r.arguments[2]
	if r.number != unix.SYS_OPENAT || flags&unix.O_TMPFILE != unix.O_TMPFILE {
		return 0, false
	}
	file, err := unix.Open(s.dir, int(int32(flags))|unix.O_CLOEXEC, uint32(r.arguments[3]))
	if err != nil {
		return 0, false
	}
	defer unix.Close(file) //nolint:errcheck // nothing was written to it
	// This is the kernel's struct seccomp_notif_addfd.
	add := struct {
		id                            uint64
		_, source, _, descriptorFlags uint32
	}{id: r.id, source: uint32(file), descriptorFlags: uint32(flags & unix.O_CLOEXEC)}
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&add)))
	return fd, errno == 0
}

func (s *supervisor) permits(r *request) bool {
	i := slices.IndexFunc(calls, func(c call) bool { return c.number == r.number })
	for _, o := range calls[i].operands {
		c, changes, err := r.change(o)
		switch {
		case err != nil && o.effect == alters:
			// A process that has left its parent may be closed to us, and Landlock does not cover this effect.
			return false
		case err != nil, !changes:
			continue
		case s.owns(c):
			continue
		case failsAnyway(c):
			return true // the kernel's own error is the one that the program expects
		}
		if len(s.blocked) < maxBlocked && !slices.Contains(s.blocked, c.path) {
			s.blocked = append(s.blocked, c.path)
		}
		return false
	}
	return true
}

var processFile = regexp.MustCompile(`^/proc/\d+/`)

// owns reports whether the command may make a change.
func (s *supervisor) owns(c change) bool {
	if within(s.dir, c.path) || processFile.MatchString(c.path) {
		return true
	}
	if name, ok := strings.CutPrefix(c.path, sharedMemory+"/"); ok {
		name, _, _ = strings.Cut(name, "/")
		return s.ownsShared(filepath.Join(sharedMemory, name))
	}
	info, err := os.Lstat(c.path)
	return err == nil && within("/dev", c.path) && info.Mode()&fs.ModeCharDevice != 0 && c.effect != removes
}

func (s *supervisor) ownsShared(path string) bool {
	if slices.Contains(s.ownShared, path) {
		return true
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	s.ownShared = append(s.ownShared, path)
	return true
}

// failsAnyway reports whether a change would fail with no sandbox too, as most steps of "mkdir -p" and "rm -f" do.
func failsAnyway(c change) bool {
	_, missing := os.Lstat(c.path)
	_, noParent := os.Lstat(filepath.Dir(c.path))
	switch c.effect {
	case creates:
		return missing == nil || noParent != nil
	case replaces:
		return noParent != nil
	}
	return missing != nil
}

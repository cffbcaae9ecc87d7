//go:build amd64 || arm64

package sandbox

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// request is a call that waits for the supervisor. It is the kernel's struct seccomp_notif.
type request struct {
	id        uint64
	thread    uint32
	_         uint32
	number    int32
	_         uint32
	_         uint64
	arguments [6]uint64
}

// change is what a request would do to one path, which has no links in it.
type change struct {
	effect effect
	path   string
}

// change finds the file that an operand names. It is not ok if the call only reads it.
func (r *request) change(o operand) (c change, ok bool, err error) {
	flags, err := r.flags(o)
	if err != nil {
		return c, false, err
	}
	c.effect = o.effect
	follows := o.follows && flags&unix.AT_SYMLINK_NOFOLLOW == 0
	if o.effect == opens {
		if flags&writeFlags == 0 {
			return c, false, nil
		}
		c.effect = openEffect(flags)
		follows = flags&unix.O_NOFOLLOW == 0 && c.effect != creates
	}

	path, err := r.path(o)
	if err != nil {
		return c, false, err
	}
	if !filepath.IsAbs(path) {
		start := "cwd"
		if o.dir != none && int32(r.arguments[o.dir]) != unix.AT_FDCWD {
			start = fmt.Sprintf("fd/%d", int32(r.arguments[o.dir]))
		}
		path = "/proc/self/" + start + "/" + path
	}
	c.path = r.resolve(path, follows)
	return c, true, nil
}

func openEffect(flags uint64) effect {
	switch {
	case flags&unix.O_CREAT == 0:
		return alters
	case flags&unix.O_EXCL != 0:
		return creates
	}
	return replaces
}

func (r *request) flags(o operand) (uint64, error) {
	switch {
	case o.flags == none:
		return 0, nil
	case r.number != unix.SYS_OPENAT2:
		return r.arguments[o.flags], nil
	}
	how := make([]byte, 8) // struct open_how starts with them
	_, err := r.read(r.arguments[o.flags], how)
	return binary.NativeEndian.Uint64(how), err
}

func (r *request) path(o operand) (string, error) {
	if o.path == none || r.arguments[o.path] == 0 {
		return "", nil
	}
	buffer := make([]byte, unix.PathMax)
	n, err := r.read(r.arguments[o.path], buffer)
	path, _, ended := bytes.Cut(buffer[:n], []byte{0})
	if ended {
		return string(path), nil
	}
	return "", fmt.Errorf("no path at %#x: %w", r.arguments[o.path], err)
}

// read copies from the caller's memory, as far as that is mapped.
func (r *request) read(address uint64, into []byte) (int, error) {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.thread))
	if err != nil {
		return 0, err
	}
	defer memory.Close() //nolint:errcheck // it is only read
	return memory.ReadAt(into, int64(address))
}

// resolve follows the links in an absolute path as the kernel would for the
// caller. filepath.EvalSymlinks would take /dev/stdout for the supervisor's own.
func (r *request) resolve(path string, followLast bool) string {
	const maxLinks = 40 // the kernel's limit
	resolved, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		if next == "/proc/self" || next == "/proc/thread-self" {
			next = fmt.Sprintf("/proc/%d", r.thread)
		}
		target, err := os.Readlink(next)
		nameless := within("/proc", next) && strings.HasSuffix(target, " (deleted)")
		if err != nil || nameless || links == maxLinks || len(rest) == 0 && !followLast {
			resolved = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// effect is what a system call does to one of its paths.
type effect int

const (
	// opens depends on the call's flags.
	opens effect = iota
	// creates fails by itself if the path exists, and removes and alters if it does not.
	creates
	removes
	alters
	replaces
)

// none stands for an argument that a call lacks.
const none = -1

// operand is a file that a call names. Its fields are positions among the arguments.
type operand struct {
	effect effect
	// dir is the descriptor from which path starts, or with no path the file itself.
	dir, path int
	// flags holds open's flags, or AT_SYMLINK_NOFOLLOW.
	flags int
	// follows says that the call acts on what a link leads to, unless its flags forbid that.
	follows bool
}

func entry(e effect, dir, path int) operand { return operand{e, dir, path, none, false} }

func target(e effect, dir, path, flags int) operand { return operand{e, dir, path, flags, true} }

// call is a system call that can change files.
type call struct {
	number   int32
	operands []operand
}

func sys(number int32, operands ...operand) call { return call{number, operands} }

var calls = slices.Concat(olderCalls, []call{
	sys(unix.SYS_OPENAT, target(opens, 0, 1, 2)),
	sys(unix.SYS_OPENAT2, target(opens, 0, 1, 2)),
	sys(unix.SYS_MKDIRAT, entry(creates, 0, 1)),
	sys(unix.SYS_MKNODAT, entry(creates, 0, 1)),
	sys(unix.SYS_SYMLINKAT, entry(creates, 1, 2)),
	// A hard link would let the file be written under its new name.
	sys(unix.SYS_LINKAT, entry(alters, 0, 1), entry(creates, 2, 3)),
	sys(unix.SYS_UNLINKAT, entry(removes, 0, 1)),
	sys(unix.SYS_RENAMEAT, entry(removes, 0, 1), entry(replaces, 2, 3)),
	sys(unix.SYS_RENAMEAT2, entry(removes, 0, 1), entry(replaces, 2, 3)),
	sys(unix.SYS_TRUNCATE, target(alters, none, 0, none)),
	sys(unix.SYS_FCHMOD, target(alters, 0, none, none)),
	sys(unix.SYS_FCHMODAT, target(alters, 0, 1, none)),
	sys(unix.SYS_FCHMODAT2, target(alters, 0, 1, 3)),
	sys(unix.SYS_FCHOWN, target(alters, 0, none, none)),
	sys(unix.SYS_FCHOWNAT, target(alters, 0, 1, 4)),
	sys(unix.SYS_UTIMENSAT, target(alters, 0, 1, 3)),
	sys(unix.SYS_SETXATTR, target(alters, none, 0, none)),
	sys(unix.SYS_LSETXATTR, entry(alters, none, 0)),
	sys(unix.SYS_FSETXATTR, target(alters, 0, none, none)),
	sys(unix.SYS_SETXATTRAT, target(alters, 0, 1, 2)),
	sys(unix.SYS_REMOVEXATTR, target(alters, none, 0, none)),
	sys(unix.SYS_LREMOVEXATTR, entry(alters, none, 0)),
	sys(unix.SYS_FREMOVEXATTR, target(alters, 0, none, none)),
	sys(unix.SYS_REMOVEXATTRAT, target(alters, 0, 1, 2)),
	sys(unix.SYS_FILE_SETATTR, target(alters, 0, 1, 4)),
})

// writeFlags are those with which open can change a file.
const writeFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// filter returns the program that sends calls to the supervisor. Opening a file
// to read it, which compilers do thousands of times, goes straight through.
func filter() []unix.SockFilter {
	const numberAt, archAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	jump := func(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
	}
	pass := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	// A 32-bit program numbers its calls differently, and is left to Landlock.
	program := []unix.SockFilter{load(archAt), jump(unix.BPF_JEQ, auditArch, 1, 0), pass, load(numberAt)}
	for _, c := range calls {
		body := []unix.SockFilter{notify}
		if first := c.operands[0]; first.effect == opens && c.number != unix.SYS_OPENAT2 {
			body = []unix.SockFilter{load(argumentsAt + 8*first.flags), jump(unix.BPF_JSET, writeFlags, 0, 1), notify, pass}
		}
		program = append(program, jump(unix.BPF_JEQ, uint32(c.number), 0, len(body)))
		program = append(program, body...)
	}
	return append(program, pass)
}

// filterThread puts the filter on the calling thread, and returns the descriptor on which its calls arrive.
func filterThread() (int, error) {
	program := filter()
	install := func(flags uintptr) (int, error) {
		header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
		if errno != 0 {
			return 0, errno
		}
		return int(fd), nil
	}
	// Without SPEC_ALLOW, some kernels slow a filtered process with defences against Spectre.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	// From Linux 5.19, a signal need not interrupt a call that the supervisor is looking at.
	fd, err := install(flags | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		return install(flags)
	}
	return fd, err
}

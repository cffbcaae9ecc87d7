package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderCalls are those from before paths could start at a descriptor.
var olderCalls = []call{
	sys(unix.SYS_OPEN, target(opens, none, 0, 1)),
	sys(unix.SYS_CREAT, target(replaces, none, 0, none)),
	sys(unix.SYS_MKDIR, entry(creates, none, 0)),
	sys(unix.SYS_MKNOD, entry(creates, none, 0)),
	sys(unix.SYS_SYMLINK, entry(creates, none, 1)),
	sys(unix.SYS_LINK, entry(alters, none, 0), entry(creates, none, 1)),
	sys(unix.SYS_UNLINK, entry(removes, none, 0)),
	sys(unix.SYS_RMDIR, entry(removes, none, 0)),
	sys(unix.SYS_RENAME, entry(removes, none, 0), entry(replaces, none, 1)),
	sys(unix.SYS_CHMOD, target(alters, none, 0, none)),
	sys(unix.SYS_CHOWN, target(alters, none, 0, none)),
	sys(unix.SYS_LCHOWN, entry(alters, none, 0)),
	sys(unix.SYS_UTIME, target(alters, none, 0, none)),
	sys(unix.SYS_UTIMES, target(alters, none, 0, none)),
	sys(unix.SYS_FUTIMESAT, target(alters, 0, 1, none)),
}

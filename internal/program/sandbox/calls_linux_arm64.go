package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// Arm has only the calls whose paths start at a descriptor.
var olderCalls []call

// Package sandbox runs a command so that it, and all that it starts, can change
// files in one folder only. It needs no privileges and no namespaces, so it
// works in an ordinary container.
//
// Two parts of Linux do the work. Landlock forbids the writes, but does not say
// which it forbade, and leaves a file's mode, owner, times and attributes open.
// So a seccomp filter also brings each call that changes a file to a supervisor,
// which refuses it by its path. The sandbox guards against a program's ordinary
// behaviour, and not against one that was written to escape.
package sandbox

import "errors"

// ErrUnavailable says that this system cannot confine a command.
var ErrUnavailable = errors.New("this system cannot keep a program from changing files")

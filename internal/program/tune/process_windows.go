package tune

import "os/exec"

// ownGroup has nothing to do: no program can be traced on Windows.
func ownGroup(*exec.Cmd) {}

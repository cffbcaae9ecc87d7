//go:build !linux

package worker

import "os/exec"

func startOn(cmd *exec.Cmd, _ []int) error { return cmd.Start() }

// Confine does nothing: only Linux says which CPUs are near a GPU.
func Confine([]int) error { return nil }

// AllowedCPUs lists none, since workers are pinned only on Linux.
func AllowedCPUs() []int { return nil }

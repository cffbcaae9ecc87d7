//go:build !linux

package worker

import "os/exec"

func startOn(cmd *exec.Cmd, _ []int) error { return cmd.Start() }

//go:build !unix

package slurm

import "os/exec"

func ownGroup(*exec.Cmd) {}

package slurm

import (
	"fmt"
	"os/exec"
)

// Installed returns an error unless the commands that a survey cannot do without are on PATH.
// It does not contact the controller.
func (Cluster) Installed() error {
	for _, name := range []string{"sinfo", "sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on PATH: run fleet on a login node of a Slurm cluster, "+
				"or without Slurm, gather each node's results and give them to `gpubench report`", name)
		}
	}
	return nil
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/fleet"
	"gpubench/internal/machine/discover"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

// fleetJob does what Slurm would on the node n, which it lists with so many GPUs.
func fleetJob(t *testing.T, gpus int, flags ...string) (dir string, o Outcome) {
	dir = t.TempDir()
	for _, name := range []string{"jobs", "nodes"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	ledger := `{"format": "gpubench-fleet-jobs", "version": 1, "nodes": [{"name": "n"}]}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "jobs.json"), []byte(ledger), 0o600))
	args := []string{fleet.JobCommand, dir, "n", fmt.Sprint(gpus), "--processes", "1", "--sizes", "4", "--only", "^Update/way=buffer/"}
	return dir, Gpubench(t, append(args, flags...)...)
}

func TestANodeWithNoGPUIsNotEmulated(t *testing.T) {
	if _, installed := discover.Host().Driver(); installed {
		testenv.Skip(t, "this machine has an NVIDIA driver")
	}
	dir, job := fleetJob(t, 0)
	assert.Contains(t, job.Stderr, "the node has no NVIDIA driver or GPU")
	assert.NoDirExists(t, filepath.Join(dir, "nodes", "n"))
}

func TestANodeThatHasLostOneGPUFails(t *testing.T) {
	library := standin.Runtime(t)
	dir, job := fleetJob(t, 3, "--cudart", library)
	assert.Contains(t, job.Stderr, "the node has 2 GPUs that can be used, and Slurm lists 3")
	assert.NoDirExists(t, filepath.Join(dir, "nodes", "n"))

	t.Setenv("STANDIN_BUSY", "1")
	_, job = fleetJob(t, 2, "--cudart", library)
	assert.Contains(t, job.Stderr, "the node has 1 GPU that can be used")
}

func TestAJobLeavesASlowCardToTheFleetsReport(t *testing.T) {
	t.Setenv("STANDIN_DEVICES", "4")
	t.Setenv("STANDIN_SLOW", "2")
	dir, job := fleetJob(t, 4, "--cudart", standin.Runtime(t), "--processes", "6", "--budget", "1ms", "--sizes", "64", "--only", uploads)
	require.Zero(t, job.Status, job.Stderr)
	report := Gpubench(t, "report", dir)
	assert.Equal(t, 1, report.Status)
	assert.Equal(t, "gpubench: n stands out\n", report.Stderr)
}

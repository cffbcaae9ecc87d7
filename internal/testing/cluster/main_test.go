//go:build release && linux

package cluster

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"gpubench/internal/fleet"
	"gpubench/internal/measure/worker"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/testenv"
)

// plantsVariable names a folder with a file of further flags for some nodes,
// since fleet itself treats all alike.
const plantsVariable = "GPUBENCH_TEST_PLANTS"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == fleet.JobCommand {
		flags, _ := os.ReadFile(filepath.Join(os.Getenv(plantsVariable), os.Getenv("SLURMD_NODENAME"))) // most nodes have none
		os.Args = append(os.Args, strings.Fields(string(flags))...)
	}
	e2e.Main(m)
}

// brief measures a few copies on two GPUs. Their time is nearly all planted, so
// that the load on this machine cannot make a node stand out, and ten processes
// keep one that the load upset out of each interval.
var brief = slices.Clip(strings.Fields(`--backend emu --emu devices=2 --emu delay.Memcpy=40us --emu delay.MemcpyToSymbol=60us
	--sizes 64 --only ^Copy/.*/from=pageable/to=(constant|buffer)/mode=sync/until=done/size --processes 10 --budget 40ms --timeout 5m`))

const hang = "--emu hang.MemcpyToSymbol=1"

type cluster struct {
	t      *testing.T
	plants string
}

// start gives the test a cluster of its own, with the nodes gpu1 to gpu6 and cpu1.
func start(t *testing.T) cluster {
	for _, name := range []string{"munged", "slurmctld", "slurmd"} {
		testenv.Program(t, name, "/usr/sbin/"+name)
	}
	testenv.Program(t, "sbatch")
	dir, err := os.MkdirTemp("", "slurm") //nolint:usetesting // the test's own folder is too long a path for a socket
	require.NoError(t, err)
	c, script := cluster{t, t.TempDir()}, testenv.Root("scripts", "slurm-cluster.sh")
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	t.Setenv(plantsVariable, c.plants)
	// The pipe closes however the test ends: a timeout or Ctrl-C runs no cleanup.
	keeper := exec.Command("sh", "-c", `cat; "$0" stop "$1" >"$1/stop.log" 2>&1`, script, dir)
	keeper.SysProcAttr = worker.OwnGroup()
	pipe, err := keeper.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, keeper.Start())
	t.Cleanup(func() {
		require.NoError(t, errors.Join(pipe.Close(), keeper.Wait()), "see %s/stop.log", dir)
		require.NoError(t, os.RemoveAll(dir))
	})
	c.run(script, "start", dir)
	return c
}

func (c cluster) run(args ...string) string {
	c.t.Helper()
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	require.NoError(c.t, err, "%s: %s", args, output)
	return strings.TrimSpace(string(output))
}

func (c cluster) plant(node, flags string) {
	require.NoError(c.t, os.WriteFile(filepath.Join(c.plants, node), []byte(flags), 0o600))
}

func (c cluster) await(what string, met func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !met(); time.Sleep(200 * time.Millisecond) {
		require.True(c.t, time.Now().Before(deadline), "waiting for %s:\n%s", what, c.run("squeue", "--states=all"))
	}
}

// jobs lists the ids of the jobs in these states.
func (c cluster) jobs(states string) []string {
	return strings.Fields(c.run("squeue", "--noheader", "--format=%i", "--sort=i", "--states="+states))
}

// runningOn waits until a job of the fleet in dir has reached a node, and returns its id.
func (c cluster) runningOn(dir, node string) (id string) {
	c.await("a job on "+node, func() bool {
		id = c.run("squeue", "--noheader", "--format=%i", "--states=RUNNING", "--nodelist="+node)
		_, err := os.Stat(filepath.Join(dir, "jobs", node+".log"))
		return id != "" && err == nil
	})
	return id
}

func (c cluster) fleet(dir string, flags ...string) e2e.Outcome {
	return e2e.Gpubench(c.t, slices.Concat([]string{"fleet", "--out", dir}, flags)...)
}

// background starts fleet, and returns it with a function that waits for its end.
func (c cluster) background(dir string, flags ...string) (*os.Process, func() e2e.Outcome) {
	var stdout, stderr strings.Builder
	cmd := e2e.Command(c.t, slices.Concat([]string{"fleet", "--out", dir}, flags)...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(c.t, cmd.Start())
	return cmd.Process, func() e2e.Outcome {
		_ = cmd.Wait() // the status tells
		return e2e.Outcome{Status: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	}
}

type node struct {
	Name, Status, Reason string
	GPUs                 []struct{ Status string }
}

// nodes reads dir/fleet.json.
func (c cluster) nodes(dir string) (byName map[string]node, statuses map[string]string) {
	text, err := os.ReadFile(filepath.Join(dir, "fleet.json"))
	require.NoError(c.t, err)
	var report struct{ Nodes []node }
	require.NoError(c.t, json.Unmarshal(text, &report))
	byName, statuses = map[string]node{}, map[string]string{}
	for _, n := range report.Nodes {
		byName[n.Name], statuses[n.Name] = n, n.Status
	}
	return byName, statuses
}

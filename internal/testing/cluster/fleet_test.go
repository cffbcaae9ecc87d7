//go:build release && linux

package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/e2e"
)

func TestAFleetIsMeasuredDespiteFaultsAndResumed(t *testing.T) {
	c, dir := start(t), filepath.Join(t.TempDir(), "the fleet's 100%j")
	c.run("scontrol", "update", "nodename=gpu6", "state=down", "reason=bad fan")
	c.plant("gpu3", "--emu delay.MemcpyToSymbol=900us")
	c.plant("gpu4", hang)

	dry := c.fleet(dir, append(brief, "--dry-run")...)
	assert.Equal(t, 5, strings.Count(dry.Stdout, "sbatch "), dry.Stderr)
	assert.NoDirExists(t, dir)
	assert.Empty(t, c.jobs("all"))

	_, wait := c.background(dir, append(brief, "--partition", "gpu", "--slurm", "--time=20 --comment 'a b'")...)
	id := c.runningOn(dir, "gpu4")
	assert.Regexp(t, `(?s)TimeLimit=00:20:00.*OverSubscribe=(NO|EXCLUSIVE).*Comment=a b`, c.run("scontrol", "show", "job", id))
	assert.Contains(t, c.fleet(dir).Stderr, "another gpubench fleet")
	c.run("scancel", id)
	first := wait()
	require.Equal(t, 1, first.Status, first.Stderr)
	assert.Contains(t, first.Stderr, "0 waiting, 0 running, 4 done, 2 failed")
	nodes, statuses := c.nodes(dir)
	want := map[string]string{"gpu1": "ok", "gpu2": "ok", "gpu3": "stands-out", "gpu4": "failed", "gpu5": "ok", "gpu6": "failed"}
	assert.Equal(t, want, statuses, first.Stdout)
	assert.Len(t, nodes["gpu1"].GPUs, 2)
	assert.Equal(t, "job "+id+" was cancelled", nodes["gpu4"].Reason)
	assert.Equal(t, "the node is down: bad fan", nodes["gpu6"].Reason)
	assert.Regexp(t, `^\[emulated\] gpu3.* \(Answer/symbol-vs-memcpy\) is [\d.]+ [µm]s.*delay.MemcpyToSymbol=900us`, nodes["gpu3"].Reason)

	c.plant("gpu4", "")
	second := c.fleet(dir, "--slurm", "--time=20") // the folder does not keep the value of --comment
	require.Equal(t, 1, second.Status, second.Stderr)
	assert.Len(t, c.jobs("all"), 6, "only gpu4 is submitted again")
	_, statuses = c.nodes(dir)
	want["gpu4"] = "ok"
	assert.Equal(t, want, statuses, second.Stdout)
	assert.Equal(t, second.Stdout, e2e.Gpubench(t, "report", dir).Stdout)

	gathered := t.TempDir()
	folders, err := filepath.Glob(filepath.Join(dir, "nodes", "*"))
	require.NoError(t, err)
	assert.Equal(t, 1, e2e.Gpubench(t, append([]string{"report", "--fleet", "--out", gathered}, folders...)...).Status)
	_, statuses = c.nodes(gathered)
	delete(want, "gpu6")
	assert.Equal(t, want, statuses)

	// After an update that mends gpu3 and slows gpu1.
	after := t.TempDir()
	c.plant("gpu3", "")
	c.plant("gpu1", "--emu delay.MemcpyToSymbol=900us")
	assert.Equal(t, 1, c.fleet(after, append(brief, "--nodes", "gpu[1-3]")...).Status)
	compared := e2e.Gpubench(t, "compare", dir, after)
	assert.Equal(t, 1, compared.Status, compared.Stdout)
	assert.Contains(t, compared.Stdout, "1 regressed, 3 not compared, 1 improved, 1 same")
	assert.Equal(t, "gpubench: gpu1 regressed\n", compared.Stderr)
}

func TestCtrlCCancelsOnlyOurOwnJobs(t *testing.T) {
	c, dir := start(t), t.TempDir()
	c.plant("gpu2", hang)
	c.run("sbatch", "--job-name=gpubench", "--nodelist=gpu1", "--output=/dev/null", "--wrap=sleep 600")
	c.await("the other job's start", func() bool { return len(c.jobs("RUNNING")) == 1 })
	other := c.fleet(t.TempDir(), append(brief, "--nodes", "gpu1", "--no-wait")...)
	require.Zero(t, other.Status, other.Stderr)
	others := c.jobs("all")
	require.Len(t, others, 2)

	t.Setenv("SCANCEL_PARTITION", "elsewhere")
	process, wait := c.background(dir, append(brief, "--nodes", "gpu[1-3]", "--max-jobs", "1")...)
	require.NoError(t, os.Unsetenv("SCANCEL_PARTITION"))
	c.runningOn(dir, "gpu2")
	require.NoError(t, process.Signal(os.Interrupt))
	assert.Equal(t, 1, wait().Status)
	c.await("our job's end", func() bool { return len(c.jobs("CANCELLED")) == 1 && len(c.jobs("COMPLETING")) == 0 })
	assert.Len(t, c.jobs("all"), 3, "--max-jobs held the others back")
	assert.Equal(t, others, c.jobs("PENDING,RUNNING"))
	_, statuses := c.nodes(dir)
	assert.Equal(t, map[string]string{"gpu1": "pending", "gpu2": "pending", "gpu3": "pending"}, statuses)
}

func TestJobsAreLeftAndCollectedWithTheirReasons(t *testing.T) {
	c, dir, unseen := start(t), t.TempDir(), t.TempDir()
	for _, node := range []string{"gpu2", "gpu3"} {
		c.plant(node, hang)
	}
	c.plant("gpu5", "--emu crash.Memcpy=1")
	held := append(slices.Clone(brief), "--no-wait", "--slurm", "--hold")
	require.Zero(t, c.fleet(dir, append(held, "--nodes", "gpu[1-5]")...).Status)
	assert.Equal(t, 2, c.fleet(dir, "--collect").Status, "nothing is measured yet")
	nodes, _ := c.nodes(dir)
	assert.Equal(t, node{"gpu1", "pending", "job 1 is waiting (Slurm's reason: JobHeldUser)", nodes["gpu1"].GPUs}, nodes["gpu1"])

	// A node cannot see what is gone by the time its job starts.
	self, err := os.Executable()
	require.NoError(t, err)
	gone := e2e.Command(t, slices.Concat([]string{"fleet", "--out", dir, "--nodes", "gpu6"}, held)...)
	gone.Path = filepath.Join(t.TempDir(), "gpubench")
	c.run("cp", self, gone.Path)
	require.Zero(t, e2e.Finish(t, gone).Status)
	require.NoError(t, os.Remove(gone.Path))
	require.Zero(t, c.fleet(unseen, append(held, "--nodes", "cpu1")...).Status)
	require.NoError(t, os.Rename(unseen, unseen+"-away"))

	c.run("scontrol", "update", "nodename=gpu4", "state=drain", "reason=new driver")
	c.run("scontrol", "release", strings.Join(c.jobs("PENDING"), ","))
	c.runningOn(dir, "gpu2")
	c.run("scontrol", "update", "nodename=gpu2", "state=down", "reason=power")
	c.run("scancel", "--batch", "--signal=ABRT", c.runningOn(dir, "gpu3"))
	c.await("the jobs' ends", func() bool { return slices.Equal(c.jobs("PENDING,RUNNING,COMPLETING"), []string{"4"}) })
	require.NoError(t, os.RemoveAll(unseen)) // later releases of Slurm make the folder of a job's log
	require.NoError(t, os.Rename(unseen+"-away", unseen))

	assert.Equal(t, 1, c.fleet(dir, "--collect").Status)
	assert.Empty(t, c.jobs("PENDING"), "the job for the drained node is withdrawn")
	nodes, _ = c.nodes(dir)
	assert.Equal(t, "ok", nodes["gpu1"].Status)
	for name, reason := range map[string]string{
		"gpu2": "ended because the node failed", "gpu3": "job 3 crashed", "gpu4": "the node is drained: new driver",
		"gpu5": "failed, such as Copy/call=cudaMemcpy/", "gpu6": "cannot see or run " + gone.Path,
	} {
		assert.Equal(t, "failed", nodes[name].Status, name)
		assert.Contains(t, nodes[name].Reason, reason, name)
	}
	assert.Equal(t, 1, c.fleet(unseen, "--collect").Status)
	nodes, _ = c.nodes(unseen)
	assert.Contains(t, nodes["cpu1"].Reason, "cannot see or write to "+unseen)
}

func TestTooFewGPUsGetNoVerdict(t *testing.T) {
	c, dir := start(t), t.TempDir()
	outcome := c.fleet(dir, append(brief, "--nodes", "gpu1")...)
	assert.Equal(t, 2, outcome.Status)
	assert.Contains(t, outcome.Stderr, "not checked: gpu1 (too few GPUs of the same model)")
	outcome = c.fleet(dir, "--no-wait")
	assert.Zero(t, outcome.Status, outcome.Stderr)
	assert.Contains(t, outcome.Stdout, "not checked: gpu1 (too few GPUs of the same model)")
}

func TestWhatSlurmRefusesIsSaid(t *testing.T) {
	c := start(t)
	for flags, cause := range map[string]string{
		"--partition tpu":              "no such partition",
		"--nodes gpu[1-7]":             `no node "gpu7"`,
		"--nodes gpu[1":                "not a host list",
		"--slurm --colour=red":         "unrecognized option",
		"--slurm --reservation=absent": "reservation is invalid",
	} {
		outcome := c.fleet(t.TempDir(), append(brief, strings.Fields(flags)...)...)
		assert.Equal(t, 2, outcome.Status, flags)
		assert.Contains(t, outcome.Stderr, cause)
	}
	assert.Empty(t, c.jobs("all"))

	outcome := c.fleet(t.TempDir(), append(brief, "--nodes", "gpu1", "--slurm", "--time=61")...)
	assert.Equal(t, 1, outcome.Status)
	assert.Contains(t, outcome.Stdout, "could never start (PartitionTimeLimit)")

	// A user's default for other jobs would take the reason out of the log.
	t.Setenv("SBATCH_ERROR", os.DevNull)
	outcome = c.fleet(t.TempDir(), "--nodes", "cpu1", "--backend", "cuda", "--cudart", "absent.so")
	assert.Equal(t, 1, outcome.Status)
	assert.Contains(t, outcome.Stdout, "absent.so")
}

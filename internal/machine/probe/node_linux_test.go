package probe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"gpubench/bench/result"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/e2e"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

// The tests here run the program on stand-ins for a node with several GPUs.

// logged runs gpubench in one process, and returns the run and the stand-in's log.
func logged(t *testing.T, flags ...string) (*result.Run, string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	t.Setenv("STANDIN_LOG", log)
	m := e2e.Measure(t, 0, append([]string{"--processes", "1", "--budget", "1us"}, flags...)...)
	calls, err := os.ReadFile(log)
	require.NoError(t, err)
	return m.Run, string(calls)
}

func twoCPUs(t *testing.T) (a, b int) {
	t.Helper()
	var set unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &set))
	var cpus []int
	for cpu := 0; len(cpus) < min(2, set.Count()); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	if len(cpus) < 2 {
		testenv.Skip(t, "this machine has one CPU")
	}
	return cpus[0], cpus[1]
}

func TestEachThreadRunsNearItsGPU(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t), standin.NVML(t))
	near, far := twoCPUs(t)
	setenv(t, fmt.Sprintf("STANDIN_PLACES=1 NVML_STANDIN_NEAR=%d,%d", near, far))
	run, calls := logged(t, "--only", "way=threads/.*devices=2")
	assert.Contains(t, calls, fmt.Sprintf("# device 1 waited for from CPU %d alone\n", far))
	assert.NotContains(t, calls, fmt.Sprintf("# device 0 waited for from CPU %d alone\n", far))

	devices := run.Environment.Devices
	assert.Equal(t, []*int{new(0), new(1)}, []*int{devices[0].NUMANode, devices[1].NUMANode})
	assert.Equal(t, []string{"", "SYS"}, []string{devices[0].PathToFirst, devices[1].PathToFirst})
	assert.Equal(t, []int{far}, devices[1].ThreadCPUs)
}

func TestAMIGInstanceIsNotChargedWithItsNeighbours(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t), standin.NVML(t))
	t.Setenv("STANDIN_MIG", "1")
	for _, backend := range []string{"cuda", "driver"} {
		run, _ := logged(t, "--backend", backend, "--devices", "0", "--only", "^Control/")
		d := run.Environment.Devices[0]
		assert.Regexp(t, "^MIG-0011", d.UUID)
		assert.Empty(t, run.Disturbance())
		assert.True(t, run.Watched())
		assert.Equal(t, 2100, d.Before.MaxSMClockMHz, "the clock is the card's")
		assert.Contains(t, strings.Join(run.Warnings, "\n"), "is in MIG mode")
	}
}

// workers splits a log where a process registers the symbols, and keeps the
// parts in which call is made.
func workers(log, call string) []string {
	return slices.DeleteFunc(strings.Split(log, "# register variable constant_table "), func(part string) bool { return !strings.Contains(part, call) })
}

func TestABroadcastLeavesNothingToTheNextCase(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t))
	t.Setenv("STANDIN_DEVICES", "3")
	_, log := logged(t, "--sizes", "16", "--only", "^Broadcast/way=(serial|peer|peer-staged)/|^Update/way=graph")

	update := workers(log, "cudaGraphLaunch")
	require.Len(t, update, 1)
	assert.NotRegexp(t, "# context [12]|PeerAccess", update[0])

	broadcast := workers(log, "cudaMemcpyPeerAsync")
	require.Len(t, broadcast, 1)
	beforeAnyCopy, _, _ := strings.Cut(broadcast[0], "cudaMemcpy")
	assert.Equal(t, 2, strings.Count(beforeAnyCopy, "# context "), "beside the first, which the worker has warmed")
	var turns string
	for _, call := range regexp.MustCompile(`cudaDevice(E|D)\w+PeerAccess`).FindAllStringSubmatch(broadcast[0], -1) {
		turns += call[1]
	}
	assert.Contains(t, []string{"EEEEDD" + "EEEEEEEEDDDD", "EEEEEEEEDDDD" + "EEEEDD"}, turns,
		"both peer ways turn access on, and it is turned off once, after two devices and after three")
	const disableTiming = 2
	assert.Equal(t, 4, strings.Count(broadcast[0], "cudaEventCreateWithFlags"))
	assert.Len(t, regexp.MustCompile(fmt.Sprintf(`cudaEventCreateWithFlags \d+ %d\n`, disableTiming)).FindAllString(broadcast[0], -1), 4)
}

func TestContextsStandWhereDevicesDo(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t))
	t.Setenv("STANDIN_DEVICES", "1")
	for _, backend := range []string{"cuda", "driver"} {
		run, log := logged(t, "--backend", backend, "--contexts", "3", "--only", "context")
		for _, c := range run.Cases {
			if c.Experiment == "Broadcast" {
				assert.Equal(t, result.OK, c.Status, "%s: %s", c.Name, c.Reason)
			}
		}
		assert.Equal(t, 2, strings.Count(log, "\ncuCtxCreate "))
		assert.NotContains(t, log, "PeerAccess")
	}

	t.Setenv("STANDIN_EXCLUSIVE", "1")
	const skip = "needs several contexts on one device: the GPU is in an exclusive compute mode"
	listed := e2e.Gpubench(t, "list", "--contexts", "2", "--only", "contexts=|to=context", "--reasons").Stdout
	assert.Equal(t, 11, strings.Count(listed, "\tskipped: "+skip), listed)
	checked := e2e.Gpubench(t, "check")
	assert.Zero(t, checked.Status)
	assert.Contains(t, checked.Stdout, "why: "+skip)
}

func TestTheFirstCallIsTimedWithOneGPUVisibleAndWithAll(t *testing.T) {
	install(t, standin.Runtime(t), standin.Driver(t))
	t.Setenv("STANDIN_START", "20ms")
	m := e2e.Measure(t, 0, "--quick", "--only", "^ColdStart/(first=constant|visible=all)/")
	assert.Regexp(t, `that sees one of the 2 devices, .* With all of them visible, that call .* with one`, m.Answers(t)["first-call"].Text)
	for _, process := range m.Run.Measured(catalog.SeriesAllVisible, catalog.ArmFirst)[0].Metrics[0].Processes {
		assert.GreaterOrEqual(t, process.Steady[0], 40e6, "the process starts both devices")
	}

	alone := e2e.Gpubench(t, "list", "--devices", "1", "--only", "^ColdStart/")
	assert.NotContains(t, alone.Stdout, "visible=all")
}

package slurm

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// State is a job's state, in Slurm's word.
type State string

// Some of the states. The rest are those of a job that has its node, or is being requeued.
const (
	Pending State = "PENDING"
	// Completing hides how a job ended until its last process has gone.
	Completing State = "COMPLETING"

	Completed   State = "COMPLETED"
	Failed      State = "FAILED"
	Cancelled   State = "CANCELLED"
	TimedOut    State = "TIMEOUT"
	Preempted   State = "PREEMPTED"
	NodeFailed  State = "NODE_FAIL"
	BootFailed  State = "BOOT_FAIL"
	Deadline    State = "DEADLINE"
	OutOfMemory State = "OUT_OF_MEMORY"
)

// Ended reports whether a job in this state is over.
func (s State) Ended() bool {
	return slices.Contains([]State{Completed, Failed, Cancelled, TimedOut, Preempted, NodeFailed, BootFailed, Deadline, OutOfMemory}, s)
}

// Waiting reports whether a job in this state has yet to be given its node.
func (s State) Waiting() bool {
	return slices.Contains([]State{Pending, "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}, s)
}

// Job is a job for one node.
type Job struct {
	ID, Node string
	State    State
	// Reason is Slurm's word for why the job waits or ended.
	Reason string
	// Exit and Signal say how its script ended.
	Exit, Signal int
}

// Jobs lists the caller's jobs of this name. The controller forgets a job some
// minutes after its end (MinJobAge).
func (Cluster) Jobs(ctx context.Context, name string) ([]Job, error) {
	// A width of 0 cuts no field short.
	output, err := call(ctx, "", "squeue", "--noheader", "--all", "--me", "--states=all", "--name="+name,
		"--Format=JobID:0|,ReqNodes:0|,State:0|,exit_code:0|,Reason:0")
	return parseJobs(output), err
}

// Accounted lists those of these jobs that the site's accounting holds, which
// are none where it keeps none.
func (Cluster) Accounted(ctx context.Context, ids []string) []Job {
	output, _ := call(ctx, "", "sacct", "--noheader", "--parsable2", "--allocations", "--jobs="+strings.Join(ids, ","),
		"--format=JobIDRaw,NodeList,State,ExitCode,Reason")
	return parseJobs(output)
}

func parseJobs(output string) []Job {
	var jobs []Job
	for _, f := range records(output, 5) {
		state, _, _ := strings.Cut(f[2], " ") // sacct says "CANCELLED by 1000"
		j := Job{ID: f[0], Node: f[1], State: State(state), Reason: f[4]}
		// The squeue of 22.05 prints a wait status. Later ones, and sacct, print "exit:signal".
		exit, signal, split := strings.Cut(f[3], ":")
		j.Exit, _ = strconv.Atoi(exit) // it is empty while unknown
		j.Signal, _ = strconv.Atoi(signal)
		if !split {
			j.Exit, j.Signal = j.Exit>>8&0xff, j.Exit&0x7f
			if j.Signal != 0 {
				j.Exit = 0
			}
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// Cancel cancels the caller's jobs of this name: those with these ids, or all.
func (Cluster) Cancel(ctx context.Context, name string, ids ...string) error {
	_, err := call(ctx, "", append([]string{"scancel", "--quiet", "--name=" + name, "--user=" + strconv.Itoa(os.Getuid())}, ids...)...)
	return err
}

package slurm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Request asks for one whole node.
type Request struct {
	Name string
	Node Node
	// Flags are the user's own for sbatch, which have passed CheckFlags.
	Flags []string
	// Log is the absolute path that takes the output of Script.
	Log, Script string
}

// options is a set of sbatch's options, by their short and long names.
type options struct{ letters, names string }

var (
	// reserved would make a job something other than one script with one node to
	// itself, or hide it from Jobs.
	reserved = options{"aeFhJMNoQsVwW", "array clusters error exclusive help job-name nodefile nodelist nodes output " +
		"oversubscribe quiet test-only usage version wait wrap"}
	namesPartition = options{"p", "partition"}
	asksForGPUs    = options{"G", "gres gpus-per-node gpus-per-socket gpus-per-task"}
)

// has reports whether flag sets one of the options. sbatch takes the start of a long name for the whole.
func (o options) has(flag string) bool {
	if long, isLong := strings.CutPrefix(flag, "--"); isLong {
		start, _, _ := strings.Cut(long, "=")
		return strings.Contains(" "+o.names, " "+start)
	}
	return len(flag) > 1 && flag[0] == '-' && strings.Contains(o.letters, flag[1:2])
}

// CheckFlags refuses the sbatch flags that a Request cannot carry.
func CheckFlags(flags []string) error {
	for i, flag := range flags {
		switch {
		case reserved.has(flag):
			return fmt.Errorf("%s cannot be passed on, since fleet itself submits, names and follows one job for each node", flag)
		case namesPartition.has(flag):
			return fmt.Errorf("%s: give fleet --partition instead", flag)
		case !strings.HasPrefix(flag, "-") && (i == 0 || !strings.HasPrefix(flags[i-1], "-") || strings.Contains(flags[i-1], "=")):
			return fmt.Errorf("%q is not a flag, and sbatch would take it for a script", flag)
		}
	}
	return nil
}

// Command returns the command line that submits the script on its standard input.
func (r Request) Command() []string {
	// A job that was requeued would hide that it was preempted, or that its node failed.
	args := []string{"sbatch", "--parsable", "--job-name=" + r.Name, "--partition=" + r.Node.Partition, "--nodelist=" + r.Node.Name,
		"--nodes=1", "--exclusive", "--no-requeue", "--chdir=/", "--open-mode=append", "--output=" + strings.ReplaceAll(r.Log, "%", "%%")}
	if r.Node.GPUs > 0 && !slices.ContainsFunc(r.Flags, asksForGPUs.has) {
		args = append(args, "--gres=gpu:"+strconv.Itoa(r.Node.GPUs))
	}
	return append(args, r.Flags...)
}

// The refusals that are not the fault of the flags.
var (
	// ErrQueueFull marks one that holds until some job ends.
	ErrQueueFull = errors.New("the limit on submitted jobs is reached")
	// ErrUnfit marks one that another node may not meet.
	ErrUnfit = errors.New("the job was refused for this node")
)

var (
	queueFull = regexp.MustCompile(`Submit\w*Limit|MaxSubmitJobs|MaxJobCount|queue full|temporarily`)
	unfit     = regexp.MustCompile(`(?i)node configuration|nodes? (is |are )?not available|invalid node name|nodes not in this partition`)
	jobID     = regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)(?:;\S+)?$`)
)

// Submit submits a job, and returns its id.
func (Cluster) Submit(ctx context.Context, r Request) (string, error) {
	output, err := call(ctx, r.Script, r.Command()...)
	if err != nil {
		return "", refusal(err)
	}
	match := jobID.FindStringSubmatch(output)
	if match == nil {
		return "", fmt.Errorf("sbatch printed %.80q, and no job's id", output)
	}
	return match[1], nil
}

func refusal(err error) error {
	switch {
	case queueFull.MatchString(err.Error()):
		return fmt.Errorf("%w: %w", ErrQueueFull, err)
	case unfit.MatchString(err.Error()):
		return fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	return err
}

// Package slurm drives Slurm through its commands. It asks each for fields by
// name, since their default output and their JSON differ between releases.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"gpubench/internal/measure/worker"
)

// Cluster is the Slurm that the commands on PATH reach.
type Cluster struct{}

// ErrUnreachable marks a failure to reach the controller, which may pass.
var ErrUnreachable = errors.New("the controller does not answer")

var unreachable = regexp.MustCompile(`(?i)unable to contact|timed out|zero bytes were transmitted|standby mode`)

// interfering matches the variables that would filter a listing, set a reserved
// option of sbatch, clash with a request for every GPU, or hide some from a job.
var interfering = regexp.MustCompile(`^(SQUEUE_|SINFO_|SCANCEL_|SACCT_|SBATCH_(WAIT=|ARRAY_INX=|CLUSTERS=|ERROR=|GPUS|TRES_PER_TASK=)|` +
	`(CUDA_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL)=)`)

// maxCall outlasts sbatch's own retries on a full queue, which take two minutes.
const maxCall = 3 * time.Minute

// call runs a command, and returns its output.
func call(ctx context.Context, stdin string, args ...string) (string, error) {
	bounded, cancel := context.WithTimeout(ctx, maxCall)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(bounded, args[0], args[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), interfering.MatchString)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(stdin), &stdout, &stderr, time.Second
	cmd.SysProcAttr = worker.OwnGroup() // so that Ctrl-C cannot cut scancel short
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on PATH: fleet needs Slurm; without it, gather each node's results and give them to `gpubench report`", args[0])
	}
	said := strings.Join(strings.Fields(strings.ReplaceAll(stderr.String(), args[0]+": error: ", "")), " ")
	said = cmp.Or(strings.TrimPrefix(said, args[0]+": "), err.Error())
	if bounded.Err() != nil || unreachable.MatchString(said) {
		return "", fmt.Errorf("%s: %w: %s", args[0], ErrUnreachable, said)
	}
	return "", fmt.Errorf("%s: %s", args[0], said)
}

// records splits output into lines of n fields, of which the last may hold a
// bar. It passes over other lines, such as a site's banner.
func records(output string, n int) [][]string {
	var all [][]string
	for line := range strings.Lines(output) {
		fields := strings.SplitN(line, "|", n)
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		if len(fields) == n {
			all = append(all, fields)
		}
	}
	return all
}

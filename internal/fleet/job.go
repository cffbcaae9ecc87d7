package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gpubench/internal/files"
	"gpubench/internal/fleet/slurm"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/textfile"
	"gpubench/internal/text/units"
)

// JobCommand is the hidden command that a job runs on its node, as
// `JobCommand DIR NODE GPUS [run flags]`.
const JobCommand = "fleet-job"

// exitNoFolder is how a job's script ends where it has no log in which to say why.
const exitNoFolder = 97

const share = ": put it on a file system that every node shares"

// script is what a node runs. Slurm carries it there, so it starts whatever the node can see.
func (f *Folder) script(binary string, node slurm.Node) string {
	return fmt.Sprintf("#!/bin/sh\n[ -f %s ] || exit %d\n[ -x %s ] || { echo %s; exit 2; }\nexec %s\n",
		quote(filepath.Join(f.Path, ledgerFile)), exitNoFolder,
		quote(binary), quote("gpubench: the node cannot see or run "+binary+share),
		safe.Command(append([]string{binary, JobCommand, f.Path, node.Name, strconv.Itoa(node.GPUs)}, f.Run...)))
}

func quote(word string) string { return safe.Command([]string{word}) }

// Deliver gives measure an empty folder for a node with so many GPUs, and makes
// that the node's results unless ctx ends first. So a node has the results of a
// whole run or none. It returns measure's error.
func Deliver(ctx context.Context, dir, node string, gpus int, measure func(out string) error) error {
	f := Folder{Path: dir}
	out := filepath.Join(dir, jobsDir, node+".partial")
	if err := files.SetAside(out, f.earlier(node), ".partial"); err != nil {
		return err
	}
	outcome := measure(out)
	saved := len(resultsIn(out))
	if ctx.Err() != nil || saved == 0 {
		return outcome
	}
	r := receipt{Results: saved}
	if outcome != nil && saved < gpus {
		r.Failure = outcome.Error()
	}
	text, err := json.Marshal(r)
	if err == nil {
		folder := files.Folder{Path: out}
		err = folder.WriteBytes(files.Receipt, text)
	}
	if err != nil {
		return err
	}
	return cmp.Or(os.Rename(out, f.resultsDir(node)), outcome)
}

// receipt is a job's account of what it delivered.
type receipt struct {
	// Results counts the files.
	Results int `json:"results"`
	// Failure says why some GPU has none.
	Failure string `json:"failure,omitempty"`
}

// shortfall says why a node with so many files lacks results for some GPU, or is empty.
func (f *Folder) shortfall(node string, found int) string {
	var r receipt
	path := filepath.Join(f.resultsDir(node), receiptFile)
	text, err := textfile.Load(path, units.MiB)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist): // its owner put the results there
	case err != nil:
		return fmt.Sprintf("%s cannot be read: %v", receiptFile, err)
	case found < r.Results:
		return fmt.Sprintf("its job saved results for %d GPUs, and %s holds those of %d", r.Results, filepath.Join(nodesDir, node), found)
	}
	return r.Failure
}

var endings = map[slurm.State]string{
	slurm.Cancelled:   "was cancelled",
	slurm.TimedOut:    "timed out: give it more time with --slurm '--time=MINUTES'",
	slurm.Preempted:   "was preempted",
	slurm.NodeFailed:  "ended because the node failed",
	slurm.BootFailed:  "ended because the node did not boot",
	slurm.Completing:  "is stuck in COMPLETING: some process on the node cannot be killed",
	slurm.Deadline:    "missed its deadline",
	slurm.OutOfMemory: "ran out of memory: give it more with --slurm '--mem=SIZE'",
}

// Slurm ends the log of a job that it stops with "*** JOB 7 ON gpu1 CANCELLED AT 2026-01-31T09:30:00 DUE TO TIME LIMIT ***".
var (
	stopped   = regexp.MustCompile(`\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+(?: DUE TO (TIME|PREEMPTION|NODE))?`)
	stoppedAs = map[string]slurm.State{"": slurm.Cancelled, "TIME": slurm.TimedOut, "PREEMPTION": slurm.Preempted, "NODE": slurm.NodeFailed}
	lastWords = regexp.MustCompile(`(?m)^gpubench: (.+)$`)
)

// whyNoResults words the end of a job that left none. The job has no State if
// Slurm has forgotten it, and then the log is all there is.
func (f *Folder) whyNoResults(node string, job slurm.Job) string {
	log, logErr := tail(f.logPath(node))
	if match := stopped.FindStringSubmatch(log); match != nil && endings[job.State] == "" {
		job.State = stoppedAs[match[1]]
	}
	see := "; see " + filepath.Join(jobsDir, node+".log")
	switch said := lastWords.FindAllStringSubmatch(log, -1); {
	case endings[job.State] != "":
		return "job " + job.ID + " " + endings[job.State]
	case job.State == slurm.Failed && job.Reason == "BadConstraints":
		return "job " + job.ID + " asked for what the node does not have (BadConstraints)"
	case job.Exit == exitNoFolder, logErr != nil && job.State != "":
		return "the node cannot see or write to " + f.Path + share
	case logErr != nil:
		return "job " + job.ID + " left no log, and Slurm has forgotten it: it was cancelled before its start, or the node cannot see " + f.Path
	case said != nil:
		return said[len(said)-1][1]
	case job.Signal != 0:
		return fmt.Sprintf("job %s crashed, on signal %d%s", job.ID, job.Signal, see)
	case job.Exit != 0:
		return fmt.Sprintf("job %s crashed, with exit status %d%s", job.ID, job.Exit, see)
	}
	return "job " + job.ID + " ended and left no results" + see
}

func tail(path string) (string, error) {
	const maxBytes = 16 * units.KiB
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()                      //nolint:errcheck // nothing was written
	_, _ = file.Seek(-maxBytes, io.SeekEnd) // a shorter file is read from its start
	text, err := io.ReadAll(io.LimitReader(file, maxBytes))
	return strings.ToValidUTF8(string(text), "?"), err
}

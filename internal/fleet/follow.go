package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gpubench/internal/fleet/slurm"
	"gpubench/internal/text/safe"
)

// poll asks Slurm how the jobs are, and gives up those that could never start:
// Slurm keeps a job for a node that is down until the node comes back.
func (s *Survey) poll(ctx context.Context) error {
	waiting, err := s.observe(ctx)
	if err != nil || len(waiting) == 0 {
		return err
	}
	nodes, err := s.Cluster.Nodes(ctx, s.Folder.partitions())
	if err != nil {
		return err
	}
	reasons := map[string]string{}
	for _, job := range waiting {
		if why := unavailable(find(nodes, job.Node)); why != "" {
			reasons[job.ID] = why
		} else if job.Stuck() {
			reasons[job.ID] = fmt.Sprintf("job %s could never start (%s): see --slurm", job.ID, job.Reason)
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	if err := s.Cluster.Cancel(ctx, s.Folder.jobName(), slices.Sorted(maps.Keys(reasons))...); err != nil {
		return err
	}
	for _, e := range s.Folder.Nodes {
		if why := reasons[e.Job]; why != "" {
			s.fail(e, why)
		}
	}
	if len(reasons) == len(waiting) {
		clear(s.awaited)
	}
	return nil
}

// observe brings the entries up to date with the queue, and returns the jobs that wait.
func (s *Survey) observe(ctx context.Context) (waiting []slurm.Job, err error) {
	listed, err := s.Cluster.Jobs(ctx, s.Folder.jobName())
	if err != nil {
		return nil, err
	}
	jobs := map[string]slurm.Job{}
	for _, job := range listed {
		jobs[job.ID] = job
		// A job is ours by its name, though we were stopped before we noted its id.
		if !job.State.Ended() && job.State != slurm.Completing && nodeName.MatchString(job.Node) {
			e := s.Folder.entry(job.Node)
			e.Job, e.Failure = job.ID, ""
		}
	}
	var forgotten []string
	for _, e := range s.Folder.Nodes {
		if e.Job != "" && jobs[e.Job].ID == "" && len(s.Folder.results(e.Name)) == 0 {
			forgotten = append(forgotten, e.Job)
		}
	}
	if len(forgotten) > 0 {
		for _, job := range s.Cluster.Accounted(ctx, forgotten) {
			if job.State.Ended() {
				jobs[job.ID] = job
			}
		}
	}
	s.running, s.doubtful, s.awaited = 0, 0, map[string]bool{}
	for _, e := range s.Folder.Nodes {
		job := jobs[e.Job]
		job.ID = e.Job
		switch {
		case e.Job == "":
		case job.State == "" || job.State == slurm.Completing || job.State.Ended():
			s.settle(e, job)
		case job.State.Waiting():
			e.Waiting, waiting = fmt.Sprintf("job %s is waiting (Slurm's reason: %s)", job.ID, job.Reason), append(waiting, job)
			if word, _, _ := strings.Cut(job.Reason, ","); word != "None" { // the rest names nodes
				s.awaited[word] = true
			}
			if !job.AwaitsTurn() {
				s.doubtful++
			}
		default:
			e.Waiting = "job " + job.ID + " is running"
			s.running++
		}
	}
	return waiting, nil
}

// settle closes the entry of a job whose script has ended.
func (s *Survey) settle(e *Entry, job slurm.Job) {
	if len(s.Folder.results(e.Name)) > 0 {
		e.Job, e.Waiting = "", ""
		return
	}
	if s.ending == nil {
		s.ending = map[string]sighting{}
	}
	if s.ending[job.ID].state != job.State {
		s.ending[job.ID] = sighting{job.State, time.Now()}
	}
	if time.Since(s.ending[job.ID].first) < graces[job.State] {
		e.Waiting = "job " + job.ID + " is ending"
		s.running++
		return
	}
	s.fail(e, s.Folder.whyNoResults(e.Name, job))
}

// sighting is when a job was first seen in a state.
type sighting struct {
	state slurm.State
	first time.Time
}

// graces is how long a job with no results in sight is given.
var graces = map[slurm.State]time.Duration{
	slurm.Completed:  time.Minute,      // for which NFS may, by default, deny that a new file exists
	slurm.Completing: 15 * time.Minute, // a process that hangs in the GPU's driver never goes
}

func (s *Survey) fail(e *Entry, reason string) {
	e.Job, e.Waiting, e.Failure = "", "", reason
	fmt.Fprintf(s.Log, "%s failed: %s\n", e.Name, safe.Line(reason))
}

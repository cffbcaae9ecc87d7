package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gpubench/internal/answer/standout"
	"gpubench/internal/fleet/slurm"
	"gpubench/internal/text/safe"
	"gpubench/internal/text/units"
)

// Scheduler is what a survey needs of Slurm. slurm.Cluster documents it.
type Scheduler interface {
	Nodes(ctx context.Context, partitions string) ([]slurm.Node, error)
	Expand(ctx context.Context, hostList string) ([]string, error)
	Submit(ctx context.Context, r slurm.Request) (id string, err error)
	Jobs(ctx context.Context, name string) ([]slurm.Job, error)
	Accounted(ctx context.Context, ids []string) []slurm.Job
	Cancel(ctx context.Context, name string, ids ...string) error
}

// Survey measures the nodes that a folder lacks. Call Choose first, except to Collect.
type Survey struct {
	Folder  *Folder
	Cluster Scheduler
	// Binary is the path of gpubench on the nodes.
	Binary string
	// MaxJobs, if not 0, bounds the jobs that wait or run at one time.
	MaxJobs int
	// Log takes progress and notes.
	Log io.Writer

	partitions string
	chosen     []slurm.Node
	// unsent holds the nodes that still need a job.
	unsent []slurm.Node
	// accepted holds the partitions that have taken a job with these flags.
	accepted map[string]bool
	running  int
	// doubtful counts the jobs that the last poll found waiting for something other than their turn.
	doubtful int
	stall    stall
	// awaited holds Slurm's reasons for the jobs that wait.
	awaited map[string]bool
	// ending holds the jobs that were seen to end with no results in sight.
	ending map[string]sighting
	// sound holds the nodes whose results were read, and need no second job.
	sound map[string][]*standout.Profile
	// shown is the last line of progress, and heldBack says that a refusal was shown.
	shown    string
	heldBack bool
}

const (
	// Polls are a fifth of the time so far apart, within these bounds.
	minPause, maxPause = 2 * time.Second, time.Minute
	// patience is how long the controller may be out of reach.
	patience = 15 * time.Minute
)

const notSubmitted = "not yet submitted"

// DryRun prints what Start would submit, and changes nothing.
func (s *Survey) DryRun(ctx context.Context, w io.Writer) error {
	if err := s.plan(ctx); err != nil {
		return err
	}
	for _, node := range s.chosen {
		switch e := s.Folder.entry(node.Name); {
		case slices.Contains(s.unsent, node):
			r := s.request(node)
			fmt.Fprintf(w, "%s <<'SCRIPT'\n%sSCRIPT\n", safe.Command(r.Command()), r.Script)
		case s.sound[node.Name] != nil:
			fmt.Fprintf(w, "# %s: already measured\n", node.Name)
		default:
			fmt.Fprintf(w, "# %s: %s\n", node.Name, safe.Line(cmp.Or(e.Failure, e.Waiting)))
		}
	}
	return nil
}

// Start submits as many jobs as the limits allow.
func (s *Survey) Start(ctx context.Context) error {
	if err := s.plan(ctx); err != nil {
		return err
	}
	if err := s.Folder.save(); err != nil {
		return err
	}
	for _, dir := range []string{nodesDir, jobsDir} {
		if err := os.MkdirAll(filepath.Join(s.Folder.Path, dir), 0o777); err != nil {
			return err
		}
	}
	measuring := fmt.Sprintf("Measuring %d of %s", len(s.unsent)+s.Active(), units.Count(len(s.Folder.Nodes), "node"))
	if len(s.unsent)+s.Active() > 0 {
		measuring += ", in jobs named " + s.Folder.jobName()
	}
	fmt.Fprintln(s.Log, measuring+".")
	if i := slices.IndexFunc(s.unsent, func(n slurm.Node) bool { return n.Shared }); i >= 0 {
		fmt.Fprintf(s.Log, "Note: partition %s has OverSubscribe=FORCE, so other jobs may share a node and disturb it.\n", safe.Line(s.unsent[i].Partition))
	}
	return s.record(s.submit(ctx))
}

// plan works out which of the chosen nodes need a job. Idle nodes go first, so
// that busy ones do not use up the limit on jobs.
func (s *Survey) plan(ctx context.Context) error {
	for _, node := range s.chosen {
		if e := s.Folder.entry(node.Name); e.Job == "" {
			e.Partition = node.Partition
		}
	}
	if _, err := s.observe(ctx); err != nil {
		return err
	}
	measured, err := s.Folder.Read(ctx, nil)
	if err != nil {
		return err
	}
	s.sound, s.accepted = map[string][]*standout.Profile{}, map[string]bool{}
	for _, m := range measured {
		if len(m.GPUs) > 0 && m.Fault() == "" {
			s.sound[m.Name] = m.GPUs
		}
	}
	var busy []slurm.Node
	for _, node := range s.chosen {
		e := s.Folder.entry(node.Name)
		if s.ending[e.Job].state == slurm.Completing {
			e.Job = "" // it was stopped, and its node needs another
			s.running--
		}
		if e.Job != "" || s.sound[node.Name] != nil {
			continue
		}
		e.Failure, e.Waiting = unavailable(node), notSubmitted
		switch {
		case e.Failure != "":
			e.Waiting = ""
		case node.Idle():
			s.unsent = append(s.unsent, node)
		default:
			busy = append(busy, node)
		}
	}
	s.unsent = append(s.unsent, busy...)
	if len(s.unsent) > 0 && slurm.LacksValues(s.Folder.Slurm) {
		return fmt.Errorf("give --slurm again, since %s does not keep values that may be secret: it has %s", ledgerFile, strings.Join(s.Folder.Slurm, " "))
	}
	return nil
}

func (s *Survey) request(node slurm.Node) slurm.Request {
	return slurm.Request{Name: s.Folder.jobName(), Node: node, Flags: s.Folder.Slurm,
		Log: s.Folder.logPath(node.Name), Script: s.Folder.script(s.Binary, node)}
}

func (s *Survey) submit(ctx context.Context) error {
	for ; len(s.unsent) > 0 && (s.MaxJobs == 0 || s.Active() < s.MaxJobs); s.unsent = s.unsent[1:] {
		node := s.unsent[0]
		e := s.Folder.entry(node.Name)
		if !strings.HasPrefix(e.Waiting, notSubmitted) { // an sbatch that seemed to fail did submit it
			continue
		}
		if err := s.Folder.setAside(node.Name); err != nil {
			return err
		}
		id, err := s.Cluster.Submit(ctx, s.request(node))
		switch {
		case err == nil:
			e.Job, e.Waiting, s.accepted[node.Partition] = id, "job "+id+" is waiting", true
		case errors.Is(err, slurm.ErrQueueFull), errors.Is(err, slurm.ErrUnreachable):
			if !s.heldBack {
				s.heldBack = true
				fmt.Fprintln(s.Log, "Note: the other nodes wait their turn, since", safe.Line(err.Error()))
			}
			e.Waiting = notSubmitted + ": " + slurm.SavedReason(err)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, slurm.ErrUnfit), s.accepted[node.Partition], s.severalPartitions():
			fmt.Fprintln(s.Log, "Note:", safe.Line(err.Error()))
			s.fail(e, slurm.SavedReason(err))
		default:
			return err // the flags are at fault, and every node would fail alike
		}
	}
	return nil
}

func (s *Survey) severalPartitions() bool {
	return slices.ContainsFunc(s.chosen, func(n slurm.Node) bool { return n.Partition != s.chosen[0].Partition })
}

// Wait follows the jobs, and submits the rest, until every node has results or has failed.
// After a stall of maxStall it returns sooner, and the remaining nodes are pending.
func (s *Survey) Wait(ctx context.Context) error {
	started, answered := time.Now(), time.Now()
	for s.Active()+len(s.unsent) > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(time.Since(started)/5, minPause), maxPause)):
		}
		err := s.poll(ctx)
		if err == nil {
			answered, err = time.Now(), s.submit(ctx)
		} else if errors.Is(err, slurm.ErrUnreachable) && time.Since(answered) < patience {
			fmt.Fprintln(s.Log, "Note:", safe.Line(err.Error()))
			continue
		}
		if err := s.record(err); err != nil {
			return err
		}
		if s.stalledTooLong() {
			s.leaveStalled()
			return nil
		}
	}
	return nil
}

// Collect brings the folder's record up to date, and submits nothing.
func (s *Survey) Collect(ctx context.Context) error {
	if s.Active() == 0 {
		return nil
	}
	return s.record(s.poll(ctx))
}

// Cancel cancels the folder's jobs. It goes by their name, which also finds one
// whose id sbatch had no time to print.
func (s *Survey) Cancel(ctx context.Context) error {
	if err := s.Cluster.Cancel(ctx, s.Folder.jobName()); err != nil {
		return fmt.Errorf("%w; cancel the jobs with `scancel --name=%s`", err, s.Folder.jobName())
	}
	for _, e := range s.Folder.Nodes {
		if e.Job != "" {
			e.Job, e.Waiting = "", "job "+e.Job+" was cancelled when fleet was interrupted"
		}
	}
	return s.Folder.save()
}

// Members reads the folder as Folder.Read does, sparing the results that Start has read.
func (s *Survey) Members(ctx context.Context) ([]standout.Member, error) {
	return s.Folder.Read(ctx, s.sound)
}

// Active counts the jobs that wait or run.
func (s *Survey) Active() (n int) {
	for _, e := range s.Folder.Nodes {
		if e.Job != "" {
			n++
		}
	}
	return n
}

// Unsent counts the nodes that the limits have kept from being submitted.
func (s *Survey) Unsent() int { return len(s.unsent) }

// record saves the folder and shows progress, after a step that ended with err.
func (s *Survey) record(err error) error {
	if line := s.progress(); line != s.shown && err == nil {
		s.shown = line
		fmt.Fprintln(s.Log, time.Now().Format(time.TimeOnly), safe.Line(line))
	}
	return errors.Join(err, s.Folder.save())
}

func (s *Survey) progress() string {
	done, failed := 0, 0
	for _, e := range s.Folder.Nodes {
		if e.Failure != "" {
			failed++
		} else if e.Waiting == "" {
			done++
		}
	}
	return fmt.Sprintf("%d waiting%s, %d running, %d done, %d failed", len(s.unsent)+s.Active()-s.running, s.reasons(), s.running, done, failed)
}

// reasons lists Slurm's reasons for the jobs that wait, in brackets after a space, or is empty.
func (s *Survey) reasons() string {
	if len(s.awaited) == 0 {
		return ""
	}
	return " (" + safe.Line(strings.Join(slices.Sorted(maps.Keys(s.awaited)), ", ")) + ")"
}

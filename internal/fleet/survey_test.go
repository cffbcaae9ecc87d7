package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench/result"
	"gpubench/internal/fleet/slurm"
	"gpubench/internal/testing/synthetic"
)

// queue plays what the real cluster of package cluster cannot be made to do
// quickly: limits, outages and hours of waiting. A job takes ten minutes.
type queue struct {
	t      *testing.T
	folder *Folder
	nodes  []slurm.Node
	jobs   []slurm.Job
	ends   []time.Time
	// endings replaces COMPLETED, by node.
	endings map[string]slurm.State
	// refuse, if set, may refuse a job that was or was not queued.
	refuse           func(node string) (queued bool, err error)
	downUntil        time.Time
	forgets          bool
	accounts         bool
	polls, maxActive int
}

func newQueue(t *testing.T, nodes int) *queue {
	folder, err := Open(t.TempDir())
	require.NoError(t, err)
	q := &queue{t: t, folder: folder}
	for i := range nodes {
		q.nodes = append(q.nodes, slurm.Node{Name: fmt.Sprint("n", i), Partition: "gpu", GPUs: 1, State: "idle"})
	}
	return q
}

func (q *queue) active() (n int) {
	for i := range q.jobs {
		switch job := &q.jobs[i]; {
		case job.State.Ended():
		case time.Now().Before(q.ends[i]):
			n++
		case q.endings[job.Node] != "":
			job.State = q.endings[job.Node]
		default:
			job.State = slurm.Completed
			save(q.t, filepath.Join(q.folder.resultsDir(job.Node), resultsFile), tiny(job.Node))
		}
	}
	return n
}

func (q *queue) Nodes(context.Context, string) ([]slurm.Node, error) {
	return slices.Clone(q.nodes), nil
}

func (q *queue) Expand(_ context.Context, list string) ([]string, error) {
	return strings.Split(list, ","), nil
}

func (q *queue) Submit(_ context.Context, r slurm.Request) (string, error) {
	queued, err := true, error(nil)
	if q.refuse != nil {
		queued, err = q.refuse(r.Node.Name)
	}
	id := fmt.Sprint(len(q.jobs) + 1)
	if queued {
		q.jobs, q.ends = append(q.jobs, slurm.Job{ID: id, Node: r.Node.Name, State: "RUNNING"}), append(q.ends, time.Now().Add(10*time.Minute))
		q.maxActive = max(q.maxActive, q.active())
	}
	return id, err
}

func (q *queue) Jobs(context.Context, string) ([]slurm.Job, error) {
	q.polls++
	if time.Now().Before(q.downUntil) {
		return nil, slurm.ErrUnreachable
	}
	q.active()
	return slices.DeleteFunc(slices.Clone(q.jobs), func(j slurm.Job) bool { return q.forgets && j.State.Ended() }), nil
}

func (q *queue) Accounted(context.Context, []string) []slurm.Job {
	if !q.accounts {
		return nil
	}
	return q.jobs
}

func (q *queue) Cancel(context.Context, string, ...string) error {
	return errors.New("no job is to be cancelled")
}

func (q *queue) start(maxJobs int) (*Survey, error) {
	s := &Survey{Folder: q.folder, Cluster: q, MaxJobs: maxJobs, Log: io.Discard}
	require.NoError(q.t, s.Choose(q.t.Context(), "gpu", ""))
	return s, s.Start(q.t.Context())
}

// measure runs a survey to its end, and returns each node's fault.
func (q *queue) measure(maxJobs int) []string {
	s, err := q.start(maxJobs)
	require.NoError(q.t, err)
	require.NoError(q.t, s.Wait(q.t.Context()))
	return q.faults(s)
}

func (q *queue) faults(s *Survey) (faults []string) {
	members, err := s.Members(q.t.Context())
	require.NoError(q.t, err)
	for _, m := range members {
		assert.Empty(q.t, m.Waiting)
		faults = append(faults, m.Fault())
	}
	return faults
}

func tiny(host string) *result.Run {
	run := synthetic.Small(1)
	run.Cases, run.Environment.Host = run.Cases[:2], host
	return run
}

func save(t testing.TB, path string, run *result.Run) {
	var text bytes.Buffer
	require.NoError(t, errors.Join(run.WriteJSON(&text), os.MkdirAll(filepath.Dir(path), 0o700)))
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
}

func TestLimitsOnJobsAreKeptAndPollsAreFew(t *testing.T) {
	for _, sites := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			q, own, started := newQueue(t, 7), 2, time.Now()
			q.nodes[0].State = "allocated"
			if sites {
				own, q.refuse = 0, func(string) (bool, error) {
					if q.active() == 2 {
						return false, slurm.ErrQueueFull
					}
					return true, nil
				}
			}
			assert.Equal(t, make([]string, 7), q.measure(own))
			assert.Equal(t, 2, q.maxActive)
			require.Len(t, q.jobs, 7)
			assert.Equal(t, "n0", q.jobs[6].Node, "the busy node goes last")
			assert.Less(t, float64(q.polls), time.Since(started).Minutes()+25)
		})
	}
}

func TestAnOutageIsWaitedOutAndSubmitsNothingTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 3)
		q.refuse = func(string) (bool, error) {
			q.refuse, q.downUntil = nil, time.Now().Add(5*time.Minute)
			return true, slurm.ErrUnreachable
		}
		assert.Equal(t, make([]string, 3), q.measure(0))
		assert.Len(t, q.jobs, 3)

		q = newQueue(t, 1)
		s, err := q.start(0)
		require.NoError(t, err)
		q.downUntil = time.Now().Add(time.Hour)
		assert.ErrorIs(t, s.Wait(t.Context()), slurm.ErrUnreachable)
	})
}

func TestAFaultCostsOnlyItsNodeWhichIsMeasuredAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 5)
		q.endings = map[string]slurm.State{"n1": slurm.Preempted, "n2": slurm.TimedOut, "n3": slurm.Completed}
		q.refuse = func(node string) (bool, error) {
			if node == "n0" {
				return false, slurm.ErrUnfit
			}
			return true, nil
		}
		for i, fault := range q.measure(0) {
			assert.Regexp(t, []string{"refused", "was preempted", "timed out", "cannot see or write", "^$"}[i], fault)
		}
		q.endings, q.refuse = nil, nil
		assert.Equal(t, make([]string, 5), q.measure(0))
		assert.Len(t, q.jobs, 4+4)

		broken := tiny("n1")
		broken.Cases[1].Status, broken.Cases[1].Failure = result.Failed, &result.Failure{Message: "wrong data"}
		save(t, q.folder.results("n1")[0], broken)
		require.NoError(t, os.WriteFile(q.folder.results("n2")[0], []byte("{"), 0o600))
		require.NoError(t, os.RemoveAll(q.folder.resultsDir("n3")))
		assert.Equal(t, make([]string, 5), q.measure(0))
		assert.Len(t, q.jobs, 4+4+3)
		assert.FileExists(t, filepath.Join(q.folder.Path, jobsDir, "n1.earlier", resultsFile))
	})
}

func TestTheEndOfAForgottenJobIsFoundInAccountsOrItsLog(t *testing.T) {
	for accounts, want := range map[bool][]string{
		true:  {"was preempted", "timed out", "^$"},
		false: {"left no log", "timed out", "^$"},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := newQueue(t, 3)
			q.forgets, q.accounts, q.endings = true, accounts, map[string]slurm.State{"n0": slurm.Preempted, "n1": slurm.TimedOut}
			_, err := q.start(0)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(q.folder.logPath("n1"), []byte(
				"slurmstepd-n1: error: *** JOB 2 ON n1 CANCELLED AT 2026-01-31T09:30:00 DUE TO TIME LIMIT ***\ngpubench: interrupted\n"), 0o600))
			time.Sleep(24 * time.Hour)

			folder, err := Open(q.folder.Path)
			require.NoError(t, err)
			later := &Survey{Folder: folder, Cluster: q, Log: io.Discard}
			require.NoError(t, later.Collect(t.Context()))
			for i, fault := range q.faults(later) {
				assert.Regexp(t, want[i], fault)
			}
		})
	}
}

func TestResultsThatTheFileSystemShowsLateAreWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 1)
		q.endings = map[string]slurm.State{"n0": slurm.Completed}
		s, err := q.start(0)
		require.NoError(t, err)
		time.Sleep(10 * time.Minute)
		time.AfterFunc(40*time.Second, func() { save(t, filepath.Join(q.folder.resultsDir("n0"), resultsFile), tiny("n0")) })
		require.NoError(t, s.Wait(t.Context()))
		assert.Equal(t, []string{""}, q.faults(s))
	})
}

func TestAJobThatCannotBeKilledIsGivenUpAndIsNotAdopted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 1)
		q.endings = map[string]slurm.State{"n0": slurm.Completing}
		assert.Contains(t, q.measure(0)[0], "stuck in COMPLETING")
		_, err := q.start(0)
		require.NoError(t, err)
		time.Sleep(10 * time.Minute)
		_, err = q.start(0)
		require.NoError(t, err)
		assert.Len(t, q.jobs, 3)
	})
}

func TestAFolderThatIsNotOursIsRefused(t *testing.T) {
	for name, test := range map[string]struct{ text, cause string }{
		resultsFile: {"{}", "not a fleet's folder"},
		ledgerFile:  {`{"format": "gpubench-fleet-jobs", "version": 1, "nodes": [{"name": "../up"}]}`, "nodes[0].name"},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(test.text), 0o600))
		_, err := Open(dir)
		assert.ErrorContains(t, err, test.cause)
	}
}

func TestOnlyAWholeRunIsDeliveredAndALostGPUIsRecorded(t *testing.T) {
	q, lost := newQueue(t, 1), errors.New("device 1: it is busy")
	s, err := q.start(0)
	require.NoError(t, err)
	measure := func(out string) error {
		save(t, filepath.Join(out, resultsFile), tiny("n0"))
		return lost
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	assert.ErrorIs(t, Deliver(stopped, q.folder.Path, "n0", 2, measure), lost)
	assert.Empty(t, q.folder.results("n0"))
	assert.ErrorIs(t, Deliver(t.Context(), q.folder.Path, "n0", 2, measure), lost)
	assert.Equal(t, []string{lost.Error()}, q.faults(s))
}

func TestANodeWhoseFolderHasLostAFileIsMeasuredAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(t, 1)
		require.Equal(t, []string{""}, q.measure(0))
		require.NoError(t, os.RemoveAll(q.folder.resultsDir("n0")))
		require.NoError(t, Deliver(t.Context(), q.folder.Path, "n0", 2, func(out string) error {
			save(t, filepath.Join(out, resultsFile), tiny("n0"))
			save(t, filepath.Join(out, "device-1", resultsFile), tiny("n0"))
			return nil
		}))
		require.Equal(t, []string{""}, q.measure(0))
		require.Len(t, q.jobs, 1)

		require.NoError(t, os.Remove(q.folder.results("n0")[0]))
		assert.Contains(t, q.faults(&Survey{Folder: q.folder})[0], "saved results for 2 GPUs")
		assert.Equal(t, []string{""}, q.measure(0))
		assert.Len(t, q.jobs, 2)
	})
}

func TestASecretForSbatchIsNotSavedAndMustBeGivenAgain(t *testing.T) {
	q := newQueue(t, 2)
	q.folder.Slurm = []string{"--time=30", "--export=TOKEN=hunter2"}
	q.refuse = func(node string) (bool, error) {
		if node == "n1" {
			return false, errors.New("sbatch: cannot use --export=TOKEN=hunter2")
		}
		return true, nil
	}
	s, err := q.start(0)
	require.NoError(t, err)
	assert.Contains(t, s.request(q.nodes[0]).Command(), "--export=TOKEN=hunter2")
	saved, err := os.ReadFile(filepath.Join(q.folder.Path, ledgerFile))
	require.NoError(t, err)
	assert.Contains(t, string(saved), "--time=30")
	assert.NotContains(t, string(saved), "hunter2")

	q.folder, err = Open(q.folder.Path)
	require.NoError(t, err)
	_, err = q.start(0)
	assert.ErrorContains(t, err, "give --slurm again")
	assert.Len(t, q.jobs, 1)
}

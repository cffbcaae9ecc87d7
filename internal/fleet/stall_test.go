package fleet

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/fleet/slurm"
)

// blocked is a queue in which n0's job waits for a reason until its end.
type blocked struct {
	*queue
	reason string
}

func (b blocked) Jobs(ctx context.Context, name string) ([]slurm.Job, error) {
	jobs, err := b.queue.Jobs(ctx, name)
	i := slices.IndexFunc(jobs, func(j slurm.Job) bool { return j.Node == "n0" && !j.State.Ended() })
	if i >= 0 {
		jobs[i].State, jobs[i].Reason = slurm.Pending, b.reason
	}
	return jobs, err
}

// The queue fails any call of Cancel, so none of these cancels a job.
func TestWaitingEndsOnlyAfterAStall(t *testing.T) {
	const never = 1000 * time.Hour
	for name, test := range map[string]struct {
		reason string
		// n0 and n1 are when the jobs end, and want is when Wait does.
		n0, n1, want time.Duration
	}{
		"a partition that is unfit":       {"PartitionConfig", never, 0, maxStall},
		"a user's limit below one node":   {"QOSMaxGRESPerUser", never, 0, maxStall},
		"an account's, after our own job": {"AssocGrpGRES", never, 5 * time.Hour, 5*time.Hour + maxStall},
		"an unknown reason":               {"ReasonOfALaterRelease", never, 0, maxStall},
		"a limit that our own job uses":   {"QOSGrpGRES", 5*time.Hour + 10*time.Minute, 5 * time.Hour, 5*time.Hour + 10*time.Minute},
		"a limit that others soon free":   {"QOSGrpGRES", maxStall / 2, 0, maxStall / 2},
		"a busy queue":                    {"Priority", 30 * time.Hour, 0, 30 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, started := newQueue(t, 2), time.Now()
				s, err := q.start(0)
				require.NoError(t, err)
				var log strings.Builder
				s.Cluster, s.Log = blocked{q, test.reason}, &log
				q.ends = []time.Time{started.Add(test.n0), started.Add(test.n1)}
				require.NoError(t, s.Wait(t.Context()))
				assert.WithinRange(t, time.Now(), started.Add(test.want), started.Add(test.want+2*maxPause))

				members, err := s.Members(t.Context())
				require.NoError(t, err)
				assert.NotEmpty(t, members[1].GPUs)
				if test.n0 != never {
					assert.NotEmpty(t, members[0].GPUs)
					return
				}
				assert.Equal(t, "job 1 is waiting (Slurm's reason: "+test.reason+")", members[0].Waiting)
				assert.Regexp(t, `stops waiting.*`+test.reason+`.*scancel --name=gpubench-`, log.String())
			})
		})
	}
}

package slurm

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNodesAreListedOnceWithTheirGPUs(t *testing.T) {
	assert.Equal(t, []Node{
		{Name: "a", Partition: "gpu", GPUs: 8, State: "mixed"},
		{Name: "b", Partition: "gpu", GPUs: 3, State: "down*", Reason: "fan | ticket 7"},
		{Name: "c", Partition: "shared", State: "idle~", Shared: true},
	}, parseNodes(`Welcome to the cluster
a|debug|mixed|gpu:h100:8(S:0,2),shard:h100:64(S:0,2)|NO|none
a|gpu*|mixed|gpu:h100:8(S:0,2),shard:h100:64(S:0,2)|NO|none
a|long|mixed|gpu:h100:8(S:0,2),shard:h100:64(S:0,2)|NO|none
b|gpu*|down*|gpu:v100:2,gpu:1g.5gb:1,gpumem:no_consume:16G|NO|fan | ticket 7
c|shared|idle~|(null)|FORCE:4|none
`))
}

func TestWhichNodesTakeNoJob(t *testing.T) {
	for _, state := range strings.Fields("idle idle~ idle# idle$ mixed- allocated+ completing planned maint reserved blocked reboot^ drained@ down^") {
		assert.Empty(t, Node{State: state}.Unavailable(), state)
	}
	for _, state := range strings.Fields("down down* down~ drained drained$ draining fail failing* future inval idle* unknown*") {
		assert.Regexp(t, `^the node is [a-z ]+: why$`, Node{State: state, Reason: "why"}.Unavailable(), state)
	}
}

func TestBothFormsOfExitCodeAreRead(t *testing.T) {
	assert.Equal(t, []Job{
		{ID: "1", Node: "a", State: Failed, Reason: "NonZeroExitCode", Exit: 97},
		{ID: "2", Node: "a", State: Failed, Reason: "NonZeroExitCode", Exit: 97},
		{ID: "3", Node: "a", State: Failed, Reason: "JobLaunchFailure", Signal: 11},
		{ID: "4", Node: "a", State: Failed, Reason: "RaisedSignal:11(Segmentation fault)", Signal: 11},
		{ID: "5", Node: "None assigned", State: Cancelled, Reason: "None"},
		{ID: "6", Node: "a", State: Pending, Reason: "ReqNodeNotAvail, UnavailableNodes:a"},
	}, parseJobs(`1|a|FAILED|24832|NonZeroExitCode
2|a|FAILED|97:0|NonZeroExitCode
3|a|FAILED|139|JobLaunchFailure
4|a|FAILED|0:11|RaisedSignal:11(Segmentation fault)
5|None assigned|CANCELLED by 1000|0:0|None
6|a|PENDING||ReqNodeNotAvail, UnavailableNodes:a
`))
}

func TestOnlyAJobThatCanNeverStartIsStuck(t *testing.T) {
	for reason, stuck := range map[string]bool{
		"Priority": false, "Resources": false, "QOSMaxJobsPerUserLimit": false, "AssocGrpGRES": false, "JobHeldUser": false,
		"PartitionTimeLimit": true, "QOSMaxWallDurationPerJobLimit": true, "AssocMaxGRESPerJob": true, "launch failed requeued held": true,
		"QOSMinGRES": true, "MaxMemPerLimit": true, "PartitionConfig": false, "PartitionDown": false,
	} {
		assert.Equal(t, stuck, Job{State: Pending, Reason: reason}.Stuck(), reason)
	}
}

func TestOnlyAKnownReasonIsAwaitedWithoutEnd(t *testing.T) {
	for reason, awaits := range map[string]bool{
		"None": true, "Priority": true, "Resources": true, "BeginTime": true, "QOSMaxJobsPerUserLimit": true,
		"ReqNodeNotAvail, Reserved for maintenance":                                                   true,
		"Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions": true,
		"PartitionConfig": false, "QOSMaxGRESPerUser": false, "QOSGrpGRES": false, "AssocGrpGRES": false,
		"JobHeldAdmin": false, "DependencyNeverSatisfied": false, "ReasonOfALaterRelease": false,
	} {
		assert.Equal(t, awaits, Job{State: Pending, Reason: reason}.AwaitsTurn(), reason)
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	const policy = " Batch job submission failed: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
	for said, want := range map[string]error{
		"QOSMaxSubmitJobPerUserLimit" + policy:          ErrQueueFull,
		"AssocMaxSubmitJobLimit" + policy:               ErrQueueFull,
		"MaxJobCount limit reached":                     ErrQueueFull,
		"Requested node configuration is not available": ErrUnfit,
		"QOSMaxWallDurationPerJobLimit" + policy:        nil,
	} {
		for _, kind := range []error{ErrQueueFull, ErrUnfit} {
			assert.Equal(t, errors.Is(kind, want), errors.Is(refusal(errors.New(said)), kind), said)
		}
	}
}

func TestTheUsersFlags(t *testing.T) {
	assert.NoError(t, CheckFlags(strings.Fields("-A ops --time 30 --qos=high --wait-all-nodes=1 --exclude=a --no-kill --gres-flags=x --cluster-constraint=y")))
	for _, flags := range []string{"--array=1-3", "-N2", "--wait", "-J mine", "-pgpu", "--oversubscribe", "time=3", "--time=3 x.sh",
		"--job=mine", "--out x", "--exclus=user", "--part=gpu", "--help", "--"} {
		assert.Error(t, CheckFlags(strings.Fields(flags)), flags)
	}
	r := Request{Node: Node{GPUs: 8}}
	assert.Contains(t, r.Command(), "--gres=gpu:8")
	for _, flag := range []string{"--gpus-per-node=8", "--gpus=8", "-G8"} {
		r.Flags = []string{flag}
		assert.NotContains(t, r.Command(), "--gres=gpu:8", "sbatch refuses the two together")
	}
}

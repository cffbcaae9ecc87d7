package slurm

import "regexp"

var permanent = regexp.MustCompile(`^(Partition(Time|Node)Limit|BadConstraints|Invalid(Account|QOS)|(QOS|Account)NotAllowed|` +
	`QOSMin\w+|MaxMemPerLimit|` +
	`DependencyNeverSatisfied|Reservation(Deleted|Invalid)|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?)$|requeued.held`)

// Stuck reports whether the job's reason proves that waiting will not start it.
func (j Job) Stuck() bool {
	return j.State == "RESV_DEL_HOLD" || j.State.Waiting() && permanent.MatchString(j.Reason)
}

// temporary matches the reasons that time or the end of other jobs removes. A limit
// on the number of jobs is one, since a single job does not exceed it.
var temporary = regexp.MustCompile(`^(None|Priority|Resources|BeginTime|Dependency|Reservation|Licenses|SchedDefer|Prolog|Cleaning|` +
	`BurstBuffer(Resources|StageIn)|(QOS|Assoc)GrpJobsLimit|AssocMaxJobsLimit|QOSMaxJobsPerUserLimit|MaxJobsPerAccount)$|` +
	`^ReqNodeNotAvail|^Nodes required for job are`)

// AwaitsTurn reports whether the job's reason is one that waiting is known to cure.
// A waiting job that neither does nor is Stuck may or may not start. For example,
// Slurm says QOSGrpGRES both where other jobs hold the GPUs that a limit allows, and
// where this job alone asks for more.
func (j Job) AwaitsTurn() bool { return j.State.Waiting() && temporary.MatchString(j.Reason) }

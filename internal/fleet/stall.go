package fleet

import (
	"fmt"
	"time"
)

// maxStall is how long Wait follows a folder whose every job waits for a reason
// that waiting is not known to cure.
const maxStall = time.Hour

// stall is a time in which none of the folder's jobs has run or awaited its turn.
type stall struct {
	since time.Time
	jobs  int
}

// stalledTooLong reports whether the stall has lasted maxStall. A job that joins
// or leaves the queue begins a new stall.
func (s *Survey) stalledTooLong() bool {
	jobs := s.Active()
	if jobs == 0 || s.doubtful != jobs {
		s.stall = stall{}
		return false
	}
	if s.stall.jobs != jobs {
		s.stall = stall{time.Now(), jobs}
	}
	return time.Since(s.stall.since) >= maxStall
}

// leaveStalled says why Wait ends. It cancels nothing, since the cause may be
// other people's jobs, which Slurm need not show.
func (s *Survey) leaveStalled() {
	fmt.Fprintf(s.Log, "Note: fleet stops waiting, since no job has started in %.0f minutes, and the reason that Slurm gives%s may be permanent. "+
		"The jobs stay in the queue. If other jobs are using up a limit, run fleet again to keep waiting. "+
		"If a whole node is more than the partition or a limit allows, run `scancel --name=%s`, and then fleet with another --partition or --slurm.\n",
		maxStall.Minutes(), s.reasons(), s.Folder.jobName())
}

package overview

import (
	"time"

	"gpubench/internal/answer/standout"
)

// period is when the first and the last of some runs started, in UTC. It is zero if none says.
type period struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

func periodOf(members []standout.Member) (p period) {
	for _, m := range members {
		for _, gpu := range m.GPUs {
			started := gpu.Started.UTC()
			if started.IsZero() {
				continue
			}
			if p.First.IsZero() || started.Before(p.First) {
				p.First = started
			}
			if started.After(p.Last) {
				p.Last = started
			}
		}
	}
	return p
}

// words follow the word "measured".
func (p period) words() string {
	const layout = "2006-01-02 15:04 UTC"
	first, last := p.First.Format(layout), p.Last.Format(layout)
	switch {
	case p.First.IsZero():
		return "at no recorded time"
	case first == last:
		return "on " + first
	}
	return "from " + first + " to " + last
}

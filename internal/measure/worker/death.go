package worker

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"gpubench/cuda"
)

// Death is the end of a child that crashed or hung.
type Death struct {
	// Hung is the timeout that the child overran, or 0 if it crashed.
	Hung time.Duration
	// Status is how a crashed child ended, such as "signal: killed".
	Status string
	// Step is the child's latest Link.At, or 0.
	Step int
	// Call is the latest call that its back end entered, or 0.
	Call cuda.Call
	// Cause is the error with which it gave up in Link.Must, if it did.
	Cause string
	// Output is the start and the end of what it printed.
	Output string
}

func (d *Death) Error() string {
	if d.Hung > 0 {
		return fmt.Sprintf("the worker hung (no progress for %s)", d.Hung)
	}
	return fmt.Sprintf("the worker crashed (%s)", d.Status)
}

// tailBytes is how much of each end of a child's output is kept. A Go crash
// names its cause at the start, and a library's at the end.
const tailBytes = 600

// tail keeps both ends of a stream.
type tail struct {
	mu         sync.Mutex
	head, rest []byte
	cut        bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := min(tailBytes-len(t.head), len(p))
	t.head = append(t.head, p[:room]...)
	t.rest = append(t.rest, p[room:]...)
	if extra := len(t.rest) - tailBytes; extra > 0 {
		t.rest, t.cut = t.rest[extra:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := ""
	if t.cut {
		gap = "\n…\n"
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(t.head)+gap+string(t.rest), "?"))
}

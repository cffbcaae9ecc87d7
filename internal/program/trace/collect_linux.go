package trace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// collector empties the rings that processes make in a folder.
type collector struct {
	dir       string
	files     files
	open      map[string]*source
	processes []*process
	// observe, if set, sees each event, with the number of its process.
	observe func(process int, e *event)
	err     error
}

type source struct {
	*ring
	process *process
	handle  func(*event)
}

// A ring holds more than 50 ms of the fastest calls, and a process that fills it waits.
const pollInterval = 10 * time.Millisecond

// run collects until the program has ended.
func (c *collector) run(ended <-chan struct{}) {
	c.open = map[string]*source{}
	for {
		wait := pollInterval
		if c.poll(false) > slots/4 {
			wait = 0
		}
		select {
		case <-ended:
			c.poll(true)
			return
		case <-time.After(wait):
		}
	}
}

// poll returns the most slots that it found filled in a ring.
func (c *collector) poll(last bool) (fullest uint64) {
	entries, _ := os.ReadDir(c.dir) // if the program removes the folder, the open rings still work
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".ring") && c.open[name] == nil && c.err == nil {
			c.add(name)
		}
	}
	for name, s := range c.open {
		gone := s.gone()
		fullest = max(fullest, s.drain(s.handle))
		if gone || last {
			s.process.incomplete = s.closed.Load() != 0 || !s.abandoned()
			if err := s.close(); !errors.Is(err, os.ErrNotExist) {
				c.err = errors.Join(c.err, err)
			}
			delete(c.open, name)
		}
	}
	return fullest
}

func (c *collector) add(name string) {
	r, err := openRing(filepath.Join(c.dir, name))
	if err != nil {
		c.err = err
		return
	}
	p, number := newProcess(c.files), len(c.processes)
	s := &source{r, p, p.handle}
	if c.observe != nil {
		s.handle = func(e *event) { c.observe(number, e); p.handle(e) }
	}
	c.open[name], c.processes = s, append(c.processes, p)
}

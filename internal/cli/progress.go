package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows how much of a job is done: as a bar on a terminal, and as a few
// plain lines elsewhere. Both tell the time left at the pace so far.
type progress struct {
	out  io.Writer
	verb string
	bar  *progressbar.ProgressBar
	// passed counts the milestones that are behind.
	passed int
	// started is the time of the first show, and nothing is shown until quiet after it.
	started time.Time
	quiet   time.Duration
}

const barSteps = 1000

// milestones are the percentages that get a line.
var milestones = []int{10, 25, 50, 75, 100}

func newProgress(out io.Writer) *progress { return &progress{out: out, verb: "measuring"} }

// slowProgress is for a job that is often over too soon to need any.
func slowProgress(out io.Writer, verb string) *progress {
	return &progress{out: out, verb: verb, started: time.Now(), quiet: 2 * time.Second}
}

func (p *progress) show(done float64) {
	if p.started.IsZero() {
		p.started = time.Now()
	}
	if time.Since(p.started) < p.quiet || p.quiet > 0 && done == 1 && p.passed == 0 && p.bar == nil {
		return
	}
	if onTerminal(p.out) {
		if p.bar == nil {
			p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(p.verb),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(30))
		}
		_ = p.bar.Set(int(done * barSteps)) // a terminal that is gone must not stop a run
		return
	}
	if passed, _ := slices.BinarySearch(milestones, int(done*100+1e-9)+1); passed > p.passed {
		p.passed = passed
		fmt.Fprintf(p.out, "%s: %d%% done%s\n", p.verb, milestones[passed-1], timeLeft(time.Since(p.started), done))
	}
}

func onTerminal(w io.Writer) bool {
	if counted, ok := w.(*lineCounter); ok {
		w = counted.Writer
	}
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// lineCounter counts the lines that pass through it.
type lineCounter struct {
	io.Writer
	lines int
}

func (c *lineCounter) Write(data []byte) (int, error) {
	c.lines += bytes.Count(data, []byte("\n"))
	return c.Writer.Write(data)
}

// timeLeft words the time left, or is empty where that is under a second.
func timeLeft(elapsed time.Duration, done float64) string {
	left := time.Duration(float64(elapsed) * (1 - done) / done)
	if left < time.Second {
		return ""
	}
	return ", about " + left.Round(time.Second).String() + " left"
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

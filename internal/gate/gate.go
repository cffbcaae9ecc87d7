// Package gate judges a run against the baseline that a folder keeps for its
// set-up, and keeps that folder.
package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/prose"
)

// Gate is a folder of baselines with their history, and what may be done to it.
type Gate struct {
	Dir string
	// Record lets a judged run join the history, and one that passes start or move the baseline.
	Record bool
	// Accept records the run and makes it the whole baseline, unless it failed or could never fail.
	Accept bool
	// Label names the run in the history.
	Label string
	// Options are applied strictly. Without Noise, they take that of the folder's history.
	Options regress.Options
	// MeasureAgain, if set, makes another run that has at least these rows.
	MeasureAgain func(rows []regress.Row) (*dataset.Set, error)
}

// HistoryDir returns the history that belongs to the gate's folder dir.
func HistoryDir(dir string) string { return filepath.Join(dir, "history") }

// Judge compares run with its baseline, and records what it may. If only the
// recording fails, it returns the comparison with the error.
func (g Gate) Judge(ctx context.Context, run *dataset.Set, now time.Time) (*regress.Comparison, error) {
	g.Record, g.Options.Strict = g.Record || g.Accept, true
	alone, err := regress.Alone(run, g.Options)
	if err != nil {
		return nil, err
	}
	if g.Record {
		unlock, err := g.lock(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	all, err := loadBaselines(g.Dir)
	if err != nil && !g.Accept {
		return nil, err
	}
	base, c := all.choose(run), alone
	if base != nil && base.Disturbance() != "" && !g.Options.Force {
		c.Note("The baseline %s is not used, since its run was disturbed: %s.", base.Name, base.Disturbance())
		all, base = slices.DeleteFunc(all, func(other *baseline) bool { return other == base }), nil
	}
	if base != nil {
		c, err = g.compare(&base.Set, run)
		if err != nil {
			return nil, err
		}
	}
	var next *baseline
	switch {
	case g.Accept && alone.Passed:
		c.Passed, c.Undecided, c.Outcome, next = true, "", "Accepted as the baseline", &baseline{Set: *run}
	case len(run.Failures) > 0 && g.Record:
		c.Note("Some cases failed, so this run cannot become the baseline.")
	case g.Accept:
		c = alone
	case base == nil && alone.Passed:
		next = g.begin(c, run, all)
	case c.Passed && g.Record && !slices.Contains(base.Recorded, run.ID):
		advance(c, &base.Set, run)
		next = base
	}
	if !g.Record || c.Undecided != "" {
		return c, nil
	}
	entry := *run
	entry.Rejected = !c.Passed
	_, added, err := history.Add(HistoryDir(g.Dir), &entry, g.Label, now)
	if err == nil && !added {
		c.Note("The history already has this run, and keeps it as it was first recorded, with its first label.")
	}
	if err != nil || next == nil {
		return c, err
	}
	if next != base {
		c.Note("This run is now the baseline.")
	}
	return c, next.save(g.Dir, run.ID)
}

// lock waits until no other job records in the folder. One that only reads needs
// no lock, since each file is replaced whole.
func (g Gate) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(g.Dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(g.Dir, ".lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s against other jobs: %w", g.Dir, err)
	}
	return func() { _ = lock.Close() }, nil // the lock ends with the process in any case
}

func (all baselines) setups() string {
	var described []string
	for _, b := range all {
		described = append(described, "("+describeSetup(&b.Set)+")")
	}
	return prose.Some(described, 3)
}

// begin settles c for a run that has no baseline, and returns the first, or nil.
func (g Gate) begin(c *regress.Comparison, run *dataset.Set, others baselines) *baseline {
	c.Outcome = "No baseline yet"
	switch {
	case len(others) > 0:
		c.Outcome = "No baseline for this set-up"
		c.Undecide(fmt.Sprintf("this run is on %s, and %s has a baseline only for %s: if you meant to change the set-up, give it a baseline with --accept",
			describeSetup(run), g.Dir, others.setups()))
	case g.Record:
		return &baseline{Set: *run}
	case !g.Options.AllowMissing:
		c.Undecide("there is nothing to compare this run with, since " + g.Dir + " has no baseline: pass --record to make this run the first")
	}
	return nil
}

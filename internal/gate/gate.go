// Package gate judges a run against the baseline that a folder keeps for its
// device and CPU model, and keeps that folder.
package gate

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"gpubench/internal/backend/origin"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/units"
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
}

// HistoryDir returns the history that belongs to the gate's folder dir.
func HistoryDir(dir string) string { return filepath.Join(dir, "history") }

// Judge compares run with its baseline, and records what it may. If only the
// recording fails, it returns the comparison with the error.
func (g Gate) Judge(run *dataset.Set, now time.Time) (*regress.Comparison, error) {
	g.Record, g.Options.Strict = g.Record || g.Accept, true
	alone, err := regress.Alone(run, g.Options)
	if err != nil {
		return nil, err
	}
	all, err := loadBaselines(g.Dir)
	if err != nil && !g.Accept {
		return nil, err
	}
	base, c := all.choose(run), alone
	if base != nil && base.Disturbance() != "" && !g.Options.Force {
		c.Note("The baseline %s is set aside, since it was disturbed: %s.", base.Name, base.Disturbance())
		all, base = slices.DeleteFunc(all, func(other *dataset.Set) bool { return other == base }), nil
	}
	if base != nil {
		if c, err = g.compare(base, run); err != nil {
			return nil, err
		}
	}
	var next *dataset.Set
	switch {
	case g.Accept && alone.Passed:
		c.Passed, c.Undecided, c.Outcome, next = true, "", "Accepted as the baseline", run
	case len(run.Failures) > 0 && g.Record:
		c.Note("Some cases failed, so this run cannot become the baseline.")
	case g.Accept:
		c = alone
	case base == nil && alone.Passed:
		next = g.begin(c, run, all)
	case c.Passed && g.Record:
		next = advance(c, base, run)
	}
	if !g.Record || c.Undecided != "" {
		return c, nil
	}
	return c, g.record(c, run, next, now)
}

func (g Gate) compare(base, run *dataset.Set) (*regress.Comparison, error) {
	var warnings []string
	if g.Options.Noise == nil {
		past, err := history.OpenRecent(HistoryDir(g.Dir), run)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		} else if err == nil {
			if noise, runs := past.Noise(run, &g.Options); runs >= history.MinForNoise {
				g.Options.Noise = noise
			}
			warnings = past.Warnings
		}
	}
	if g.Accept { // the comparison only shows what is being accepted
		g.Options.Strict, g.Options.Force = false, true
	}
	c, err := regress.Compare(base, run, g.Options)
	if err == nil {
		c.Warnings = append(c.Warnings, warnings...)
	}
	return c, err
}

// begin settles c for a run that has no baseline, and returns the first, or nil.
func (g Gate) begin(c *regress.Comparison, run *dataset.Set, others baselines) *dataset.Set {
	c.Outcome = "No baseline yet"
	if len(others) > 0 {
		c.Outcome = "No baseline yet for this device and CPU model"
		c.Note("This run is on %s. The folder has %s, such as for %s.", setup(run), units.Count(len(others), "other baseline"), setup(others[0]))
	}
	ofGPU := func(s *dataset.Set) bool { return s.Target.Device != "" && s.Target.Kind() == origin.Measured }
	switch {
	case run.Target.Kind() != origin.Measured && slices.ContainsFunc(others, ofGPU):
		c.Undecide("this run is not a GPU's, and the baselines in " + g.Dir + " are: see what gpubench doctor finds, or give it a baseline with --accept")
	case g.Record:
		return run
	case len(others) > 0 || !g.Options.AllowMissing:
		c.Undecide("nothing could fail, since " + g.Dir + " has no baseline for this run: make it the first with --record")
	}
	return nil
}

// record adds the run to the history, and saves next unless it is nil.
func (g Gate) record(c *regress.Comparison, run, next *dataset.Set, now time.Time) error {
	entry := *run
	entry.Rejected = !c.Passed
	if _, _, err := history.Add(HistoryDir(g.Dir), &entry, g.Label, now); err != nil || next == nil {
		return err
	}
	if err := saveBaseline(g.Dir, next); err != nil {
		return err
	}
	if next == run {
		c.Note("This run is now the baseline.")
	}
	return nil
}

package gate

import (
	"cmp"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/units"
)

// advance returns the baseline that follows base once run has passed with c, or
// nil if it holds still. Rows join it when they are new, and replace their own
// when they truly improved. Every other row stays, missing ones too, so that
// small slowdowns add up.
func advance(c *regress.Comparison, base, run *dataset.Set) *dataset.Set {
	if base.Timing() != run.Timing() {
		return retime(c, base, run)
	}
	moves, gains, improved := make([]bool, len(c.Rows)), make([][]dataset.Gain, len(c.Rows)), map[string]bool{}
	for i := range c.Rows {
		if moves[i], gains[i] = weighGain(c, &c.Rows[i], run.ID); moves[i] {
			improved[c.Rows[i].Name] = true
		}
	}
	replaced, regained, waiting := map[*dataset.Series]dataset.Series{}, map[*dataset.Series][]dataset.Gain{}, 0
	var added []dataset.Series
	rename := renamer(base, run)
	for i := range c.Rows {
		row := &c.Rows[i]
		if row.NewSeries == nil {
			continue
		}
		s := *row.NewSeries
		s.Machine = c.Drift
		switch {
		case row.OldSeries == nil:
			added = append(added, rename(s, row.NewSeries))
		case moves[i], row.OldSeries.Timing != "", s.Pairing != nil && improved[s.Pairing.Base],
			row.Reason == regress.TooFew && row.NewCount > row.OldCount:
			s.Pkg, s.Name = row.OldSeries.Pkg, row.OldSeries.Name
			replaced[row.OldSeries] = s
		case len(gains[i])+len(row.OldSeries.Gains) > 0:
			regained[row.OldSeries] = gains[i]
			waiting += min(len(gains[i]), 1)
		}
	}
	if waiting > 0 {
		c.Note("The baseline holds for %s until %d recorded passes agree, since a lucky run can gain as much. --accept moves it now.",
			units.Count(waiting, "improved row"), lastingPasses)
	}
	if len(replaced)+len(added) > 0 {
		c.Note("The baseline moves for %s, and gains %s.", units.Count(len(replaced), "row"), units.Count(len(added), "new row"))
	} else if len(regained) == 0 {
		return nil
	}
	next := *base
	next.Series = nil
	for i, s := range base.Series {
		if newer, ok := replaced[&base.Series[i]]; ok {
			s = newer
		} else if kept, ok := regained[&base.Series[i]]; ok {
			s.Gains = kept
		}
		// An answer at another size takes the place of the old one.
		if s.Pairing == nil || !slices.ContainsFunc(added, func(a dataset.Series) bool { return a.Name == s.Name }) {
			next.Series = append(next.Series, s)
		}
	}
	next.Series = append(next.Series, added...)
	return &next
}

// retime returns the first baseline of run's timing method: run, and the rows of
// base that it lacks. Those keep their own method until they return.
func retime(c *regress.Comparison, base, run *dataset.Set) *dataset.Set {
	if c.Count(regress.Missing) == 0 {
		return run
	}
	next, rename := *run, renamer(run, base)
	next.Series = slices.Clone(run.Series)
	for i := range c.Rows {
		if row := &c.Rows[i]; row.Verdict == regress.Missing {
			s := rename(*row.OldSeries, row.OldSeries)
			s.Machine, s.Timing = s.Machine-c.Drift, cmp.Or(s.Timing, base.Timing())
			next.Series = append(next.Series, s)
		}
	}
	c.Note("This run is now the baseline, which keeps %s.", units.Count(c.Count(regress.Missing), "missing row"))
	return &next
}

// renamer returns a function that names s, a copy of the run's series at, as
// base names its own: with its GOMAXPROCS suffix, and its package where keys have none.
func renamer(base, run *dataset.Set) func(s dataset.Series, at *dataset.Series) dataset.Series {
	first, keys := base.Keys()[0], map[*dataset.Series]dataset.Key{}
	for i, key := range run.Keys() {
		keys[&run.Series[i]] = key
	}
	suffix := strings.TrimPrefix(base.Series[0].Name, first.Name)
	return func(s dataset.Series, at *dataset.Series) dataset.Series {
		if key := keys[at]; key.Name != s.Name || !strings.HasSuffix(s.Name, suffix) {
			s.Name = key.Name + suffix
		}
		if first.Pkg == "" && keys[at].Pkg == "" {
			s.Pkg = base.Series[0].Pkg
		}
		return s
	}
}

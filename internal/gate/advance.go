package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/units"
)

// How many times its threshold a row must improve by to move its baseline. One
// that a lucky run had moved would fail every ordinary run: on an H100, a copy
// call's time fell by 9% in a run whose control fell by 1%.
const (
	// clearly is enough once it has lasted, and at once for what is no time or rate.
	clearly = 1.5
	// beyondLuck is enough in one run.
	beyondLuck = 3
)

// advance returns the baseline that follows base once run has passed with c, or
// nil if it holds still. Rows join it when they are new, and replace their own
// when they truly improved. Every other row stays, missing ones too, so that
// small slowdowns add up.
func advance(c *regress.Comparison, base, run *dataset.Set, past *history.History) *dataset.Set {
	if base.Timing() != run.Timing() {
		return retime(c, base, run)
	}
	gains, improved := trulyImproved(c, run, past), map[string]bool{}
	for row := range gains {
		improved[row.Name] = true
	}
	replaced := map[*dataset.Series]dataset.Series{}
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
		case gains[row], row.OldSeries.Timing != "", s.Pairing != nil && improved[s.Pairing.Base],
			row.Reason == regress.TooFew && row.NewCount > row.OldCount:
			s.Pkg, s.Name = row.OldSeries.Pkg, row.OldSeries.Name
			replaced[row.OldSeries] = s
		}
	}
	if len(replaced)+len(added) == 0 {
		return nil
	}
	next := *base
	next.Series = nil
	for i, s := range base.Series {
		if newer, ok := replaced[&base.Series[i]]; ok {
			s = newer
		}
		// An answer at another size takes the place of the old one.
		if s.Pairing == nil || !slices.ContainsFunc(added, func(a dataset.Series) bool { return a.Name == s.Name }) {
			next.Series = append(next.Series, s)
		}
	}
	next.Series = append(next.Series, added...)
	c.Note("The baseline moves for %s, and gains %s.", units.Count(len(replaced), "row"), units.Count(len(added), "new row"))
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

// trulyImproved returns the rows of c whose gain is no luck, and notes those that must first last.
func trulyImproved(c *regress.Comparison, run *dataset.Set, past *history.History) map[*regress.Row]bool {
	latest, keys := past.Latest(run, history.Lasting-1), keysOf(run)
	rows, waiting := map[*regress.Row]bool{}, 0
	for i := range c.Rows {
		row := &c.Rows[i]
		if row.Verdict != regress.Improved || gain(row, *row.New) < clearly {
			continue
		}
		earlier := latest[keys[row.NewSeries]]
		lasted := len(earlier) == history.Lasting-1 && !slices.ContainsFunc(earlier, func(v float64) bool { return gain(row, v) < clearly })
		if lasted || gain(row, *row.New) >= beyondLuck || !dataset.Timed(row.Unit) {
			rows[row] = true
		} else {
			waiting++
		}
	}
	if waiting > 0 {
		c.Note("The baseline holds for %s until the gain has lasted %d recorded runs, since a lucky run gains as much. --accept takes it now.",
			units.Count(waiting, "improved row"), history.Lasting)
	}
	return rows
}

// gain is how many times its threshold a value is better than an improved row's baseline.
func gain(row *regress.Row, value float64) float64 {
	return math.Copysign(1, *row.New-*row.Old) * (value - *row.Old) / max(row.Threshold*math.Abs(*row.Old), row.Margin)
}

func keysOf(set *dataset.Set) map[*dataset.Series]dataset.Key {
	keys := map[*dataset.Series]dataset.Key{}
	for i, key := range set.Keys() {
		keys[&set.Series[i]] = key
	}
	return keys
}

// renamer returns a function that names s, a copy of the run's series at, as
// base names its own: with its GOMAXPROCS suffix, and its package where keys have none.
func renamer(base, run *dataset.Set) func(s dataset.Series, at *dataset.Series) dataset.Series {
	first, keys := base.Keys()[0], keysOf(run)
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

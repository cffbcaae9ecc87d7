package gate

import (
	"slices"
	"strings"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/regress"
	"gpubench/internal/text/units"
)

const (
	// maxBaselineRuns is how many passes make up a row's baseline. From then on it holds still, so that small slowdowns add up.
	maxBaselineRuns = 5
	// lastingPasses is how many passes in a row must show a gain before it is believed. One run can be lucky.
	lastingPasses = 3
)

// advance changes base as a recorded pass of run does, which c compared with it.
func advance(c *regress.Comparison, base, run *dataset.Set) {
	var added []dataset.Series
	rename, moved, waiting := renamer(base, run), 0, 0
	for _, row := range c.Rows {
		if row.NewSeries == nil {
			continue
		}
		old, sample := row.OldSeries, sampleOf(row.NewSeries, c.Drift)
		switch {
		case old == nil:
			s := rename(row.NewSeries)
			s.SetSamples([]dataset.Sample{sample})
			added = append(added, s)
		case row.Verdict != regress.Improved:
			old.Gains = nil
			if len(old.Samples()) < maxBaselineRuns && !row.Suspect() {
				old.Repeats = append(old.Repeats, sample)
			}
		case len(old.Gains)+1 < lastingPasses:
			old.Gains = append(old.Gains, sample)
			waiting++
		default:
			old.SetSamples(append(old.Gains, sample))
			old.Gains, old.Pairing = nil, row.NewSeries.Pairing
			moved++
		}
	}
	// An answer at another size takes the place of the old one.
	base.Series = slices.DeleteFunc(base.Series, func(s dataset.Series) bool {
		return s.Pairing != nil && slices.ContainsFunc(added, func(a dataset.Series) bool { return a.Name == s.Name })
	})
	base.Series, base.Findings = append(base.Series, added...), run.Findings
	if waiting > 0 {
		c.Note("The baseline keeps its old values for %s until %d recorded passes in a row show the improvement, "+
			"since one run can be fast by chance. --accept updates it now.", units.Count(waiting, "improved measurement"), lastingPasses)
	}
	if moved > 0 {
		c.Note("The baseline now has the improved values of %s.", units.Count(moved, "measurement"))
	}
	if len(added) > 0 {
		c.Note("The baseline gains %s.", units.Count(len(added), "new measurement"))
	}
}

// sampleOf returns the latest run of a series, for a set whose machine was faster by drift.
func sampleOf(s *dataset.Series, drift float64) dataset.Sample {
	samples := s.Samples()
	latest := samples[len(samples)-1]
	latest.Machine += drift
	return latest
}

// renamer returns a function that copies a series of run, and names it as base
// names its own: with its GOMAXPROCS suffix, and its package where keys have none.
func renamer(base, run *dataset.Set) func(*dataset.Series) dataset.Series {
	first, keys := base.Keys()[0], map[*dataset.Series]dataset.Key{}
	for i, key := range run.Keys() {
		keys[&run.Series[i]] = key
	}
	suffix := strings.TrimPrefix(base.Series[0].Name, first.Name)
	return func(original *dataset.Series) dataset.Series {
		s, key := *original, keys[original]
		if key.Name != s.Name || !strings.HasSuffix(s.Name, suffix) {
			s.Name = key.Name + suffix
		}
		if first.Pkg == "" && key.Pkg == "" {
			s.Pkg = base.Series[0].Pkg
		}
		return s
	}
}

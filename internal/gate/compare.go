package gate

import (
	"errors"
	"io/fs"
	"slices"

	"gpubench/internal/gate/dataset"
	"gpubench/internal/gate/history"
	"gpubench/internal/gate/regress"
	"gpubench/internal/stat"
)

// compare measures again the rows that would leave it undecided, if it can.
func (g Gate) compare(base, run *dataset.Set) (*regress.Comparison, error) {
	// With three runs, the median outvotes one that was unlucky.
	const maxRuns = 3
	if g.Accept { // the comparison only shows what is being accepted
		g.Options.Strict, g.Options.Force, g.MeasureAgain = false, true, nil
	}
	noise, warnings, err := g.noise(run)
	if err != nil {
		return nil, err
	}
	g.Options.Noise = noise
	for runs := 1; ; runs++ {
		c, err := regress.Compare(base, run, g.Options)
		if err != nil {
			return nil, err
		}
		if len(c.Doubtful) == 0 || g.MeasureAgain == nil || runs == maxRuns {
			if runs > 1 {
				c.Note("Benchmarks that looked much worse but were too noisy to judge were measured up to %d times.", runs)
			}
			c.Warnings = append(c.Warnings, warnings...)
			return c, nil
		}
		if err := g.repeat(run, c.Doubtful); err != nil {
			return nil, err
		}
	}
}

// noise reads the folder's history, unless Noise was given. A history has
// values as they were measured, so rows with paces rely on their baseline's runs.
func (g Gate) noise(run *dataset.Set) (noise map[dataset.Key]stat.Noise, warnings []string, err error) {
	if g.Options.Noise != nil {
		return g.Options.Noise, nil, nil
	}
	past, err := history.OpenRecent(HistoryDir(g.Dir), run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	noise, _ = past.Noise(run)
	for i, key := range run.Keys() {
		if len(run.Series[i].Paces) > 0 {
			delete(noise, key)
		}
	}
	return noise, past.Warnings, nil
}

// repeat adds another measurement to these rows of run.
func (g Gate) repeat(run *dataset.Set, rows []regress.Row) error {
	again, err := g.MeasureAgain(rows)
	if err != nil {
		return err
	}
	c, err := regress.Compare(run, again, g.Options)
	if err != nil {
		return err
	}
	run.Failures = append(run.Failures, again.Failures...)
	for _, row := range c.Rows {
		wanted := slices.ContainsFunc(rows, func(r regress.Row) bool { return r.NewSeries == row.OldSeries })
		if wanted && row.NewSeries != nil {
			row.OldSeries.Repeats = append(row.OldSeries.Repeats, sampleOf(row.NewSeries, c.Drift))
		}
	}
	return nil
}

package reports

import (
	"iter"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer"
	"gpubench/internal/answer/summary"
	"gpubench/internal/parallel"
)

// report is the runs, summarised once and arranged for every format.
type report struct {
	runs        []*source
	experiments []*experiment
	// entries holds every case that some run measured, in the order met.
	entries   []*entry
	questions []*question
	// compared says that there were enough runs alike to look for standouts.
	compared  bool
	standouts []standout
}

// source is one run.
type source struct {
	*result.Run
	index int
	// name tells the run from the others in the report, and shortName does so above a column.
	name, shortName string
	answers         []answer.Answer
	floor           float64
	standsOut       bool
	// summaries has an element for each case, which has one for each metric,
	// or none if the case was not measured.
	summaries [][]summary.Summary
}

type experiment struct {
	name, method string
	sheets       []*sheet
}

// sheet is the cases of one series that share a main unit and an axis: one table.
type sheet struct {
	sheetKey
	title   string
	panels  []*panel
	entries []*entry
	// ratios compares constant with global memory, where the series does. ratioID is for its anchor.
	ratios  []ratioRow
	ratioID string
}

type sheetKey struct {
	experiment, series, unit, axis string
	inBytes                        bool
}

// panel is the part of a sheet that shares a plot.
type panel struct {
	sheet *sheet
	// name is as in the results, title is for a reader, and id for a file or an anchor.
	name, title, id string
	arms            []*arm
	entries         []*entry
}

// arm is one line of a plot.
type arm struct {
	id, label string
	entries   []*entry
}

// entry is one case in every run.
type entry struct {
	// Case is from the first run that measured it.
	*result.Case
	panel *panel
	arm   *arm
	// named says that only its name tells the case from another of its arm.
	named bool
	// byRun has an element for each run, whose Case is nil where that run did
	// not measure it.
	byRun []measurement
}

type measurement struct {
	*result.Case
	summaries []summary.Summary
	standsOut bool
}

func (m measurement) main() summary.Summary { return m.summaries[0] }

func newReport(runs []*result.Run) (*report, error) {
	if err := checkRuns(runs); err != nil {
		return nil, err
	}
	r := &report{}
	names, shortNames := runNames(runs)
	for i, run := range runs {
		s := summarise(run, i)
		s.name, s.shortName = names[i], shortNames[i]
		r.runs = append(r.runs, s)
	}
	r.match()
	r.arrange()
	r.gatherQuestions()
	r.findStandouts()
	return r, nil
}

func (r *report) several() bool { return len(r.runs) > 1 }

func summarise(run *result.Run, index int) *source {
	s := &source{Run: run, index: index, answers: answer.All(run), floor: summary.Floor(run),
		summaries: make([][]summary.Summary, len(run.Cases))}
	parallel.Each(len(run.Cases), func(i int) {
		c := &run.Cases[i]
		if !hasFigures(c) {
			return
		}
		for m := range c.Metrics {
			s.summaries[i] = append(s.summaries[i], summary.Describe(c, &c.Metrics[m]))
		}
	})
	return s
}

// measured yields the cases that have figures.
func (s *source) measured() iter.Seq[measurement] {
	return func(yield func(measurement) bool) {
		for i, summaries := range s.summaries {
			if summaries != nil && !yield(measurement{Case: &s.Cases[i], summaries: summaries}) {
				return
			}
		}
	}
}

// hasFigures reports whether a case's samples may be shown. Those of a failed
// case may not: they were not verified.
func hasFigures(c *result.Case) bool {
	return c.Status == result.OK && summary.Sampled(c)
}

// arm returns the arm with this id, or nil.
func (p *panel) arm(id string) *arm {
	if i := slices.IndexFunc(p.arms, func(a *arm) bool { return a.id == id }); i >= 0 {
		return p.arms[i]
	}
	return nil
}

// swept reports whether some arm has more than one point.
func (p *panel) swept() bool {
	return slices.ContainsFunc(p.arms, func(a *arm) bool { return len(a.entries) > 1 })
}

// bytes is what the panel's first case moves.
func (p *panel) bytes() int { return p.arms[0].entries[0].Bytes }

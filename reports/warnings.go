package reports

import (
	"fmt"
	"slices"

	"gpubench/bench/result"
	"gpubench/internal/answer/summary"
	"gpubench/internal/stat"
	"gpubench/internal/text/prose"
	"gpubench/internal/text/units"
)

// doubt is something that samples can show against a case's median.
type doubt struct {
	holds func(summary.Summary) bool
	// finding follows a count of cases, and advice follows their names.
	finding, advice string
}

var doubts = []doubt{
	{func(s summary.Summary) bool { return !s.Bounded() }, "had too few processes for a confidence interval",
		fmt.Sprintf("Run with --processes %d or more.", stat.MinForInterval)},
	{unsettled, "never settled to a steady time in at least half of the processes", "A larger --budget gives warm-up more time."},
	{func(s summary.Summary) bool { return s.TwoModes }, "had bimodal samples", "The tables' p5 and p95 show both groups."},
	{func(s summary.Summary) bool { return s.Throttled > 0 }, "had samples taken while the GPU lowered its clock rate", "Those samples are included."},
}

// warnings is the runs' own, and what their samples show. Each names at most maxCases cases or sweeps.
func (r *report) warnings(maxCases int) []string {
	return r.collect(func(run *source) []string {
		warnings := slices.Clone(run.Warnings)
		for _, d := range doubts {
			if warning := d.warning(run, maxCases); warning != "" {
				warnings = append(warnings, warning)
			}
		}
		return warnings
	})
}

// warning is "" if the doubt holds for no case. It names none if it holds for all of several.
func (d doubt) warning(run *source, maxCases int) string {
	var cases groups[string, *result.Case]
	measured := 0
	for m := range run.measured() {
		measured++
		if d.holds(m.main()) {
			*cases.at(m.Name) = m.Case
		}
	}
	count := len(cases.keys)
	switch {
	case count == 0:
		return ""
	case count == measured && count > 1:
		return fmt.Sprintf("All %d cases %s. %s", count, d.finding, d.advice)
	}
	names := foldNames(&cases)
	if len(names) > maxCases {
		return fmt.Sprintf("%s %s, such as %s. %s", units.Count(count, "case"), d.finding, prose.List(names[:maxCases]), d.advice)
	}
	return fmt.Sprintf("%s %s: %s. %s", units.Count(count, "case"), d.finding, prose.List(names), d.advice)
}

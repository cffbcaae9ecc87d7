// Package regress decides whether one run is worse than another, and writes the
// decision for people and for scripts.
package regress

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gpubench/bench/result"
	"gpubench/internal/gate/dataset"
	"gpubench/internal/parallel"
)

// Verdict is the outcome for one row.
type Verdict string

// The verdicts. Regressed and Failed fail the gate.
const (
	Regressed    Verdict = "regressed"
	Improved     Verdict = "improved"
	Same         Verdict = "same"
	Inconclusive Verdict = "inconclusive"
	Added        Verdict = "added"
	Missing      Verdict = "missing"
	Failed       Verdict = "failed"
)

// Reason says why a row is inconclusive.
type Reason string

// The reasons. Scripts match their text, so it must not change.
const (
	TooFew       Reason = "too few runs to decide"
	Unproven     Reason = "past the threshold, but noise could explain it"
	MachineMoved Reason = "the machine's own speed changed enough to explain it"
	Retimed      Reason = "the timing method changed, which is a change of environment"
	Truncated    Reason = "a step of one in a count that go test cuts to a whole number"
	NotGated     Reason = "changed, but a control or a unit with no better direction never fails the gate"
	Noisy        Reason = "within the threshold, but too noisy to call the same"
)

// Row compares one benchmark in one unit.
type Row struct {
	Pkg     string  `json:"pkg"`
	Name    string  `json:"name"`
	Unit    string  `json:"unit"`
	Verdict Verdict `json:"verdict"`
	// Change is New/Old − 1, and nil where Old is 0 or a side is absent.
	Change *float64 `json:"change"`
	// Old and New are medians, of OldCount and NewCount observations.
	Old      *float64 `json:"old"`
	New      *float64 `json:"new"`
	OldCount int      `json:"old_count"`
	NewCount int      `json:"new_count"`
	// Benchmark and Procs are Name, split at its GOMAXPROCS suffix.
	Benchmark string           `json:"benchmark"`
	Procs     int              `json:"procs"`
	Better    result.Direction `json:"better,omitempty"`
	// Shift is the estimate of the change at an equal pace, in the row's unit. Low and
	// High are its 95% interval, or nil where the observations are too few.
	Shift *float64 `json:"shift,omitempty"`
	Low   *float64 `json:"low,omitempty"`
	High  *float64 `json:"high,omitempty"`
	// Threshold is the least change that counted, as a share.
	Threshold float64 `json:"threshold,omitempty"`
	// Margin is that change as an amount, and at least the floor.
	Margin float64 `json:"margin,omitempty"`
	// P is the p-value after correction, for a change past the threshold.
	P      *float64 `json:"p,omitempty"`
	Reason Reason   `json:"reason,omitempty"`
	// RunsNeeded estimates the observations a side that would decide an inconclusive row, if any would.
	RunsNeeded int `json:"runs_needed,omitempty"`
	// Note is the cause of a failure or of a missing row.
	Note string `json:"note,omitempty"`
	// Quote is what a log added to Note, which only text shows.
	Quote string `json:"-"`
	// OldSeries and NewSeries are the row's observations, or nil.
	OldSeries *dataset.Series `json:"-"`
	NewSeries *dataset.Series `json:"-"`
	// worstLoss is the estimate of how much worse the row is, if the machine explains no more than the runs show.
	worstLoss float64
}

func (r *Row) answer() bool { return r.NewSeries != nil && r.NewSeries.Pairing != nil }

// difference reports whether the row is one case minus another.
func (r *Row) difference() bool { return r.answer() && r.NewSeries.BaseTime() != 0 }

// Side describes one of the two inputs.
type Side struct {
	Name string `json:"name"`
	dataset.Target
}

// Mean is the geometric mean of the changes in one unit.
type Mean struct {
	Unit   string  `json:"unit"`
	Change float64 `json:"change"`
	Rows   int     `json:"rows"`
}

// Comparison is the outcome of the gate.
type Comparison struct {
	Passed bool `json:"passed"`
	// Undecided is set where the comparison neither passed nor failed. It says
	// why, and what to change.
	Undecided string `json:"undecided,omitempty"`
	// Emulated says that the numbers of at least one side are not a GPU's.
	Emulated  bool    `json:"emulated"`
	Old       Side    `json:"old"`
	New       Side    `json:"new"`
	Threshold float64 `json:"threshold"`
	// Floor is the time of an empty call in ns, or 0 where it is not known.
	Floor float64 `json:"floor_ns"`
	// ControlChange is how much longer the control took, where there is one.
	ControlChange *float64         `json:"control_change"`
	Changes       []dataset.Change `json:"environment_changes"`
	// Causes has a sentence for each group of regressed rows that share a call or another part of their names.
	Causes []string `json:"causes"`
	Notes  []string `json:"notes"`
	Means  []Mean   `json:"geomeans"`
	Rows   []Row    `json:"rows"`
	// Outcome, if set, takes the place of the words that the headline begins with.
	Outcome string `json:"-"`
	// Drift is how much slower the machine was in the new run, as a logarithm, by the control.
	Drift float64 `json:"-"`
	// Doubtful lists the rows that are too much worse to pass, and too noisy to count as regressed.
	Doubtful []Row `json:"-"`
	// Warnings name the options that had no effect. They are among the notes too.
	Warnings []string `json:"-"`

	// tests is the number of rows that each P is adjusted for.
	tests int
}

// Comparable returns an error if runs on these targets say nothing about each other.
func Comparable(before, after Side) error {
	if conflict := before.Conflict(after.Target); conflict != "" {
		return fmt.Errorf("cannot compare %s with %s: %s (--force compares them anyway)", before.Name, after.Name, conflict)
	}
	return nil
}

// Compare judges after against before.
func Compare(before, after *dataset.Set, options Options) (*Comparison, error) {
	c := &Comparison{Old: Side{before.Name, before.Target}, New: Side{after.Name, after.Target},
		Emulated: before.Target.Emulated || after.Target.Emulated, Threshold: options.Thresholds.Default(),
		Floor: max(before.Floor(), after.Floor()), Changes: append([]dataset.Change{}, dataset.Changes(before, after)...), Notes: []string{}}
	if err := cmp.Or(Comparable(c.Old, c.New), Undisturbed(after), Undisturbed(before)); err != nil && !options.Force {
		return nil, err
	}
	if len(before.Series) == 0 && len(after.Failures) == 0 {
		return nil, fmt.Errorf("%s: holds no results to compare with, only failures", before.Name)
	}
	pairs, others := match(before, after)
	for _, p := range pairs {
		p.Threshold, p.control = options.Thresholds.For(p.Name, p.Unit), options.IsControl(p.Name, p.NewSeries.Role)
		p.retimed = before.Timing() != after.Timing() && dataset.Timed(p.Unit)
		if p.Better == result.Neutral && after.FromLog {
			p.Better = p.OldSeries.Better // only one text need declare a unit
		}
	}
	setFloors(pairs, c.Floor)
	markTruncated(pairs)
	machine, err := findControl(pairs, &options, before.Independent && after.Independent)
	if err != nil && len(after.Failures) == 0 {
		return nil, err
	}
	c.ControlChange, c.Drift = machine.change, machine.drift
	c.tests = count(pairs, func(p *pair) bool { return p.gated() && !p.still() })
	parallel.Each(len(pairs), func(i int) {
		pairs[i].judge(pairs[i].samples(machine, &options), c.tests)
	})

	c.Rows = make([]Row, 0, len(pairs)+len(others))
	for _, p := range pairs {
		c.Rows = append(c.Rows, p.Row)
	}
	c.Rows = slices.Concat(c.Rows, others, newFindings(before, after))
	c.Means, c.Causes = means(pairs), causes(pairs)
	c.conclude(before, after, pairs, &options)
	c.annotate(before, after, pairs, &options)
	return c, nil
}

// Alone lists the rows of a run that has nothing to be compared with. It passes
// unless the run failed, or could never fail as the old side of a comparison.
func Alone(run *dataset.Set, options Options) (*Comparison, error) {
	options.Strict, options.Noise = true, nil
	c, err := Compare(run, run, options)
	if err != nil {
		return nil, err
	}
	c.Old, c.ControlChange, c.Means = Side{}, nil, []Mean{}
	_, c.Rows = match(new(dataset.Set), run)
	c.Notes = slices.Concat([]string{}, c.cautions(run), c.Warnings)
	if len(run.Findings) > 0 {
		c.Note("trace found wrong results in this run. Once it is the baseline, these findings will not fail a later run: %s.", strings.Join(run.Findings, "; "))
	}
	return c, nil
}

// Count returns the number of rows with a verdict.
func (c *Comparison) Count(verdict Verdict) int {
	count := 0
	for i := range c.Rows {
		if c.Rows[i].Verdict == verdict {
			count++
		}
	}
	return count
}

// means leaves out controls, answers, and rows that have no ratio.
func means(pairs []*pair) []Mean {
	sums := map[string]Mean{}
	for _, p := range pairs {
		if p.gated() && !p.answer() && *p.Old > 0 && *p.New > 0 {
			sum := sums[p.Unit]
			sums[p.Unit] = Mean{p.Unit, sum.Change + math.Log(*p.New / *p.Old), sum.Rows + 1}
		}
	}
	all := []Mean{}
	for _, unit := range slices.Sorted(maps.Keys(sums)) {
		all = append(all, Mean{unit, math.Expm1(sums[unit].Change / float64(sums[unit].Rows)), sums[unit].Rows})
	}
	return all
}

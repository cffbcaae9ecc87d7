// Package result is the data model of a run, and its file formats.
package result

import (
	"slices"
	"strconv"
	"time"

	"gpubench/internal/text/units"
)

// Format names a results file, and Version is the layout that this package
// writes. Every earlier version stays readable.
const (
	Format  = "gpubench-results"
	Version = 1
)

// Run is everything that one run measured.
type Run struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Name, if set, is what a report calls the run beside others that were measured
	// on a like setup. It is not saved.
	Name string `json:"-"`
	// Tool is the version of gpubench that measured.
	Tool    string    `json:"tool"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Command repeats the run, one argument an element.
	Command []string `json:"command,omitempty"`
	Seed    uint64   `json:"seed"`
	// Processes is the most worker processes that a case was to be measured in.
	Processes int `json:"processes"`
	// Finished is how many of them ran to their end, in a partial run that says so.
	Finished *int `json:"processes_finished,omitempty"`
	// Emulated says that no number in the run is a GPU's.
	Emulated bool `json:"emulated"`
	// Partial says that the run was stopped before its end.
	Partial bool `json:"partial,omitempty"`
	// SelfTest says why the self-test failed, and is nil if it passed.
	SelfTest    *Failure     `json:"self_test_failure,omitempty"`
	Warnings    []string     `json:"warnings,omitempty"`
	Environment Environment  `json:"environment"`
	Experiments []Experiment `json:"experiments"`
	Cases       []Case       `json:"cases"`
}

// Experiment describes a family of cases to the reader of a report.
type Experiment struct {
	Name string `json:"name"`
	// Method says in a few sentences how the cases were measured.
	Method string   `json:"method,omitempty"`
	Series []Series `json:"series,omitempty"`
	// Questions holds what the experiment itself asks of its cases.
	Questions []Question `json:"questions,omitempty"`
}

// Question asks whether one arm of a series takes longer than another.
type Question struct {
	// ID names the answer, in lower-case letters, digits and hyphens.
	ID      string `json:"id"`
	Series  string `json:"series"`
	Arm     string `json:"arm"`
	Against string `json:"against"`
}

// Series is one question within an experiment. Its cases share a table and a
// plot.
type Series struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// Case is one measured point.
type Case struct {
	// Name is "Experiment/key=value/…", and is unique in its run.
	Name       string `json:"name"`
	Experiment string `json:"experiment"`
	Series     string `json:"series"`
	// Panel, if set, splits a series that has a second axis: "4 KiB".
	Panel string `json:"panel,omitempty"`
	// Arm identifies one of the ways compared, alike on every back end.
	Arm string `json:"arm"`
	// Label words the arm for what was really called.
	Label string `json:"label"`
	// X is the case's place in the series' sweep, if it has one.
	X Sweep `json:"x,omitzero"`
	// Bytes is how much one operation moves, or 0 where throughput means nothing.
	Bytes int `json:"bytes,omitempty"`

	Status Status `json:"status"`
	// Reason says why the case was skipped.
	Reason  string   `json:"reason,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	// Metrics holds the samples. The first metric is the main one.
	Metrics []Metric `json:"metrics,omitempty"`
}

// Sweep is a value on a numeric axis.
type Sweep struct {
	// Key names the axis: "size", "devices".
	Key   string `json:"key"`
	Value int    `json:"value"`
	// InBytes says that Value is a size and not a count.
	InBytes bool `json:"in_bytes,omitempty"`
}

// Status is how a case ended.
type Status string

// The ends of a case. A failed case keeps what earlier processes measured, and
// no answer uses it.
const (
	OK      Status = "ok"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Failure says what went wrong.
type Failure struct {
	Kind FailureKind `json:"kind"`
	// Message is the whole account, in one line.
	Message string `json:"message"`
	// Call is the function that failed, crashed, hung or delivered wrong data.
	Call string `json:"call,omitempty"`
	// Error is the library's name and number for the error.
	Error string `json:"error,omitempty"`
	// Offset is the first wrong byte.
	Offset *int `json:"offset,omitempty"`
	// Output is the end of what a crashed or hung worker printed. It is for a
	// terminal: only the files of earlier releases hold it.
	Output string `json:"output,omitempty"`
}

// FailureKind classifies a Failure.
type FailureKind string

// The kinds of failure.
const (
	Errored   FailureKind = "error"
	WrongData FailureKind = "wrong-data"
	Crashed   FailureKind = "crash"
	Hung      FailureKind = "hang"
)

// TimeUnit is the unit of a case that the host's clock times.
const TimeUnit = "ns/op"

// Metric is one quantity of a case, from every process that measured it.
type Metric struct {
	// Unit is in Go's benchmark style, and unique in its case: "cycles/load".
	Unit      string    `json:"unit"`
	Better    Direction `json:"better"`
	Processes []Samples `json:"processes"`
}

// Direction says which way a metric improves.
type Direction string

// The directions. A Neutral metric, such as a clock rate, describes the
// conditions and never fails a comparison.
const (
	Lower   Direction = "lower"
	Higher  Direction = "higher"
	Neutral Direction = "neutral"
)

// Samples is what one process measured, in the order taken.
type Samples struct {
	// Process numbers the process from 0. Cases pair up by this number.
	Process int `json:"process"`
	// Warmup holds the samples that came before the steady state.
	Warmup []float64 `json:"warmup,omitempty"`
	Steady []float64 `json:"steady"`
	// Unsettled says that the samples were still drifting when time ran out.
	Unsettled bool `json:"unsettled,omitempty"`
	// Throttled counts the samples taken at a lowered clock rate. They are kept.
	Throttled int `json:"throttled,omitempty"`
	// Pace is the time in ns of a fixed loop on the host, run between these
	// samples. It tells the host's speed as they were taken, and is 0 if not known.
	Pace float64 `json:"pace,omitempty"`
}

// Failed reports whether the self-test or any case failed.
func (r *Run) Failed() bool {
	return r.SelfTest != nil || slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Status == Failed })
}

// ProcessCount words how many processes ran: "10 processes", or "5 of 10
// processes" for a run that was stopped.
func (r *Run) ProcessCount() string {
	planned := units.Count(r.Processes, "process")
	switch {
	case !r.Partial:
		return planned
	case r.Finished == nil:
		return "fewer than " + planned
	}
	return strconv.Itoa(*r.Finished) + " of " + planned
}

// Measured returns the cases of one arm of a series that ended well, in the
// run's order.
func (r *Run) Measured(series, arm string) []*Case {
	var cases []*Case
	for i := range r.Cases {
		if c := &r.Cases[i]; c.Series == series && c.Arm == arm && c.Status == OK && len(c.Metrics) > 0 {
			cases = append(cases, c)
		}
	}
	return cases
}

// Metric returns the metric with this unit, or nil.
func (c *Case) Metric(unit string) *Metric {
	for i := range c.Metrics {
		if c.Metrics[i].Unit == unit {
			return &c.Metrics[i]
		}
	}
	return nil
}

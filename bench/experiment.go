package bench

import (
	"math"
	"slices"
	"strconv"
	"time"

	"gpubench/bench/result"
	"gpubench/cuda"
	"gpubench/internal/text/units"
)

// Experiment is a family of cases.
type Experiment struct {
	// Name begins the name of every case.
	Name string
	// Plan declares the cases. It calls no device, and gives the same cases for
	// the same Plan in every process.
	Plan func(p *Plan)
}

// Plan is what an experiment knows of the machine and the request, and
// collects what it declares.
type Plan struct {
	API cuda.API
	// Devices lists the devices to measure. Cases that need one use the first.
	Devices []cuda.Device
	// Contexts is how many contexts on the first device are measured where
	// devices are, or 0. See Config.Contexts.
	Contexts int
	// Full asks for every sweep in full, and not the part that fits the
	// default time budget.
	Full bool

	sizes []int
	about result.Experiment
	cases []Case
}

// Sizes returns the sizes that the user asked for, or else defaults.
func (p *Plan) Sizes(defaults ...int) []int {
	if len(p.sizes) > 0 {
		return slices.Clone(p.sizes)
	}
	return defaults
}

// Method tells the reader of a report how the experiment measures.
func (p *Plan) Method(text string) { p.about.Method = text }

// Series declares a question whose cases share a table and a plot. Its id is
// unique among all experiments.
func (p *Plan) Series(id, title string) {
	p.about.Series = append(p.about.Series, result.Series{ID: id, Title: title})
}

// Ask has reports answer, under this id, whether one arm of a series takes longer
// than another. The two are paired by process at each point of the sweep, and the
// answer's figure is their difference at the point nearest 4096.
func (p *Plan) Ask(id, series, arm, against string) {
	p.about.Questions = append(p.about.Questions, result.Question{ID: id, Series: series, Arm: arm, Against: against})
}

// Add declares a case.
func (p *Plan) Add(c Case) { p.cases = append(p.cases, c) }

// Case is one point to measure. Cases with the same Series, Panel and X are the
// arms of one comparison: all are prepared, and then sampled in turn in random
// order.
type Case struct {
	// Axes and then X make the name, after the experiment's.
	Axes []Axis
	// Series, Panel, Arm, Label, X and Bytes are as in result.Case.
	Series string
	Panel  string
	Arm    string
	Label  string
	X      result.Sweep
	Bytes  int

	// Calls lists the calls under test, the main one first. The case is skipped
	// where one is missing, and wrong data is blamed on the first.
	Calls []cuda.Call
	// Skip, if not nil, is why the case cannot run here.
	Skip error

	// Metrics declares what Trial.Measure reports, the main one first. A case
	// that the host's clock times leaves it empty.
	Metrics []Metric
	// Samples, if not 0, caps the samples in each process, for a case in
	// which one sample already averages many operations.
	Samples int
	// Spread lets the case stay prepared for the worker's whole life, and be
	// sampled in short visits between other comparisons, which evens out the
	// host's drift. It suits a case that the host's clock times, that holds little
	// memory, and that needs nothing of the device but what Renew puts there. It
	// takes effect where every arm of the comparison sets it.
	Spread bool
	// FewProcesses measures the case in only the six processes that give an
	// interval, unless the user sets their number. It suits a case that is slow,
	// or that hardly varies.
	FewProcesses bool
	// Detail says that no answer needs the case, so that a quick run may leave it out.
	Detail bool
	// Cost is the rough time of Prepare and one sample on a GPU, where that is
	// over a millisecond. It feeds the estimate printed before a run.
	Cost time.Duration

	// Apart, if set, names a worker that only the cases with the same Apart share.
	// It is for cases that leave something behind, such as further contexts.
	Apart string

	// Prepare sets the case up in a worker. An error that matches
	// errors.ErrUnsupported, from here or from the Trial, skips the case, and
	// any other fails it.
	Prepare func(e *Env) (Trial, error)
	// Script takes the place of Prepare in a case that needs a fresh process.
	Script *Script
}

// Axis is one key=value part of a case's name.
type Axis struct{ Key, Value string }

// BySize places a case on a sweep of sizes.
func BySize(key string, bytes int) result.Sweep {
	return result.Sweep{Key: key, Value: bytes, InBytes: true}
}

// ByCount places a case on a sweep of counts.
func ByCount(key string, n int) result.Sweep { return result.Sweep{Key: key, Value: n} }

func (c *Case) name(experiment string) string {
	name := experiment
	for _, axis := range c.Axes {
		name += "/" + axis.Key + "=" + axis.Value
	}
	switch {
	case c.X.Key == "":
		return name
	case c.X.InBytes:
		return name + "/" + c.X.Key + "=" + units.SizeName(c.X.Value)
	}
	return name + "/" + c.X.Key + "=" + strconv.Itoa(c.X.Value)
}

// Metric declares a quantity that a case measures by its own means.
type Metric struct {
	Unit   string
	Better result.Direction
}

// Trial is a prepared case. One sample is Before, Run or Measure, and After.
// The first sample, and one more after the last, stand between Renew and Verify
// with no other arm in between, so arms may share a destination.
//
// Each sample starts with the first device current and idle, and must leave it so.
type Trial struct {
	// Before and After are optional, and are not timed.
	Before func() error
	After  func() error
	// Run is the operation that the host's clock times. It must not allocate.
	Run func() error
	// Replay says that Run makes the same calls of the Runtime each time, with the
	// same arguments and from its own goroutine, and does nothing else. Where the
	// back end can, those calls are then recorded and timed with no Go between them.
	Replay bool
	// Measure takes the place of Run in a case that declares Metrics.
	Measure func(r *Reading) error

	// Renew, which is optional, changes the data that the operation delivers,
	// so that Verify cannot pass on what was there before.
	Renew func() error
	// Verify checks the outcome of the latest sample. It is required.
	Verify func() error
}

// Reading is one sample of a case that measures by its own means.
type Reading struct {
	// Values has one element for each of the case's Metrics. Each starts as
	// NoValue, and stays so where this sample does not give it.
	Values []float64
	// Throttled flags a sample taken at a lowered clock rate.
	Throttled bool
}

// NoValue returns the mark of a metric that a sample does not give.
func NoValue() float64 { return math.NaN() }

// Package bench measures experiments: it owns clocks, warm-up, order, stopping
// and processes. A program calls ServeWorker first, and then Run.
//
// Package experiment says how an experiment is written, and package suite holds
// the built-in ones. Here, a Session is the parent's side of a run, and the
// worker is the side that calls the device.
package bench

import (
	"gpubench/bench/experiment"
	"gpubench/bench/result"
	"gpubench/bench/suite"
)

// What an experiment is written with: `go doc -all gpubench/bench/experiment`
// describes each.
//
//nolint:revive // each is documented where it is defined
type (
	Experiment = experiment.Experiment // a family of cases
	Plan       = experiment.Plan       // what it declares them on
	Case       = experiment.Case       // one point to measure
	Axis       = experiment.Axis       // one key=value part of a case's name
	Metric     = experiment.Metric     // a quantity that a case measures by its own means
	Reading    = experiment.Reading    // one sample of such a case
	Env        = experiment.Env        // a case's view of its worker
	Trial      = experiment.Trial      // a prepared case
	Script     = experiment.Script     // a program for a fresh process
	Cold       = experiment.Cold       // a script's view of its process
)

// BySize places a case on a sweep of sizes.
func BySize(key string, bytes int) result.Sweep { return experiment.BySize(key, bytes) }

// ByCount places a case on a sweep of counts.
func ByCount(key string, n int) result.Sweep { return experiment.ByCount(key, n) }

// NoValue returns the mark of a metric that a sample does not give.
func NoValue() float64 { return experiment.NoValue() }

// Suite returns the built-in experiments, in the order that they run.
func Suite() []Experiment { return suite.All() }

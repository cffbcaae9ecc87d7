// Package bench declares experiments and measures them. It owns clocks, warm-up,
// order, stopping and processes.
//
// An Experiment declares cases on a Plan. Each Case prepares a Trial, which says
// how to run once and verify, or else names a Script for a fresh process.
// Package suite holds the built-in experiments.
//
// A program gives its experiments to ServeWorker first, and then calls Run. A
// Session is the parent's side of a run, and a worker is the side that calls the device.
package bench

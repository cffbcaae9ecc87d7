// Package trace runs an unchanged program under CUPTI, and reports its symbol
// copies, its kernels and the faults among them.
//
// The library in inject turns the program's calls into events. A process follows them as they
// come, in bounded memory: model.go has the idea. When the program has ended, a judge asks the
// machine code about what the model suspects, and an analysis adds up the processes.
package trace

import (
	"time"

	"gpubench/internal/program/finding"
)

// Report is one run of a program, with its child processes. It is trace.json.
type Report struct {
	// Command has only the program, since an argument may be a secret.
	Command []string  `json:"command"`
	Started time.Time `json:"started"`
	// ExitStatus is as a shell shows it: 128 more than a signal that ended the program.
	ExitStatus int    `json:"exit_status"`
	Signal     string `json:"signal,omitempty"`
	WallNS     int64  `json:"wall_ns"`
	// Processes counts those that used CUDA.
	Processes int `json:"processes"`
	// Devices names the GPUs on which the program had a context.
	Devices []string `json:"devices"`
	// Symbols come by falling host time, and Kernels by falling device time.
	Symbols []Symbol `json:"symbols"`
	Kernels []Kernel `json:"kernels"`
	// Findings come with wrong results first, and then by the time at stake.
	Findings []finding.Finding `json:"findings"`
	// Minor has the findings that save too little time to be worth a change.
	Minor []finding.Finding `json:"minor"`
	// Fault is the error with which a kernel ended, if one did.
	Fault string `json:"fault,omitempty"`
	// Unchecked has a sentence for each thing that was not checked.
	Unchecked []string `json:"unchecked"`
	// Results is filled for a Tracer that keeps them.
	Results Results `json:"-"`
}

// Symbol is the copies to and from one variable.
type Symbol struct {
	Name string `json:"name"`
	// Copies is the copies to it and from it, which are Writes and Reads. It leaves out those that Failed, and those in graphs.
	Copies int64 `json:"copies"`
	Writes int64 `json:"writes"`
	Reads  int64 `json:"reads"`
	Failed int64 `json:"failed"`
	// Unchanged counts the writes of what was already there, if the device confirmed that.
	Unchanged int64 `json:"unchanged"`
	Bytes     int64 `json:"bytes"`
	// HostNS is the time inside the calls, and Share its part of the run's wall time.
	HostNS int64   `json:"host_ns"`
	Share  float64 `json:"share"`
	// SetupNS is the part of HostNS in calls that had to create a context or load a module,
	// and WaitNS the part that other calls spent waiting for kernels.
	SetupNS int64 `json:"setup_ns"`
	WaitNS  int64 `json:"wait_ns"`
}

// Kernel is the launches of one kernel, or of its overloads together.
type Kernel struct {
	Name     string `json:"name"`
	Launches int64  `json:"launches"`
	// DeviceNS is the time of all launches together, but for those that are Untimed.
	DeviceNS int64 `json:"device_ns"`
	Untimed  int64 `json:"untimed,omitempty"`
	// StdevNS is the standard deviation of one launch's time.
	StdevNS float64 `json:"stdev_ns"`
}

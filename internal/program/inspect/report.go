// Package inspect reads a program's device code through cuobjdump, and says
// how each kernel reads constant memory.
package inspect

import "gpubench/internal/program/finding"

// Report is the device code of some files. It is what --format json writes.
type Report struct {
	// Architectures has "sm_90" for machine code, and "compute_90" for PTX.
	Architectures []string          `json:"architectures"`
	Symbols       []Symbol          `json:"symbols"`
	Reads         []Read            `json:"reads"`
	Findings      []finding.Finding `json:"findings"`
}

// Space is where a variable lives.
type Space string

// The spaces of __constant__ and __device__.
const (
	Constant Space = "constant"
	Global   Space = "global"
)

// Symbol is a variable, named as in the source.
type Symbol struct {
	Name  string `json:"name"`
	Space Space  `json:"space"`
	Bytes int    `json:"bytes"`
}

// Kind is how machine code addresses constant memory.
type Kind string

// The kinds, from the cheapest.
const (
	Fixed     Kind = "fixed"
	Uniform   Kind = "uniform"
	PerThread Kind = "per-thread"
)

// Read is the costliest way in which a kernel reads a constant symbol.
type Read struct {
	Kernel string `json:"kernel"`
	// Symbol is empty where the code does not show which it reads.
	Symbol string `json:"symbol"`
	Kind   Kind   `json:"kind"`
}

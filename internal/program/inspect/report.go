// Package inspect reads a program's device code through cuobjdump, and says
// how each kernel reads constant memory.
package inspect

import (
	"gpubench/internal/answer/readcost"
	"gpubench/internal/program/finding"
)

// Report is the device code of some files. It is what --format json writes.
type Report struct {
	// Architectures has "sm_90" for machine code, and "compute_90" for PTX.
	Architectures []string          `json:"architectures"`
	Modules       []Module          `json:"modules"`
	Symbols       []Symbol          `json:"symbols"`
	Reads         []Read            `json:"reads"`
	Findings      []finding.Finding `json:"findings"`
	// Unchecked has a sentence for each thing that could not be read or estimated.
	Unchecked []string `json:"unchecked"`
	// MeasuredOn names the GPUs whose measurements the estimates come from.
	MeasuredOn []string `json:"measured_on,omitempty"`
	// Writes and Variables are filled if the Options ask for writes.
	Writes    Writes              `json:"-"`
	Variables map[string]Variable `json:"-"`
	// Digests has one for each module, which is the same for the same machine code. It is empty for PTX.
	Digests []string `json:"-"`
}

// Module is code that has a constant bank to itself: one source file, or all
// that -rdc links together. Only those that use the bank are listed.
type Module struct {
	File string `json:"file"`
	// Architecture is that of the code that was read.
	Architecture  string `json:"architecture"`
	ConstantBytes int    `json:"constant_bytes"`
	// Constants names its constant symbols, from the largest.
	Constants []string `json:"constants"`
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

// Read is how a kernel reads a constant symbol or a large parameter, and where that should live.
type Read struct {
	Kernel string `json:"kernel"`
	// Symbol is empty where the code does not show which it reads.
	Symbol string `json:"symbol"`
	// Kind is the costliest way, and Place is one read in that way.
	Kind Kind `json:"kind"`
	finding.Place
	// Candidates are those that it may be, where Symbol is empty.
	Candidates []string        `json:"candidates,omitempty"`
	Advice     readcost.Advice `json:"advice"`
	// Ratio is the kernel's estimated time with global memory over that with constant memory, or 0 if it is unknown.
	Ratio float64 `json:"ratio,omitempty"`
	// Reason is the cause of the advice, in whole sentences.
	Reason string `json:"reason"`
}

package trace

import (
	"errors"
	"os/exec"
)

// The reasons for which a run has nothing to report.
var (
	ErrNoCUPTI  = errors.New("CUPTI, NVIDIA's profiling library, cannot be used")
	ErrProfiled = errors.New("another profiler is attached")
	ErrNoCUDA   = errors.New("the program never started CUDA")
)

// Tracer runs programs. Its zero value is ready for use.
type Tracer struct {
	// Dir, if set, is an empty folder that the program can write, in place of a temporary one.
	Dir string
	// KeepResults leaves the data of the report's Results in Dir. The report then
	// has no findings and no unchanged copies, which can need a disassembly.
	KeepResults bool
	// Start, if set, starts the program in place of its own method.
	Start func(*exec.Cmd) error

	// For recording: observe sees each event, and ended the saved files before they are removed.
	observe func(process int, e *event)
	ended   func(files)
}

// Run is the zero Tracer's.
func Run(cmd *exec.Cmd) (*Report, error) { return Tracer{}.Run(cmd) }

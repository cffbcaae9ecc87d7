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
	// ResultsDir, if set, is an empty folder that gets the data in the report's Results.
	// The report then has no findings and no unchanged copies, which can need a disassembly.
	ResultsDir string
	// Start, if set, starts the program in place of its own method.
	Start func(*exec.Cmd) error

	// For recording: observe sees each event, and ended the saved files before they are removed.
	observe func(process int, e *event)
	ended   func(files)
}

// Run is the zero Tracer's.
func Run(cmd *exec.Cmd) (*Report, error) { return Tracer{}.Run(cmd) }

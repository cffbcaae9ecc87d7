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
	// TimesOnly leaves out the findings and the unchanged copies, which can need a disassembly.
	TimesOnly bool
	// Started, if set, is called once the program is running.
	Started func()

	// For recording: observe sees each event, and ended the saved files before they are removed.
	observe func(process int, e *event)
	ended   func(files)
}

// Run is the zero Tracer's.
func Run(cmd *exec.Cmd) (*Report, error) { return Tracer{}.Run(cmd) }

//go:build amd64 || arm64

package trace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpubench/internal/machine/discover"
)

// injection names the library that the driver loads. It takes one, and Nsight Systems uses it too.
const injection = "CUDA_INJECTION64_PATH"

// Available returns why no program can be traced here, or nil.
func Available() error {
	_, err := prepare(os.Environ())
	return err
}

// prepare returns the CUPTIs for a program with an environment, as inject/start.c reads them.
func prepare(environ []string) (string, error) {
	host := discover.Host()
	host.Getenv = func(name string) string {
		for _, variable := range slices.Backward(environ) {
			if value, ok := strings.CutPrefix(variable, name+"="); ok {
				return value
			}
		}
		return ""
	}
	if other := host.Getenv(injection); other != "" {
		return "", fmt.Errorf("%w: %s names %s, and CUDA takes one at a time: run outside that profiler, or unset the variable", ErrProfiled, injection, other)
	}
	var lines strings.Builder
	for _, l := range host.CUPTIs() {
		fmt.Fprintf(&lines, "%d %s\n", l.Major, l.Path)
	}
	if lines.Len() == 0 {
		return "", fmt.Errorf("%w: libcupti.so.12 or .13 was not found: install gpubench's conda package, conda-forge's cuda-cupti "+
			"or pip's nvidia-cuda-cupti (nvidia-cuda-cupti-cu12 for CUDA 12), or set CUDA_HOME to a CUDA toolkit", ErrNoCUPTI)
	}
	return lines.String(), nil
}

// Run adds the tracer to cmd's environment, runs it and waits. How the program
// ends is in the report, and is no error. Once the program has run there is a
// report, even with an error.
func (t Tracer) Run(cmd *exec.Cmd) (*Report, error) {
	cuptis, err := prepare(cmd.Environ())
	if err != nil {
		return nil, err
	}
	dir := t.Dir
	if dir == "" {
		if dir, err = privateFolder(); err != nil {
			return nil, fmt.Errorf("cannot unpack the tracer: %w: set TMPDIR to a folder that can hold programs", err)
		}
		defer func() { _ = os.RemoveAll(dir) }() // it is temporary
	}
	if err := os.WriteFile(filepath.Join(dir, libraryName), library, 0o700); err != nil {
		return nil, fmt.Errorf("cannot unpack the tracer: %w: set TMPDIR to a folder with more room", err)
	}
	cmd.Env = append(cmd.Environ(), injection+"="+filepath.Join(dir, libraryName), "GPUBENCH_TRACE_DIR="+dir, "GPUBENCH_TRACE_CUPTI="+cuptis)
	if t.KeepResults {
		cmd.Env = append(cmd.Env, "GPUBENCH_TRACE_RESULTS=1")
	}

	if t.Start == nil {
		t.Start = (*exec.Cmd).Start
	}
	report := &Report{Command: []string{cmd.Args[0]}, Started: time.Now()}
	if err := t.Start(cmd); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = cmd.Wait()
		report.WallNS = time.Since(report.Started).Nanoseconds()
	}()
	c := collector{dir: dir, observe: t.observe}
	if !t.KeepResults {
		saved := newSavedFiles(dir)
		defer saved.close()
		c.files = saved
	}
	c.run(ended)
	if cmd.ProcessState == nil {
		return nil, err
	}
	report.ExitStatus = cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		report.ExitStatus, report.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}

	if t.KeepResults {
		report.Results = joinResults(dir, c.processes)
	}
	processes, refusal := traced(c.processes)
	analyse(report, processes, c.files)
	if t.ended != nil {
		t.ended(c.files)
	}
	switch {
	case c.err != nil:
		return report, fmt.Errorf("cannot read the program's events: %w", c.err)
	case len(processes) > 0 && refusal != nil:
		report.skip("A process was not traced: %v.", refusal)
	case refusal != nil:
		return report, refusal
	case len(processes) == 0:
		return report, whyNoCUDA(dir, report.Signal)
	}
	return report, nil
}

// traced returns the processes that CUPTI watched, and why it refused another.
func traced(all []*process) (processes []*process, refusal error) {
	for _, p := range all {
		switch {
		case p.refusal == nil:
			processes = append(processes, p)
		case p.refusal.Status == refusedProfiled:
			refusal = fmt.Errorf("%w, and CUPTI serves one at a time: turn off Nsight, compute-sanitizer or the program's own profiler", ErrProfiled)
		default:
			refusal = fmt.Errorf("%w: %s: set CUDA_HOME to a toolkit that fits the driver", ErrNoCUPTI, p.names[p.refusal.Object])
		}
	}
	return processes, refusal
}

func whyNoCUDA(dir, signal string) error {
	// A ring has its ending only once it is ready.
	if entries, _ := os.ReadDir(dir); len(entries) > 1 {
		return fmt.Errorf("the tracer could not make its file in %s: set TMPDIR to a folder with more room", filepath.Dir(dir))
	}
	if signal != "" {
		return fmt.Errorf("%w: it was ended by %s first", ErrNoCUDA, signal)
	}
	if _, ok := discover.Host().Driver(); !ok {
		return fmt.Errorf("%w: this machine has no NVIDIA driver", ErrNoCUDA)
	}
	return fmt.Errorf("%w: it made no CUDA call, found no usable GPU, or left that to a process that does not inherit its environment", ErrNoCUDA)
}

const libraryName = "gpubench-trace.so"

// privateFolder makes a folder from which the library can be loaded.
func privateFolder() (string, error) {
	parent := os.TempDir()
	if noExec(parent) {
		cache, err := os.UserCacheDir()
		if err != nil || os.MkdirAll(cache, 0o700) != nil || noExec(cache) {
			return "", fmt.Errorf("%s is mounted noexec", parent)
		}
		parent = cache
	}
	parent, err := filepath.Abs(parent)
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "gpubench-trace-")
}

func noExec(dir string) bool {
	var info unix.Statfs_t
	return unix.Statfs(dir, &info) == nil && info.Flags&unix.ST_NOEXEC != 0
}

package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/mattn/go-shellwords"

	"gpubench/cuda"
)

// DefaultTimeout is how long a child may go without progress.
const DefaultTimeout = time.Minute

const (
	pollEvery = 100 * time.Millisecond
	// startAllowance is the least time that a child gets to reach Serve, so
	// that a short timeout does not take a busy machine for a hung GPU.
	startAllowance = 10 * time.Second
	// killAllowance bounds the wait for a killed child, which may be stuck in
	// the kernel's GPU driver.
	killAllowance = 10 * time.Second
)

// prefixVariable holds a command to start each worker under, such as
// "numactl --membind=0" or "qemu-aarch64".
const prefixVariable = "GPUBENCH_WORKER_PREFIX"

var errNotServed = errors.New("the program did not act as a worker. A gpubench must speak worker protocol " + protocol +
	", as this one does: measure with any other build by itself, and judge its results with `gpubench compare`. " +
	"A program of your own must call bench.ServeWorker before anything else")

// Launcher says how to start children. The zero value starts this program.
type Launcher struct {
	// Binary is the program to start.
	Binary string
	// Env adds NAME=value pairs to the parent's environment. Later ones win.
	Env []string
	// Timeout bounds how long a child may go without progress, which is a
	// Link.Beat or the start of a call by its back end.
	Timeout time.Duration
	// Shorter replaces Timeout while one of its calls is the child's latest.
	Shorter map[cuda.Call]time.Duration
	// CPUs, if set, confines the child to these processors, on Linux.
	CPUs []int
	// Progress, if set, is called now and then with the share of the task that is done.
	Progress func(done float64)
}

// With returns a launcher that also sets these NAME=value pairs.
func (l Launcher) With(env ...string) Launcher {
	l.Env = slices.Concat(l.Env, env)
	return l
}

// supervise runs a child to its end. prefix is its task's.
func (l Launcher) supervise(ctx context.Context, prefix, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b, unmap, err := mapBoard(filepath.Join(dir, boardFile))
	if err != nil {
		return fmt.Errorf("share memory with a worker: %w", err)
	}
	defer unmap() //nolint:errcheck // the board has been read by then

	var output tail
	cmd, err := l.start(prefix+dir, &output)
	if err != nil {
		return fmt.Errorf("start a worker: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	ended, call, status := l.watch(ctx, b, exited)
	if !ended {
		Kill(cmd.Process)
		select {
		case <-exited:
		case <-time.After(killAllowance):
		}
	}
	switch {
	case b.stage.Load() == finished:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case b.stage.Load() != serving:
		return fmt.Errorf("%s: %w", cmd.Path, errNotServed)
	}
	death := &Death{Step: int(b.step.Load()), Call: cmp.Or(b.takeCall(), call), Output: output.String()}
	if ended {
		death.Status = cmp.Or(status, errors.New("exit status 0")).Error()
	} else {
		death.Hung = l.timeoutIn(call)
	}
	return death
}

func (l Launcher) timeoutIn(call cuda.Call) time.Duration {
	return cmp.Or(l.Shorter[call], l.Timeout, DefaultTimeout)
}

func (l Launcher) start(assignment string, output *tail) (*exec.Cmd, error) {
	words, err := shellwords.Parse(os.Getenv(prefixVariable))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", prefixVariable, err)
	}
	binary := l.Binary
	if binary == "" {
		binary, err = os.Executable()
		if err != nil {
			return nil, err
		}
	}
	if len(words) > 0 {
		// The error would repeat the word, which may be a NAME=value pair.
		if _, err := exec.LookPath(words[0]); err != nil {
			return nil, fmt.Errorf("%s does not begin with a program that can be run", prefixVariable)
		}
	}
	words = append(words, binary)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Env = slices.Concat(os.Environ(), l.Env, []string{variable + "=" + assignment})
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = OwnGroup()
	cmd.WaitDelay = time.Second
	// The pipe stays open until Wait, or until this process dies.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return cmd, startOn(cmd, l.CPUs)
}

// watch waits until the child exits, stops making progress, or ctx ends. It
// counts ticks and not time, so that a suspended machine is no hang. call is
// the latest that it took from the board.
func (l Launcher) watch(ctx context.Context, b *board, exited <-chan error) (ended bool, call cuda.Call, status error) {
	period := min(pollEvery, l.timeoutIn(0))
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	var idle time.Duration
	var stage int32
	var beats uint32
	for {
		select {
		case status := <-exited:
			return true, call, status
		case <-ctx.Done():
			return false, call, nil
		case <-ticker.C:
		}
		if l.Progress != nil {
			l.Progress(math.Float64frombits(b.done.Load()))
		}
		idle += period
		entered := b.takeCall()
		if entered != 0 {
			call, idle = entered, 0
		}
		if s, n := b.stage.Load(), b.beats.Load(); s != stage || n != beats {
			stage, beats, idle = s, n, 0
		}
		if idle >= l.timeoutIn(call) && (stage != 0 || idle >= startAllowance) {
			return false, call, nil
		}
	}
}

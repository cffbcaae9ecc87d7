package ffi

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"
)

// maxArgs is as many arguments as Call takes.
const maxArgs = 12

// step is one call. The routines in native_*.s read it, and tape.
type step struct {
	function uintptr
	args     [maxArgs]uintptr
	mark     uint32
}

// tape is a run of steps, and what came of its latest replay.
type tape struct {
	clock       uintptr
	first, last *step
	marked      *atomic.Uint32

	start, end [2]int64 // struct timespec
	// stopped is the address of the step whose status was not 0, or else of the last.
	stopped uintptr
	status  int32
}

// Recording is a run of calls that can be made again, and timed, with no Go
// between them.
type Recording struct {
	tape
	steps []step
	// scratches are those that the calls write to. They never return to the pool.
	scratches []*Scratch
}

// recording is the one being made.
var recording atomic.Pointer[Recording]

// CanReplay reports whether this platform has the routine that Record needs.
func CanReplay() bool { return clockRoutine() != 0 }

// Record runs calls, and keeps each Func.Call that it makes. Every function must
// return a C int that is 0 for success, and no other goroutine may call one
// meanwhile. A replay sets marked, before each call, to what it held at that call.
func Record(marked *atomic.Uint32, calls func() error) (*Recording, error) {
	if !CanReplay() {
		return nil, errors.ErrUnsupported
	}
	r := &Recording{tape: tape{clock: clockRoutine(), marked: marked}}
	if !recording.CompareAndSwap(nil, r) {
		return nil, errors.New("another recording is being made")
	}
	defer recording.Store(nil)
	if err := calls(); err != nil {
		return nil, err
	}
	if len(r.steps) == 0 {
		return nil, errors.New("no call into the library was made, so there is none to replay")
	}
	r.first, r.last = &r.steps[0], &r.steps[len(r.steps)-1]
	return r, nil
}

func (r *Recording) add(f Func, args []uintptr) {
	s := step{function: uintptr(f), mark: r.marked.Load()}
	copy(s.args[:], args)
	r.steps = append(r.steps, s)
}

// Replay makes the calls between two reads of the monotonic clock, and allocates
// nothing. It stops at a function that fails, and returns that with its status.
func (r *Recording) Replay() (elapsed time.Duration, failed Func, status int32) {
	replay(&r.tape)
	if r.status != 0 {
		index := (r.stopped - uintptr(unsafe.Pointer(r.first))) / unsafe.Sizeof(step{})
		return 0, Func(r.steps[index].function), r.status
	}
	return time.Duration(r.end[0]-r.start[0])*time.Second + time.Duration(r.end[1]-r.start[1]), 0, 0
}

package emu

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gpubench/cuda"
	"gpubench/internal/backend/origin"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/clock"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/ffi/handle"
	"gpubench/internal/ffi/threadlocal"
)

type emulator struct {
	trace    *cuda.Trace
	timer    *timer
	plants   []plant // by call
	context  time.Duration
	transfer time.Duration
	constL1  int
	eager    bool

	devices []*device
	// contexts holds those from ContextCreate, whose ordinals follow the devices'.
	contexts     [maxContexts]atomic.Pointer[device]
	contextsMade atomic.Int32

	current *threadlocal.Int // the current device's ordinal
	memory  addressSpace
	queue   queue
	// poison is the sticky error that every call now returns.
	poison atomic.Pointer[cuda.Error]

	mu      sync.Mutex // guards modules
	modules []*module

	symbols  handle.Table[cuda.Symbol, symbol]
	kernels  handle.Table[cuda.Kernel, kernel]
	launches handle.Table[cuda.Launch, launch]
	streams  handle.Table[cuda.Stream, stream]
	events   handle.Table[cuda.Event, event]
	graphs   handle.Table[cuda.Graph, graph]
}

// Open returns a new emulator. As CUDA does, it reads CUDA_VISIBLE_DEVICES and
// CUDA_MODULE_LOADING. trace may be nil.
func Open(s Settings, trace *cuda.Trace) (cuda.Runtime, error) {
	current, err := threadlocal.New()
	if err != nil {
		return nil, fmt.Errorf("cannot start the emulator: %w", err)
	}
	e := &emulator{
		trace: trace, current: current, timer: &timer{now: clock.Now, sleep: time.Sleep},
		plants:  make([]plant, len(cuda.Calls())+1),
		context: s.context, transfer: s.transfer, constL1: cmp.Or(s.constL1, ptx.DefaultConstL1Bytes),
		eager: strings.EqualFold(os.Getenv("CUDA_MODULE_LOADING"), string(cuda.Eager)),
	}
	for call, p := range s.calls {
		e.plants[call] = p
	}
	for ordinal, index := range visibleDevices(cmp.Or(s.devices, defaultDevices)) {
		e.devices = append(e.devices, newDevice(ordinal, index, &e.memory))
	}
	return e, nil
}

func (e *emulator) API() cuda.API {
	return cuda.API{Backend: origin.Emu, Lacks: map[cuda.Feature]string{
		cuda.Cubins: "the emulator interprets PTX",
		cuda.JIT:    "the emulator interprets PTX and compiles nothing",
	}}
}

// Nop makes the one foreign call that the emulator has: it finds the current device.
func (e *emulator) Nop() { e.current.Ask() }

// Versions reports none, since no CUDA library is loaded.
func (e *emulator) Versions() (cuda.Versions, error) {
	return cuda.Versions{}, e.enter(cuda.CallGetVersion)
}

// enter begins every call, and acts out what is planted in it.
func (e *emulator) enter(c cuda.Call) error {
	e.trace.Enter(c)
	p := &e.plants[c]
	if p.delay > 0 {
		e.timer.spend(p.delay)
	}
	if p.crash {
		crash()
	}
	for p.hang {
		e.timer.sleep(time.Hour) // a pending sleep keeps Go from reporting a deadlock
	}
	if err := e.poisoned(c); err != nil {
		return err
	}
	if p.fail != cudaerr.Success {
		err := refuse(c, p.fail, "planted by fail.%s", c)
		if p.fail.Sticky() {
			e.poison.CompareAndSwap(nil, err)
		}
		return err
	}
	return nil
}

func (e *emulator) poisoned(c cuda.Call) error {
	if cause := e.poison.Load(); cause != nil {
		return refuse(c, cause.Code, "%s", cause.Detail)
	}
	return nil
}

// begin enters a call that needs the current device's context.
func (e *emulator) begin(c cuda.Call) (*device, error) {
	// Get would be quicker on device 0 alone, and so make the other devices stand out.
	d, err := e.enterAt(c, e.current.Ask())
	if err != nil {
		return nil, err
	}
	e.activate(d)
	return d, nil
}

func refuse(c cuda.Call, code cudaerr.Code, format string, args ...any) *cuda.Error {
	return &cuda.Error{Func: cuda.API{}.Name(c), Code: code, Detail: fmt.Sprintf(format, args...)}
}

// crash ends the process as a fault in a library would: with no clean-up.
func crash() {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Kill() == nil {
		time.Sleep(time.Minute)
	}
	os.Exit(137)
}

func (e *emulator) Record(func() error) (func() (time.Duration, error), error) {
	return nil, &cuda.UnsupportedError{What: "native timing", Reason: "the emulator is timed from Go"}
}
